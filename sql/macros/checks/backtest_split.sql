{# Splits each unit's totals into a part to fit and a part to predict, distributed as if a random
   quarter of its raw rows had been held out. `units` has an `id`, a `seed` and the inputs. The
   result has the inputs of the first part under their own names, and the rest as `later_`. #}
{# 64 random bits, which depend only on the unit, the seed and the `stream`. #}
{% macro random_bits(stream) %}
    hash(xor(hash(hash(seed * 8 + {{ stream }})), hash(id)))
{% endmacro %}

{% macro random_uniform(stream) %}
    ({{ eb_sql.random_bits(stream) }} + 0.5e0) / power(2, 64)
{% endmacro %}

{# Box and Muller's method. Uses two streams. #}
{% macro random_normal(stream) %}
    sqrt(-2 * ln({{ eb_sql.random_uniform(stream) }}))
    * cos(2 * pi() * {{ eb_sql.random_uniform(stream + 1) }})
{% endmacro %}

{# Adds `held`, a binomial quarter of `total`. Up to 62, each is held if two of its bits are set;
   beyond, it is the normal draw with a correction for skewness. A fraction goes whole. #}
{% macro thinned(units) %}
    select
        * exclude (total, z),
        case
            when total < 63
            then
                bit_count(
                    {{ eb_sql.random_bits(0) }}
                    & {{ eb_sql.random_bits(1) }}
                    & ((1::ubigint << floor(total)::ubigint) - 1)
                )
            else
                greatest(
                    0,
                    least(
                        floor(total),
                        round(
                            floor(total) / 4
                            + z * sqrt(floor(total) * 3 / 16 - 1 / 12)
                            + (z * z - 1) / 12
                        )
                    )
                )
        end + case
            when {{ eb_sql.random_uniform(2) }} < 0.25 then total - floor(total) else 0
        end as held
    from (select *, {{ eb_sql.random_normal(0) }} as z from {{ units }})
{% endmacro %}

{# Holding out successes and failures alike is holding out trials at random. The failures draw
   other bits, under the negative id. #}
{% macro rate_split(units) %}
    with
        eb__wins as (select *, successes as total from {{ units }}),
        eb__losses as (
            select - id as id, seed, successes, trials, held as won, trials - successes as total
            from ({{ eb_sql.stage("thinned", ["eb__wins"]) }})
        )
    select
        - id as id,
        successes - won as successes,
        successes - won + (trials - successes - held) as trials,
        won as later_successes,
        won + held as later_trials
    from ({{ eb_sql.stage("thinned", ["eb__losses"]) }})
{% endmacro %}

{% macro count_split(units) %}
    with eb__events as (select *, events as total from {{ units }})
    select
        id,
        events - held as events,
        exposure * 0.75 as exposure,
        held as later_events,
        exposure * 0.25 as later_exposure
    from ({{ eb_sql.stage("thinned", ["eb__events"]) }})
{% endmacro %}

{# Data fission (Leiner and others 2023): noise added to one part and taken from the other makes
   the two independent. #}
{% macro effect_split(units) %}
    select
        id,
        estimate + se * z / sqrt(3) as estimate,
        se / sqrt(0.75) as se,
        estimate - se * z * sqrt(3) as later_estimate,
        se * 2 as later_se
    from
        (
            select *, case when isfinite(se) then {{ eb_sql.random_normal(0) }} end as z
            from {{ units }}
        )
{% endmacro %}

{# For normal measurements, the sum of squares divides in the proportions of three chi-squares:
   between the two parts, and within each. So the true variance is not needed. #}
{% macro mean_split(units) %}
    with
        sizes as (
            select
                *,
                case
                    when n >= 2 and variance is not null then greatest(round(n / 4), 1)
                end as held,
                n - held as kept,
                {{ eb_sql.random_normal(0) }} as z,
                {{ eb_sql.random_normal(2) }} as z_kept,
                {{ eb_sql.random_normal(4) }} as z_held
            from {{ units }}
        ),
        squares as (
            select
                *,
                {{ eb_sql.chi_square("(kept - 1)", "z_kept") }} as within_kept,
                {{ eb_sql.chi_square("(held - 1)", "z_held") }} as within_held,
                (n - 1) * variance / (z * z + within_kept + within_held) as scale,
                z * sqrt(scale * n / kept / held) as gap
            from sizes
        )
    select
        id,
        coalesce(mean - gap * held / n, mean) as mean,
        coalesce(kept, n) as n,
        case
            when held is null then variance else scale * within_kept / nullif(kept - 1, 0)
        end as variance,
        mean + gap * kept / n as later_mean,
        held as later_n,
        scale * within_held / nullif(held - 1, 0) as later_variance
    from squares
{% endmacro %}

{# A chi-square from the normal draw `z`: exact for one degree of freedom, and by Wilson and
   Hilferty's cube beyond. #}
{% macro chi_square(df, z) %}
    case
        when {{ df }} <= 1
        then {{ df }} * power({{ z }}, 2)
        else {{ df }} * power(abs(1 - 2 / (9 * {{ df }}) + sqrt(2 / (9 * {{ df }})) * {{ z }}), 3)
    end
{% endmacro %}
