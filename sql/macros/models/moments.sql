{# Step 3 by moments. `sample` has a row per distinct unit: segment, fits, copies, raw, noise. #}

{# A first look at each segment: its scale, a place to start, and whether the data can determine
   a prior at all. Where they cannot, `weak_spread` is the documented weak one. #}
{% macro outline(sample, family_name) %}
    {% set family = eb_sql.family(family_name) %}
    {% set v = eb_sql.variance_function(family, "centre") %}
    with
        -- A segment with no rows to fit is outlined from its other rows
        sums as (
            select
                segment,
                row_number() over (partition by segment order by fits desc) as preference,
                case when fits then sum(copies) else 0 end as units,
                sum(case when noise > 0 then copies end) as noisy_units,
                sum(copies / nullif(noise, 0)) as volume,
                sum(copies * raw / nullif(noise, 0)) as total,
                min(nullif(noise, 0)) as least_noise,
                {% if family.c %} max(raw * (1 - raw)) {% else %} 1 {% endif %} as most_mixed,
                max(noise) as most_noise,
                min(raw) as lowest,
                max(raw) as highest
            from {{ sample }} as units
            group by segment, fits
        ),
        diagnosed as (
            select
                *,
                {% if family.counts %}
                    -- Half an event, as under Jeffreys's prior, keeps the mean off the boundary
                    case
                        when highest = 0 {% if family.c %} or lowest = 1 or highest is null {% endif %}
                        then (coalesce(total, 0) + 0.5e0) / (coalesce(volume, 0) + {{ family.c }})
                        else total / volume
                    end as centre,
                {% else %} least(greatest(total / volume, lowest), highest) as centre,
                {% endif %}
                coalesce(noisy_units / volume, nullif(power(highest - lowest, 2), 0), 1) as scale,
                case
                    when units = 0 then 'no_fit_rows'
                    {% if family.counts %} when highest = 0 then 'no_events' {% endif %}
                    {% if family.c %} when lowest = 1 then 'no_failures' {% endif %}
                    when units = 1 then 'one_unit'
                    {% if family.c %} when least_noise >= 1 then 'single_trials' {% endif %}
                    when most_noise = 0 and lowest = highest then 'constant'
                end as weakness
            from sums
            where preference = 1
        ),
        weak as (
            select
                *,
                case
                    when weakness is not null
                    {% if family.counts %} then 2 * {{ v }} / (1 + {{ 2 * family.c }} * {{ v }})
                    {% else %} then 100 * coalesce(noisy_units / volume, most_noise) + power(highest - lowest, 2)
                    {% endif %}
                end as weak_spread
            from diagnosed
        )
    select
        segment,
        units,
        centre,
        scale,
        coalesce(least_noise, scale) as least_noise,
        power(highest - lowest, 2) as squared_range,
        weakness is not null as is_weak,
        weak_spread,
        coalesce(weakness, case when most_mixed = 0 then 'all_or_nothing' end) as weakness,
        coalesce(weak_spread, scale / (1 + {{ family.c }} * scale)) as spread
    from weak
{% endmacro %}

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
                -- A single trial has the variance that its mean implies, and says nothing of spread
                {% if family.c %} least(noise, 1) {% else %} noise {% endif %} as noise,
                scale / greatest({{ eb_sql.total_spread(family, "spread", "noise") }}, 1e-6 * scale) as w
            from {{ sample }} as units
            join {{ previous }} as previous on {{ eb_sql.same("units.segment", "previous.segment") }}
            where fits
        ),
        {% set e = eb_sql.headroom(family, "noise") %}
        sums as (
            select
                segment,
                max(spread) as used,
                sum(copies * w) as w,
                sum(copies * w * w) as ww,
                sum(copies * w * deviation) as wd,
                sum(copies * w * deviation * deviation) as wdd,
                sum(copies * w * noise) as wn,
                sum(copies * w * w * noise) as wwn,
                sum(copies * {{ e }}) as e,
                sum(copies * w * {{ e }}) as we,
                sum(copies * w * w * {{ e }}) as wwe,
                sum(copies * w * w * w * {{ e }}) as wwwe
            from weighted
            group by segment
        ),
        centred as (
            select
                outline.*,
                used, w, ww, wwn, e, we, wwe, wwwe,
                case when weakness in ('no_events', 'no_failures') or w is null then centre else centre + wd / w end as mean,
                wdd - wd * wd / w as squares,
                wn - wwn / w as from_noise,
                nullif(greatest(we - wwe / w, 0), 0) as per_spread
            from {{ outline }} as outline
            left join sums on {{ eb_sql.same("outline.segment", "sums.segment") }}
        ),
        solved as (
            select *, (squares / {{ eb_sql.variance_function(family, "mean") }} - from_noise) / per_spread as excess
            from centred
        )
    select
        segment,
        centre,
        scale,
        mean,
        excess,
        case when is_weak then weak_spread else {{ eb_sql.feasible(family, "greatest(excess, 0)") }} end as spread,
        -- The variance of the estimated spread, from moments and from the likelihood's information
        2 * scale * scale * (e - we / w) / per_spread / per_spread as moments_variance,
        2 * scale * scale / nullif(greatest(wwe - 2 * wwwe / w + ww * wwe / w / w, 0), 0) as likelihood_variance,
        -- The mean square of units' own weights, and the typical noise
        power(used / scale, 2) * wwe / nullif(e, 0) as squared_weight,
        from_noise / per_spread as typical_noise,
        -- The variance of the mean is V(mean) * (spread * mean_share + mean_noise)
        wwe / w / w as mean_share,
        wwn / w / w as mean_noise
    from solved
{% endmacro %}

{# A rate's spread is below 1, and k units cannot show it to be nearer than 1 / (k + 1). #}
{% macro feasible(family, spread) %}
    {{ return("least(" ~ spread ~ ", units / (units + 1e0))" if family.c else spread) }}
{% endmacro %}

{% macro fit_moments(sample, outline, family_name) %}
    with
        {% for round in [1, 2, 3] %}
            eb__round{{ round }} as (
                {{ eb_sql.stage("moment_round", [sample, outline, outline if loop.first else "eb__round" ~ (round - 1)], [family_name]) }}
            ){{ "," if not loop.last }}
        {% endfor %}
    select *, moments_variance as spread_variance, 1e0 as noise_scale, 0 as iterations, true as converged
    from eb__round3
{% endmacro %}

{# The tutorials' recipe: the plain mean and variance of the raw values, noise and all. #}
{% macro fit_naive(sample, outline, family_name) %}
    {% set family = eb_sql.family(family_name) %}
    with
        sums as (
            select
                units.segment,
                sum(copies * (raw - centre)) as total,
                sum(copies * power(raw - centre, 2)) as squares
            from {{ sample }} as units
            join {{ outline }} as outline on {{ eb_sql.same("units.segment", "outline.segment") }}
            where fits and not is_weak
            group by units.segment
        ),
        centred as (
            select
                outline.*,
                centre + coalesce(total / units, 0) as mean,
                greatest(squares - total * total / units, 0) / nullif(units - 1, 0) as variance
            from {{ outline }} as outline
            left join sums on {{ eb_sql.same("outline.segment", "sums.segment") }}
        ),
        solved as (
            select *, {{ eb_sql.feasible(family, "variance / " ~ eb_sql.variance_function(family, "mean")) }} as excess from centred
        )
    select
        segment,
        mean,
        excess,
        case when is_weak then weak_spread else excess end as spread,
        {% for name in ["spread_variance", "squared_weight", "typical_noise", "mean_share", "mean_noise"] %} 0e0 as {{ name }}, {% endfor %}
        1e0 as noise_scale,
        0 as iterations,
        true as converged
    from solved
{% endmacro %}
