{% macro rate(
    source,
    successes,
    trials,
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
            "rate",
            source,
            dict(successes=successes, trials=trials),
            eb_sql.fit_options(
                per, method, plug_in, fit_where, on_invalid, level=level, given=[alpha, beta]
            ),
        )
    }}
{% endmacro %}

{% macro rate_by(
    source,
    unit,
    outcome,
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
            "rate",
            source,
            unit,
            dict(outcome=outcome),
            eb_sql.fit_options(
                per, method, plug_in, fit_where, on_invalid, level=level, given=[alpha, beta]
            ),
        )
    }}
{% endmacro %}

{% macro rate_prior(
    source,
    successes,
    trials,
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
            "rate",
            source,
            dict(successes=successes, trials=trials),
            eb_sql.fit_options(per, method, plug_in, fit_where, on_invalid, given=[alpha, beta]),
        )
    }}
{% endmacro %}

{% macro rate_apply(
    source,
    priors,
    successes,
    trials,
    per=none,
    level=0.95,
    plug_in=none,
    on_invalid="error"
) %}
    {{
        eb_sql.apply_query(
            "rate",
            source,
            priors,
            dict(successes=successes, trials=trials),
            dict(per=per, level=level, plug_in=plug_in, on_invalid=on_invalid),
        )
    }}
{% endmacro %}
