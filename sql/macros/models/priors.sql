{# Step 3: from `units` to a prior for each segment, with the columns of a stored prior table. #}
{% macro fitted_priors(units, settings, family_name, method) %}
    {% set family = eb_sql.family(family_name) %}
    {% set fit = "fit_likelihood" if method == family.likelihood.method else "fit_" ~ method %}
    with
        {{ eb_sql.sample_steps(units, settings, family_name, method) }},
        {{
            eb_sql.priors_from(
                eb_sql.stage(fit, ["eb__sample", "eb__outline"], [family_name]),
                settings,
                family_name,
            )
        }}
{% endmacro %}

{# The steps before any fit: eb__sample, which keeps the columns `carried`, and eb__outline. #}
{% macro sample_steps(units, settings, family_name, method, carried=[]) %}
    {% set family = eb_sql.family(family_name) %}
    {% set modelled = family.noise_model is defined %}
    {% if modelled %}
        eb__noise as {{ eb_sql.once() }} (
            {{ eb_sql.few_rows(eb_sql.stage(family_name ~ "_noise_model", [units, settings])) }}
        ),
    {% endif %}
    eb__sample as {{ eb_sql.once() if modelled else eb_sql.repeated() }} (
        {% if modelled %}
            -- A unit with no estimate of its noise can only serve the naive fit
            select
                {{ (["segment"] + carried) | join(", ") }},
                fits
                {% if method != "naive" %} and noise is not null {% endif %} as fits,
                copies,
                raw,
                noise
            from
                (
                    select
                        units.{{ (["segment"] + carried) | join(", ") }},
                        fits,
                        copies,
                        raw,
                        case when usable then {{ family.fit_noise }} end as noise
                    from {{ units }} as units
                    join
                        {{ eb_sql.broadcast("eb__noise") }} as eb__noise
                        on {{ eb_sql.same("units.segment", "eb__noise.segment") }}
                ) as measured
        {% else %}
            select *, case when usable then {{ family.noise }} end as noise
            from {{ units }} as units
        {% endif %}
    ),
    eb__outline as {{ eb_sql.once() }} (
        select
            outline.*,
            {{
                (
                    "case when within_variance > 0 then nullif(within_df, 0) end"
                    if modelled
                    else eb_sql.double("null")
                )
            }} as within_df
        from
            (
                {{ eb_sql.few_rows(eb_sql.stage("outline", ["eb__sample"], [family_name])) }}
            ) as outline
        {% if modelled %}
            join eb__noise on {{ eb_sql.same("outline.segment", "eb__noise.segment") }}
        {% endif %}
    )
{% endmacro %}

{# Ends a query that began with `sample_steps`, given the query `fit`. #}
{% macro priors_from(fit, settings, family_name) %}
    {% set modelled = eb_sql.family(family_name).noise_model is defined %}
    eb__fits as (
        select
            fit.*,
            units,
            is_weak,
            weakness,
            outline.within_df
            {% if modelled %}
                , within_variance, variance_df, eb__noise.within_df as measured_df
            {% endif %}
        from ({{ fit }}) as fit
        join eb__outline as outline on {{ eb_sql.same("fit.segment", "outline.segment") }}
        {% if modelled %}
            join eb__noise on {{ eb_sql.same("fit.segment", "eb__noise.segment") }}
        {% endif %}
    )
    {{ eb_sql.stage("prior_columns", ["eb__fits", settings], [family_name]) }}
{% endmacro %}

{# A given prior replaces the fit. It and the naive one are taken as known. #}
{% macro prior_columns(fits, settings, family_name) %}
    {% set family = eb_sql.family(family_name) %}
    {% set v = eb_sql.variance_function(family, "prior_mean") %}
    {% set given_size = "(" ~ family.c ~ " * given1 + given2)" %}
    with
        chosen as (
            select
                honest.*,
                settings.*,
                given1 is not null as given,
                given1 is not null or method = 'naive' as known,
                coalesce(
                    {{ "given1 / " ~ given_size if family.counts else "given1" }}, mean
                ) as prior_mean,
                {{
                    (
                        "1 / (" ~ given_size ~ " + " ~ family.c ~ ")"
                        if family.counts
                        else "given2 * given2"
                    )
                }} as given_spread
            from ({{ eb_sql.stage("honest_errors", [fits], [family_name]) }}) as honest
            cross join {{ settings }} as settings
        ),
        spreads as (
            select
                *,
                coalesce(given_spread, spread) as fitted,
                coalesce(given_spread, honest_spread) as honest,
                coalesce(given_spread, case when plug_in then spread else honest_spread end) as used
            from chosen
        )
    select
        segment,
        '{{ family_name }}' as family,
        case when given then 'given' else method end as method,
        coalesce(plug_in, false) as plug_in,
        cast(units as bigint) as units,
        prior_mean,
        sqrt({{ v }} * used) as prior_sd,
        {% if family.counts %}
            coalesce(
                given1, prior_mean * {{ eb_sql.headroom(family, "used") }} / nullif(used, 0)
            ) as alpha,
            coalesce(
                given2,
                {{ eb_sql.headroom(family, "prior_mean") }}
                * {{ eb_sql.headroom(family, "used") }}
                / nullif(used, 0)
            ) as beta,
        {% endif %}
        {% if family.noise_model is defined %}
            noise_scale * within_variance as within_variance,
            variance_df,
            case when not known then nullif(measured_df, 0) end as within_df,
        {% endif %}
        case
            {% if family.noise_model is defined %}
                when measured_df = 0 and method <> 'naive' and (within_variance > 0 or given)
                then 'no_variance'
            {% endif %}
            when given
            then 'ok'
            when not converged
            then 'not_converged'
            when weakness is not null
            then weakness
            when spread = 0
            then 'no_spread'
            else 'ok'
        end as status,
        converged,
        iterations,
        sqrt({{ v }} * fitted) as fitted_sd,
        sqrt({{ v }} * honest) as honest_sd,
        case when known then 0 else sqrt(mean_variance) end as mean_se,
        case when known then 0 else sqrt(honest_variance) end as spread_se
    from spreads
{% endmacro %}

{% macro prior_column_names(family) %}
    {{
        return(
            ["family", "method", "plug_in", "units", "prior_mean", "prior_sd"]
            + (["alpha", "beta"] if family.counts else [])
            + family.get("noise_model", [])
            + [
                "status",
                "converged",
                "iterations",
                "fitted_sd",
                "honest_sd",
                "mean_se",
                "spread_se",
            ]
        )
    }}
{% endmacro %}
