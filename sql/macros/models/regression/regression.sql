{# A prior whose mean depends on covariates. Units of one segment with the same covariates form a
   *cell*, and share a prior. Rows are checked, summarised and scored by the usual steps, with the
   cell in place of the segment; only the fit looks across cells. #}
{% macro regression_opening(family, source, inputs, covariates, options, purpose) %}
    {% call(values) eb_sql.covariate_steps(source, eb_sql.named_covariates(covariates)) %}
        {{
            eb_sql.read_rows(
                source,
                inputs,
                options.per,
                options.get("fit_where", "true"),
                keep_row=purpose == "score",
                extra={"eb__covariates": values},
            )
        }}
    {% endcall %},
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
    {# There may be a prior for every unit, which is too many to broadcast #}
    {{ eb_sql.scoring_query(family) | replace(eb_sql.broadcast("eb__scoring"), "eb__scoring") }}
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
        + ["term_number", "centre", "shift", "covariances", "penalised"]
    ) %}
    with
        {{ eb_sql.regression_opening(family, source, inputs, covariates, options, "fit") }},
        {{ eb_sql.regression_step(family, options.method) }},
        eb__priors as ({{ eb_sql.stage("term_rows", ["eb__models", "eb__terms"]) }})
        {{ eb_sql.prior_table(source, options.per, "eb__priors", columns) }},
        term_number asc
{% endmacro %}

{% macro regression_apply_query(family_name, source, priors, inputs, covariates, options) %}
    {% set family = eb_sql.family(family_name) %}
    with
        eb__stored as (select * from {{ priors }} as eb__source),
        {{ eb_sql.per_step(source, options.per) }},
        {{ eb_sql.regression_opening(family, source, inputs, covariates, options, "score") }},
        eb__segments as ({{ eb_sql.segment_names("eb__cells", options.per) }}),
        eb__models as (
            {{
                eb_sql.stage(
                    "matched_regression",
                    ["eb__segments", "eb__stored", "eb__terms"],
                    [family_name],
                )
            }}
        ),
        {{ eb_sql.regression_scoring(family) }}
{% endmacro %}
