{# Tail areas of the log-odds u of log_odds.sql, as steps (engine/steps.sql). #}
{# {below} and {above} at {u}. {r} is the same point without the rounding of a logarithm. It is NULL
   where u is 250 or more from 0, which is where the power laws take over. The centre of large
   shapes gets a normal deviate {z}; every other point gets {near}, the area of one tail. #}
{% macro tail_steps() %}
    {% set central = "case when {size} > 20 + 9 * {drop} then " %}
    {% set routes = {
        "z": central ~ "sign({r} - 1) * sqrt(2 * abs({drop})) end",
        "z2": "2 * {drop}",
        "peak": central ~ "null else " ~ eb_sql.log_peak() ~ " end",
        "flip": "coalesce({flip}, {u} > 0)",
    } %}
    {% set expansion = eb_sql.expansion_step(eb_sql.deviate_table()) %}
    {% set left = "{a} * {u} - (" ~ eb_sql.power_law_offset("{a}", "{b}") ~ ")" %}
    {% set right = "-{b} * {u} - (" ~ eb_sql.power_law_offset("{b}", "{a}") ~ ")" %}
    {% set far = "when {u} <= -250 then " ~ left ~ " when {u} >= 250 then " ~ right %}
    {% set log_near = "case " ~ far ~ " when {z} is null then " ~ eb_sql.log_near_area() ~ " end" %}
    {% set solved = {
        "z": "case when {z} is not null then "
        ~ expansion.shift
        ~ " + "
        ~ expansion.reach
        ~ " end",
        "log_near": log_near,
    } %}
    {% set normal = eb_sql.normal_tail_steps() %}
    {% do normal[0].update(
        {
            "near": "case when {log_near} > 0 then 1e0 else "
            ~ eb_sql.safe_exp("{log_near}")
            ~ " end"
        }
    ) %}
    {% set areas = {
        "below": "coalesce({below}, case when {flip} then 1 - {near} else {near} end)",
        "above": "coalesce({above}, case when {flip} then {near} else 1 - {near} end)",
    } %}
    {{
        return(
            eb_sql.shape_steps() + eb_sql.fraction_steps() + [routes, solved] + normal + [areas]
        )
    }}
{% endmacro %}
