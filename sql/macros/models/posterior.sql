{# Steps 4 and 5: the posterior of each distinct unit, attached to the user's rows. #}

{# What `shrunk` needs from each segment's prior. An explicit plug_in overrides the stored one. #}
{% macro scoring_priors(priors, settings, family_name) %}
    {% set family = eb_sql.family(family_name) %}
    with
        eb__tail as (select 1 - tail as p, tail, plug_in as asked from {{ settings }} as settings),
        modes as (
            select priors.*, tail, z, asked, coalesce(asked, plug_in) as textbook
            from {{ priors }} as priors
            cross join ({{ eb_sql.stage("normal_deviate", ["eb__tail"]) }}) as deviate
        )
    select
        segment as prior_segment,
        prior_mean,
        power(case when textbook = plug_in then prior_sd when textbook then fitted_sd else honest_sd end, 2)
        / {{ eb_sql.variance_function(family, "prior_mean") }} as spread,
        case when textbook then 0 else mean_se * mean_se end as mean_variance,
        case when textbook then 0 else spread_se * spread_se end as spread_variance,
        {% if family.noise_model is defined %}
            within_variance,
            variance_df,
            case when textbook or within_df is null then 1 else {{ eb_sql.student_inflation("greatest(within_df, 1)") }} end as inflation,
        {% endif %}
        status as prior_status,
        tail,
        z
    from modes
{% endmacro %}

{# Adds the result columns to `units`, which has the family's inputs, `valid`, and the columns of
   `scoring_priors`. The prior may differ from row to row.

   The posterior's variance is V(estimate) * t / (1 + c * t), where t = weight * noise is one over
   the posterior's size (alpha + beta for a rate, beta for a count). Errors in the prior's mean
   and spread add to t by the delta method, so the result stays in the family. #}
{% macro shrunk(units, family_name) %}
    {% set family = eb_sql.family(family_name) %}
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
                    when not valid then null
                    when eb_raw is null then 0
                    when noise = 0 or spread is null then 1
                    else spread / {{ eb_sql.total_spread(family, "spread", "noise") }}
                end as eb_weight,
                -- 1 - weight, without the rounding
                case
                    when not valid then null
                    when eb_raw is null then 1
                    when noise = 0 or spread is null then 0
                    else {{ room }} * noise / {{ eb_sql.total_spread(family, "spread", "noise") }}
                end as pull,
                coalesce(eb_raw, prior_mean) as own,
                coalesce(prior_mean, eb_raw) as target
            from observed {{ eb_sql.fence() }}
        ),
        located as (
            select
                *,
                case
                    when eb_weight is not null
                    then least(greatest(eb_weight * own + pull * target, least(own, target)), greatest(own, target))
                end as eb_estimate,
                {{ "eb_weight * (1 - own) + pull * (1 - target)" if family.c else 1 }} as rest,
                case when eb_raw is null then spread / {{ room }} else eb_weight * noise end
                {% if modelled %} * (1 + (inflation - 1) * eb_weight) {% endif %} as textbook_t,
                pull * pull * (
                    mean_variance
                    + case when total > 0 then spread_variance * ((own - target) / total / {{ room }}) * ((own - target) / total / {{ room }}) else 0 end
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
                            textbook_t + added / nullif(eb_estimate * rest, 0) {% if family.c %} * (1 + textbook_t) * (1 + textbook_t) {% endif %} as t
                        from located {{ eb_sql.fence() }}
                    ) as sized
            {% else %} select *, sqrt(textbook_t + added) as eb_sd from located
            {% endif %}
            {{ eb_sql.fence() }}
        )
    select
        *,
        {% if family.counts %}
            case when t = 0 then eb_estimate else low end as eb_low,
            case when t = 0 then eb_estimate else high end as eb_high,
            a as eb_alpha,
            b as eb_beta,
        {% else %} eb_estimate - z * eb_sd as eb_low, eb_estimate + z * eb_sd as eb_high,
        {% endif %}
        case when valid then prior_mean end as eb_prior_mean,
        case
            when not valid then 'invalid'
            when eb_raw is null then 'no_data'
            {% if modelled %} when noise is null then 'no_variance' {% endif %}
            else prior_status
        end as eb_status
    from
        {% if family.counts %}
            ({{ eb_sql.stage("beta_interval" if family.c else "gamma_interval", ["eb__posteriors"]) }}) as intervals
        {% else %} eb__posteriors
        {% endif %}
{% endmacro %}

{% macro result_column_names(family) %}
    {{ return(
        ["eb_raw", "eb_estimate", "eb_low", "eb_high", "eb_sd", "eb_weight", "eb_prior_mean"]
        + (["eb_alpha", "eb_beta"] if family.counts else [])
        + ["eb_family", "eb_status"]
    ) }}
{% endmacro %}

{# The user's columns, then ours, from a table that has `source_row` and the columns of `shrunk`. #}
{% macro result_columns(family) %}
    {{ eb_sql.unpack_row("source_row") }}
    {% for name in eb_sql.result_column_names(family) %}
        , {% if name == "eb_family" %} '{{ family.name }}' as {% endif %} {{ name }}
    {% endfor %}
{% endmacro %}

{# Counts are scored once per distinct pair, in `units`, and joined back. Other rows pass through. #}
{% macro scored_rows(rows, units, priors, settings, family_name) %}
    {% set family = eb_sql.family(family_name) %}
    with
        eb__scoring as {{ eb_sql.once() }} ({{ eb_sql.stage("scoring_priors", [priors, settings], [family_name]) }}),
        eb__paired as (
            select
                {% if family.counts %} segment, wanted, valid,
                {% else %} source_row, complaint is null as valid,
                {% endif %}
                {{ family.inputs | join(", ") }},
                eb__scoring.*
            from {{ units if family.counts else rows }} as units
            join eb__scoring on {{ eb_sql.same("segment", "prior_segment") }}
        )
    select {{ eb_sql.result_columns(family) }}
    from
        {% if family.counts %} {{ rows }} as checked join {% endif %}
        ({{ eb_sql.stage("shrunk", ["eb__paired"], [family_name]) }}) as posterior
        {% if family.counts %}
            on fits = wanted and (complaint is null) = valid
            {% for name in ["segment"] + family.inputs %} and {{ eb_sql.same("checked." ~ name, "posterior." ~ name) }} {% endfor %}
        {% endif %}
{% endmacro %}
