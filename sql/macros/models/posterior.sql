{# Step 4. Adds the posterior to `units`, which has the family's inputs, `valid`, and the columns
   of `scoring_priors`. The prior may differ from row to row.

   The posterior's variance is V(estimate) * t / (1 + c * t), where t = weight * noise is one over
   the posterior's size (alpha + beta for a rate, beta for a count). Errors in the prior's mean
   and spread add to t by the delta method, so the result stays in the family. #}
{% macro posterior_steps(units, family) %}
    {% set modelled = family.noise_model is defined %}
    {% set room = eb_sql.headroom(family, "spread") %}
    with
        observed as (
            select
                *,
                case when valid and {{ family.has_data }} then {{ family.raw }} end as eb_raw,
                case when valid and {{ family.has_data }} then {{ family.noise }} end as noise
            from {{ units }} as units {{ eb_sql.fence() }}
        ),
        weighted as (
            select
                *,
                {{ eb_sql.total_spread(family, "spread", "noise") }} as total,
                case
                    when not valid
                    then null
                    when eb_raw is null
                    then 0
                    when noise = 0 or spread is null
                    then 1
                    else spread / {{ eb_sql.total_spread(family, "spread", "noise") }}
                end as eb_weight,
                -- 1 - weight, without the rounding
                case
                    when not valid
                    then null
                    when eb_raw is null
                    then 1
                    when noise = 0 or spread is null
                    then 0
                    else {{ room }} * noise / {{ eb_sql.total_spread(family, "spread", "noise") }}
                end as pull,
                coalesce(eb_raw, prior_mean) as own,
                coalesce(prior_mean, eb_raw) as target
            from observed {{ eb_sql.fence() }}
        ),
        located as (
            select
                *,
                -- Stepping from the nearer end keeps the estimate between the two, and precise
                case
                    when pull < 0.5e0
                    then own + pull * (target - own)
                    else target + eb_weight * (own - target)
                end as eb_estimate,
                {{ "eb_weight * (1 - own) + pull * (1 - target)" if family.c else 1 }} as rest,
                case when eb_raw is null then spread / {{ room }} else eb_weight * noise end
                {% if modelled %} * (1 + (inflation - 1) * eb_weight) {% endif %} as textbook_t,
                pull
                * pull
                * (
                    mean_variance + case
                        when total > 0
                        then
                            spread_variance
                            * ((own - target) / total / {{ room }})
                            * ((own - target) / total / {{ room }})
                        else 0
                    end
                ) as added
            from weighted {{ eb_sql.fence() }}
        ),
        eb__posteriors as (
            {% if family.counts %}
                select
                    *,
                    eb_estimate / nullif(t, 0) as a,
                    rest / nullif(t, 0) as b,
                    sqrt(eb_estimate * rest * t / (1 + {{ family.c }} * t)) as eb_sd
                from
                    (
                        select
                            *,
                            textbook_t + added / nullif(eb_estimate * rest, 0)
                            {% if family.c %} * (1 + textbook_t) * (1 + textbook_t) {% endif %} as t
                        from located {{ eb_sql.fence() }}
                    ) as sized
            {% else %}
                select *, sqrt(textbook_t + added) as eb_sd
                from located
                {% endif %} {{ eb_sql.fence() }}
        )
{% endmacro %}

{# The posterior, with its interval and status. Of the columns of `units`, only what identifies a
   row is passed on. #}
{% macro shrunk(units, level, family_name) %}
    {% set family = eb_sql.family(family_name) %}
    {% set modelled = family.noise_model is defined %}
    {{ eb_sql.posterior_steps(units, family) }},
    eb__shown as (
        select
            {{ (["segment"] + family.inputs if family.repeats else ["source_row"]) | join(", ") }},
            eb_raw,
            eb_estimate,
            eb_sd,
            eb_weight,
            {% if family.counts %} a, b, case when t = 0 then eb_estimate end as point, {% endif %}
            case when valid then prior_mean end as eb_prior_mean,
            case
                when not valid
                then 'invalid'
                when eb_raw is null
                then 'no_data'
                {% if modelled %} when noise is null then 'no_variance' {% endif %}
                else prior_status
            end as eb_status
        from eb__posteriors {{ eb_sql.fence() }}
    )
    {% if family.counts %}
        select
            *,
            coalesce(low, point) as eb_low,
            coalesce(high, point) as eb_high,
            a as eb_alpha,
            b as eb_beta
        from
            (
                {{
                    eb_sql.stage(
                        "beta_interval" if family.c else "gamma_interval", ["eb__shown", level]
                    )
                }}
            ) as intervals
    {% else %}
        select *, eb_estimate - z * eb_sd as eb_low, eb_estimate + z * eb_sd as eb_high
        from eb__shown
        cross join {{ eb_sql.broadcast(level) }} as level
    {% endif %}
{% endmacro %}
