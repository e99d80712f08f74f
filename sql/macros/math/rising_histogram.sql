{# The positive `steps` of `table` with their total `copies`, for each value of `keys`.

   If `binned`, large steps that lie close together are replaced by two points with the same first
   three moments (Gaussian quadrature). A bin near k is k^(3/4) / 50 wide and the fourth derivative
   of lgamma is 2 / k^3, so a sum of log rising factorials changes by about 1e-10 a unit, and a
   million distinct values become a few thousand. #}
{% macro histogram(table, keys, binned) %}
    {% set large = 1000 %}
    select {{ keys }}, steps, {{ eb_sql.double("sum(copies)") }} as copies
    from {{ table }}
    where steps > 0 {{ "and steps < " ~ large if binned }}
    group by {{ keys }}, steps
    {% if binned %}
        union all
        select
            {{ keys }},
            least(greatest(origin + mean + coalesce(skew + point * radius, 0), lowest), highest),
            copies * (1 - point * coalesce(skew / radius, -1)) / 2
        from
            (
                select *, sqrt(skew * skew + variance) as radius
                from
                    (
                        select
                            *, (third - mean * (3 * variance + mean * mean)) / variance / 2 as skew
                        from
                            ({{ eb_sql.bin_moments(table, keys, large) }}) as moments
                            {{ eb_sql.fence() }}
                    ) as skewed {{ eb_sql.fence() }}
            ) as bins
        join (values (1), (-1)) as points(point) on point = 1 or variance > 0
    {% endif %}
{% endmacro %}

{# Each bin's moments about its `origin`. A bin with a single value has no variance. #}
{% macro bin_moments(table, keys, large) %}
    {% set d = "(steps - origin)" %}
    {% set mean = "sum(copies * " ~ d ~ ") / sum(copies)" %}
    {% set variance = (
        "sum(copies * " ~ d ~ " * " ~ d ~ ") / sum(copies) - power(" ~ mean ~ ", 2)"
    ) %}
    select
        {{ keys }},
        origin,
        min(steps) as lowest,
        max(steps) as highest,
        {{ eb_sql.double("sum(copies)") }} as copies,
        {{ mean }} as mean,
        case
            when max(steps) > min(steps) and {{ variance }} > 0 then {{ variance }}
        end as variance,
        sum(copies * {{ d }} * {{ d }} * {{ d }}) / sum(copies) as third
    from
        (
            select *, root * root * root * root as origin
            from
                (
                    select *, floor(200 * sqrt(sqrt(steps))) / 200 as root
                    from {{ table }}
                    where steps >= {{ large }}
                ) as rooted {{ eb_sql.fence() }}
        ) as placed
    group by {{ keys }}, origin
{% endmacro %}
