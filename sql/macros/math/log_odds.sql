{# The one distribution behind both the beta and the gamma, as steps (engine/steps.sql).

   For X ~ Beta(a, b), let r = (X / (1 - X)) / (a / b) and u = ln r. Then u has its mode at 0, a
   log-concave density, and power-law tails in r; swapping the shapes negates it. As b grows, r
   becomes Gamma(a) / a, so a gamma is the beta whose second shape is `endless_shape()`. #}
{# Beyond this, a shape no longer changes the distribution of u in double precision. #}
{% macro endless_shape() %} {{ return("1e30") }} {% endmacro %}

{# From {a} and {b}. Two vanishing shapes are scaled up together, because their ratio is the
   weight of the two ends. #}
{% macro shape_steps() %}
    {% set scale = " / least(greatest({a}, {b}), 1e-20) * 1e-20" %}
    {% set held = {} %}
    {% for name in ["a", "b"] %}
        {% set shape = "{" ~ name ~ "}" %}
        {% do held.update(
            {
                name: "case when "
                ~ shape
                ~ " > 1e-20 then least("
                ~ shape
                ~ ", "
                ~ eb_sql.endless_shape()
                ~ ")"
                ~ " else greatest("
                ~ shape
                ~ scale
                ~ ", 1e-40) end"
            }
        ) %}
    {% endfor %}
    {{
        return(
            [
                held,
                {
                    "size": "{a} * {b} / ({a} + {b})",
                    "s2": "1 / {a} + 1 / {b}",
                    "s": "sqrt(1 / {a} + 1 / {b})",
                    "d": "({b} - {a}) / ({a} + {b})",
                    "d2": "({b} - {a}) / ({a} + {b}) * (({b} - {a}) / ({a} + {b}))",
                },
            ]
        )
    }}
{% endmacro %}

{# The log density of u at its mode. #}
{% macro log_peak() %}
    {{
        return(
            "ln({size} / 6.283185307179586e0) / 2 + "
            ~ eb_sql.stirling_remainder("{a} + {b}")
            ~ " - "
            ~ eb_sql.stirling_remainder("{a}")
            ~ " - "
            ~ eb_sql.stirling_remainder("{b}")
        )
    }}
{% endmacro %}

{# Far to the left, ln P(U < u) = a u - this. With the shapes swapped it serves the right. #}
{% macro power_law_offset(a, b) %}
    {% set slope = eb_sql.log_slope("1 + " ~ a ~ " / " ~ b) %}
    {{ return("ln(" ~ a ~ ") - {peak} - " ~ a ~ " * (1 + " ~ a ~ " / " ~ b ~ ") * " ~ slope) }}
{% endmacro %}

{# How far the log density at {r} lies below {peak}. {stretch} is (1 - mean) / (1 - x). #}
{% macro log_drop() %}
    {% set slopes = (
        eb_sql.log_slope("{stretch}")
        ~ " - "
        ~ eb_sql.log_slope("{stretch} / {r}")
        ~ " / {r}"
    ) %}
    {{ return("{size} * ({r} - 1) * (" ~ slopes ~ ")") }}
{% endmacro %}

{# {drop}, then {near}: the tail area at {r} that a continued fraction reaches quickly, which is
   the upper one if {flip}. The fraction is Gauss's for 2F1(1 - b, 1; a + 1; -odds). Sixteen pairs
   of terms suffice except at the centre of large shapes, which the expansions serve. `wanted` is a
   condition that is false there. #}
{% macro fraction_steps(wanted) %}
    {% set flip = "{r} * {a} * ({b} + 3) > {b} * ({a} + 3)" %}
    {% set pair =
        "{first} + 2 * <k> + ({first} + <k>) * (<k> + 1 - {second}) * {odds}"
        ~ " / ({first} + 2 * <k> + 1 + (<k> + 1) * ({first} + {second} + <k>) * {odds} / <so_far>)"
    %}
    {% set fraction = eb_sql.fold(pair, range(15, -1, -1), "{first} + 32") %}
    {{ return([
        {"stretch": "({b} + {a} * {r}) / ({a} + {b})", "flip": flip},
        {
            "drop": eb_sql.log_drop(),
            "first": "case when {flip} then {b} else {a} end",
            "second": "case when {flip} then {a} else {b} end",
            "odds": "case when {flip} then {b} / {a} / {r} else {a} / {b} * {r} end",
        },
        {"log_near": "case when " ~ wanted ~ " then {peak} - {drop} + ln((1 + {odds}) / (" ~ fraction ~ ")) end"},
    ]) }}
{% endmacro %}

{# {below} and {above} at {u}. {r} is the same point without the rounding of a logarithm, and is
   NULL where u is 250 or more from 0, which is where the power laws take over. #}
{% macro tail_steps() %}
    {% set central = "{size} > 20 + 9 * {drop}" %}
    {% set shapes = eb_sql.shape_steps() %}
    {% set fraction = eb_sql.fraction_steps("not " ~ central) %}
    {% do fraction[1].update({"peak": eb_sql.log_peak()}) %}
    {% do fraction[2].update(
        {
            "z": "case when "
            ~ central
            ~ " then sign({r} - 1) * sqrt(2 * abs({drop})) end",
            "z2": "case when " ~ central ~ " then 2 * {drop} end",
        }
    ) %}
    {% set power_law = {
        "log_near": "case when {u} <= -250 then {a} * {u} - ("
        ~ eb_sql.power_law_offset("{a}", "{b}")
        ~ ")"
        ~ " when {u} >= 250 then -{b} * {u} - ("
        ~ eb_sql.power_law_offset("{b}", "{a}")
        ~ ") else {log_near} end",
        "flip": "coalesce({flip}, {u} > 0)",
    } %}
    {{
        return(
            shapes
            + fraction
            + [
                dict(eb_sql.expansion_step(eb_sql.deviate_table()), **power_law),
                {
                    "z": "{shift} + {reach}",
                    "near": "case when {log_near} > 0 then 1e0 else "
                    ~ eb_sql.safe_exp("{log_near}")
                    ~ " end",
                },
            ]
            + eb_sql.normal_tail_steps()
            + [
                {
                    "below": "coalesce({below}, case when {flip} then 1 - {near} else {near} end)",
                    "above": "coalesce({above}, case when {flip} then {near} else 1 - {near} end)",
                }
            ]
        )
    }}
{% endmacro %}
