{# Cuts each segment's axis into cells so small that order within a cell hardly matters.

   A piece is one class of posteriors in one cell: it lives from t0 to t1, and exceeds these with
   chances s0 and s1. A cell is halved until it can no longer hide an error in any unit's expected
   rank or chance of the top, so the work follows the overlap between posteriors, not their pairs.

   Returns each class's contributions to its expected rank and chance: one row for each cell where a
   top place is in doubt (with the class's share `p` of it, and chance `s` of exceeding its middle),
   and one with no cell for all the rest. #}
{% macro rank_cells(classes, segments) %}
    {% set law = "seg, class, copies, normal, mode, width" %}
    {% set shapes = "(1 + exp(mode)) / width / width as alpha, (1 + exp(-mode)) / width / width as beta" %}
    with recursive
        {# A tail is followed as far as the units on that side of the top could add up to matter. #}
        laws as (
            select *, 5 + ln(top + 1) as down, 5 + ln(n - top + 1) as up
            from {{ classes }} as c
            join {{ segments }} as s using (seg)
        ),

        batching as (select least(32, ceil(count(*) / 10000)) as turns from {{ classes }}),

        {# `anchor` is the expected number of units above the end that a cell shares with its parent. A cell
           that is cut no further has that number for its middle, and a `base` chance of a top place.
           Segments `wait` their turn, so that few have all their pieces in memory at once. #}
        pieces as (
            select
                {{ law }},
                '-inf'::double as cell,
                t0,
                t1,
                1e0 as s0,
                0e0 as s1,
                0e0 as anchor,
                true as upper_half,
                null::float as base,
                (2 * (seg % (select turns from batching)))::tinyint as wait
            from
                (
                    select *, mode - width * sqrt(2 * down) as t0, mode + width * sqrt(2 * up) as t1
                    from laws
                    where normal
                    union all
                    select
                        * exclude (alpha, beta),
                        mode - {{ eb_sql.logit_reach("beta", "alpha", "down") }},
                        mode + {{ eb_sql.logit_reach("alpha", "beta", "up") }}
                    from (select *, {{ shapes }} from laws where not normal)
                )
            union all
            (
                with
                    open as not materialized(
                        select *, s0 - s1 as p from pieces where base is null and wait = 0
                    ),
                    verdicts as materialized({{ eb_sql.rank_verdicts("open", segments) }}),
                    cuts as not materialized(
                        select *, t0 < cut and cut < t1 as crossed
                        from open
                        join verdicts using (seg, cell)
                        where split
                    ),
                    eb__normals as (
                        select *, cut as x, mode as a, width as b
                        from cuts
                        where normal or not crossed
                    ),
                    eb__logits as (
                        select *, cut as t, {{ shapes }} from cuts where crossed and not normal
                    ),
                    {% set kept = law ~ ", cell, t0, t1, s0, s1, ahead, mass, cut" %}
                    measured as (
                        select {{ kept }}, if(crossed, above, (cut <= t0)::int) as s
                        from ({{ eb_sql.stage("normal_tails", ["eb__normals"]) }})
                        union all
                        select {{ kept }}, upper
                        from ({{ eb_sql.stage("logit_tails", ["eb__logits"]) }})
                    ),
                    halves as (
                        select
                            *,
                            greatest(s1, least(s0, {{ eb_sql.summable("s") }})) as s_cut,
                            unnest([false, true]) as up
                        from measured
                    )
                select
                    {{ law }},
                    if(up, cut, cell),
                    if(up, greatest(t0, cut), t0),
                    if(up, t1, least(t1, cut)),
                    if(up, s_cut, s0),
                    if(up, s1, s_cut),
                    if(up, ahead, ahead + mass),
                    up,
                    null,
                    0
                from halves
                where if(up, cut < t1, t0 < cut)
                union all
                select {{ law }}, cell, t0, t1, s0, s1, ahead + mass / 2, true, outlook, 0
                from open
                join verdicts using (seg, cell)
                where not split
                union all
                select * replace (wait - 1 as wait)
                from pieces
                where wait > 0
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
