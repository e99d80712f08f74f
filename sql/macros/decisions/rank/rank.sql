{# Where does each unit truly stand in its segment? Adds eb_rank (by eb_estimate), eb_expected_rank
   (Laird and Louis 1989) and eb_prob_top. Equal point masses share their places evenly. #}
{% macro rank(result, top=10, per=none, ascending=false) %}
    {% do eb_sql.duckdb_only(
        "rank", "order by eb_estimate and use eb_sql.above for a probability"
    ) %}
    {{
        eb_sql.decision(
            result,
            per,
            top,
            ascending,
            "rank_answers",
            ["eb_rank", "eb_expected_rank", "eb_prob_top"],
        )
    }}
{% endmacro %}

{# `argument` is top, and `setting` is true for ascending. #}
{% macro rank_answers(cases) %}
    with
        summaries as (
            select
                segment,
                coalesce(sum(copies) filter (shape is not null), 0)::double as n,
                min(shape) <> max(shape) as mixed,
                {{ eb_sql.beta_range("min(shape)", "max(m + sd)") }} as unit,
                coalesce(min(nullif(abs(m) + sd, 0)), 1) as smallest,
                max(argument) as given_top,
                max(setting) as given_order,
                if(
                    min(argument) = given_top and count(argument) = count(*),
                    try_cast(given_top as double),
                    null
                ) as top,
                if(
                    min(setting) = given_order and count(setting) = count(*),
                    try_cast(given_order as boolean),
                    null
                ) as ascending
            from {{ cases }}
            group by segment
        ),
        eb__segments as materialized(
            select
                segment,
                row_number() over () as seg,
                n,
                unit,
                smallest,
                least(top, n) as top,
                if(ascending, -1, 1) as sign
            from summaries
            where
                {{
                    eb_sql.require_not(
                        "(top >= 1 and top = floor(top)) is not true",
                        "'top must be one whole number from 1 up, not ', coalesce(given_top::varchar, 'NULL')",
                    )
                }}
                and
                {{
                    eb_sql.require_not(
                        "ascending is null",
                        "'ascending must be true or false, not ', coalesce(given_order::varchar, 'NULL')",
                    )
                }}
                and {{ eb_sql.require_one_shape("mixed") }}
        ),

        binned as materialized({{ eb_sql.rank_bins(cases, "eb__segments") }}),
        eb__classes as materialized(
            select
                seg,
                normal,
                width_bin,
                mode_bin,
                row_number() over () as class,
                sum(copies)::double as copies,
                (min(mode) + max(mode)) / 2 as mode,
                (min(width) + max(width)) / 2 as width
            from binned
            group by seg, normal, width_bin, mode_bin
        ),
        eb__cells as materialized(
            {{ eb_sql.stage("rank_cells", ["eb__classes", "eb__segments"]) }}
        ),
        totals as ({{ eb_sql.stage("rank_totals", ["eb__cells", "eb__segments"]) }})
    select
        segment,
        argument,
        family,
        m,
        sd,
        place as eb_rank,
        expected as eb_expected_rank,
        prob as eb_prob_top
    from binned
    join eb__classes using (seg, normal, width_bin, mode_bin)
    join totals using (class)
{% endmacro %}
