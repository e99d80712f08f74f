{# The errors of a regression, from those of a flat prior. These are steps of `fitted_regression`. #}
{# Each unit as it would look if its covariates were average: its residual and its noise are scaled
   to the typical mean. Fitting shrinks residuals, so they are also stretched back. #}
{% macro residual_sample(family) %}
    {% set typical_v = eb_sql.variance_function(family, "peak_mean") %}
    {% set v = eb_sql.variance_function(family, "mean") %}
    {% set ratio = eb_sql.spread_ratio(family, "mean", "peak_mean") %}
    {% set eta = eb_sql.dot("z", eb_sql.vector_each("coalesce(eta[i], 0)")) %}
    select
        units.segment,
        units.cell,
        fits,
        copies,
        coalesce(
            peak_mean + (raw - mean) * sqrt(stretch * {{ typical_v }} / {{ v }} / {{ ratio }}), raw
        ) as raw,
        noise / coalesce({{ ratio }}, 1) as noise,
        -- The information on the link scale, over that on the mean's own
        {% if family.counts %} coalesce({{ v }} / {{ ratio }}, {{ eb_sql.variance_function(family, "centre") }})
        {% else %} 1
        {% endif %} as lever
    from eb__sample as units
    join
        (
            select
                cell,
                peak.centre,
                peak_mean,
                (units - 1e0) / nullif(units - terms, 0) as stretch,
                case
                    when outcome is not null
                    then {{ "peak.centre +" if not family.counts }} {{ eb_sql.predicted_mean(family, eta) }}
                end as mean
            from eb__fitted as cells
            join eb__peak as peak on {{ eb_sql.same("cells.segment", "peak.segment") }}
            join eb__outline as outline on {{ eb_sql.same("cells.segment", "outline.segment") }}
            {{ eb_sql.fence() }}
        ) as predicted
        on units.cell = predicted.cell
    where fits
{% endmacro %}

{# The flat fit's columns. Each slope costs a degree of freedom, which maximum likelihood, unlike
   REML, does not allow for. #}
{% macro residual_fit(family) %}
    select
        errors.segment,
        coalesce(peak_mean, mean) as mean,
        excess {% if family.counts %}
            + case when outcome = 'converged' then lost * (errors.spread + coalesce(typical_noise, 0)) else 0 end
        {% endif %} as excess,
        spread_variance * (1 + coalesce(lost, 0)) as spread_variance,
        errors.spread,
        squared_weight,
        typical_noise,
        mean_share,
        mean_noise,
        errors.noise_scale,
        errors.iterations,
        converged
    from
        (
            {{
                eb_sql.stage(
                    "likelihood_errors", ["eb__residuals", "eb__outline", "eb__peak"], [family.name]
                )
            }}
        ) as errors
    join eb__peak on {{ eb_sql.same("errors.segment", "eb__peak.segment") }}
    left join
        (
            select segment, (terms - 1e0) / (units - terms) as lost from eb__starts where start = 1
        ) as freedom
        on {{ eb_sql.same("errors.segment", "freedom.segment") }}
{% endmacro %}

{# Each cell's precision under the honest spread. The inverse of their cross products is the
   coefficients' covariance, up to a factor that `total` sets so that it agrees with mean_se. #}
{% macro honest_precisions(family) %}
    {% set v = eb_sql.variance_function(family, "prior_mean") %}
    select segment, cells.cell, z, width, weight, total
    from eb__fitted as cells
    join
        (
            select
                cell,
                coalesce(sum(exactness * lever), 0) as weight,
                coalesce(sum(exactness / typical_v), 0) as total
            from
                (
                    select
                        cell,
                        lever,
                        typical_v,
                        copies / nullif(
                            {{ eb_sql.total_spread(family, "honest", "noise * noise_scale") }}, 0
                        ) as exactness
                    from eb__residuals as units
                    join
                        (
                            select
                                flat.segment,
                                noise_scale,
                                {{ v }} as typical_v,
                                honest_sd * honest_sd / {{ v }} as honest
                            from flat
                            join eb__peak on {{ eb_sql.same("flat.segment", "eb__peak.segment") }}
                        ) as priors
                        on {{ eb_sql.same("units.segment", "priors.segment") }}
                ) as weighted
            group by cell
        ) as totals
        on cells.cell = totals.cell
{% endmacro %}
