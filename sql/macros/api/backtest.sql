{# The public backtests. See backtest.sql. #}
{% macro rate_backtest(
    source,
    successes,
    trials,
    per=none,
    level=0.95,
    fit_where="true",
    on_invalid="error",
    covariates=none,
    parent=none,
    seed=0,
    later_successes=none,
    later_trials=none
) %}
    {{
        eb_sql.backtest_query(
            "rate",
            source,
            dict(successes=successes, trials=trials),
            [later_successes, later_trials],
            dict(
                per=per,
                level=level,
                plug_in=none,
                fit_where=fit_where,
                on_invalid=on_invalid,
                covariates=covariates,
                parent=parent,
                seed=seed,
            ),
        )
    }}
{% endmacro %}

{% macro count_backtest(
    source,
    events,
    exposure,
    per=none,
    level=0.95,
    fit_where="true",
    on_invalid="error",
    covariates=none,
    parent=none,
    seed=0,
    later_events=none,
    later_exposure=none
) %}
    {{
        eb_sql.backtest_query(
            "count",
            source,
            dict(events=events, exposure=exposure),
            [later_events, later_exposure],
            dict(
                per=per,
                level=level,
                plug_in=none,
                fit_where=fit_where,
                on_invalid=on_invalid,
                covariates=covariates,
                parent=parent,
                seed=seed,
            ),
        )
    }}
{% endmacro %}

{% macro mean_backtest(
    source,
    mean,
    n,
    variance,
    per=none,
    level=0.95,
    fit_where="true",
    on_invalid="error",
    variances=none,
    covariates=none,
    parent=none,
    seed=0,
    later_mean=none,
    later_n=none,
    later_variance=none
) %}
    {{
        eb_sql.backtest_query(
            "mean",
            source,
            dict(mean=mean, n=n, variance=variance),
            [later_mean, later_n, later_variance],
            dict(
                per=per,
                level=level,
                plug_in=none,
                fit_where=fit_where,
                on_invalid=on_invalid,
                variances=variances,
                covariates=covariates,
                parent=parent,
                seed=seed,
            ),
        )
    }}
{% endmacro %}

{% macro effect_backtest(
    source,
    estimate,
    se,
    per=none,
    level=0.95,
    fit_where="true",
    on_invalid="error",
    covariates=none,
    parent=none,
    seed=0,
    later_estimate=none,
    later_se=none
) %}
    {{
        eb_sql.backtest_query(
            "effect",
            source,
            dict(estimate=estimate, se=se),
            [later_estimate, later_se],
            dict(
                per=per,
                level=level,
                plug_in=none,
                fit_where=fit_where,
                on_invalid=on_invalid,
                covariates=covariates,
                parent=parent,
                seed=seed,
            ),
        )
    }}
{% endmacro %}
