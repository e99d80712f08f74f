{# For each cell of `pieces` (see rank_cells): whether to `split` it and where to `cut`, the expected
   numbers of units `ahead` of it and in it (`mass`), and the `outlook` for a top place there:
   0, 1, or 0.5 for in doubt. #}
{% macro rank_verdicts(pieces, segments) %}
    with
        sums as (
            select
                seg,
                cell,
                min(t0) as lo,
                max(t1) as hi,
                sum(copies) as members,
                sum(copies * p) as mass,
                max(p) as sharpest,
                max(copies * p) as heaviest,
                max(anchor) - if(bool_or(upper_half), 0, mass) as ahead,
                ahead - sum(copies * s1) as sure,
                sum({{ eb_sql.summable("copies * s0 * (1 - s0)") }}) as variance0,
                sum({{ eb_sql.summable("copies * s1 * (1 - s1)") }}) as variance1
            from {{ pieces }}
            group by seg, cell
        ),

        {# `blur` is what a unit can lose by being spread evenly over the cell: of first order for one that
           fits inside, and of second order for a wide one. `swing` is roughly how much the chance of a top
           place changes across the cell. #}
        gauges as (
            select
                *,
                (lo + hi) / 2 as cut,
                sharpest * sqrt(sharpest) as blur,
                {{ eb_sql.count_margin("(variance0 + variance1) / 2 + sharpest * mass / 4") }}
                as margin,
                if(sure < top and top < sure + members, 0.5, 0) * abs(
                    tanh(0.85 * (ahead + mass - top) / sqrt(variance0 + 0.25))
                    - tanh(0.85 * (ahead - top) / sqrt(variance1 + 0.25))
                ) as swing
            from sums
            join {{ segments }} as s using (seg)
        )
    select
        seg,
        cell,
        ahead,
        mass,
        cut,
        case
            when sure >= top or ahead + mass / 2 - top > margin
            then 0
            when sure + members <= top or top - ahead - mass / 2 > margin
            then 1
            else 0.5
        end::float as outlook,
        lo < cut
        and cut < hi
        and (
            {# Expected ranks are held to a share of n, and near the top to a share of the rank. #}
            least(blur, mass - heaviest) * mass
            > 0.007 * greatest(5, least(n, 10 * ahead + members))
            or least(blur, mass - sharpest) * swing > 0.01
            {# Many small chances must be right in proportion too. #}
            or mass - sharpest > 0.5
            and swing > 0.2
        ) as split
    from gauges
{% endmacro %}

{# How far a count of independent events with this variance strays from its mean. #}
{% macro count_margin(variance) %}(1 + 3.3 * sqrt({{ variance }})) {% endmacro %}
