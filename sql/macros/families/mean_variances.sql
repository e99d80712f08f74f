{# Per segment: the pooled variance, and how far units' true variances differ from it. This is
   Smyth's (2004) inverse-gamma model, fitted by the moments of the variances themselves and not of
   their logarithms, so that a unit whose ratings are all equal does no harm.

   That model needs a unit's variance to be independent of its mean. In skewed data, such as
   revenue, a lucky unit has both high, and would be trusted least. So the more the two are
   correlated, the more the pooled variance counts. #}
{% macro mean_noise_model(units, settings) %}
    with
        measured as (
            select
                segment,
                fits,
                raw,
                n,
                case when raw is not null then variance end as variance,
                case when n > 1 and raw + variance is not null then n - 1 end as df
            from {{ units }}
        ),
        -- True variances may differ, and it is the thin units that lean on the pool. So a large
        -- unit counts for no more in it than a modest one
        weighted as (
            select
                measured.*,
                case when df > 3 and variances = 'moderated' then 3 else df end as h,
                -- Needed only if no unit has a variance, and slow to add up
                case when coalesce(df * variance, 0) = 0 then raw end as unmeasured
            from measured
            cross join {{ eb_sql.broadcast(settings) }} as settings
        ),
        sums as (
            select
                segment,
                row_number() over (partition by segment order by fits desc) as preference,
                coalesce(sum(df), 0) as df,
                count(df) as units,
                sum(h) as h,
                sum(h * h) as h_squared,
                sum(h / df) as chance,
                sum(h * h / df) as weighted_chance,
                sum(h * variance) / sum(h) as pooled,
                sum(h * variance * variance) as squares,
                -- A sample's standard deviation is low by about one part in 4 df
                sum(h * sqrt(variance) * (1 + 0.25e0 / df)) / sum(h) as mean_sd,
                regr_r2(case when df > 0 then sqrt(variance) end, raw) as squared_correlation,
                sum(variance * variance / n)
                / nullif(sum(variance) * sum(variance / n), 0) as chance_correlation,
                {{ eb_sql.guessed_variance("unmeasured") }} as guess
            from weighted
            group by segment, fits
        ),
        -- `variation` is the squared coefficient of variation of the true variances, less what
        -- sampling explains. An inverse gamma's is infinite once its `evenness` is under 0.8, so
        -- from there on that tells how many variances are small
        dispersions as (
            select
                *,
                (squares / nullif(pooled * pooled, 0) - h - 2 * (chance - weighted_chance / h))
                / (h - h_squared / h + 2 * (chance - weighted_chance / h) + 1e-9) as variation,
                least(mean_sd * mean_sd / nullif(pooled, 0), 0.8e0) as evenness,
                -- Noisy units have extreme means, which alone gives some correlation
                greatest(
                    coalesce(squared_correlation, 0)
                    - 2
                    * greatest(
                        1e0 / nullif(units, 0), least(coalesce(chance_correlation, 0), 0.2e0)
                    ),
                    0
                ) as skewed
            from sums
            where preference = 1
        )
    select
        segment,
        -- Equal repeats only dilute the guess: two equal ratings do not show that none differ
        coalesce(nullif(pooled, 0), guess / (1 + df), pooled) as within_variance,
        case
            when variances = 'own'
            then 0
            when variances = 'moderated' and units > 1 and pooled > 0
            then
                (2 + 2 / greatest(variation, 0.01e0)) * evenness / (1 - evenness) / 4 + 300 * skewed
        end as variance_df,
        -- Satterthwaite's degrees of freedom, which are the sum of df if no unit was capped
        case when pooled > 0 then h * h / weighted_chance else 0 end as within_df
    from dispersions
    cross join {{ settings }} as settings
{% endmacro %}

{# An aggregate: the variance of one measurement, where nothing measures it. Half of the variation
   between `means` is taken to be noise, or less where that would need over ten times as much. #}
{% macro guessed_variance(means) %}
    var_samp({{ means }})
    / 2
    / greatest(avg(case when {{ means }} is not null then 1 / n end), 0.05e0)
{% endmacro %}

{# How much an estimated variance widens a squared interval: near (t / z)^2 at the 95% level. #}
{% macro student_inflation(df) %}
    (1 + 2.4e0 / {{ df }} + 5.6e0 / power({{ df }}, 2) + 33 / power({{ df }}, 4))
{% endmacro %}
