{# Elementary functions that SQL lacks. Arguments are repeated in the result, so pass a column or a
   short expression. NULL gives NULL. #}
{# c0 + c1 x + c2 x^2 + ..., by Horner's rule. A coefficient is a number or an expression. #}
{% macro polynomial(x, coefficients) %}
    {% set terms = [] %}
    {% for c in coefficients %}
        {% do terms.append(eb_sql.real(c) if c is number else c) %}
    {% endfor %}
    {{ return("(" ~ terms | join("+" ~ x ~ "*(") ~ ")" * terms | length) }}
{% endmacro %}

{# The product of `factors`. Those that are 1 are left out, since the engine would multiply by them. #}
{% macro product(factors) %} {{ return(factors | reject("eq", "1") | join(" * ")) }} {% endmacro %}

{# A number as a floating-point literal, not a decimal. #}
{% macro real(number) %}
    {{ return(number ~ ("" if "e" in number | string else "e0")) }}
{% endmacro %}

{# exp(x), but 0 where it would underflow and about 1e304 where it would overflow. #}
{% macro safe_exp(x) %}
    {% set x = "(" ~ x ~ ")" %}
    {{
        return(
            "(case when "
            ~ x
            ~ " < -708 then 0e0 when "
            ~ x
            ~ " > 700 then exp(7e2) else exp"
            ~ x
            ~ " end)"
        )
    }}
{% endmacro %}

{# ln(1 + x) for x > -1. The ratio undoes the rounding of 1 + x (Kahan's device). #}
{% macro log1p(x) %}
    {% set x = "(" ~ x ~ ")" %}
    {% set exact = "ln(1e0 + " ~ x ~ ") * (" ~ x ~ " / ((1e0 + " ~ x ~ ") - 1e0))" %}
    {{ return("(case when abs" ~ x ~ " < 1e-15 then " ~ x ~ " else " ~ exact ~ " end)") }}
{% endmacro %}

{# ln(v) / (v - 1), which is 1 at v = 1. Times an exact v - 1, it is a logarithm that stays accurate
   near 1. #}
{% macro log_slope(v) %}
    {{ return("coalesce(ln(" ~ v ~ ") / nullif(" ~ v ~ " - 1e0, 0e0), 1e0)") }}
{% endmacro %}

{# lgamma(z) - ((z - 1/2) ln z - z + ln(2 pi) / 2), for z > 0. #}
{% macro stirling_remainder(z) %}
    {% set z = "(" ~ z ~ ")" %}
    {% set direct = (
        eb_sql.small_lgamma(z)
        ~ " - ("
        ~ z
        ~ " - 0.5e0) * ln"
        ~ z
        ~ " + "
        ~ z
        ~ " - 0.9189385332046728e0"
    ) %}
    {{
        return(
            "(case when "
            ~ z
            ~ " < 8 then "
            ~ direct
            ~ " else "
            ~ eb_sql.stirling_series(z)
            ~ " end)"
        )
    }}
{% endmacro %}

{# The same for z >= 8, from Stirling's series as Stieltjes's continued fraction. #}
{% macro stirling_series(z) %}
    {% set numerators = [1 / 12, 1 / 30, 53 / 210, 195 / 371, 22999 / 22737, 29944523 / 19733142] %}
    {% set terms = [] %}
    {% for numerator in numerators %}
        {% do terms.append(eb_sql.real(numerator) ~ " / (" ~ z) %}
    {% endfor %}
    {{ return(terms | join(" + ") ~ ")" * terms | length) }}
{% endmacro %}
