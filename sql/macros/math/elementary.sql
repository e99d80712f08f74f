{# Elementary functions that SQL lacks. Arguments are repeated in the result, so pass a column or a
   short expression. NULL gives NULL. #}

{# c0 + c1 x + c2 x^2 + ..., by Horner's rule. A coefficient is a number or an expression. #}
{% macro polynomial(x, coefficients) %}
    {% set terms = [] %}
    {% for c in coefficients %} {% do terms.append(eb_sql.real(c) if c is number else c) %} {% endfor %}
    {{ return("(" ~ terms | join("+" ~ x ~ "*(") ~ ")" * terms | length) }}
{% endmacro %}

{# A number as a floating-point literal, not a decimal. #}
{% macro real(number) %}
    {{ return(number ~ ("" if "e" in number | string else "e0")) }}
{% endmacro %}

{# exp(x), but 0 where it would underflow and about 1e304 where it would overflow. #}
{% macro safe_exp(x) %}
    {% set x = "(" ~ x ~ ")" %}
    {{ return("(case when " ~ x ~ " < -708 then 0e0 when " ~ x ~ " > 700 then exp(7e2) else exp" ~ x ~ " end)") }}
{% endmacro %}

{# ln(1 + x) for x > -1. The ratio undoes the rounding of 1 + x (Kahan's device). #}
{% macro log1p(x) %}
    {% set x = "(" ~ x ~ ")" %}
    {% set exact = "ln(1e0 + " ~ x ~ ") * (" ~ x ~ " / ((1e0 + " ~ x ~ ") - 1e0))" %}
    {{ return("(case when abs" ~ x ~ " < 1e-15 then " ~ x ~ " else " ~ exact ~ " end)") }}
{% endmacro %}

{# exp(x) - 1. #}
{% macro expm1(x) %}
    {% set x = "(" ~ x ~ ")" %}
    {% set near = "2e0 / (1e0 / tanh(" ~ x ~ " / 2e0) - 1e0)" %}
    {% set far = eb_sql.safe_exp(x) ~ " - 1e0" %}
    {{ return("(case when abs" ~ x ~ " < 1e-15 then " ~ x ~ " when abs" ~ x ~ " < 1 then " ~ near ~ " else " ~ far ~ " end)") }}
{% endmacro %}

{# lgamma(z) - ((z - 1/2) ln z - z + ln(2 pi) / 2), for z > 0. #}
{% macro stirling_remainder(z) %}
    {% set z = "(" ~ z ~ ")" %}
    {% set series = eb_sql.polynomial("1e0/" ~ z ~ "/" ~ z, [1 / 12, -1 / 360, 1 / 1260, -1 / 1680, 1 / 1188, -691 / 360360]) %}
    {% set direct = "lgamma" ~ z ~ " - (" ~ z ~ " - 0.5e0) * ln" ~ z ~ " + " ~ z ~ " - 0.9189385332046728e0" %}
    {{ return("(case when " ~ z ~ " < 8 then " ~ direct ~ " when " ~ z ~ " > 1e8 then 1e0 / " ~ z ~ " / 12 else " ~ series ~ " / " ~ z ~ " end)") }}
{% endmacro %}
