{# The rising factorial of `shape` by `steps`, columns of `table`. With a = shape and k = steps:

       log_rising = lgamma(a + k) - lgamma(a)
       slope      = a * (digamma(a + k) - digamma(a))
       bend       = a^2 * (trigamma(a) - trigamma(a + k))

   The leading terms of the asymptotic series (DLMF 5.11.1, 5.11.2, 5.15.8) are subtracted
   algebraically, so nothing cancels when a is huge. Small shapes are first raised by recurrence. #}
{% macro rising_factorial(table) %}
    {% set shift = 8 %}
    with
        lifted as (
            select *, case when shape < {{ shift }} then shape + {{ shift }} else shape end as base
            from {{ table }} {{ eb_sql.fence() }}
        ),
        ends as (
            select
                *,
                {{ eb_sql.log1p("(steps / base)") }} as growth,
                1 / (base * base) as near,
                1 / ((base + steps) * (base + steps)) as far,
                steps / base / (base + steps) as gap,
                shape + steps as summit
            from lifted {{ eb_sql.fence() }}
        )
    select
        *,
        (base + steps - 0.5e0) * growth
        + steps * (ln(base) - 1)
        + {{ eb_sql.stirling_remainder("(base + steps)") }}
        - {{ eb_sql.stirling_remainder("base") }}
        + case
            when shape < {{ shift }}
            then
                ln(
                    {% for j in range(shift) %}
                        (shape + {{ j }}) / (summit + {{ j }}) {{ "*" if not loop.last }}
                    {% endfor %}
                )
            else 0
        end as log_rising,
        shape * (
            growth
            + gap / 2
            + {{ eb_sql.bernoulli_series("near", true) }}
            - {{ eb_sql.bernoulli_series("far", true) }}
            + case
                when shape < {{ shift }}
                then
                    steps * (
                        {% for j in range(shift) %}
                            1 / ((shape + {{ j }}) * (summit + {{ j }})) {{ "+" if not loop.last }}
                        {% endfor %}
                    )
                else 0
            end
        ) as slope,
        shape
        * shape
        * (
            gap
            + (near - far) / 2
            + {{ eb_sql.bernoulli_series("near", false) }} / base
            - {{ eb_sql.bernoulli_series("far", false) }} / (base + steps)
            + case
                when shape < {{ shift }}
                then
                    {% for j in range(shift) %}
                        power(shape + {{ j }}, -2)
                        - power(summit + {{ j }}, -2) {{ "+" if not loop.last }}
                    {% endfor %}
                else 0
            end
        ) as bend
    from ends {{ eb_sql.fence() }}
{% endmacro %}

{# The sum of B(2j) * x^j over the Bernoulli numbers, each divided by 2j if `integrated`. #}
{% macro bernoulli_series(x, integrated) %}
    {% set numbers = [1 / 6, -1 / 30, 1 / 42, -1 / 30, 5 / 66] %}
    {% for number in numbers %}
        {{ x }}
        * (
            {{ "%.17e" | format(number / (2 * loop.index if integrated else 1)) }} {{ "+" if not loop.last }}
    {% endfor %} {{ ")" * numbers | length }}
{% endmacro %}
