{# The prior of each cell, in the columns of a flat prior table. A row of `models` is the flat prior
   of a typical unit, with the `slopes` that lead away from it as covariates leave their `centres`,
   and their `covariance`. A cell with unusable covariates has no prior. #}
{% macro cell_priors(cells, models, family_name) %}
    {% set family = eb_sql.family(family_name) %}
    {% set prefix = family.likelihood.macros %}
    {% set v, typical_v = eb_sql.variance_function(family, "mean"), eb_sql.variance_function(
        family, "prior_mean"
    ) %}
    {% set weak_variance = (
        v ~ " * " ~ eb_sql.weak_count_spread(family, "mean")
        if family.counts
        else "100 * eta_variance"
    ) %}
    with
        centred as (
            select cell, flaw, models.*, {{ eb_sql.centred_covariates("flaw is null") }} as z
            from {{ cells }} as cells
            join
                (
                    select *, {{ eb_sql.matrix_rows("covariance") }} as covariance_rows
                    from {{ models }} as models {{ eb_sql.fence() }}
                ) as models
                on {{ eb_sql.same("cells.segment", "models.segment") }}
                {{ eb_sql.fence() }}
        ),
        linear as (
            select
                *,
                {{ eb_sql[prefix ~ "_link"]("prior_mean") }} as base,
                {{ eb_sql.dot("z", "slopes") }} as departure,
                greatest({{ eb_sql.quadratic_form("covariance_rows", "z") }}, 0) as eta_variance
            from centred {{ eb_sql.fence() }}
        ),
        -- The intercept's variance times the units is about what one typical unit's data leave. A
        -- prediction with five times that error is no guide, and gives way to a weak prior
        judged as (
            select
                *,
                eta_variance > 25 * units * {{ eb_sql.element("covariance", 1) }}
                {% if family.counts %}
                    and (eta_variance > 9 or abs(departure) > 10)
                {% endif %} as is_far
            from linear {{ eb_sql.fence() }}
        ),
        located as (
            select
                *,
                case
                    {% if family.counts %} when flaw is null and is_far then prior_mean {% endif %}
                    when flaw is null and base + departure is not null
                    then {{ eb_sql.predicted_mean(family, "(base + departure)") }}
                end as mean
            from judged {{ eb_sql.fence() }}
        ),
        scaled as (
            select *, {{ eb_sql.spread_ratio(family, "mean", "prior_mean") }} as ratio
            from located {{ eb_sql.fence() }}
        )
    select
        cell as segment,
        mean as prior_mean,
        {% for name in ["prior_sd", "fitted_sd", "honest_sd"] %}
            case
                when mean is not null and is_far
                then sqrt({{ weak_variance }})
                when mean is not null
                then {{ name }} * sqrt(ratio * {{ v }} / {{ typical_v }})
            end as {{ name }},
        {% endfor %}
        -- Far outside the data, the delta method would leave no distribution at all
        case
            when is_far
            then 0
            else
                {{ v }} * sqrt({{ "least(eta_variance, 25)" if family.counts else "eta_variance" }})
        end as mean_se,
        case when is_far then 0 else ratio * spread_se end as spread_se,
        {% for name in family.get("noise_model", []) %} {{ name }}, {% endfor %}
        plug_in,
        case
            when is_far
            then 'extrapolated'
            when
                penalised
                and eta_variance > 1
                and status in ('ok', 'no_spread', 'dropped_covariate')
            then 'few_events'
            else status
        end as status
    from scaled
{% endmacro %}

{# The mean at `eta`, kept far enough from the ends of its range for a prior to fit around it. #}
{% macro predicted_mean(family, eta) %}
    {% set highest = 33 if family.c else 100 %}
    {{
        eb_sql[family.likelihood.macros ~ "_mean"](
            "least(greatest(" ~ eta ~ ", -100), " ~ highest ~ ")" if family.counts else eta
        )
    }}
{% endmacro %}

{# The spread at `mean` over the spread at `typical`. The dispersion is the same at both. #}
{% macro spread_ratio(family, mean, typical) %}
    {% set spread = eb_sql[family.likelihood.macros ~ "_spread"] %}
    ({{ spread("1e0", mean) }} / {{ spread("1e0", typical) }})
{% endmacro %}
