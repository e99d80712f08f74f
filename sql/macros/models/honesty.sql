{# What the default adds to textbook empirical Bayes: the prior is estimated, not known. The form
   follows Morris (1983) and Kass and Steffey (1989); the constants were set by simulation. #}
{# A spread that is positive whatever the estimate `excess`, whose squared error is `variance`:
   0.7 standard errors when the estimate is 0, and the estimate itself once that is clearly
   positive. Each branch is the same hyperbola, written so that nothing cancels. #}
{% macro smooth_floor(excess, variance) %}
    case
        when {{ excess }} > 0
        then
            (
                {{ excess }} + sqrt(
                    power({{ excess }}, 2)
                    + 2
                    * {{ variance }}
                    * ({{ variance }} / ({{ variance }} + power({{ excess }}, 2) / 5))
                )
            )
            / 2
        else {{ variance }} / (sqrt(power({{ excess }}, 2) + 2 * {{ variance }}) - {{ excess }})
    end
{% endmacro %}

{# Adds `honest_spread`, `mean_variance` and `honest_variance` (of the spread) to `fits`, which has
   the columns of a `moment_round`, with units, is_weak, spread_variance and within_df. #}
{% macro honest_errors(fits, family_name) %}
    {% set family = eb_sql.family(family_name) %}
    with
        -- A skewed prior, or noise that is itself estimated, makes the spread harder to measure
        widened as (
            select
                *,
                {{ eb_sql.feasible(family, "excess") }} as estimate,
                case
                    when not is_weak and spread_variance > 0
                    then
                        {% if family.counts %}
                            spread_variance * (
                                1
                                + 3
                                * squared_weight
                                * spread
                                * {{ eb_sql.squared_slope(family, "mean") }}
                                / {{ eb_sql.variance_function(family, "mean") }}
                            )
                        {% else %}
                            spread_variance + coalesce(2 * power(typical_noise, 2) / within_df, 0)
                        {% endif %}
                end as error
            from {{ fits }} as fits {{ eb_sql.fence() }}
        ),
        floored as (
            select
                *,
                case
                    when error is null
                    then spread
                    else
                        {{ eb_sql.smooth_floor("estimate", "error") }}
                        {% if family.c %}
                            - {{ eb_sql.smooth_floor("(estimate - 1)", "error") }}
                        {% endif %}
                end as honest_spread
            from widened {{ eb_sql.fence() }}
        ),
        -- With few units the errors have heavy tails, as a t statistic does
        inflated as (
            select
                *,
                case
                    when error is null
                    then 1
                    else 1 + 10 * honest_spread / (honest_spread + typical_noise) / units
                end as inflation
            from floored
        )
    select
        *,
        coalesce(
            inflation
            * {{ eb_sql.variance_function(family, "mean") }}
            * (honest_spread * mean_share + mean_noise),
            0
        ) as mean_variance,
        -- A positive number's error is not much more than the number
        coalesce(
            inflation / (
                1 / error
                + 1
                / nullif(
                    power(honest_spread * {{ eb_sql.headroom(family, "honest_spread") }}, 2), 0
                )
            ),
            0
        ) as honest_variance
    from inflated
{% endmacro %}
