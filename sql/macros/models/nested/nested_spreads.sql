{# The spread of one level, by moments within parents. nested_nodes.sql defines the terms. #}
{# One scoring step for the dispersion. Each parent's weighted squares estimate
   `from_noise + dispersion * per_dispersion`, and count by their precision under the last estimate.
   The result has the nodes again, with a new centre and dispersion, and the estimate's errors. #}
{% macro pooled_spread(sums, family_name) %}
    {% set family = eb_sql.family(family_name) %}
    {% set slope = eb_sql.squared_slope(family, "parent_raw") %}
    with
        -- A parent with few events says little of its own V, and one with none says nothing
        varying as (
            select
                *,
                case
                    when children > 1 and rooms > 0
                    then
                        {% if family.counts %}
                            nullif({{ eb_sql.variance_function(family, "parent_raw") }}, 0)
                            {% if family.c %}
                                / nullif(
                                    1
                                    - {{
                                        eb_sql.node_noise(
                                            family,
                                            "parent_sampling",
                                            "parent_scatter",
                                            "parent_raw",
                                        )
                                    }},
                                    0
                                )
                            {% endif %}
                        {% else %} 1e0
                        {% endif %}
                end as v,
                {% if family.counts %}
                    greatest(
                        {{ eb_sql.variance_function(family, "parent_raw") }}
                        - parent_sampling * {{ slope }},
                        0
                    )
                    / (1 + parent_scatter * {{ slope }})
                {% else %} 1
                {% endif %} as lever
            from {{ sums }} as sums {{ eb_sql.fence() }}
        ),
        parts as (
            select
                *,
                (wdd - wd * wd / w) / v as squares,
                wa - wwa / w + lever * (wb - wwb / w) as from_noise,
                lever * greatest(we - wwe / w, 0) as per_dispersion,
                case when v > 0 and lever > 0 then share * rooms * (1 - 1 / children) end as df
            from varying {{ eb_sql.fence() }}
        ),
        weighted as (
            select
                *,
                -- Rare events make the squares worth fewer degrees of freedom
                df
                * rooms
                / nullif(tails, 0)
                * per_dispersion
                / nullif(power(from_noise + dispersion * per_dispersion, 2), 0) as g
            from parts {{ eb_sql.fence() }}
        ),
        pooled as (
            select
                *,
                sum(df) over segment as level_df,
                nullif(sum(g * per_dispersion) over segment, 0) as information,
                sum(g * squares) over segment as observed,
                sum(g * from_noise) over segment as expected
            from weighted
            window segment as (partition by root)
        ),
        solved as (
            select
                *,
                (observed - expected) / information as excess,
                2 / information as error,
                expected / information as level_noise
            from pooled {{ eb_sql.fence() }}
        ),
        -- The error is for the last estimate. If that was far too large, a floor from its error
        -- would bury the new one
        rescaled as (
            select
                *,
                error * power(
                    least(
                        greatest(
                            (greatest(excess, 0) + level_noise) / (dispersion + level_noise), 1e-12
                        ),
                        1
                    ),
                    2
                ) as own_error
            from solved {{ eb_sql.fence() }}
        )
    select
        node,
        up1,
        up2,
        up3,
        root,
        scale,
        1 as copies,
        raw,
        sampling,
        scatter,
        case when w > 0 then parent_raw else centre end as centre,
        coalesce({{ eb_sql.smooth_floor("excess", "own_error") }}, dispersion) as dispersion,
        excess,
        error,
        level_noise,
        level_df
    from rescaled
{% endmacro %}

{# The dispersion that a level will use: the estimate under plug_in, and otherwise the honest one,
   with its variance. Both are NULL where no two siblings can be compared. #}
{% macro settled_spread(estimates, roots, family_name) %}
    {% set family = eb_sql.family(family_name) %}
    {# With few events the floor can pass both the estimate and the flat prior's spread. A gamma or
       beta that wide piles up at zero, and its intervals collapse #}
    {% set bounded = "least(%s, greatest(flat_spread, spread))" if family.counts else "%s" %}
    with
        eb__level_fit as (
            select
                node,
                up1,
                up2,
                up3,
                estimates.root,
                scale,
                copies,
                raw,
                sampling,
                scatter,
                centre,
                plug_in,
                root_v,
                honest_sd * honest_sd / root_v as flat_spread,
                prior_mean as mean,
                excess * root_v as excess,
                {{ eb_sql.feasible(family, "greatest(excess, 0) * root_v") }} as spread,
                error * root_v * root_v as spread_variance,
                level_noise * root_v as typical_noise,
                power(dispersion / nullif(dispersion + level_noise, 0), 2) as squared_weight,
                0e0 as mean_share,
                0e0 as mean_noise,
                level_df + 1 as units,
                false as is_weak,
                noise_df as within_df
            from {{ estimates }} as estimates
            join {{ roots }} as roots on estimates.root = roots.root
        )
    select
        node,
        up1,
        up2,
        up3,
        root,
        scale,
        copies,
        raw,
        sampling,
        scatter,
        centre,
        excess is not null as measured,
        excess <= 0 as no_spread,
        case
            when excess is null
            then 0
            when plug_in
            then spread
            else {{ bounded | format("honest_spread") }}
        end
        / root_v as dispersion,
        case
            when excess is null or plug_in
            then 0
            else {{ bounded | format("sqrt(honest_variance)") }}
        end
        / root_v as dispersion_se
    from ({{ eb_sql.stage("honest_errors", ["eb__level_fit"], [family_name]) }}) as honest
{% endmacro %}
