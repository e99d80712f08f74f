{# What a model expects of a raw value: its belief about the true value, plus sampling noise. #}
{# `t` has `family`, the belief's mean `m` and standard deviation `sd`, and a `raw` value seen in
   `size` trials or exposure, or with variance `noise`. All its columns pass through, with
   `under` and `over`: the chances of a lower and of a higher raw value. Ties are in neither. #}
{% macro predictive_tails(t) %}
    with
        counted as (
            select
                given as unit,
                family = 'rate' as bounded,
                size,
                round(raw * size, 6) as events,
                least(
                    greatest(m, 1e-30), case when bounded then 1 - 1e-12 else m + 1 end
                ) as centre,
                case when bounded then 1 - centre else 1 end as rest,
                -- A belief with no spread is one whose spread is negligible beside the noise
                greatest(
                    least(
                        centre * rest / greatest(sd * sd, 1e-200) - cast(bounded as integer),
                        1e4 * (size + 1 / centre / rest)
                    ),
                    1e-9
                ) as strength
            from {{ t }} as given
            where family in ('rate', 'count')
        ),
        eb__reach as (select *, {{ eb_sql.chance_of_reaching("events") }} from counted),
        reached as (
            select unit, bounded, size, events, centre, rest, strength, above as under
            from ({{ eb_sql.stage("beta_tails", ["eb__reach"]) }})
        ),
        eb__pass as (select *, {{ eb_sql.chance_of_reaching("events + 1") }} from reached),
        eb__normal as (
            select given as unit, raw as x, m as a, sqrt(greatest(sd * sd + noise, 1e-200)) as b
            from {{ t }} as given
            where family in ('mean', 'effect')
        )
    select
        unit.*,
        case when events > 0 then under else 0 end as under,
        case when bounded and events >= round(size, 6) then 0 else below end as over
    from ({{ eb_sql.stage("beta_tails", ["eb__pass"]) }})
    union all
    select unit.*, below, above
    from ({{ eb_sql.stage("normal_tails", ["eb__normal"]) }})
{% endmacro %}

{# The columns x, a and b of a beta whose area below x is the chance of at least `k` events.

   For counts this is the negative binomial, exactly. For rates it is the chance that G1 G2 exceeds
   G3 G4, for gammas whose shapes are alpha, failures + 1, beta and k. Each product is replaced by
   one gamma with the same mean, and about the same variance of its logarithm. That is exact when
   either the belief or the noise dominates, and within 0.015 of the beta-binomial between. #}
{% macro chance_of_reaching(k) %}
    greatest({{ k }}, 1e-6) as wins,
    greatest(size - wins + 1, 1e-6) as losses,
    case when bounded then centre * strength + losses else size end as upward,
    case when bounded then rest * strength + wins else strength end as downward,
    upward / (upward + downward) as x,
    wins * rest * strength / downward as a,
    centre * strength * case when bounded then losses / upward else 1 end as b
{% endmacro %}

{# The chance that a raw value's percentile is below `p`, when ties are broken at random (Czado,
   Gneiting and Held 2009). Under a right model its mean is p, even for counts of 0 and 1. #}
{% macro share_below(p) %}
    least(greatest(({{ p }} - under) / greatest(1 - over - under, 1e-12), 0), 1)
{% endmacro %}
