{# The rising factorial of `shape` by `steps`, columns of `table`. With a = shape and k = steps:

       log_rising = lgamma(a + k) - lgamma(a)
       slope      = a * (digamma(a + k) - digamma(a))
       bend       = a^2 * (trigamma(a) - trigamma(a + k))

   The leading terms of the asymptotic series (DLMF 5.11.1, 5.11.2, 5.15.8) are subtracted
   algebraically, so nothing cancels when a is huge. Small shapes are first raised by recurrence. #}
{% macro rising_factorial(table) %}
    {% set shift = 8 %}
    {% set bernoulli = [1 / 6, -1 / 30, 1 / 42, -1 / 30, 5 / 66] %}
    {% set log_series, slope_series, ratios, slopes, bends = [], [], [], [], [] %}
    {% for number in bernoulli %}
        {% do log_series.append(number / (2 * loop.index) / (2 * loop.index - 1)) %}
        {% do slope_series.append(number / (2 * loop.index)) %}
    {% endfor %}
    {% for j in range(shift) %}
        {% set low, high = "(shape+" ~ j ~ ")", "(summit+" ~ j ~ ")" %}
        {% do ratios.append(low ~ "/" ~ high) %}
        {% do slopes.append("1/" ~ low ~ "/" ~ high) %}
        {% do bends.append("1/" ~ low ~ "/" ~ low ~ "-1/" ~ high ~ "/" ~ high) %}
    {% endfor %}
    with
        lifted as (
            select *, case when shape < {{ shift }} then shape + {{ shift }} else shape end as base
            from {{ table }} as shapes {{ eb_sql.fence() }}
        ),
        ends as (
            select
                *,
                {{ eb_sql.log1p("steps / base") }} as growth,
                base + steps as peak,
                1 / (base * base) as near,
                1 / ((base + steps) * (base + steps)) as far,
                steps / base / (base + steps) as gap,
                shape + steps as summit
            from lifted {{ eb_sql.fence() }}
        )
    select
        *,
        (peak - 0.5e0) * growth
        + steps * (ln(base) - 1)
        + {{ eb_sql.polynomial("far", log_series) }} / peak
        - {{ eb_sql.polynomial("near", log_series) }} / base
        + case when shape < {{ shift }} then ln({{ ratios | join("*") }}) else 0 end as log_rising,
        shape * (
            growth
            + gap / 2
            + near * {{ eb_sql.polynomial("near", slope_series) }}
            - far * {{ eb_sql.polynomial("far", slope_series) }}
            + case when shape < {{ shift }} then steps * ({{ slopes | join("+") }}) else 0 end
        ) as slope,
        shape
        * shape
        * (
            gap
            + (near - far) / 2
            + near * {{ eb_sql.polynomial("near", bernoulli) }} / base
            - far * {{ eb_sql.polynomial("far", bernoulli) }} / peak
            + case when shape < {{ shift }} then {{ bends | join("+") }} else 0 end
        ) as bend
    from ends {{ eb_sql.fence() }}
{% endmacro %}
