{# Where does each unit truly stand in its segment? Adds eb_rank (by eb_estimate), eb_expected_rank
   (Laird and Louis 1989) and eb_prob_top. Equal point masses share their places evenly. #}

{% macro rank(result, top=10, per=none, ascending=false) %}
    {% do eb_sql.duckdb_only("rank", "order by eb_estimate and use eb_sql.above for a probability") %}
    {{ eb_sql.decision(result, per, top, ascending, "rank_answers", ["eb_rank", "eb_expected_rank", "eb_prob_top"]) }}
{% endmacro %}

{# `argument` is top, and `setting` is true for ascending. #}
{% macro rank_answers(posteriors) %}
    with
        grouped as materialized (
            select segment, shape, m, sd, argument, setting, count(*) as copies from {{ posteriors }} group by all
        ),
        summaries as (
            select
                segment,
                coalesce(sum(copies) filter (shape is not null), 0)::double as n,
                min(shape) <> max(shape) as mixed,
                {{ eb_sql.beta_range("min(shape)", "max(m + sd)") }} as unit,
                coalesce(min(nullif(abs(m) + sd, 0)), 1) as smallest,
                max(argument) as given_top,
                max(setting) as given_order,
                if(min(argument) = given_top and count(argument) = count(*), try_cast(given_top as double), null) as top,
                if(min(setting) = given_order and count(setting) = count(*), try_cast(given_order as boolean), null) as ascending
            from grouped
            group by segment
        ),
        eb__segments as materialized (
            select segment, row_number() over () as seg, n, unit, smallest, least(top, n) as top, if(ascending, -1, 1) as sign
            from summaries
            where
                {{ eb_sql.require_not("(top >= 1 and top = floor(top)) is not true", "'top must be one whole number from 1 up, not ', coalesce(given_top::varchar, 'NULL')") }}
                and {{ eb_sql.require_not("ascending is null", "'ascending must be true or false, not ', coalesce(given_order::varchar, 'NULL')") }}
                and {{ eb_sql.require_one_shape("mixed") }}
        ),

        {# Each posterior gets a mode and a width on one axis: the logit, or the value itself for normals.
           A point mass is a normal too narrow to meet any other, and a narrow logit is normal too. #}
        placed as (
            select
                g.segment, m, sd, copies, seg, n, sign,
                m / unit as share,
                sign * case
                    when shape = 'normal' then m
                    when share in (0, 1) then 1e12 * (2 * share - 1)
                    else ln(share / (1 - share))
                end as mode,
                case
                    when shape = 'normal' then sd
                    when sd = 0 or share in (0, 1) then 0
                    else 1 / sqrt(share * (1 - share) * {{ eb_sql.beta_size("share", "(sd / unit)") }})
                end as spread,
                greatest(spread, 1e-13 * case when shape <> 'normal' then abs(mode) + 1 when m = 0 then smallest else abs(m) end) as width,
                shape = 'normal' or spread < 0.01 as normal
            from grouped as g
            join eb__segments as s on {{ eb_sql.same("g.segment", "s.segment") }}
            where shape is not null
        ),

        {# In a large segment, posteriors whose distribution functions agree to about 0.005 share one class. #}
        binned as materialized (
            select
                segment, m, sd, copies, seg, n, normal, mode, width,
                sum(copies) over (partition by seg order by sign * m desc) - sum(copies) over (partition by seg order by sign * m desc range current row) as ahead,
                if(n <= 1000, width, round(40 * ln(if(normal, width, width * sqrt(1 + width * width))))) as width_bin,
                if(n <= 1000, mode, round(50 * mode / if(normal, exp(width_bin / 40), least(1, exp(width_bin / 40))))) as mode_bin
            from placed
        ),
        eb__classes as materialized (
            select
                seg, normal, width_bin, mode_bin,
                row_number() over () as class,
                sum(copies)::double as copies,
                (min(mode) + max(mode)) / 2 as mode,
                (min(width) + max(width)) / 2 as width
            from binned
            group by seg, normal, width_bin, mode_bin
        ),
        eb__cells as materialized ({{ eb_sql.stage("rank_cells", ["eb__classes", "eb__segments"]) }}),
        totals as ({{ eb_sql.stage("rank_totals", ["eb__cells", "eb__segments"]) }}),
        answers as (
            select segment, m, sd, ahead::bigint + 1 as place, expected, prob
            from binned
            join eb__classes using (seg, normal, width_bin, mode_bin)
            join totals using (class)
        )
    select eb__result, place as eb_rank, expected as eb_expected_rank, prob as eb_prob_top
    from {{ posteriors }} as u
    left join answers as a on u.m = a.m and u.sd = a.sd and {{ eb_sql.same("u.segment", "a.segment") }}
{% endmacro %}
