{# Averages of measurements: normal-normal, with the noise itself estimated. Each unit's variance
   is shrunk toward the segment's pooled one, which counts as `variance_df` further measurements;
   NULL there means that the pooled variance serves for all, and 0 that each unit keeps its own. #}
{% macro mean_family() %}
    {# Two sets of measurements, a and b, as one (Chan, Golub and LeVeque 1979) #}
    {% set squares = "(a.n - 1) * coalesce(a.variance, 0) + (b.n - 1) * coalesce(b.variance, 0)" %}
    {% set merged = {
        "mean": "a.mean + (b.mean - a.mean) * b.n / (a.n + b.n)",
        "variance": "(" ~ squares ~ " + power(b.mean - a.mean, 2) * a.n * b.n / (a.n + b.n)) / (a.n + b.n - 1)",
    } %}
    {{
        return(
            eb_sql.normal_family(
                {
                    "name": "mean",
                    "inputs": ["mean", "n", "variance"],
                    "problems": [
                        eb_sql.range_problem(["mean", "n", "variance"]),
                        ["n < 0", "n is negative", "Pass the number of measurements"],
                        [
                            "variance < 0",
                            "a variance is negative",
                            "Pass the sample variance, such as var_samp(x)",
                        ],
                        [
                            "mean is null and n > 0",
                            "the mean is NULL but n is positive",
                            "Count only measurements that exist, with count(x) and not count(*)",
                        ],
                    ],
                    "has_data": "n > 0",
                    "raw": "mean",
                    "noise": eb_sql.mean_noise("variance_df is null"),
                    "fit_noise": eb_sql.mean_noise("coalesce(variance_df > 30, true)"),
                    "noise_model": ["within_variance", "variance_df", "within_df"],
                    "from_rows": {
                        "inputs": ["value"],
                        "problems": [eb_sql.range_problem(["value"])],
                        "totals": {
                            "mean": "avg(value)",
                            "n": "count(value)",
                            "variance": "var_samp(value)",
                        },
                        "merged": merged,
                        "shown": {"eb_mean": "mean", "eb_variance": "variance"},
                    },
                }
            )
        )
    }}
{% endmacro %}

{# The squared standard error of a mean: from the pooled variance alone where `pooled`. The fit
   pools sooner than the scores do, since a small bias in every unit's weight adds up there. #}
{% macro mean_noise(pooled) %}
    case
        when {{ pooled }}
        then within_variance
        when n > 1 and variance is not null
        then
            (variance_df * coalesce(within_variance, 0) + (n - 1) * variance)
            / (variance_df + (n - 1))
        when variance_df > 0
        then coalesce(within_variance, 0)
    end
    / n
{% endmacro %}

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
                case when raw is not null then variance end as variance,
                case when n > 1 and raw + variance is not null then n - 1 else 0 end as df
            from {{ units }}
        ),
        sums as (
            select
                segment,
                row_number() over (partition by segment order by fits desc) as preference,
                sum(df) as df,
                sum(df * df) as df_squared,
                sum(sign(df)) as units,
                sum(df * variance) / nullif(sum(df), 0) as pooled,
                sum(df * variance * variance) as squares,
                regr_r2(case when df > 0 then sqrt(variance) end, raw) as squared_correlation,
                -- Needed only if no unit has a variance, and slow to add up
                var_samp(case when coalesce(df * variance, 0) = 0 then raw end) as between_units
            from measured
            group by segment, fits
        ),
        -- The squared coefficient of variation of the true variances, less what sampling explains
        dispersions as (
            select
                *,
                (squares / nullif(pooled * pooled, 0) - df - 2 * (units - 1))
                / (df - df_squared / nullif(df, 0) + 2 * (units - 1) + 1e-9) as variation
            from sums
            where preference = 1
        )
    select
        segment,
        -- With no repeated measurement, half of the variation between units is taken to be noise.
        -- Repeats that all agree only dilute that: two equal ratings do not show that none differ
        coalesce(nullif(pooled, 0), between_units / 2 / (1 + df), pooled) as within_variance,
        case
            when variances = 'own'
            then 0
            when variances = 'moderated' and units > 1 and variation > 1e-9
            then 2 + 2 / variation + 300 * greatest(coalesce(squared_correlation, 0) - 2 / units, 0)
        end as variance_df,
        case when pooled > 0 then df else 0 end as within_df
    from dispersions
    cross join {{ settings }} as settings
{% endmacro %}

{# How much an estimated variance widens a squared interval: near (t / z)^2 at the 95% level. #}
{% macro student_inflation(df) %}
    (1 + 2.4e0 / {{ df }} + 5.6e0 / power({{ df }}, 2) + 33 / power({{ df }}, 4))
{% endmacro %}
