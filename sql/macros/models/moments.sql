{# Step 3 by moments. `sample` has a row per distinct unit: segment, fits, copies, raw, noise. #}
{# One round of Kleinman's (1973) weighted moments: weight each unit by its precision under the
   `previous` spread, and remove from the weighted squares what sampling noise explains. `excess` is
   what is left, and may be negative. The same sums give the errors of the estimates. #}
{% macro moment_round(sample, outline, previous, family_name) %}
    {% set family = eb_sql.family(family_name) %}
    {# Each sum is named after its factors. v is w for the squares, less what their heavy tails
       cost; cw and cv are those weights times the copies #}
    {% set cv = "cv" if family.counts else "cw" %}
    {% set e = eb_sql.headroom(family, "noise") %}
    {% set terms = {
        "w": ["cw"],
        "wd": ["cw", "deviation"],
        "wwn": ["cw", "w", "noise"],
        "wwe": ["cw", "w", e],
        "v": [cv],
        "vd": [cv, "deviation"],
        "vdd": [cv, "deviation", "deviation"],
        "vn": [cv, "noise"],
        "vwn": [cv, "w", "noise"],
        "ve": [cv, e],
        "vwe": [cv, "w", e],
        "e": ["copies / tails" if family.counts else "copies", e],
    } %}
    with
        guesses as (
            select
                segment,
                centre,
                scale,
                spread
                {% if family.counts %}, {{ eb_sql.rarity(family, "centre") }} as rarity {% endif %}
            from {{ previous }} as previous
        ),
        weighted as (
            select
                units.segment,
                copies,
                raw - centre as deviation,
                {% if family.counts %}
                    {{ eb_sql.square_tails(family, "rarity", "spread", "noise") }} as tails,
                {% endif %}
                -- A single trial has the variance that its mean implies, and says nothing of spread
                {% if family.c %} least(noise, 1e0)
                {% else %} noise
                {% endif %} as noise,
                scale
                / greatest({{ eb_sql.total_spread(family, "spread", "noise") }}, 1e-6 * scale) as w,
                spread
            from {{ sample }} as units
            join
                {{ eb_sql.broadcast("guesses") }} as guesses
                on {{ eb_sql.same("units.segment", "guesses.segment") }}
            where fits
        ),
        sums as (
            select
                segment,
                {% for name, factors in terms.items() %}
                    sum({{ eb_sql.product(factors) }}) as {{ name }},
                {% endfor %}
                max(spread) as used
            from
                (
                    select
                        *,
                        copies * w as cw
                        {% if family.counts %}, copies * w / tails as cv {% endif %}
                    from weighted
                ) as weighted
            group by segment
        ),
        centred as (
            select
                outline.*,
                used,
                w,
                wwn,
                wwe,
                e,
                ve,
                vwe,
                case
                    when weakness in ('no_events', 'no_failures') or w is null
                    then centre
                    else {{ eb_sql.off_bound(family, "centre + wd / w") }}
                end as mean,
                vdd - wd / w * (2 * vd - v * wd / w) as squares,
                vn - vwn / w as from_noise,
                nullif(greatest(ve - vwe / w, 0), 0) as per_spread
            from {{ outline }} as outline
            left join sums on {{ eb_sql.same("outline.segment", "sums.segment") }}
        ),
        solved as (
            select
                *,
                (squares / {{ eb_sql.variance_function(family, "mean") }} - from_noise)
                / per_spread as excess
            from centred
        )
    select
        segment,
        centre,
        scale,
        mean,
        excess,
        used as last_spread,
        case
            when is_weak then weak_spread else {{ eb_sql.feasible(family, "greatest(excess, 0)") }}
        end as spread,
        -- The variance of the estimated spread
        2 * scale * scale * (e - ve / w) / per_spread / per_spread as moments_variance,
        -- The mean square of units' own weights, and the typical noise
        power(used / scale, 2) * vwe / nullif(e, 0) as squared_weight,
        from_noise / per_spread as typical_noise,
        -- The variance of the mean is V(mean) * (spread * mean_share + mean_noise)
        wwe / w / w as mean_share,
        wwn / w / w as mean_noise
    from solved
{% endmacro %}

{# How many times more variable a unit's squared deviation is than under a normal law: one plus
   half its excess kurtosis. With under one expected event it is nearly always small and now and
   then huge, so it must count for less: otherwise a single 1 out of 1 would set the spread of a
   rare rate. #}
{% macro square_tails(family, rarity, spread, noise) %}
    {% set pull = (
        "("
        ~ eb_sql.product([eb_sql.headroom(family, spread), noise])
        ~ " / "
        ~ eb_sql.total_spread(family, spread, noise)
        ~ ")"
    ) %}
    (1e0 + {{ noise }} * {{ rarity }} * {{ pull }} * {{ pull }})
{% endmacro %}

{# Half the excess kurtosis of a count's noise, for each unit of that noise. #}
{% macro rarity(family, mean) %}
    greatest(0.5e0 / {{ eb_sql.variance_function(family, mean) }} - {{ 3 * family.c }}e0, 0e0)
{% endmacro %}

{# A rate's spread is below 1, and k units cannot show it to be nearer than 1 / (k + 1). #}
{% macro feasible(family, spread) %}
    {{ return("least(" ~ spread ~ ", units / (units + 1e0))" if family.c else spread) }}
{% endmacro %}

{% macro fit_moments(sample, outline, family_name) %}
    with
        {% for round in [1, 2, 3] %}
            eb__round{{ round }} as (
                {{
                    eb_sql.stage(
                        "moment_round",
                        [sample, outline, outline if loop.first else "eb__round" ~ (round - 1)],
                        [family_name],
                    )
                }}
            ){{ "," if not loop.last }}
        {% endfor %}
    select
        *,
        moments_variance as spread_variance,
        1e0 as noise_scale,
        0 as iterations,
        true as converged
    from eb__round3
{% endmacro %}
