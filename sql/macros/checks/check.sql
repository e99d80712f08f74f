{# Should this result be believed? One row for each of three checks, in plain words. #}
{% macro check(result, size, per=none) %}
    {% do eb_sql.duckdb_only("check", "check a sample of it") %}
    with
        eb__units as {{ eb_sql.once() }} ({{ eb_sql.expectations(result, size, per) }}),
        eb__evidence as ({{ eb_sql.stage("check_evidence", ["eb__units"]) }})
    select *
    from ({{ eb_sql.stage("check_words", ["eb__evidence"]) }})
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
                min(status) filter (
                    raw is not null and status not in ('ok', 'no_spread')
                ) as weakness,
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
                min((units, weakness, segment::varchar)) filter (
                    units < 10 or weakness is not null
                ) as thin,
                2 * ln(greatest(count(*), 1)) as allowance
            from segments
            having
                {{
                    eb_sql.require_not(
                        "min(family) <> max(family)",
                        "'check the results of one family at a time'",
                    )
                }}
        ) as overall,
        lateral(
            select
                count(*) as trends,
                count(*) filter (
                    chi > 9 + allowance and share > 0.01 and not pooled
                ) as trend_segments,
                max((pooled, chi, per_doubling, segment::varchar)) filter (
                    chi > 9 + case when pooled then 0 else allowance end and share > 0.01
                ) as trend
            from trends
        ),
        lateral(
            select
                count(*) as gaps,
                count(distinct[segment]) filter (chi > 11 + allowance and matters) as gap_segments,
                max((chi, p, seen, segment::varchar)) filter (
                    chi > 11 + allowance and matters
                ) as gap
            from gaps
        )
{% endmacro %}
