{# How each family's own scale relates to the log-odds of log_odds.sql, as steps. {a} and {b} are
   the family's parameters: two shapes, shape and rate, or mean and standard deviation. #}
{% macro second_shape(family) %}
    {{ return("{b}" if family == "beta" else eb_sql.endless_shape()) }}
{% endmacro %}

{# What is added to u to give {y}, which is the logit of a beta and the logarithm of a gamma. #}
{% macro link_centre() %} {{ return("(ln({a}) - ln({b}))") }} {% endmacro %}

{# The point whose link is {y}. #}
{% macro unlinked(family) %}
    {% if family == "gamma" %} {{ return(eb_sql.safe_exp("{y}")) }} {% endif %}
    {{
        return(
            "case when {y} < -708 then 0e0 when {y} > 40 then 1e0 else 1 / (1 + exp(-{y})) end"
        )
    }}
{% endmacro %}

{# {below} and {above}, the areas on each side of {x}. #}
{% macro area_steps(family) %}
    {% if family == "normal" %}
        {{ return([{"z": "({x} - {a}) / {b}"}] + eb_sql.normal_tail_steps()) }}
    {% endif %}
    {{ return(eb_sql.point_steps(family) + eb_sql.tail_steps()) }}
{% endmacro %}

{# From {x} to what `tail_steps` reads. #}
{% macro point_steps(family) %}
    {% set rest = " / (1 - {x})" if family == "beta" else "" %}
    {% set beyond = " when {x} >= 1 then 1e100" if family == "beta" else "" %}
    {% set y = "case when {x} <= 0 then -1e100" ~ beyond ~ " else ln({x}" ~ rest ~ ") end" %}
    {{
        return(
            [
                {"u": y ~ " - " ~ eb_sql.link_centre()},
                {
                    "r": "case when abs({u}) < 1 then {b} / {a} * {x}"
                    ~ rest
                    ~ " when abs({u}) < 250 then exp({u}) end",
                    "b": eb_sql.second_shape(family),
                },
            ]
        )
    }}
{% endmacro %}
