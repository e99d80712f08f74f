{# Events per exposure: gamma-Poisson. The spread is 1 / beta. #}
{% macro count_family() %}
    {% set impossible = [
        "events > 0 and exposure = 0",
        "there are events but no exposure",
        "Correct the exposure",
    ] %}
    {% set from_rows = {
        "inputs": ["events", "exposure"],
        "problems": eb_sql.counting_family(
            "count", "events", "exposure", 0, none, none
        ).problems[:2],
        "total_problem": impossible,
        "totals": {"events": "sum(events)", "exposure": "sum(exposure)"},
        "shown": {
            "eb_events": "coalesce(events, 0)",
            "eb_exposure": "coalesce(exposure, 0)",
        },
    } %}
    {{ return(eb_sql.counting_family("count", "events", "exposure", 0, impossible, from_rows)) }}
{% endmacro %}

{# The likelihood's parameters are eta = ln(mean) and the dispersion 1 / alpha. #}
{% macro count_link(mean) %} ln({{ mean }}) {% endmacro %}
{% macro count_mean(eta) %} exp(least(greatest({{ eta }}, -230), 230)) {% endmacro %}
{% macro count_dispersion(spread, mean) %}({{ spread }} / {{ mean }}) {% endmacro %}
{% macro count_spread(dispersion, mean) %}({{ dispersion }} * {{ mean }}) {% endmacro %}

{% macro count_pieces(sample, keys, crowded) %}
    select {{ keys }}, events as steps, exposure, sum(copies) as copies
    from {{ sample }}
    where fits
    group by {{ keys }}, events, exposure
{% endmacro %}

{# The negative binomial log-likelihood and its derivatives in eta and ln(dispersion). #}
{% macro count_terms(pieces) %}
    with
        shapes as (
            select
                *,
                1 / dispersion as shape,
                {{ eb_sql.count_mean("eta") }} * exposure * dispersion as odds
            from {{ pieces }} {{ eb_sql.fence() }}
        ),
        shares as (
            select
                *,
                shape * {{ eb_sql.log1p("odds") }} as log_none,
                shape * odds / (1 + odds) as expected,
                steps / (1 + odds) as observed,
                (steps + shape) * (odds / (1 + odds)) / (1 + odds) as mean_information
            from shapes {{ eb_sql.fence() }}
        ),
        factorials as ({{ eb_sql.rising_factorial("shares") }})
    select
        *,
        log_rising + steps * ln(odds / (1 + odds)) - log_none as loglik,
        observed - expected as mean_score,
        observed - expected + log_none - slope as spread_score,
        mean_information - expected as cross_information,
        bend - slope + mean_information - 2 * expected + log_none as spread_information
    from factorials
{% endmacro %}
