{# What means and effects have in common. #}
{% macro normal_family(parts) %}
    {% do parts.update(
        {
            "counts": false,
            "repeats": false,
            "c": 0,
            "given": ["prior_mean", "prior_sd"],
            "given_limits": [
                "abs(eb__given1) <= 1e50 and eb__given2 between 0 and 1e50",
                "finite values, with prior_sd not negative",
            ],
            "likelihood": {"method": "reml", "macros": "normal"},
        }
    ) %}
    {{ return(parts) }}
{% endmacro %}

{# The likelihood's parameters are the mean and the spread themselves. #}
{% macro normal_link(mean) %} {{ mean }} {% endmacro %}
{% macro normal_mean(eta) %} {{ eta }} {% endmacro %}
{% macro normal_dispersion(spread, mean) %} {{ spread }} {% endmacro %}
{% macro normal_spread(dispersion, mean) %} {{ dispersion }} {% endmacro %}

{% macro normal_pieces(sample, keys, crowded) %}
    select {{ keys }}, raw, noise, copies from {{ sample }} where fits
{% endmacro %}

{# The part of the log-likelihood that holds the residuals, and its derivatives in eta and
   ln(dispersion). The solver adds the determinants, from `exactness` and `own_share`. #}
{% macro normal_terms(pieces) %}
    with
        weighted as (
            select
                *,
                1 / (dispersion + noise) as exactness,
                dispersion / (dispersion + noise) as own_share,
                (raw - origin) - eta as residual
            from {{ pieces }} {{ eb_sql.fence() }}
        ),
        squared as (
            select *, exactness * residual * residual / 2 as misfit
            from weighted {{ eb_sql.fence() }}
        )
    select
        *,
        - misfit as loglik,
        exactness * residual as mean_score,
        own_share * misfit as spread_score,
        exactness as mean_information,
        own_share * exactness * residual as cross_information,
        own_share * (2 * own_share - 1) * misfit as spread_information
    from squared
{% endmacro %}
