{% macro mean(
    source,
    mean,
    n,
    variance,
    per=none,
    level=0.95,
    method="moments",
    plug_in=false,
    fit_where="true",
    on_invalid="error",
    prior_mean=none,
    prior_sd=none,
    variances=none
) %}
    {{
        eb_sql.shrink_query(
            "mean",
            source,
            dict(mean=mean, n=n, variance=variance),
            eb_sql.fit_options(
                per,
                method,
                plug_in,
                fit_where,
                on_invalid,
                level=level,
                variances=variances,
                given=[prior_mean, prior_sd],
            ),
        )
    }}
{% endmacro %}

{% macro mean_by(
    source,
    unit,
    value,
    per=none,
    level=0.95,
    method="moments",
    plug_in=false,
    fit_where="true",
    on_invalid="error",
    prior_mean=none,
    prior_sd=none,
    variances=none
) %}
    {{
        eb_sql.by_query(
            "mean",
            source,
            unit,
            dict(value=value),
            eb_sql.fit_options(
                per,
                method,
                plug_in,
                fit_where,
                on_invalid,
                level=level,
                variances=variances,
                given=[prior_mean, prior_sd],
            ),
        )
    }}
{% endmacro %}

{% macro mean_prior(
    source,
    mean,
    n,
    variance,
    per=none,
    method="moments",
    plug_in=false,
    fit_where="true",
    on_invalid="error",
    prior_mean=none,
    prior_sd=none,
    variances=none
) %}
    {{
        eb_sql.prior_query(
            "mean",
            source,
            dict(mean=mean, n=n, variance=variance),
            eb_sql.fit_options(
                per,
                method,
                plug_in,
                fit_where,
                on_invalid,
                variances=variances,
                given=[prior_mean, prior_sd],
            ),
        )
    }}
{% endmacro %}

{% macro mean_apply(
    source,
    priors,
    mean,
    n,
    variance,
    per=none,
    level=0.95,
    plug_in=none,
    on_invalid="error"
) %}
    {{
        eb_sql.apply_query(
            "mean",
            source,
            priors,
            dict(mean=mean, n=n, variance=variance),
            dict(per=per, level=level, plug_in=plug_in, on_invalid=on_invalid),
        )
    }}
{% endmacro %}
