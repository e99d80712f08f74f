{# The two passes over the tree. Upward, each level's spread is estimated, and siblings are averaged
   by precision into their parent. Downward, each node is shrunk toward its parent's posterior mean,
   and inherits pull^2 of that posterior's variance. For normal data this is the exact posterior
   given the spreads: a node's data count once, although they also moved its parent. #}
{# For each parent of `leaves`: its posterior, and the variance of its children about it. #}
{% macro parent_posteriors(leaves, tree, roots, family_name, levels) %}
    {% set family = eb_sql.family(family_name) %}
    with
        eb__level0 as {{ eb_sql.once() }} (
            {{ eb_sql.stage("unit_level", [leaves, tree, roots], [family_name]) }}
        ),
        eb__nodes0 as ({{ eb_sql.stage("leaf_nodes", [leaves, "eb__level0"]) }}),
        {% for level in range(1, levels + 2) %}
            eb__summed{{ level }} as (
                {{
                    eb_sql.stage(
                        "parent_nodes", ["eb__nodes" ~ (level - 1), roots], [family_name]
                    )
                }}
            ),
            {% if level <= levels %}
                eb__nodes{{ level }} as {{ eb_sql.once() }} (
                    {{ eb_sql.stage("upper_level", ["eb__summed" ~ level, roots], [family_name]) }}
                ),
            {% endif %}
        {% endfor %}
        eb__down{{ levels + 1 }} as (
            {{
                eb_sql.stage(
                    "root_posteriors", ["eb__summed" ~ (levels + 1), roots], [family_name]
                )
            }}
        )
        {% for level in range(levels, 0, -1) %}
            ,
            eb__down{{ level }} as (
                {{
                    eb_sql.stage(
                        "node_posteriors",
                        ["eb__nodes" ~ level, "eb__down" ~ (level + 1)],
                        [family_name],
                    )
                }}
            )
        {% endfor %}
        {% set v = eb_sql.variance_function(family, "parent_mean") %}
    select
        node,
        root,
        parent_mean,
        parent_variance,
        no_spread,
        {{ v }} * spread as child_variance,
        {{ v }} * spread + {{ eb_sql.headroom(family, "spread") }} * parent_variance
        {% if family.c %} / (1 + parent_variance / {{ v }}) {% endif %} as newcomer_variance,
        {{ v }} * dispersion_se as child_spread_se
    from
        (
            select *, case when measured then {{ eb_sql.local_spread(family) }} end as spread
            from eb__level0 as level0
            join eb__down1 on up1 = parent
        ) as joined
{% endmacro %}

{# The spread of children about `parent_mean`. #}
{% macro local_spread(family) %}
    {{
        return(
            eb_sql.feasible(
                family, "dispersion * " ~ eb_sql.variance_function(family, "parent_mean")
            )
        )
    }}
{% endmacro %}

{# The whole segment's mean, which plug_in takes as known. #}
{% macro root_posteriors(nodes, roots, family_name) %}
    {% set family = eb_sql.family(family_name) %}
    with
        located as (
            select
                node,
                sampling,
                scatter,
                plug_in,
                mean_se,
                units,
                case
                    when {{ eb_sql.variance_function(family, "raw") }} > 0 and raw is not null
                    then raw
                    else prior_mean
                end as parent_mean
            from {{ nodes }} as nodes
            join {{ roots }} as roots on nodes.root = roots.root
        )
    select
        node as parent,
        -- Sets a rate's largest spread, which must leave room for the weak prior's
        units + 2 as units,
        parent_mean,
        case
            when plug_in
            then 0
            else
                greatest(
                    {{ eb_sql.variance_function(family, "parent_mean") }}
                    * {{
                        eb_sql.node_noise(
                            family,
                            "coalesce(sampling, 0)",
                            "coalesce(scatter, 0)",
                            "parent_mean",
                        )
                    }},
                    mean_se * mean_se
                )
        end as parent_variance
    from located
{% endmacro %}

{# One step down. A node's noise depends on its true value, so that is found by iteration first. #}
{% macro node_posteriors(nodes, parents, family_name) %}
    {% set family = eb_sql.family(family_name) %}
    {% set rounds = 2 if family.counts else 0 %}
    with
        guess0 as (
            select
                node,
                raw,
                sampling,
                scatter,
                units,
                true as valid,
                parent_mean as prior_mean,
                parent_variance as mean_variance,
                {{ eb_sql.local_spread(family) }} as spread,
                power(
                    {{ eb_sql.variance_function(family, "parent_mean") }} * dispersion_se, 2
                ) as spread_variance,
                {{ eb_sql.node_noise(family, "sampling", "scatter", "raw") }} as noise0
            from {{ nodes }} as nodes
            join {{ parents }} as parents on up1 = parent {{ eb_sql.fence() }}
        )
        {% for round in range(rounds) %}
            ,
            guess{{ round + 1 }} as (
                select
                    *,
                    {{ eb_sql.node_noise(family, "sampling", "scatter", "x" ~ round) }}
                    as noise{{ round + 1 }}
                from
                    (
                        select
                            *,
                            prior_mean
                            + (raw - prior_mean)
                            * spread
                            / {{ eb_sql.total_spread(family, "spread", "noise" ~ round) }}
                            as x{{ round }}
                        from guess{{ round }} {{ eb_sql.fence() }}
                    ) as guessed {{ eb_sql.fence() }}
            )
        {% endfor %}
    select
        node as parent,
        units,
        eb_estimate as parent_mean,
        case when spread = 0 then mean_variance else eb_sd * eb_sd end as parent_variance
    from
        (
            {{
                eb_sql.posterior_steps(
                    "guess" ~ rounds,
                    dict(family, has_data="raw is not null", raw="raw", noise="noise" ~ rounds),
                )
            }}
            select *
            from eb__posteriors
        ) as posteriors
{% endmacro %}
