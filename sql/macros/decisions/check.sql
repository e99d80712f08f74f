{# Should this result be believed? One row for each of three checks, in plain words. #}
{% macro check(result, size, per=none) %}
    {% do eb_sql.duckdb_only("check", "check a sample of it") %}
    with
        eb__units as {{ eb_sql.once() }} ({{ eb_sql.expectations(result, size, per) }}),
        eb__evidence as ({{ eb_sql.stage("check_evidence", ["eb__units"]) }})
    select * from ({{ eb_sql.stage("check_words", ["eb__evidence"]) }})
{% endmacro %}

{# One row: the worst segment under each check, and how many segments fail it. A test fails only
   if the fault is both beyond chance, allowing for the number of segments, and large enough to
   matter, so that big tables do not fail for trifles. #}
{% macro check_evidence(units) %}
    with
        segments as {{ eb_sql.once() }} (
            select
                segment,
                count(raw) as units,
                min(status) filter (raw is not null and status not in ('ok', 'no_spread')) as weakness,
                min(m) < max(m) and avg(least(leverage, 1)) > 0.05 + 5 / count(raw) as self_made,
                any_value(family) as family,
                any_value(size_label) as size_label,
                any_value(segment_label) as segment_label,
                count(*) over () as segments
            from {{ units }}
            group by segment
        ),
        eb__tested as (
            select units.*, self_made
            from {{ units }} as units
            join segments on {{ eb_sql.same("units.segment", "segments.segment") }}
            where total is not null and segments.units >= 10
        ),
        trends as {{ eb_sql.once() }} ({{ eb_sql.stage("volume_trends", ["eb__tested"]) }}),
        gaps as {{ eb_sql.once() }} ({{ eb_sql.stage("shape_gaps", ["eb__tested"]) }})
    select *
    from
        (
            select
                min(family) as family,
                min(size_label) as size_label,
                min(segment_label) as segment_label,
                count(*) as segments,
                min(units) as fewest,
                bool_or(self_made and units >= 10) as self_made,
                count(*) filter (units < 10 or weakness is not null) as thin_segments,
                min((units, weakness, segment::varchar)) filter (units < 10 or weakness is not null) as thin,
                2 * ln(greatest(count(*), 1)) as allowance
            from segments
            having {{ eb_sql.require_not("min(family) <> max(family)", "'check the results of one family at a time'") }}
        ) as overall,
        lateral (
            select
                count(*) as trends,
                count(*) filter (chi > 9 + allowance and share > 0.01 and not pooled) as trend_segments,
                max((pooled, chi, per_doubling, segment::varchar)) filter (chi > 9 + case when pooled then 0 else allowance end and share > 0.01) as trend
            from trends
        ),
        lateral (
            select
                count(*) as gaps,
                count(distinct [segment]) filter (chi > 11 + allowance and matters) as gap_segments,
                max((chi, p, seen, segment::varchar)) filter (chi > 11 + allowance and matters) as gap
            from gaps
        )
{% endmacro %}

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
        power(sum(score * x), 2) / greatest(sum(information * x * x), sum(power(score * x, 2))) as chi,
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
                segment, family, m, sd, raw, size, noise, count(*) as copies,
                sum(case when family in ('rate', 'count') then power(weight * sd / lever, 2) else 0 end) as skew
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
                least(greatest(sum(copies * {{ eb_sql.share_below("p") }}) / units, 1e-12), 1 - 1e-12) as seen
            from ({{ eb_sql.stage("predictive_tails", ["eb__cases"]) }})
            cross join unnest([0.002, 0.01, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99, 0.998]::double[]) as grid(p)
            group by all
            having units >= 10
        )
    select
        *,
        2 * (seen * ln(seen / p) + (1 - seen) * ln((1 - seen) / (1 - p))) as divergence,
        units * divergence / doubt as chi,
        -- 2.5 points at the median, or 1.55% of units where 1% belong; more for means, whose noise
        -- is estimated. Too few units in a far tail do no harm
        divergence > case when family = 'mean' then 0.005 else 0.0025 end and (abs(p - 0.5) < 0.48 or abs(seen - 0.5) < abs(p - 0.5)) as matters
    from shares
{% endmacro %}
