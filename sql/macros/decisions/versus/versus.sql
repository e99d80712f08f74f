{# Is each unit better than its segment's control, and by how much? #}
{% macro versus(result, control, per=none, level=0.95) %}
    {% do eb_sql.duckdb_only(
        "versus", "use eb_sql.above with the control's estimate as the threshold"
    ) %}
    {% set adds = [
        "eb_prob_better",
        "eb_diff",
        "eb_diff_low",
        "eb_diff_high",
        "eb_expected_loss",
    ] %}
    {{ eb_sql.decision(result, per, control, level, "versus_answers", adds) }}
{% endmacro %}

{# `argument` marks the control, and `setting` is the level. The control's own answers are NULL. #}
{% macro versus_answers(cases) %}
    with
        units as not materialized(
            select *, coalesce(try_cast(argument as boolean), false) as is_control
            from {{ cases }}
            where
                {{
                    eb_sql.require_not(
                        "argument is not null and try_cast(argument as boolean) is null",
                        "'control must be a condition, such as variant = ''A'', not ', argument, '. Write a column name without quotes'",
                    )
                }}
        ),
        segments as (
            select
                segment,
                coalesce(sum(copies) filter (is_control), 0) as controls,
                max(m) filter (is_control) as control_m,
                max(sd) filter (is_control) as control_sd,
                min(shape) <> max(shape) as mixed,
                count(*) over () = 1 as alone,
                max(setting) as level,
                min(setting) = level
                and try_cast(level as double) > 0
                and try_cast(level as double) <= 0.999999 as level_ok
            from units
            group by segment
        ),
        eb__controls as (
            select segment, control_m, control_sd, (1 - try_cast(level as double)) / 2 as p
            from segments
            where
                {{
                    eb_sql.require_not(
                        "level_ok is not true",
                        "'level must be one number above 0 and at most 0.999999, not ', coalesce(level::varchar, 'NULL')",
                    )
                }}
                and
                {{
                    eb_sql.require_not(
                        "controls <> 1",
                        "'control is true for ', controls, ' rows', if(alone, '', ' of segment ' || coalesce(segment::varchar, 'NULL')), '. It must pick exactly one row for each value of per'",
                    )
                }}
                and {{ eb_sql.require_one_shape("mixed") }}
        ),
        controls as materialized({{ eb_sql.stage("normal_deviate", ["eb__controls"]) }}),
        eb__paired as not materialized(
            select
                units.segment,
                argument,
                family,
                shape,
                m,
                sd,
                control_m,
                control_sd,
                p as tail,
                - z as deviate
            from units
            join controls on {{ eb_sql.same("units.segment", "controls.segment") }}
            where not is_control and shape is not null and control_m + control_sd is not null
        ),
        expanded as materialized({{ eb_sql.stage("versus_expansion", ["eb__paired"]) }}),
        {% set pair = "shape, m, sd, control_m, control_sd, tail" %}
        eb__rough as (
            select {{ pair }}, max(low) as low, max(high) as high
            from expanded
            where rough
            group by all
        ),
        integrated as ({{ eb_sql.few_rows(eb_sql.stage("versus_search", ["eb__rough"])) }})
    select
        segment,
        argument,
        family,
        m,
        sd,
        coalesce(i.better, e.better) as eb_prob_better,
        m - control_m as eb_diff,
        coalesce(i.low, e.low) as eb_diff_low,
        coalesce(i.high, e.high) as eb_diff_high,
        coalesce(i.loss, e.loss) as eb_expected_loss
    from expanded as e
    left join integrated as i using ({{ pair }})
{% endmacro %}
