{# The two passes over the tree. Upward, each level's spread is estimated, and siblings are averaged
   by precision into their parent. Downward, each node is shrunk toward its parent's posterior mean,
   and inherits pull^2 of that posterior's variance. For normal data this is the exact posterior
   given the spreads: a node's data count once, although they also moved its parent. #}
{# For each parent of `leaves`: its posterior, and the variance of its children about it. #}
{% macro parent_posteriors(leaves, tree, roots, family_name, levels) %}
    {% set family = eb_sql.family(family_name) %}
    with
        eb__level0 as {{ eb_sql.once() }} ({{ eb_sql.stage("unit_level", [leaves, tree, roots], [family_name]) }}),
        eb__nodes0 as ({{ eb_sql.stage("leaf_nodes", [leaves, "eb__level0"]) }}),
        {% for level in range(1, levels + 2) %}
            eb__summed{{ level }} as ({{ eb_sql.stage("parent_nodes", ["eb__nodes" ~ (level - 1), roots], [family_name]) }}),
            {% if level <= levels %}
                eb__nodes{{ level }} as {{ eb_sql.once() }} ({{ eb_sql.stage("upper_level", ["eb__summed" ~ level, roots], [family_name]) }}),
            {% endif %}
        {% endfor %}
        eb__down{{ levels + 1 }} as ({{ eb_sql.stage("root_posteriors", ["eb__summed" ~ (levels + 1), roots], [family_name]) }})
        {% for level in range(levels, 0, -1) %}
            , eb__down{{ level }} as ({{ eb_sql.stage("node_posteriors", ["eb__nodes" ~ level, "eb__down" ~ (level + 1)], [family_name]) }})
        {% endfor %}
    {% set v = eb_sql.variance_function(family, "parent_mean") %}
    select
        node, root, parent_mean, parent_variance, no_spread,
        {{ v }} * spread as child_variance,
        {{ v }} * spread + {{ eb_sql.headroom(family, "spread") }} * parent_variance as newcomer_variance,
        {{ v }} * dispersion_se as child_spread_se
    from (
        select *, case when measured then {{ eb_sql.local_spread(family) }} end as spread
        from eb__level0 as level0
        join eb__down1 on up1 = parent
    ) as joined
{% endmacro %}

{# The spread of children about `parent_mean`. #}
{% macro local_spread(family) %}
    {{ return(eb_sql.feasible(family, "dispersion * " ~ eb_sql.variance_function(family, "parent_mean"))) }}
{% endmacro %}

{# The first dispersion tried, and the scale of weights: from the flat prior. #}
{% macro starting_columns(family) %}
    coalesce(nullif(honest_sd * honest_sd / root_v, 0), 1) as scale,
    coalesce(prior_mean, 0) as centre,
    coalesce(honest_sd * honest_sd / (2 * root_v * root_v {% if family.counts %} + 2 * honest_sd * honest_sd {% endif %}), 0) as dispersion
{% endmacro %}

{# Units as nodes, with what `parents` has so far. #}
{% macro leaf_nodes(leaves, parents) %}
    select leaves.up1, up2, up3, root, scale, centre, dispersion, leaves.copies, leaves.raw, leaves.sampling, 0e0 as scatter
    from {{ leaves }} as leaves
    left join ({{ eb_sql.few_rows("select * from " ~ parents ~ " as few") }}) as parents on parents.up1 = leaves.up1
{% endmacro %}

{# The units' spread, on a row per parent. It is at most the flat prior's, which holds the spread of
   every level, and is that one where siblings cannot be compared. #}
{% macro unit_level(leaves, tree, roots, family_name) %}
    {% set family = eb_sql.family(family_name) %}
    with
        eb__unit_fit0 as (
            select up1, up2, up3, tree.root, {{ eb_sql.starting_columns(family) }}
            from {{ tree }} as tree join {{ roots }} as roots on tree.root = roots.root
            where leads
        ),
        {% for round in [1, 2] %}
            eb__unit_nodes{{ round }} as ({{ eb_sql.stage("leaf_nodes", [leaves, "eb__unit_fit" ~ (round - 1)]) }}),
            eb__unit_sums{{ round }} as ({{ eb_sql.stage("sibling_sums", ["eb__unit_nodes" ~ round], [family_name, "parents"]) }}),
            eb__unit_fit{{ round }} as ({{ eb_sql.stage("pooled_spread", ["eb__unit_sums" ~ round], [family_name]) }}),
        {% endfor %}
        compared as (
            select settled.*,
                power(case when plug_in then fitted_sd else honest_sd end / root_v, 2) as flat,
                case when plug_in then 0 else spread_se / root_v end as flat_se
            from ({{ eb_sql.stage("settled_spread", ["eb__unit_fit2", roots], [family_name]) }}) as settled
            join {{ roots }} as roots on settled.root = roots.root
        )
    select
        node, up1, up2, up3, root, scale, centre,
        flat is not null as measured,
        no_spread,
        case when measured and dispersion < flat then dispersion else coalesce(flat, 0) end as dispersion,
        case when measured and dispersion < flat then dispersion_se else flat_se end as dispersion_se
    from compared
{% endmacro %}

{# The nodes one level up. #}
{% macro parent_nodes(nodes, roots, family_name) %}
    select
        up1 as node, up2 as up1, up3 as up2, sums.root as up3, sums.root, 1 as copies,
        case when w > 0 then parent_raw end as raw, parent_sampling as sampling, parent_scatter as scatter,
        {{ eb_sql.starting_columns(eb_sql.family(family_name)) }}
    from ({{ eb_sql.stage("sibling_sums", [nodes], [family_name, "parents"]) }}) as sums
    join {{ roots }} as roots on sums.root = roots.root
{% endmacro %}

{# `nodes`, with their level's spread. #}
{% macro upper_level(nodes, roots, family_name) %}
    with
        {% for round in [1, 2] %}
            eb__upper_sums{{ round }} as ({{ eb_sql.stage("sibling_sums", [nodes if loop.first else "eb__upper_fit1"], [family_name, "children"]) }}),
            eb__upper_fit{{ round }} as ({{ eb_sql.stage("pooled_spread", ["eb__upper_sums" ~ round], [family_name]) }}){{ "," if not loop.last }}
        {% endfor %}
    {{ eb_sql.stage("settled_spread", ["eb__upper_fit2", roots], [family_name]) }}
{% endmacro %}

{# The whole segment's mean, which plug_in takes as known. #}
{% macro root_posteriors(nodes, roots, family_name) %}
    {% set family = eb_sql.family(family_name) %}
    with
        located as (
            select node, sampling, scatter, plug_in, mean_se, units,
                case when {{ eb_sql.variance_function(family, "raw") }} > 0 and raw is not null then raw else prior_mean end as parent_mean
            from {{ nodes }} as nodes join {{ roots }} as roots on nodes.root = roots.root
        )
    select
        node as parent,
        units,
        parent_mean,
        case when plug_in then 0 else greatest(
            {{ eb_sql.variance_function(family, "parent_mean") }} * coalesce({{ eb_sql.node_noise(family, "sampling", "scatter", "parent_mean") }}, 0), mean_se * mean_se
        ) end as parent_variance
    from located
{% endmacro %}

{# One step down. A node's noise depends on its true value, so that is found by iteration first. #}
{% macro node_posteriors(nodes, parents, family_name) %}
    {% set family = eb_sql.family(family_name) %}
    {% set rounds = 2 if family.counts else 0 %}
    with
        guess0 as (
            select node, raw, sampling, scatter, units, true as valid,
                parent_mean as prior_mean,
                parent_variance as mean_variance,
                {{ eb_sql.local_spread(family) }} as spread,
                power({{ eb_sql.variance_function(family, "parent_mean") }} * dispersion_se, 2) as spread_variance,
                {{ eb_sql.node_noise(family, "sampling", "scatter", "raw") }} as noise0
            from {{ nodes }} as nodes join {{ parents }} as parents on up1 = parent {{ eb_sql.fence() }}
        )
        {% for round in range(rounds) %}
            , guess{{ round + 1 }} as (
                select *, {{ eb_sql.node_noise(family, "sampling", "scatter", "x" ~ round) }} as noise{{ round + 1 }}
                from (
                    select *, prior_mean + (raw - prior_mean) * spread / {{ eb_sql.total_spread(family, "spread", "noise" ~ round) }} as x{{ round }}
                    from guess{{ round }} {{ eb_sql.fence() }}
                ) as guessed {{ eb_sql.fence() }}
            )
        {% endfor %}
    select node as parent, units, eb_estimate as parent_mean, 
        case when spread = 0 then mean_variance else eb_sd * eb_sd end as parent_variance
    from (
        {{ eb_sql.posterior_steps("guess" ~ rounds, dict(family, has_data="raw is not null", raw="raw", noise="noise" ~ rounds)) }}
        select * from eb__posteriors
    ) as posteriors
{% endmacro %}
