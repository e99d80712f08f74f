{% macro effect(
    source,
    estimate,
    se,
    per=none,
    level=0.95,
    method="moments",
    plug_in=false,
    fit_where="true",
    on_invalid="error",
    prior_mean=none,
    prior_sd=none
) %}
    {{
        eb_sql.shrink_query(
            "effect",
            source,
            dict(estimate=estimate, se=se),
            eb_sql.fit_options(
                per,
                method,
                plug_in,
                fit_where,
                on_invalid,
                level=level,
                given=[prior_mean, prior_sd],
            ),
        )
    }}
{% endmacro %}

{% macro effect_prior(
    source,
    estimate,
    se,
    per=none,
    method="moments",
    plug_in=false,
    fit_where="true",
    on_invalid="error",
    prior_mean=none,
    prior_sd=none
) %}
    {{
        eb_sql.prior_query(
            "effect",
            source,
            dict(estimate=estimate, se=se),
            eb_sql.fit_options(
                per, method, plug_in, fit_where, on_invalid, given=[prior_mean, prior_sd]
            ),
        )
    }}
{% endmacro %}

{% macro effect_apply(
    source,
    priors,
    estimate,
    se,
    per=none,
    level=0.95,
    plug_in=none,
    on_invalid="error"
) %}
    {{
        eb_sql.apply_query(
            "effect",
            source,
            priors,
            dict(estimate=estimate, se=se),
            dict(per=per, level=level, plug_in=plug_in, on_invalid=on_invalid),
        )
    }}
{% endmacro %}
