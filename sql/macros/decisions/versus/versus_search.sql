{# The comparison of skewed pairs, by quadrature. `low` and `high` come in as first guesses.

   Each pair has three tasks, all about P(A - B > d). Task 0 takes d = 0 and the lower of the two
   as A, for the probability and the loss. Tasks 1 (A is the unit) and -1 (A is the control) seek the d where it equals `tail`: Newton's
   method on its logarithm, in a bracket that is halved whenever Newton's step does not shrink. #}
{% macro versus_search(rough) %}
    with recursive
        pairs as materialized(
            select
                *,
                row_number() over () as pair,
                {{ eb_sql.beta_range("shape", "greatest(m + sd, control_m + control_sd)") }}
                as unit,
                sqrt(sd * sd + control_sd * control_sd) as width
            from {{ rough }}
        ),
        eb__sides as (
            select
                pair,
                unnest([1, -1]) as side,
                unnest([m, control_m]) / unit as m,
                unnest([sd, control_sd]) / unit as sd,
                15 - ln(tail) as depth
            from pairs
        ),
        laws as materialized({{ eb_sql.stage("versus_laws", ["eb__sides"]) }}),

        {# Cantelli's inequality gives the first bracket. #}
        tasks as (
            select
                pair,
                task,
                if(task <> 0, task, if(m < control_m, 1, -1)) as first,
                tail,
                {# Shapes under 1 make spikes, near which Newton's method must come closer before it stops. #}
                if(
                    sd <= 0.9 * least(m, unit - m)
                    and control_sd <= 0.9 * least(control_m, unit - control_m),
                    5e-3,
                    5e-4
                ) as slack,
                width / unit / greatest(1, least(width, 100)) as scale,
                task * (m - control_m) / unit as middle,
                greatest(-1, middle - width / unit * sqrt(tail / (1 - tail))) as lo,
                least(1, middle + width / unit * sqrt((1 - tail) / tail)) as hi,
                if(task = 1, high, - low) / unit as guess
            from pairs, (values (0), (1), (-1)) as v(task)
        ),
        search as (
            select
                pair,
                task,
                first,
                tail,
                slack,
                scale,
                lo,
                hi,
                case
                    when task = 0
                    then 0
                    when guess > lo and guess < hi
                    then guess
                    else (2 * lo + hi) / 3
                end as d,
                2 * (hi - lo) as moved,
                null::double as chance,
                null::double as excess,
                false as done
            from tasks
            union all
            (
                with
                    {# A negative d is the complement of a positive one, with A and B swapped. #}
                    open as materialized(
                        select *, if(d >= 0, first, - first) as side from search where not done
                    ),
                    eb__trials as (
                        select
                            o.pair,
                            task,
                            abs(d) as d,
                            15 - ln(tail) as depth,
                            u.law as u,
                            l.law as l
                        from open as o
                        join laws as u on u.pair = o.pair and u.side = o.side
                        join laws as l on l.pair = o.pair and l.side = - o.side
                    ),
                    integrals as ({{ eb_sql.stage("versus_quadrature", ["eb__trials"]) }}),
                    measured as (
                        select
                            open.* exclude (chance, excess),
                            greatest(1e-300, least(1, if(d >= 0, beyond, 1 - beyond))) as chance,
                            i.excess,
                            density
                        from open
                        join integrals as i using (pair, task)
                    ),
                    stepped as (
                        select
                            * replace (
                                if(chance > tail, d, lo) as lo, if(chance > tail, hi, d) as hi
                            ),
                            ln(chance / tail) * chance / greatest(density, 1e-100) as step,
                            abs(ln(chance / tail)) < slack and abs(step) < 2e-3 * scale as near
                        from measured
                    ),
                    {# Halving on an asinh scale closes in quickly on the spike that small shapes put at 0. #}
                    moves as (
                        select
                            *,
                            case
                                when
                                    near
                                    or d + step > lo
                                    and d + step < hi
                                    and abs(step) < moved / 2
                                then d + step
                                when hi - lo < 1e-3 * abs(hi)
                                then (lo + hi) / 2
                                else
                                    1e-6
                                    * scale
                                    * sinh(
                                        (asinh(lo / scale / 1e-6) + asinh(hi / scale / 1e-6)) / 2
                                    )
                            end as next
                        from stepped
                    )
                select
                    pair,
                    task,
                    first,
                    tail,
                    slack,
                    scale,
                    lo,
                    hi,
                    next,
                    abs(next - d),
                    chance,
                    excess,
                    task = 0 or near or hi - lo < 2e-6 * scale + 1e-15 * abs(d)
                from moves
                where
                    {{
                        eb_sql.require_not(
                            "not isfinite(next + excess)", "'the comparison failed to converge'"
                        )
                    }}
            )
        ),
        found as (
            select
                pair,
                max(if(first = 1, chance, 1 - chance)) filter (task = 0) as better,
                max(excess) filter (task = 0) as excess,
                - max(d) filter (task = -1) as low,
                max(d) filter (task = 1) as high
            from search
            where done
            group by pair
        )
    select
        shape,
        m,
        sd,
        control_m,
        control_sd,
        tail,
        better,
        greatest(0, control_m - m) + greatest(0, excess) * unit as loss,
        least(f.low, f.high) * unit as low,
        greatest(f.low, f.high) * unit as high
    from pairs
    join found as f using (pair)
{% endmacro %}
