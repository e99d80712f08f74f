{% macro count(
    source,
    events,
    exposure,
    per=none,
    level=0.95,
    method="moments",
    plug_in=false,
    fit_where="true",
    on_invalid="error",
    alpha=none,
    beta=none
) %}
    {{
        eb_sql.shrink_query(
            "count",
            source,
            dict(events=events, exposure=exposure),
            eb_sql.fit_options(
                per, method, plug_in, fit_where, on_invalid, level=level, given=[alpha, beta]
            ),
        )
    }}
{% endmacro %}

{% macro count_by(
    source,
    unit,
    events,
    exposure,
    per=none,
    level=0.95,
    method="moments",
    plug_in=false,
    fit_where="true",
    on_invalid="error",
    alpha=none,
    beta=none
) %}
    {{
        eb_sql.by_query(
            "count",
            source,
            unit,
            dict(events=events, exposure=exposure),
            eb_sql.fit_options(
                per, method, plug_in, fit_where, on_invalid, level=level, given=[alpha, beta]
            ),
        )
    }}
{% endmacro %}

{% macro count_prior(
    source,
    events,
    exposure,
    per=none,
    method="moments",
    plug_in=false,
    fit_where="true",
    on_invalid="error",
    alpha=none,
    beta=none
) %}
    {{
        eb_sql.prior_query(
            "count",
            source,
            dict(events=events, exposure=exposure),
            eb_sql.fit_options(per, method, plug_in, fit_where, on_invalid, given=[alpha, beta]),
        )
    }}
{% endmacro %}

{% macro count_apply(
    source,
    priors,
    events,
    exposure,
    per=none,
    level=0.95,
    plug_in=none,
    on_invalid="error"
) %}
    {{
        eb_sql.apply_query(
            "count",
            source,
            priors,
            dict(events=events, exposure=exposure),
            dict(per=per, level=level, plug_in=plug_in, on_invalid=on_invalid),
        )
    }}
{% endmacro %}
