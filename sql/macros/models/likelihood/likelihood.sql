{# Step 3 by marginal likelihood, starting from the moments. #}
{% macro fit_likelihood(sample, outline, family_name) %}
    {% set prefix = eb_sql.family(family_name).likelihood.macros %}
    with
        eb__moments as {{ eb_sql.once() }} (
            {{ eb_sql.stage("fit_moments", [sample, outline], [family_name]) }}
        ),
        eb__pieces as {{ eb_sql.once() }} (
            {{ eb_sql[prefix ~ "_pieces"](sample, "segment", true) }}
        ),
        guesses as (
            {{ eb_sql.stage("likelihood_starts", [outline, "eb__moments"], [family_name]) }}
        ),
        eb__starts as (
            select *, 1 as terms from guesses where not pinned and (start = 1 or is_vague)
        ),
        climbed as ({{ eb_sql.stage("newton", ["eb__pieces", "eb__starts"], [prefix]) }}),
        eb__peak as {{ eb_sql.once() }} (
            {{ eb_sql.highest_peak("climbed", "eb__moments", "eta", prefix) }}
        )
        {{ eb_sql.stage("likelihood_errors", [sample, outline, "eb__peak"], [family_name]) }}
{% endmacro %}

{# Where to start: at the moments. If they are imprecise, or their rounds have not settled, as when
   noisy units are outliers, the likelihood `is_vague` and can have two peaks. Starts 2 and 3 then
   climb it from each end. A spread that the data cannot determine is `pinned`. #}
{% macro likelihood_starts(outline, moments, family_name) %}
    {% set family = eb_sql.family(family_name) %}
    {% set prefix = family.likelihood.macros %}
    {% set link, dispersion = eb_sql[prefix ~ "_link"], eb_sql[prefix ~ "_dispersion"] %}
    with
        guesses as (
            select
                outline.segment,
                start,
                units,
                within_df,
                weakness is not null as pinned,
                moments.spread < 5 * sqrt(moments_variance)
                or abs(moments.spread - last_spread) > 0.05e0 * moments.spread as is_vague,
                {{ "0e0" if family.counts else "outline.centre" }} as origin,
                case when start = 2 then outline.centre else mean end as mean,
                1e-5 * {{ "least(least_noise, 1)" if family.c else "least_noise" }} as negligible,
                case
                    when weakness is not null
                    then nullif(moments.spread, 0)
                    when start = 1
                    then
                        moments.spread
                        + sqrt(moments_variance) / (1 + moments.spread / sqrt(moments_variance))
                    when start = 3
                    then
                        moments.spread
                        + outline.scale
                        + squared_range / 4 / {{ eb_sql.variance_function(family, "mean") }}
                end as spread
            from {{ outline }} as outline
            join {{ moments }} as moments on {{ eb_sql.same("outline.segment", "moments.segment") }}
            cross join (values (1), (2), (3)) as ends(start)
            where weakness is null or weakness in ('single_trials', 'all_or_nothing') and start = 1
        )
    select
        segment,
        start,
        units,
        origin,
        within_df,
        pinned,
        is_vague,
        {{ link("mean") }} - origin as eta,
        ln(
            {{ dispersion(eb_sql.feasible(family, "coalesce(spread, negligible / 2)"), "mean") }}
        ) as log_dispersion,
        ln({{ dispersion("negligible", "mean") }}) as negligible
    from guesses
{% endmacro %}

{# Each segment's best climb, or its moments if it had none. `eta` gives the mean. #}
{% macro highest_peak(climbed, moments, eta, prefix) %}
    select
        moments.segment,
        centre,
        scale,
        outcome,
        eta,
        {{ eta }} as peak_eta,
        covariance,
        coalesce(peaks.iterations, 0) as iterations,
        coalesce(peaks.noise_scale, 1) as noise_scale,
        peak_mean,
        case
            when outcome = 'boundary'
            then 0
            else coalesce({{ eb_sql[prefix ~ "_spread"]("dispersion", "peak_mean") }}, spread)
        end as spread
    from {{ moments }} as moments
    left join
        (
            select
                *,
                row_number() over (
                    partition by segment
                    order by
                        best - case when start > 1 then 1e-4 + slack else 0 end desc nulls last,
                        start asc
                ) as preference,
                origin + {{ eb_sql[prefix ~ "_mean"](eta) }} as peak_mean
            from {{ climbed }}
        ) as peaks
        on {{ eb_sql.same("moments.segment", "peaks.segment") }}
        and preference = 1
{% endmacro %}

{# The fit at `peak` with its errors, in the columns of `fit_moments`. #}
{% macro likelihood_errors(sample, outline, peak, family_name) %}
    select
        peak.segment,
        -- With no spread, the weighted mean is the exact maximum
        case
            when outcome <> 'boundary'
            then {{ eb_sql.off_bound(eb_sql.family(family_name), "peak_mean") }}
            else mean
        end as mean,
        noise_scale
        * case when outcome = 'boundary' then least(excess, 0) else peak.spread end as peak_excess,
        -- Maximum likelihood, unlike REML, makes the spread too small by the variance of the mean.
        -- One huge unit can also hold it at 0, against what the other units' squares show
        noise_scale * case
            when outcome = 'boundary'
            then {{ "excess" if eb_sql.family(family_name).counts else "least(excess, 0)" }}
            else
                peak.spread
                {% if eb_sql.family(family_name).counts %}
                    + peak.spread * mean_share + mean_noise
                {% endif %}
        end as excess,
        noise_scale * peak.spread as spread,
        noise_scale * noise_scale * moments_variance as spread_variance,
        squared_weight,
        noise_scale * typical_noise as typical_noise,
        mean_share,
        noise_scale * mean_noise as mean_noise,
        noise_scale,
        iterations,
        coalesce(outcome <> 'not_converged', true) as converged
    from {{ peak }} as peak
    join
        ({{ eb_sql.stage("moment_round", [sample, outline, peak], [family_name]) }}) as errors
        on {{ eb_sql.same("peak.segment", "errors.segment") }}
{% endmacro %}
