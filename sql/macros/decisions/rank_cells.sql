{# Cuts each segment's axis into cells so small that order within a cell hardly matters.

   A row is one class of posteriors in one cell: it lives from t0 to t1, and exceeds these with
   chances s0 and s1. A cell is halved until it can no longer hide an error in any unit's expected
   rank or chance of the top, so the work follows the overlap between posteriors, not their pairs.
   
   Returns each class's contributions to its expected rank and chance: one row for each cell where a top
   place is in doubt (with the class's share `p` of it, and chance `s` of exceeding its middle), and
   one with no cell for all the rest. #}
{% macro rank_cells(classes, segments) %}
    with recursive
        laws as materialized (
            select
                seg, class, copies, normal, mode, width,
                if(normal, null, (1 + exp(mode)) / width / width) as alpha,
                if(normal, null, (1 + exp(-mode)) / width / width) as beta,
                mode - if(normal, width * sqrt(2 * down), {{ eb_sql.logit_reach("beta", "alpha", "down") }}) as t0,
                mode + if(normal, width * sqrt(2 * up), {{ eb_sql.logit_reach("alpha", "beta", "up") }}) as t1
            from {{ classes }} as c
            {# A tail is followed as far as the units on that side of the top could add up to matter. #}
            join (select seg, 5 + ln(top + 1) as down, 5 + ln(n - top + 1) as up from {{ segments }}) using (seg)
        ),

        {# `anchor` is the expected number of units above the end that a cell shares with its parent. A cell
           that is cut no further has that number for its middle, and a `base` chance of a top place. #}
        pieces as (
            select seg, '-inf'::double as cell, class, copies, t0, t1, 1e0 as s0, 0e0 as s1, 0e0 as anchor, true as upper_half, null::double as base
            from laws
            union all
            (
                with
                    open as not materialized (select *, s0 - s1 as p from pieces where base is null),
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
                            max(anchor) - if(bool_or(upper_half), 0, mass) as over1,
                            over1 - sum(copies * s1) as sure,
                            sum({{ eb_sql.summable("copies * s0 * (1 - s0)") }}) as variance0,
                            sum({{ eb_sql.summable("copies * s1 * (1 - s1)") }}) as variance1
                        from open
                        group by seg, cell
                    ),

                    {# `swing` is roughly how much the chance of a top place changes across the cell.
                       Expected ranks are held to a share of n, and near the top to a share of the rank. #}
                    verdicts as materialized (
                        select
                            seg, cell, over1, mass,
                            (lo + hi) / 2 as cut,
                            sharpest * sqrt(sharpest) as blur,
                            1 + 3.3 * sqrt((variance0 + variance1) / 2 + sharpest * mass / 4) as margin,
                            case
                                when sure >= top or over1 + mass / 2 - top > margin then 0
                                when sure + members <= top or top - over1 - mass / 2 > margin then 1
                                else 0.5
                            end::double as outlook,
                            if(
                                sure < top and top < sure + members,
                                tanh(0.85 * (over1 + mass - top) / sqrt(variance0 + 0.25)) - tanh(0.85 * (over1 - top) / sqrt(variance1 + 0.25)),
                                0
                            ) / 2 as swing,
                            lo < cut and cut < hi and (
                                least(blur, mass - heaviest) * mass > 0.007 * greatest(5, least(n, 10 * over1 + members))
                                or least(blur, mass - sharpest) * abs(swing) > 0.01
                                or mass - sharpest > 0.5 and abs(swing) > 0.2
                            ) as split
                        from sums
                        join {{ segments }} as s using (seg)
                    ),
                    judged as materialized (
                        select seg, cell, class, copies, t0, t1, s0, s1, over1, mass, cut, split, outlook from open join verdicts using (seg, cell)
                    ),
                    crossed as materialized (
                        select j.*, cut as t, normal, mode, width, alpha, beta from judged as j join laws using (class)
                        where split and j.t0 < cut and cut < j.t1
                    ),
                    eb__normals as (select *, t as x, mode as a, width as b from crossed where normal),
                    eb__logits as (select * from crossed where not normal),
                    {% set kept = "seg, cell, class, copies, t0, t1, s0, s1, over1, mass, cut" %}
                    measured as (
                        select {{ kept }}, above as s from ({{ eb_sql.stage("normal_tails", ["eb__normals"]) }})
                        union all
                        select {{ kept }}, upper from ({{ eb_sql.stage("logit_tails", ["eb__logits"]) }})
                        union all
                        select {{ kept }}, if(cut <= t0, 1, 0) from judged where split and (cut <= t0 or t1 <= cut)
                    ),
                    halves as (
                        select *, greatest(s1, least(s0, {{ eb_sql.summable("s") }})) as s_cut, unnest([false, true]) as up from measured
                    )
                select
                    seg, if(up, cut, cell), class, copies,
                    if(up, greatest(t0, cut), t0), if(up, t1, least(t1, cut)),
                    if(up, s_cut, s0), if(up, s1, s_cut),
                    if(up, over1, over1 + mass), up, null
                from halves
                where if(up, cut < t1, t0 < cut)
                union all
                select seg, cell, class, copies, t0, t1, s0, s1, over1 + mass / 2, true, outlook
                from judged
                where not split
            )
        )
    select
        class,
        if(base = 0.5, cell, null) as cell,
        max(seg) as seg,
        max(copies) as copies,
        sum({{ eb_sql.summable("(s0 - s1) * anchor") }}) as place,
        sum((s0 - s1) * base) as prob,
        max(s0 - s1) as p,
        max(s0 + s1) / 2 as s,
        max(anchor) as higher
    from pieces
    where base is not null
    group by 1, 2
{% endmacro %}

{# Rounds to a multiple of 2^-31. Such numbers add up exactly, so sums do not depend on their order. #}
{% macro summable(x) %} {{ return("((" ~ x ~ " + 3145728e0) - 3145728e0)") }} {% endmacro %}
