{# Step 3 by moments. `sample` has a row per distinct unit: segment, fits, copies, raw, noise. #}
{# One round of Kleinman's (1973) weighted moments: weight each unit by its precision under the
   `previous` spread, and remove from the weighted squares what sampling noise explains. `excess` is
   what is left, and may be negative. The same sums give the errors of the estimates. #}
{% macro moment_round(sample, outline, previous, family_name) %}
    {% set family = eb_sql.family(family_name) %}
    with
        weighted as (
            select
                units.segment,
                copies,
                spread,
                raw - centre as deviation,
                {% if family.counts %}
                    {{ eb_sql.square_tails(family, "centre", "spread", "noise") }} as tails,
                {% endif %}
                -- A single trial has the variance that its mean implies, and says nothing of spread
                {% if family.c %} least(noise, 1)
                {% else %} noise
                {% endif %} as noise,
                scale
                / greatest({{ eb_sql.total_spread(family, "spread", "noise") }}, 1e-6 * scale) as w
            from {{ sample }} as units
            join
                {{ eb_sql.broadcast(previous) }} as previous
                on {{ eb_sql.same("units.segment", "previous.segment") }}
            where fits
        ),
        {% set e = eb_sql.headroom(family, "noise") %}
        {# v is w for the squares, less what their heavy tails cost #}
        {% set v = "v" if family.counts else "w" %}
        sums as (
            select
                segment,
                max(spread) as used,
                sum(copies * w) as w,
                sum(copies * w * deviation) as wd,
                sum(copies * w * w * noise) as wwn,
                sum(copies * w * w * {{ e }}) as wwe,
                sum(copies * {{ v }}) as v,
                sum(copies * {{ v }} * deviation) as vd,
                sum(copies * {{ v }} * deviation * deviation) as vdd,
                sum(copies * {{ v }} * noise) as vn,
                sum(copies * {{ v }} * w * noise) as vwn,
                sum(copies * {{ v }} * {{ e }}) as ve,
                sum(copies * {{ v }} * w * {{ e }}) as vwe,
                sum(copies {% if family.counts %} / tails {% endif %} * {{ e }}) as e
            from
                {% if family.counts %}
                    (select *, w / tails as v from weighted) as
                {% endif %} weighted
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
   half its excess kurtosis. With under one expected event it is nearly always small and now and then huge, so it must count for less:
   otherwise a single 1 out of 1 would set the spread of a rare rate. #}
{% macro square_tails(family, mean, spread, noise) %}
    (
        1
        + {{ noise }}
        * greatest(1 / {{ eb_sql.variance_function(family, mean) }} - {{ 6 * family.c }}, 0)
        / 2
        * power(
            {{ eb_sql.headroom(family, spread) }}
            * {{ noise }}
            / {{ eb_sql.total_spread(family, spread, noise) }},
            2
        )
    )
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
