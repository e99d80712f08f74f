{# Reads a result, with the column that says how much data each unit has. #}
{% macro expectations(result, size, per=none) %}
    with
        eb__given as (
            select
                {{ eb_sql.pack_row("eb__result") }} as eb__result,
                ({{ size }}) as eb__size,
                {{ eb_sql.label(size) }} as eb__size_label,
                {{ eb_sql.key(per) }} as eb__segment,
                {{ eb_sql.label(per) }} as eb__segment_label
            from {{ result }} as eb__result
        )
    select *
    from ({{ eb_sql.stage("unit_priors", ["eb__given"]) }})
{% endmacro %}

{# Each unit's own prior, as the columns of `predictive_tails`. The weight is the prior's share of
   the raw value's `total` variance, so the prior can be recovered from any model's result. #}
{% macro unit_priors(given) %}
    with
        fields as (
            select
                eb__segment as segment,
                eb__segment_label as segment_label,
                eb__size_label as size_label,
                {{ eb_sql.number("eb__size") }} as size,
                result.eb_family as family,
                result.eb_status as status,
                result.eb_raw as raw,
                result.eb_prior_mean as m,
                result.eb_weight as weight,
                result.eb_sd as posterior_sd
            from
                (
                    select
                        *,
                        struct_insert(eb__result, eb__any := 0)::struct(
                            eb__any int,
                            eb_family varchar,
                            eb_status varchar,
                            eb_raw double,
                            eb_prior_mean double,
                            eb_weight double,
                            eb_sd double
                        ) as result
                    from {{ given }}
                )
            where
                {{ eb_sql.not_quoted("eb__segment_label") }}
                and {{ eb_sql.not_quoted("eb__size_label") }}
                and {{
                    eb_sql.require_not(
                        "family is null or status is null or raw is not null and weight is null",
                        "'pass the output of a macro such as eb_rate, with all its eb_ columns'",
                    )
                }}
                and
                {{
                    eb_sql.require_not(
                        "raw is not null and not coalesce(isfinite(size) and (size > 0 or size = 0 and family = 'effect'), false)",
                        "'a unit with data has ', size_label, ' = ', coalesce(eb__size::varchar, 'NULL'), '. For size, pass the trials, exposure, n or se that the model used'",
                    )
                }}
        ),
        totals as (
            select
                *,
                case when family = 'effect' then 1 / nullif(size * size, 0) else size end as volume,
                case family when 'rate' then m * (1 - m) when 'count' then m else 1 end as lever,
                case
                    when raw is null or weight >= 1
                    then null
                    when family = 'rate'
                    then lever / (size * (1 - weight) + weight)
                    when family = 'mean' and weight > 0
                    then posterior_sd * posterior_sd / weight / (1 - weight)
                    else lever / volume / (1 - weight)
                end as implied,
                weight * raw + (1 - weight) * m as estimate,
                case
                    family
                    when 'rate'
                    then estimate * (1 - estimate) * weight / (size + weight)
                    when 'count'
                    then estimate * weight / size
                    else weight * size * size
                end as textbook
            from fields
        ),
        -- A result does not hold the variance of measurements, so take the scale from the means
        scaled as (
            select
                *,
                nullif(implied * coalesce(scale, 1), 0) as total,
                -- How much the unit itself moved its prior's mean, which shows as a wider posterior
                case
                    when family = 'mean'
                    then case when weight > 0 then (1 - scale) / 2 end
                    else (posterior_sd * posterior_sd - textbook) / power(1 - weight, 2) / total
                end as leverage
            from totals
            left join
                (
                    select
                        segment as scaled_segment,
                        avg(power(raw - m, 2) / nullif(implied, 0)) as scale
                    from totals
                    where family = 'mean'
                    group by segment
                )
                on {{ eb_sql.same("segment", "scaled_segment") }}
        )
    select
        segment,
        segment_label,
        size_label,
        family,
        status,
        raw,
        size,
        volume,
        m,
        weight,
        lever,
        leverage,
        total,
        sqrt(total * weight) as sd,
        total * (1 - weight) as noise
    from scaled
{% endmacro %}
