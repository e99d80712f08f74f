{% macro rate_regression(
    source,
    successes,
    trials,
    covariates,
    per=none,
    level=0.95,
    method="mle",
    plug_in=false,
    fit_where="true",
    on_invalid="error"
) %}
    {{
        eb_sql.regression_query(
            "rate",
            source,
            dict(successes=successes, trials=trials),
            covariates,
            eb_sql.fit_options(per, method, plug_in, fit_where, on_invalid, level=level),
        )
    }}
{% endmacro %}

{% macro rate_regression_prior(
    source,
    successes,
    trials,
    covariates,
    per=none,
    method="mle",
    plug_in=false,
    fit_where="true",
    on_invalid="error"
) %}
    {{
        eb_sql.regression_prior_query(
            "rate",
            source,
            dict(successes=successes, trials=trials),
            covariates,
            eb_sql.fit_options(per, method, plug_in, fit_where, on_invalid),
        )
    }}
{% endmacro %}

{% macro rate_regression_apply(
    source,
    priors,
    successes,
    trials,
    covariates,
    per=none,
    level=0.95,
    plug_in=none,
    on_invalid="error"
) %}
    {{
        eb_sql.regression_apply_query(
            "rate",
            source,
            priors,
            dict(successes=successes, trials=trials),
            covariates,
            dict(per=per, level=level, plug_in=plug_in, on_invalid=on_invalid),
        )
    }}
{% endmacro %}

{% macro count_regression(
    source,
    events,
    exposure,
    covariates,
    per=none,
    level=0.95,
    method="mle",
    plug_in=false,
    fit_where="true",
    on_invalid="error"
) %}
    {{
        eb_sql.regression_query(
            "count",
            source,
            dict(events=events, exposure=exposure),
            covariates,
            eb_sql.fit_options(per, method, plug_in, fit_where, on_invalid, level=level),
        )
    }}
{% endmacro %}

{% macro count_regression_prior(
    source,
    events,
    exposure,
    covariates,
    per=none,
    method="mle",
    plug_in=false,
    fit_where="true",
    on_invalid="error"
) %}
    {{
        eb_sql.regression_prior_query(
            "count",
            source,
            dict(events=events, exposure=exposure),
            covariates,
            eb_sql.fit_options(per, method, plug_in, fit_where, on_invalid),
        )
    }}
{% endmacro %}

{% macro count_regression_apply(
    source,
    priors,
    events,
    exposure,
    covariates,
    per=none,
    level=0.95,
    plug_in=none,
    on_invalid="error"
) %}
    {{
        eb_sql.regression_apply_query(
            "count",
            source,
            priors,
            dict(events=events, exposure=exposure),
            covariates,
            dict(per=per, level=level, plug_in=plug_in, on_invalid=on_invalid),
        )
    }}
{% endmacro %}

{% macro mean_regression(
    source,
    mean,
    n,
    variance,
    covariates,
    per=none,
    level=0.95,
    method="reml",
    plug_in=false,
    fit_where="true",
    on_invalid="error",
    variances=none
) %}
    {{
        eb_sql.regression_query(
            "mean",
            source,
            dict(mean=mean, n=n, variance=variance),
            covariates,
            eb_sql.fit_options(
                per, method, plug_in, fit_where, on_invalid, level=level, variances=variances
            ),
        )
    }}
{% endmacro %}

{% macro mean_regression_prior(
    source,
    mean,
    n,
    variance,
    covariates,
    per=none,
    method="reml",
    plug_in=false,
    fit_where="true",
    on_invalid="error",
    variances=none
) %}
    {{
        eb_sql.regression_prior_query(
            "mean",
            source,
            dict(mean=mean, n=n, variance=variance),
            covariates,
            eb_sql.fit_options(per, method, plug_in, fit_where, on_invalid, variances=variances),
        )
    }}
{% endmacro %}

{% macro mean_regression_apply(
    source,
    priors,
    mean,
    n,
    variance,
    covariates,
    per=none,
    level=0.95,
    plug_in=none,
    on_invalid="error"
) %}
    {{
        eb_sql.regression_apply_query(
            "mean",
            source,
            priors,
            dict(mean=mean, n=n, variance=variance),
            covariates,
            dict(per=per, level=level, plug_in=plug_in, on_invalid=on_invalid),
        )
    }}
{% endmacro %}

{% macro effect_regression(
    source,
    estimate,
    se,
    covariates,
    per=none,
    level=0.95,
    method="reml",
    plug_in=false,
    fit_where="true",
    on_invalid="error"
) %}
    {{
        eb_sql.regression_query(
            "effect",
            source,
            dict(estimate=estimate, se=se),
            covariates,
            eb_sql.fit_options(per, method, plug_in, fit_where, on_invalid, level=level),
        )
    }}
{% endmacro %}

{% macro effect_regression_prior(
    source,
    estimate,
    se,
    covariates,
    per=none,
    method="reml",
    plug_in=false,
    fit_where="true",
    on_invalid="error"
) %}
    {{
        eb_sql.regression_prior_query(
            "effect",
            source,
            dict(estimate=estimate, se=se),
            covariates,
            eb_sql.fit_options(per, method, plug_in, fit_where, on_invalid),
        )
    }}
{% endmacro %}

{% macro effect_regression_apply(
    source,
    priors,
    estimate,
    se,
    covariates,
    per=none,
    level=0.95,
    plug_in=none,
    on_invalid="error"
) %}
    {{
        eb_sql.regression_apply_query(
            "effect",
            source,
            priors,
            dict(estimate=estimate, se=se),
            covariates,
            dict(per=per, level=level, plug_in=plug_in, on_invalid=on_invalid),
        )
    }}
{% endmacro %}
