{# Quantiles of the log-odds u of log_odds.sql, as steps (engine/steps.sql).

   Large shapes need only an expansion, and far tails only a power law. Elsewhere those give a
   start, which two corrections finish. {peak}, and later {r}, is NULL once a row is done, which
   carries it through the remaining steps at little cost. #}
{# {u}, the quantile at {p} <= 1/2, from {a}, {b} and {z}, the normal quantile of 1 - p. #}
{% macro quantile_steps() %}
    {{ return(eb_sql.quantile_shared_steps() + eb_sql.quantile_end_steps("{shift} - {reach}")) }}
{% endmacro %}

{# What the two ends of an interval have in common. The expansion's error is below 3e-10 where
   {peak} is NULL, and it is a usable start where {trusted}. #}
{% macro quantile_shared_steps() %}
    {% set shapes = eb_sql.shape_steps() %}
    {% do shapes[0].update({"z2": "{z} * {z}"}) %}
    {% set expansion = eb_sql.expansion_step(eb_sql.quantile_table()) %}
    {% set peak = "case when {size} < 20e0 + 3.6e0 * {z2} then " ~ eb_sql.log_peak() ~ " end" %}
    {% set tails = {
        "trusted": "{peak} is null or {s2} * ({z2} + 1.6e0) < 6.76e0",
        "log_p": "ln({p})",
        "log_q": eb_sql.if_unsolved("-{p} * " ~ eb_sql.log_slope("1e0 - {p}")),
        "left_offset": eb_sql.if_unsolved(eb_sql.power_law_offset("{a}", "{b}")),
        "right_offset": eb_sql.if_unsolved(eb_sql.power_law_offset("{b}", "{a}")),
        "depth": eb_sql.if_unsolved(
            "greatest({peak} - ln({p}) + {size} * (1e0 - ln({size})), 0.5e0)"
        ),
    } %}
    {{ return(shapes + [dict(expansion, peak=peak), tails]) }}
{% endmacro %}

{% macro if_unsolved(formula) %}
    {{ return("case when {peak} is not null then " ~ formula ~ " end") }}
{% endmacro %}

{# The rest of the way to {u}. `expanded` is the expansion's value of u / s. Below a size of 1e-12,
   rounding error would swamp a correction. #}
{% macro quantile_end_steps(expanded) %}
    {{
        return(
            eb_sql.quantile_start_steps(expanded)
            + eb_sql.quantile_correction_steps(
                "least({left_bend}, {right_bend}) > 1e-7 and {size} > 1e-12", true
            )
            + eb_sql.quantile_correction_steps("{h} * {h} * (1e0 + {curve}) > 4e-4", false)
        )
    }}
{% endmacro %}

{# {left} and {right} solve the power laws of the two ends, and each bend is its law's next term.
   Where neither they nor the expansion will do, the tail is like a gamma's upper one, in which
   {depth} is roughly t - (size - 1) ln t for t = -(a + b/2) ln x. #}
{% macro quantile_start_steps(expanded) %}
    {% set t = "{depth} + 0.3e0 + ({size} - 1e0) * ln(1e0 + {depth} + greatest({size} - 1e0, 0e0) * ln(1e0 + {depth} + {size}))" %}
    {% set gentle = "case when {trusted} then 2e-2 else 3e-1 end" %}
    {{ return([
        {"left": "({log_p} + {left_offset}) / {a}", "right": "-({log_q} + {right_offset}) / {b}"},
        {"left_bend": eb_sql.bend("{left}", "{a}", "{b}"), "right_bend": eb_sql.bend("-{right}", "{b}", "{a}")},
        {"u":
            "case when {left_bend} < least({right_bend}, " ~ gentle ~ ")"
            ~ " then {left} + {left_bend} / (1e0 - 8e-1 * {left_bend} * {b} / ({b} + 1e0))"
            ~ " when {right_bend} < " ~ gentle
            ~ " then {right} - {right_bend} / (1e0 - 8e-1 * {right_bend} * {a} / ({a} + 1e0))"
            ~ " when {trusted} then {s} * (" ~ expanded ~ ")"
            ~ " else ln((1e0 / tanh(least((" ~ t ~ ") / (2e0 * {a} + {b}), 15e0)) - 1e0) / 2e0 * {b} / {a}) end"
        },
    ]) }}
{% endmacro %}

{% macro bend(u, a, b) %}
    {% set factor = "({a} + {b}) / (" ~ a ~ " + 1e0) * " ~ a ~ " / " ~ b %}
    {{ return(eb_sql.if_unsolved("exp(least(greatest(" ~ u ~ ", -300e0), 300e0)) * " ~ factor)) }}
{% endmacro %}

{# Where `needed`, solves ln F(u + h) = ln p. {hazard} is the slope of ln F, and g1, g2 and g3 are
   the derivatives of the hazard's logarithm. {h} is exact if that logarithm is linear; `curved`
   also allows for g2 and g3, which leaves an error of order h^5. #}
{% macro quantile_correction_steps(needed, curved) %}
    {% set log_area = "case when {flip} then ln(greatest(1e0 - exp(greatest({log_near}, -200e0)), 1e-17)) else {log_near} end" %}
    {% set h = "{newton} * " ~ eb_sql.log_slope("greatest(1e0 + {g1} * {newton}, 1e-1)") %}
    {% set steps = [{"r": "case when " ~ needed ~ " then exp({u}) end"}]
        + eb_sql.fraction_steps()
        + [
            {"log_near": "case when {r} is not null then " ~ eb_sql.log_near_area() ~ " end"},
            {"log_area": log_area},
            {"hazard": "exp({peak} - {drop} - {log_area})"},
            {"newton": "({log_p} - {log_area}) / {hazard}", "g1": "{size} * (1e0 - {r}) / {stretch} - {hazard}"},
        ]
    %}
    {% if not curved %}
        {{ return(steps + [{"u": "case when {r} is null then {u} else {u} + " ~ h ~ " end"}]) }}
    {% endif %}
    {% do steps[-1].update({"curve": "{size} * {r} / {stretch} / {stretch}"}) %}
    {% set g3 = "{curve} * (1e0 - 2e0 * {b} / ({a} + {b}) / {stretch}) - {hazard} * ({g1} * {g1} + {g2})" %}
    {% set excess = "{h} * {h} * ({g2} / 6e0 + {h} * (" ~ g3 ~ " - {g1} * {g2}) / 24e0)" %}
    {{ return(steps + [
        {"h": "case when {r} is not null then " ~ h ~ " end", "g2": "-{curve} - {hazard} * {g1}"},
        {"u": "case when {r} is null then {u} else {u} + {h} / (1e0 + least(greatest(" ~ excess ~ ", -5e-1), 5e-1)) end"},
    ]) }}
{% endmacro %}
