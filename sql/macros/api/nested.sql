{% macro rate_nested(
    source,
    successes,
    trials,
    parent,
    per=none,
    level=0.95,
    method="moments",
    plug_in=false,
    fit_where="true",
    on_invalid="error"
) %}
    {{
        eb_sql.nested_query(
            "rate",
            source,
            dict(successes=successes, trials=trials),
            parent,
            eb_sql.fit_options(per, method, plug_in, fit_where, on_invalid, level=level),
        )
    }}
{% endmacro %}

{% macro count_nested(
    source,
    events,
    exposure,
    parent,
    per=none,
    level=0.95,
    method="moments",
    plug_in=false,
    fit_where="true",
    on_invalid="error"
) %}
    {{
        eb_sql.nested_query(
            "count",
            source,
            dict(events=events, exposure=exposure),
            parent,
            eb_sql.fit_options(per, method, plug_in, fit_where, on_invalid, level=level),
        )
    }}
{% endmacro %}

{% macro mean_nested(
    source,
    mean,
    n,
    variance,
    parent,
    per=none,
    level=0.95,
    method="moments",
    plug_in=false,
    fit_where="true",
    on_invalid="error",
    variances=none
) %}
    {{
        eb_sql.nested_query(
            "mean",
            source,
            dict(mean=mean, n=n, variance=variance),
            parent,
            eb_sql.fit_options(
                per, method, plug_in, fit_where, on_invalid, level=level, variances=variances
            ),
        )
    }}
{% endmacro %}

{% macro effect_nested(
    source,
    estimate,
    se,
    parent,
    per=none,
    level=0.95,
    method="moments",
    plug_in=false,
    fit_where="true",
    on_invalid="error"
) %}
    {{
        eb_sql.nested_query(
            "effect",
            source,
            dict(estimate=estimate, se=se),
            parent,
            eb_sql.fit_options(per, method, plug_in, fit_where, on_invalid, level=level),
        )
    }}
{% endmacro %}
