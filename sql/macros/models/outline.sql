{# A first look at each segment: its scale, a place to start, and whether the data can determine
   a prior at all. Where they cannot, `weak_spread` is the documented weak one. #}
{% macro outline(sample, family_name) %}
    {% set family = eb_sql.family(family_name) %}
    with
        -- A segment with no rows to fit is outlined from its other rows
        sums as (
            select
                segment,
                row_number() over (partition by segment order by fits desc) as preference,
                case when fits then sum(copies) else 0 end as units,
                sum(case when noise > 0 then copies end) as noisy_units,
                sum(copies / nullif(noise, 0)) as volume,
                sum(copies * raw / nullif(noise, 0)) as total,
                min(nullif(noise, 0)) as least_noise,
                {% if family.c %} max(raw * (1 - raw))
                {% else %} 1
                {% endif %} as most_mixed,
                max(noise) as most_noise,
                min(raw) as lowest,
                max(raw) as highest
            from {{ sample }} as units
            group by segment, fits
        ),
        diagnosed as (
            select
                *,
                {% if family.counts %}
                    -- Half an event, as under Jeffreys's prior, keeps the mean off the boundary
                    case
                        when
                            highest = 0
                            {% if family.c %} or lowest = 1 or highest is null {% endif %}
                        then
                            {{
                                eb_sql.off_bound(
                                    family,
                                    "(coalesce(total, 0) + 0.5e0) / (coalesce(volume, 0) + "
                                    ~ family.c
                                    ~ ")",
                                )
                            }}
                        else {{ eb_sql.off_bound(family, "total / volume") }}
                    end as centre,
                {% else %} least(greatest(total / volume, lowest), highest) as centre,
                {% endif %}
                coalesce(noisy_units / volume, nullif(power(highest - lowest, 2), 0), 1) as scale,
                case
                    when units = 0
                    then 'no_fit_rows'
                    {% if family.counts %} when highest = 0 then 'no_events' {% endif %}
                    {% if family.c %} when lowest = 1 then 'no_failures' {% endif %}
                    when units = 1
                    then 'one_unit'
                    {% if family.c %} when least_noise >= 1 then 'single_trials' {% endif %}
                    when most_noise = 0 and lowest = highest
                    then 'constant'
                end as weakness
            from sums
            where preference = 1
        ),
        weak as (
            select
                *,
                case
                    when weakness is not null
                    {% if family.counts %} then {{ eb_sql.weak_count_spread(family, "centre") }}
                    {% else %}
                        then
                            100 * coalesce(noisy_units / volume, most_noise)
                            + power(highest - lowest, 2)
                    {% endif %}
                end as weak_spread
            from diagnosed
        )
    select
        segment,
        units,
        centre,
        scale,
        coalesce(least_noise, scale) as least_noise,
        power(highest - lowest, 2) as squared_range,
        weakness is not null as is_weak,
        weak_spread,
        coalesce(weakness, case when most_mixed = 0 then 'all_or_nothing' end) as weakness,
        coalesce(weak_spread, scale / (1 + {{ family.c }} * scale)) as spread
    from weak
{% endmacro %}

{# The weak prior's spread about `mean`, for a rate or count: a shape of 1/2 where events are rare. #}
{% macro weak_count_spread(family, mean) %}
    {% set v = eb_sql.variance_function(family, mean) %}
    {{ return("2 * " ~ v ~ " / (1 + " ~ (2 * family.c) ~ " * " ~ v ~ ")") }}
{% endmacro %}
