{# Each class's expected rank and chance of a top place, from the table of `rank_cells`. #}
{% macro rank_totals(cells, segments) %}
    with
        {# A unit in a cell has a top place if fewer than `top` others are above it. That count is a sum of
           independent Bernoullis, with chances s; `sure` units are above the whole cell. #}
        counts as (
            select
                seg,
                cell,
                max(higher) as mean,
                round(mean - sum(copies * s)) as sure,
                sum(copies) as members,
                {{ eb_sql.count_margin("sum(" ~ eb_sql.summable("copies * s * (1 - s)") ~ ")") }}
                as margin
            from {{ cells }}
            where cell is not null
            group by seg, cell
        ),
        {# Invert the count's characteristic function (Gil-Pelaez 1951; Davies 1973).
           The sum is exact for counts within `period` of top, and terms past the sixth are negligible. #}
        harmonics as (
            select
                seg,
                cell,
                sure - top + 0.5 as lead,
                2 * ceil(least(members, abs(mean - top) + margin + 1) / 2) as period,
                unnest(range(1, least(period, 12)::int, 2)) as harmonic
            from counts
            join {{ segments }} as g using (seg)
        ),
        waves as (
            select
                seg,
                cell,
                lead,
                period,
                pi() * harmonic / period as w,
                sin(w) as sine,
                1 - cos(w) as dip
            from harmonics
        ),
        products as (
            select
                seg,
                cell,
                sine,
                dip,
                exp(
                    greatest(
                        -700,
                        sum({{ eb_sql.summable("copies * ln(1 - 2 * s * (1 - s) * dip)") }}) / 2
                    )
                )
                / max(period * sin(w / 2)) as size,
                max(w * lead)
                + sum({{ eb_sql.summable("copies * atan2(s * sine, 1 - s * dip)") }}) as angle
            from {{ cells }} as c
            join waves using (seg, cell)
            group by seg, cell, sine, dip
        ),
        terms as (select *, size * sin(angle) as im, size * cos(angle) as re from products),

        {# Dividing by a unit's own factor leaves the others. #}
        parts as (
            select seg, class, copies, place, prob
            from {{ cells }}
            union all
            select
                seg,
                class,
                copies,
                0,
                p * (re * s * sine - im * (1 - s * dip)) / (1 - 2 * s * (1 - s) * dip)
            from {{ cells }} as c
            join terms using (seg, cell)
        ),
        sums as materialized(
            select
                class,
                max(seg) as seg,
                max(copies) as copies,
                0.5 + sum({{ eb_sql.summable("place") }}) as expected,
                greatest(0, least(1, sum({{ eb_sql.summable("prob") }}))) as prob
            from parts
            group by class
        ),

        {# One small shift of the log odds makes each segment's chances add up to top. #}
        shifts as (
            select
                seg,
                max(n) as n,
                (max(top) - sum(copies * prob))
                / (1e-9 + sum({{ eb_sql.summable("copies * prob * (1 - prob)") }})) as shift
            from sums
            join {{ segments }} as g using (seg)
            group by seg
        )
    select
        class,
        greatest(1, least(n, expected)) as expected,
        prob + prob * (1 - prob) * greatest(-1, least(1, shift)) as prob
    from sums
    join shifts using (seg)
{% endmacro %}
