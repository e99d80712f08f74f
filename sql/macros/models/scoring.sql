{# Steps 4 and 5: the posterior of each distinct unit, attached to the user's rows. #}
{# What `shrunk` needs from each segment's prior. An explicit plug_in overrides the stored one. #}
{% macro scoring_priors(priors, settings, family_name) %}
    {% set family = eb_sql.family(family_name) %}
    with
        modes as (
            select priors.*, coalesce(settings.plug_in, priors.plug_in) as textbook
            from {{ priors }} as priors
            cross join {{ settings }} as settings
        )
    select
        segment as prior_segment,
        prior_mean,
        power(
            case
                when textbook = plug_in then prior_sd when textbook then fitted_sd else honest_sd
            end,
            2
        )
        / {{ eb_sql.variance_function(family, "prior_mean") }} as spread,
        case when textbook then 0 else mean_se * mean_se end as mean_variance,
        case when textbook then 0 else spread_se * spread_se end as spread_variance,
        {% if family.noise_model is defined %}
            within_variance,
            variance_df,
            case
                when textbook or within_df is null
                then 1
                else {{ eb_sql.student_inflation("greatest(within_df, 1)") }}
            end as inflation,
        {% endif %}
        status as prior_status
    from modes
{% endmacro %}

{% macro result_column_names(family) %}
    {{
        return(
            ["eb_raw", "eb_estimate", "eb_low", "eb_high", "eb_sd", "eb_weight", "eb_prior_mean"]
            + (["eb_alpha", "eb_beta"] if family.counts else [])
            + ["eb_family", "eb_status"]
        )
    }}
{% endmacro %}

{# The user's columns, from their packed `row`, then ours, from the columns of `shrunk`. #}
{% macro result_columns(family, row) %}
    {{ eb_sql.unpack_row(row) }}
    {% for name in eb_sql.result_column_names(family) %}
        , {% if name == "eb_family" %} '{{ family.name }}' as {% endif %} {{ name }}
    {% endfor %}
{% endmacro %}

{# Rows that repeat are scored once per distinct pair, in `units`, and joined back. Others pass
   straight through. #}
{% macro scored_rows(rows, units, priors, settings, family_name) %}
    {% set family = eb_sql.family(family_name) %}
    {% set source = eb_sql.retyped("source_row", "select source_row from " ~ rows) %}
    with
        eb__tail as (select tail as p from {{ settings }} as settings),
        eb__level as (
            select p as tail, - z as z
            from ({{ eb_sql.stage("normal_deviate", ["eb__tail"]) }}) as deviate
        ),
        eb__scoring as {{ eb_sql.once() }} (
            {{ eb_sql.stage("scoring_priors", [priors, settings], [family_name]) }}
        ),
        eb__paired as (
            select
                {% if family.repeats %} segment, valid,
                {% else %} source_row, complaint is null as valid,
                {% endif %}
                {{ family.inputs | join(", ") }},
                eb__scoring.*
            from {{ units if family.repeats else rows }} as units
            join
                {{ eb_sql.broadcast("eb__scoring") }} as eb__scoring
                on {{ eb_sql.same("segment", "prior_segment") }}
        )
    select {{ eb_sql.result_columns(family, source.row) }}
    from
    {% if family.repeats %}
            {{ rows }} as checked
        join
    {% endif %}
        ({{ eb_sql.stage("shrunk", ["eb__paired", "eb__level"], [family_name]) }}) as posterior
        {% if family.repeats %}
            on {{ eb_sql.same("checked.segment", "posterior.segment") }}
            {% for key in eb_sql.pair_keys(family, "checked") %}
                and {{ key }} = posterior.{{ family.inputs[loop.index0] }}
            {% endfor %}
        {% endif %}
        {{ source.join }}
{% endmacro %}
