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
                    "s2": "1e0 / {a} + 1e0 / {b}",
                    "s": "sqrt(1e0 / {a} + 1e0 / {b})",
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
            "ln({size} / 6.283185307179586e0) / 2e0 + "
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
    {% set slope = eb_sql.log_slope("1e0 + " ~ a ~ " / " ~ b) %}
    {{ return("ln(" ~ a ~ ") - {peak} - " ~ a ~ " * (1e0 + " ~ a ~ " / " ~ b ~ ") * " ~ slope) }}
{% endmacro %}

{# How far the log density at {r} lies below {peak}. {stretch} is (1 - mean) / (1 - x). #}
{% macro log_drop() %}
    {% set slopes = (
        eb_sql.log_slope("{stretch}")
        ~ " - "
        ~ eb_sql.log_slope("{stretch} / {r}")
        ~ " / {r}"
    ) %}
    {{ return("{size} * ({r} - 1e0) * (" ~ slopes ~ ")") }}
{% endmacro %}

{# {drop}, and the arguments of the continued fraction that converges quickly at {r}. That is the
   one for the upper tail if {flip}. #}
{% macro fraction_steps() %}
    {% set side = {
        "stretch": "({b} + {a} * {r}) / ({a} + {b})",
        "flip": "{r} * {a} * ({b} + 3e0) > {b} * ({a} + 3e0)",
    } %}
    {% set arguments = {
        "drop": eb_sql.log_drop(),
        "first": "case when {flip} then {b} else {a} end",
        "second": "case when {flip} then {a} else {b} end",
        "odds": "case when {flip} then {b} / {a} / {r} else {a} / {b} * {r} end",
    } %}
    {{ return([side, arguments]) }}
{% endmacro %}

{# The logarithm of that tail's area, by Gauss's fraction for 2F1(1 - b, 1; a + 1; -odds). Sixteen
   pairs of terms suffice except at the centre of large shapes, which the expansions serve. #}
{% macro log_near_area() %}
    {% set odd = "({first} + <k>) * (<k> + 1e0 - {second}) * {odds}" %}
    {% set even = "(<k> + 1e0) * ({first} + {second} + <k>) * {odds}" %}
    {% set pair = (
        "{first} + 2e0 * <k> + "
        ~ odd
        ~ " / ({first} + 2e0 * <k> + 1e0 + "
        ~ even
        ~ " / <so_far>)"
    ) %}
    {% set fraction = eb_sql.fold(pair, range(15, -1, -1), "{first} + 32e0") %}
    {{ return("{peak} - {drop} + ln((1e0 + {odds}) / (" ~ fraction ~ "))") }}
{% endmacro %}
