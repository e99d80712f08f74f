{# A prior whose mean depends on covariates. Units of one segment with the same covariates form a
   *cell*, and share a prior. Rows are checked, summarised and scored by the usual steps, with the
   cell in place of the segment; only the fit looks across cells. #}
{% macro regression_opening(family, source, inputs, covariates, options, purpose) %}
    {% set named = eb_sql.named_covariates(covariates) %}
    {{
        eb_sql.covariate_steps(
            source,
            named,
            eb_sql.read_rows(
                source,
                inputs,
                options.per,
                options.get("fit_where", "true"),
                keep_row=purpose == "score",
                extra={"eb__covariates": eb_sql.covariate_values(named)},
            ),
        )
    }},
    eb__terms as {{ eb_sql.once() }} ({{ eb_sql.stage("regression_terms", ["eb__names"]) }}),
    eb__cells as {{ eb_sql.once() }} (
        {{ eb_sql.stage("regression_cells", ["eb__input", "eb__terms"]) }}
    ),
    eb__rows as {{ eb_sql.once() }} (
        {{ eb_sql.stage("regression_rows", ["eb__input", "eb__cells"], [family.name, purpose]) }}
    ),
    eb__options as ({{ eb_sql.read_options(options) }}),
    eb__settings as {{ eb_sql.once() }} (
        {{ eb_sql.stage("cleared_settings", ["eb__rows", "eb__options"], [family.name]) }}
    ),
    {{ eb_sql.summary_step(family, "eb__units", "eb__rows") }}
{% endmacro %}

{% macro regression_step(family, method) %}
    eb__models as (
        {% call(choice) eb_sql.choose("method", method, [family.likelihood.method]) %}
            {{
                eb_sql.stage(
                    "fitted_regression",
                    ["eb__units", "eb__cells", "eb__terms", "eb__settings"],
                    [family.name],
                )
            }}
        {% endcall %}
    )
{% endmacro %}

{% macro regression_scoring(family) %}
    eb__priors as ({{ eb_sql.stage("cell_priors", ["eb__cells", "eb__models"], [family.name]) }})
    {{ eb_sql.scoring_query(family) }}
{% endmacro %}

{% macro regression_query(family_name, source, inputs, covariates, options) %}
    {% set family = eb_sql.family(family_name) %}
    with
        {{ eb_sql.regression_opening(family, source, inputs, covariates, options, "score") }},
        {{ eb_sql.regression_step(family, options.method) }},
        {{ eb_sql.regression_scoring(family) }}
{% endmacro %}

{% macro regression_prior_query(family_name, source, inputs, covariates, options) %}
    {% set family = eb_sql.family(family_name) %}
    {% set columns = (
        ["term", "coefficient", "se", "term_status"]
        + eb_sql.prior_column_names(family)
        + ["term_number", "centre", "covariances", "penalised"]
    ) %}
    with
        {{ eb_sql.regression_opening(family, source, inputs, covariates, options, "fit") }},
        {{ eb_sql.regression_step(family, options.method) }},
        eb__priors as ({{ eb_sql.stage("term_rows", ["eb__models", "eb__terms"]) }})
        {{ eb_sql.prior_table(source, options.per, "eb__priors", columns) }},
        term_number
{% endmacro %}

{% macro regression_apply_query(family_name, source, priors, inputs, covariates, options) %}
    {% set family = eb_sql.family(family_name) %}
    with
        eb__stored as (select * from {{ priors }} as eb__source),
        {{ eb_sql.regression_opening(family, source, inputs, covariates, options, "score") }},
        eb__segments as ({{ eb_sql.segment_names("eb__cells", options.per) }}),
        eb__models as (
            {{
                eb_sql.stage(
                    "matched_regression", ["eb__segments", "eb__stored", "eb__terms"], [family_name]
                )
            }}
        ),
        {{ eb_sql.regression_scoring(family) }}
{% endmacro %}

{# The prior of each cell, in the columns of a flat prior table. A row of `models` is the flat prior
   of a unit whose covariates are at `centres`, with the `slopes` that lead away from there and the
   `covariance` of both. A cell with unusable covariates has no prior. #}
{% macro cell_priors(cells, models, family_name) %}
    {% set family = eb_sql.family(family_name) %}
    {% set prefix = family.likelihood.macros %}
    {% set v, typical_v = eb_sql.variance_function(family, "mean"), eb_sql.variance_function(
        family, "prior_mean"
    ) %}
    with
        centred as (
            select cell, flaw, models.*, {{ eb_sql.centred_covariates("flaw is null") }} as z
            from {{ cells }} as cells
            join
                (
                    select *, {{ eb_sql.matrix_rows("covariance") }} as covariance_rows
                    from {{ models }} as models {{ eb_sql.fence() }}
                ) as models on {{ eb_sql.same("cells.segment", "models.segment") }}
            {{ eb_sql.fence() }}
        ),
        linear as (
            select
                *,
                {{ eb_sql[prefix ~ "_link"]("prior_mean") }}
                + {{ eb_sql.dot("z", "slopes") }} as eta,
                greatest({{ eb_sql.quadratic_form("covariance_rows", "z") }}, 0) as eta_variance
            from centred {{ eb_sql.fence() }}
        ),
        located as (
            select
                *,
                case
                    when flaw is null and eta is not null
                    then {{ eb_sql.predicted_mean(family, "eta") }}
                end as mean
            from linear {{ eb_sql.fence() }}
        ),
        scaled as (
            select *, {{ eb_sql.spread_ratio(family, "mean", "prior_mean") }} as ratio from located
            {{ eb_sql.fence() }}
        )
    select
        cell as segment,
        mean as prior_mean,
        {% for name in ["prior_sd", "fitted_sd", "honest_sd"] %}
            case
                when mean is not null then {{ name }} * sqrt(ratio * {{ v }} / {{ typical_v }})
            end as {{ name }},
        {% endfor %}
        -- Far outside the data, the delta method would leave no distribution at all
        {{ v }} * sqrt({{ "least(eta_variance, 25)" if family.counts else "eta_variance" }}) as mean_se,
        ratio * spread_se as spread_se,
        {% for name in family.get("noise_model", []) %} {{ name }}, {% endfor %}
        plug_in,
        case
            when penalised and eta_variance > 1 and status in ('ok', 'no_spread', 'dropped_covariate')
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
