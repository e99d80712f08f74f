{# The errors of a regression, from those of a flat prior. These are steps of `fitted_regression`. #}
{# Each unit as it would look if its covariates were average: its residual and its noise are scaled
   to the typical mean. Its `leverage` is the share of its fitted value that it determines itself. #}
{% macro residual_sample(family) %}
    {% set typical_v = eb_sql.variance_function(family, "peak_mean") %}
    {% set v = eb_sql.variance_function(family, "mean") %}
    {% set ratio = eb_sql.spread_ratio(family, "mean", "peak_mean") %}
    {% set eta = eb_sql.dot("z", "eta") %}
    select
        units.segment,
        units.cell,
        fits,
        copies,
        coalesce(
            peak_mean + (raw - mean) * sqrt({{ typical_v }} / {{ v }} / {{ ratio }}), raw
        ) as raw,
        noise / coalesce({{ ratio }}, 1) as noise,
        eta_variance,
        -- The information on the link scale, over that on the mean's own
        {% if family.counts %}
            coalesce({{ v }} / {{ ratio }}, {{ eb_sql.variance_function(family, "centre") }})
        {% else %} 1
        {% endif %} as lever
    from eb__sample as units
    join
        (
            select
                cell,
                peak.centre,
                peak_mean,
                {{ eb_sql.quadratic_form("covariance_rows", "z") }} as eta_variance,
                case
                    when outcome is not null
                    then
                        {{ "peak.centre +" if not family.counts }}
                        {{ eb_sql.predicted_mean(family, eta) }}
                end as mean
            from eb__fitted as cells
            join
                (
                    select
                        eb__peak.*,
                        case
                            when outcome is not null then {{ eb_sql.matrix_rows("covariance") }}
                        end as covariance_rows
                    from eb__peak
                    join
                        eb__design on {{ eb_sql.same("eb__peak.segment", "eb__design.segment") }}
                        {{ eb_sql.fence() }}
                ) as peak
                on {{ eb_sql.same("cells.segment", "peak.segment") }}
                {{ eb_sql.fence() }}
        ) as predicted
        on units.cell = predicted.cell
    where fits
{% endmacro %}

{# The flat fit's columns, allowing for what the coefficients take from the residuals: the spread is
   harder to measure, and maximum likelihood, unlike REML, makes it too small (Cox and Reid 1987). #}
{% macro residual_fit(family) %}
    {% set bias = "coalesce(errors.noise_scale * scale * absorbed / information, 0)" %}
    {% set variance = "greatest(spread_variance, 2 * power(errors.noise_scale * scale, 2) / information)" %}
    {# A gamma or beta prior much wider than the weak one piles up at zero, and narrows intervals #}
    {% set most = (
        "2 * (errors.spread + "
        ~ eb_sql.variance_function(family, "coalesce(peak_mean, mean)")
        ~ ")"
    ) %}
    select
        errors.segment,
        coalesce(peak_mean, mean) as mean,
        {% if family.counts %}
            peak_excess + least({{ bias }}, {{ most }}) as excess,
            least({{ variance }}, power({{ most }}, 2)) as spread_variance,
        {% else %}
            case
                when outcome = 'boundary' then least(excess + {{ bias }}, 0) else excess
            end as excess,
            {{ variance }} as spread_variance,
        {% endif %}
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
                    "likelihood_errors",
                    ["eb__residuals", "eb__outline", "eb__peak"],
                    [family.name],
                )
            }}
        ) as errors
    join eb__peak on {{ eb_sql.same("errors.segment", "eb__peak.segment") }}
    left join
        (
            select
                segment,
                sum(copies * w * leverage) as absorbed,
                -- The power would be 1 for equal weights, and is near 2 for a dominant unit
                nullif(sum(copies * w * w * power(1 - leverage, 1.5e0)), 0) as information
            from
                (
                    select *, least(w / scale * lever * eta_variance, 1) as leverage
                    from
                        (
                            select
                                units.segment,
                                copies,
                                lever,
                                eta_variance,
                                scale,
                                scale / greatest(
                                    {{ eb_sql.total_spread(family, "spread", "noise") }},
                                    1e-6 * scale
                                ) as w
                            from eb__residuals as units
                            join eb__peak on {{ eb_sql.same("units.segment", "eb__peak.segment") }}
                            where eta_variance is not null
                        ) as weighted
                ) as levered
            group by segment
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
