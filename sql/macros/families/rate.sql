{# Successes out of trials: beta-binomial. The spread is 1 / (alpha + beta + 1). #}
{% macro rate_family() %}
    {% set from_rows = {
        "inputs": ["outcome"],
        "problems": [
            [
                "outcome <> 0 and outcome <> 1",
                "the outcome is not 0 or 1",
                "Pass a condition, such as x > 0",
            ]
        ],
        "totals": {"successes": "sum(outcome)", "trials": "count(outcome)"},
        "shown": {"eb_successes": "coalesce(successes, 0)"},
    } %}
    {% set impossible = [
        "successes > trials",
        "successes exceed trials",
        "Check that successes come first, and that trials include them",
    ] %}
    {{ return(eb_sql.counting_family("rate", "successes", "trials", 1, impossible, from_rows)) }}
{% endmacro %}

{# The likelihood's parameters are eta = logit(mean) and the dispersion 1 / (alpha + beta). #}
{% macro rate_link(mean) %} ln({{ mean }} / (1 - {{ mean }})) {% endmacro %}
{% macro rate_mean(eta) %}(1 / (1 + {{ eb_sql.count_mean("-(" ~ eta ~ ")") }})) {% endmacro %}
{% macro rate_dispersion(spread, mean) %}({{ spread }} / (1 - {{ spread }})) {% endmacro %}
{% macro rate_spread(dispersion, mean) %}({{ dispersion }} / (1 + {{ dispersion }})) {% endmacro %}

{# The likelihood is a product of three rising factorials: of alpha by the successes, of beta by
   the failures, and, below the line, of alpha + beta by the trials. So it needs only a histogram
   of each, however many distinct pairs there are. `keys` is what units must share to be pooled,
   and `crowded` says that many may do so. #}
{% macro rate_pieces(sample, keys, crowded) %}
    with
        sides as {{ eb_sql.repeated() }} (
            {% for side, steps in [(1, "successes"), (-1, "trials - successes"), (0, "trials")] %}
                select {{ keys }}, {{ side }} as side, {{ steps }} as steps, copies
                from {{ sample }}
                where fits {{ "union all" if not loop.last }}
            {% endfor %}
        )
    select {{ keys }}, side, steps, case when side = 0 then - copies else copies end as copies
    from ({{ eb_sql.histogram("sides", keys ~ ", side", crowded) }}) as histograms
{% endmacro %}

{# Each piece's log-likelihood and its derivatives in eta and ln(dispersion). #}
{% macro rate_terms(pieces) %}
    with
        shares as (
            select
                *, case when side = 0 then 1 else {{ eb_sql.rate_mean("side * eta") }} end as share
            from {{ pieces }} {{ eb_sql.fence() }}
        ),
        -- lever is the derivative of ln(share) in eta
        shapes as (
            select *, share / dispersion as shape, side * (1 - share) as lever
            from shares {{ eb_sql.fence() }}
        ),
        factorials as ({{ eb_sql.rising_factorial("shapes") }})
    select
        *,
        log_rising as loglik,
        slope * lever as mean_score,
        - slope as spread_score,
        (bend * lever - slope * side * (1 - 2 * share)) * lever as mean_information,
        (slope - bend) * lever as cross_information,
        bend - slope as spread_information
    from factorials
{% endmacro %}
