{# One row per model, from `backtest_parts` and `backtest_predictions`. #}
{% macro backtest_scores(parts, predictions) %}
    with
        -- All models are judged on the same units
        judged as (
            select id
            from {{ predictions }}
            group by id
            having count(m) = (select count(distinct model) from {{ predictions }})
        ),
        candidates as {{ eb_sql.once() }} (
            select id, family, tail, is_later, size, unit_noise, held_raw, held_size, held_noise
            from {{ parts }}
            semi join judged using (id)
            where size > 0 and held_size > 0
        ),
        totals as (
            select median(held_size) as typical, count(*) as units
            from candidates
            having
                {{
                    eb_sql.require_not(
                        "count(*) = 0",
                        "'no unit has enough data to predict one part of it from the other, so there is nothing to backtest'",
                    )
                }}
        ),
        -- Thin held-out parts are mostly noise and count for less, but no giant counts for more
        -- than
        -- two typical units. Of the gap between a unit's parts, each one's noise explains a share.
        units as {{ eb_sql.once() }} (
            select
                candidates.*,
                held_size / (held_size + typical) as weight,
                coalesce(
                    case when is_later then held_noise end,
                    power(m - held_raw, 2) * size / (size + held_size)
                ) as luck,
                hash(id) % ceil(units / 5e4)::ubigint = 0 as sampled
            from candidates
            join {{ predictions }} using (id)
            cross join totals
            where model = 'raw'
        ),
        losses as {{ eb_sql.repeated() }} (
            select
                id,
                model,
                weight * power(m - held_raw, 2) as loss,
                -- Both parts of an effect share its se. If that was computed from the estimate, it
                -- gives the hidden part away, so the model that reads it cannot be preferred
                case
                    when is_later or family <> 'effect' or model <> 'volume' then simplicity
                end as simplicity
            from units
            join {{ predictions }} using (id)
        ),
        best as (
            select model
            from losses
            where simplicity is not null
            group by model, simplicity
            order by sum(loss) asc nulls last, simplicity asc
            limit 1
        ),
        compared as (
            select
                model,
                simplicity,
                sum(loss) as total,
                sum(loss - least_loss) as excess,
                stddev_samp(loss - least_loss) * sqrt(count(*)) as excess_se
            from losses
            join (select id, loss as least_loss from losses semi join best using (model)) using (id)
            group by all
        ),
        eb__outcomes as (
            select
                model,
                tail,
                family,
                m,
                sd,
                held_raw as raw,
                held_size as size,
                unit_noise / held_size as noise
            from units
            join {{ predictions }} using (id)
            where sampled and sd is not null and unit_noise is not null
        ),
        covered as (
            select
                model,
                avg(
                    {{ eb_sql.share_below("1 - tail") }} - {{ eb_sql.share_below("tail") }}
                ) as coverage
            from ({{ eb_sql.stage("predictive_tails", ["eb__outcomes"]) }})
            group by model
        ),
        -- A model is worse if it trails the best by two standard errors, and by 1% of its own error
        verdicts as (
            select
                *,
                greatest(total - luck, 0) as net,
                coalesce(excess > 2 * excess_se and excess > 0.01 * net, false) as worse
            from compared
            cross join
                (
                    select count(*) as units, sum(weight) as weight, sum(weight * luck) as luck
                    from units
                )
        )
    select
        model,
        units,
        sqrt(total / weight) as error,
        net / nullif(max(net) filter (model = 'raw') over (), 0) as relative_error,
        coverage,
        case
            when worse
            then 'worse'
            when simplicity = min(simplicity) filter (not worse) over ()
            then 'use'
            else 'close'
        end as verdict
    from verdicts
    left join covered using (model)
    order by model <> 'raw' asc, model <> 'overall' asc, simplicity asc nulls last
{% endmacro %}
