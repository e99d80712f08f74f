{# Step 3 by marginal likelihood, starting from the moments. #}
{% macro fit_likelihood(sample, outline, family_name) %}
    {% set family = eb_sql.family(family_name) %}
    {% set prefix = family.likelihood.macros %}
    {% set link, dispersion = eb_sql[prefix ~ "_link"], eb_sql[prefix ~ "_dispersion"] %}
    with
        eb__moments as {{ eb_sql.once() }} (
            {{ eb_sql.stage("fit_moments", [sample, outline], [family_name]) }}
        ),
        eb__pieces as {{ eb_sql.once() }} ({{ eb_sql[prefix ~ "_pieces"](sample, "segment") }}),
        -- A weakly determined likelihood can have two peaks, so it is also climbed from each end
        guesses as (
            select
                outline.segment,
                start,
                units,
                within_df,
                {{ "0e0" if family.counts else "outline.centre" }} as origin,
                case when start = 2 then outline.centre else mean end as mean,
                1e-5 * {{ "least(least_noise, 1)" if family.c else "least_noise" }} as negligible,
                case
                    start
                    when 1
                    then
                        moments.spread
                        + sqrt(moments_variance) / (1 + moments.spread / sqrt(moments_variance))
                    when 3
                    then
                        moments.spread
                        + outline.scale
                        + squared_range / 4 / {{ eb_sql.variance_function(family, "mean") }}
                end as spread
            from {{ outline }} as outline
            join eb__moments as moments on {{ eb_sql.same("outline.segment", "moments.segment") }}
            join
                (
                    select 1 as start
                    union all
                    select 2
                    union all
                    select 3
                ) as ends
                on start = 1
                or moments.spread < 5 * sqrt(moments_variance)
            where weakness is null
        ),
        eb__starts as (
            select
                segment,
                start,
                units,
                origin,
                within_df,
                {{ link("mean") }} - origin as eta,
                ln(
                    {{
                        dispersion(
                            eb_sql.feasible(family, "coalesce(spread, negligible / 2)"), "mean"
                        )
                    }}
                ) as log_dispersion,
                ln({{ dispersion("negligible", "mean") }}) as negligible
            from guesses
        ),
        peaks as (
            select
                *,
                row_number() over (
                    partition by segment
                    order by best - case when start > 1 then 1e-4 + slack else 0 end desc, start
                ) as preference,
                origin + {{ eb_sql[prefix ~ "_mean"]("eta") }} as mean
            from
                (
                    {{ eb_sql.stage("newton", ["eb__pieces", "eb__starts"], [family_name]) }}
                ) as climbed
        ),
        eb__peak as {{ eb_sql.once() }} (
            select
                moments.segment,
                centre,
                scale,
                outcome,
                coalesce(iterations_taken, 0) as iterations,
                coalesce(peak_scale, 1) as noise_scale,
                peak_mean,
                case
                    when outcome = 'boundary' then 0 else coalesce(peak_spread, spread)
                end as spread
            from eb__moments as moments
            left join
                (
                    select
                        segment,
                        outcome,
                        iterations as iterations_taken,
                        noise_scale as peak_scale,
                        mean as peak_mean,
                        {{ eb_sql[prefix ~ "_spread"]("dispersion", "mean") }} as peak_spread
                    from peaks
                    where preference = 1
                ) as highest
                on {{ eb_sql.same("moments.segment", "highest.segment") }}
        ),
        -- With no spread, the weighted mean is the exact maximum
        errors as ({{ eb_sql.stage("moment_round", [sample, outline, "eb__peak"], [family_name]) }})
    select
        peak.segment,
        case when outcome <> 'boundary' then peak_mean else mean end as mean,
        noise_scale
        * case when outcome = 'boundary' then least(excess, 0) else peak.spread end as excess,
        noise_scale * peak.spread as spread,
        noise_scale * noise_scale * least(likelihood_variance, moments_variance) as spread_variance,
        squared_weight,
        noise_scale * typical_noise as typical_noise,
        mean_share,
        noise_scale * mean_noise as mean_noise,
        noise_scale,
        iterations,
        coalesce(outcome <> 'not_converged', true) as converged
    from eb__peak as peak
    join errors on {{ eb_sql.same("peak.segment", "errors.segment") }}
{% endmacro %}
