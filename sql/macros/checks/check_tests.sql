{# The score test for adding ln(volume) to the prior's mean, in each segment and in all together.
   `share` is the trend's variance over the prior's. The score's variance is the larger of the
   model's and the observed one, since one event where few were expected proves little. #}
{% macro volume_trends(units) %}
    with
        terms as (
            select
                segment,
                weight,
                lever,
                lever * lever / total as information,
                lever * (raw - m) / total as score,
                log2(volume) - sum(information * log2(volume)) over w / sum(information) over w as x
            from {{ units }}
            window w as (partition by segment)
        )
    select
        segment,
        grouping(segment) = 1 as pooled,
        power(sum(score * x), 2)
        / greatest(sum(information * x * x), sum(power(score * x, 2))) as chi,
        power(sum(score * x), 2) / sum(information * x * x) / greatest(sum(weight), 1e-9) as share,
        avg(lever) * sum(score * x) / sum(information * x * x) as per_doubling
    from terms
    group by rollup (segment)
    having max(abs(x)) > 1e-6
{% endmacro %}

{# For a grid of percentiles p, the share of units `seen` below their own predicted percentile,
   with the likelihood ratio statistic of Berk and Jones (1979). Means of a few measurements are
   left out: their shape is that of the measurements, such as five stars, and not the prior's.
   So are units with few siblings, which are bound to lie near a parent's mean that they made. #}
{% macro shape_gaps(units) %}
    with
        eb__cases as (
            select
                segment,
                family,
                m,
                sd,
                raw,
                size,
                noise,
                count(*) as copies,
                sum(
                    case
                        when family in ('rate', 'count') then power(weight * sd / lever, 2) else 0
                    end
                ) as skew
            from {{ units }}
            where (family <> 'mean' or size >= 5) and self_made is not true
            group by all
        ),
        shares as (
            select
                segment,
                family,
                p,
                sum(copies) as units,
                -- The moments of a very skewed prior are themselves far from sure
                least(1 + sum(skew) / units / 3, 3) as doubt,
                least(
                    greatest(sum(copies * {{ eb_sql.share_below("p") }}) / units, 1e-12), 1 - 1e-12
                ) as seen
            from ({{ eb_sql.stage("predictive_tails", ["eb__cases"]) }})
            cross join
                unnest(
                    [
                        0.002,
                        0.01,
                        0.05,
                        0.1,
                        0.2,
                        0.3,
                        0.4,
                        0.5,
                        0.6,
                        0.7,
                        0.8,
                        0.9,
                        0.95,
                        0.99,
                        0.998
                    ]::double[]
                ) as grid(p)
            group by all
            having units >= 10
        )
    select
        *,
        2 * (seen * ln(seen / p) + (1 - seen) * ln((1 - seen) / (1 - p))) as divergence,
        units * divergence / doubt as chi,
        -- 2.5 points at the median, or 1.55% of units where 1% belong; more for means, whose noise
        -- is estimated. Too few units in a far tail do no harm
        divergence > case when family = 'mean' then 0.005 else 0.0025 end
        and (abs(p - 0.5) < 0.48 or abs(seen - 0.5) < abs(p - 0.5)) as matters
    from shares
{% endmacro %}
