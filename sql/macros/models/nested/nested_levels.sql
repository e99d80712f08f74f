{# The upward pass, a level at a time. #}
{# The first dispersion tried, and the scale of weights: from the flat prior. That holds the spread
   of every level, and could weight noisy nodes like precise ones. So the start is at most the
   level's typical noise, whose logarithm is `log_noise`. #}
{% macro starting_columns(family, log_noise) %}
    coalesce(nullif(honest_sd * honest_sd / root_v, 0), 1) as scale,
    coalesce(prior_mean, 0) as centre,
    least(
        coalesce(
            honest_sd
            * honest_sd
            / (2 * root_v * root_v {% if family.counts %} + 2 * honest_sd * honest_sd {% endif %}),
            0
        ),
        exp({{ log_noise }}) / root_v
    ) as dispersion
{% endmacro %}

{# Units as nodes, with what `parents` has so far. #}
{% macro leaf_nodes(leaves, parents) %}
    select
        leaves.up1,
        up2,
        up3,
        root,
        scale,
        centre,
        dispersion,
        leaves.copies,
        leaves.raw,
        leaves.sampling,
        0e0 as scatter
    from {{ leaves }} as leaves
    left join
        ({{ eb_sql.few_rows("select * from " ~ parents ~ " as few") }}) as parents
        on parents.up1 = leaves.up1
{% endmacro %}

{# The units' spread, on a row per parent. It is at most the flat prior's, which holds the spread of
   every level, and is that one where siblings cannot be compared. #}
{% macro unit_level(leaves, tree, roots, family_name) %}
    {% set family = eb_sql.family(family_name) %}
    with
        eb__unit_fit0 as (
            {% set log_noise = "sum(logs) over (partition by tree.root) / sum(noisy) over (partition by tree.root)" %}
            select up1, up2, up3, tree.root, {{ eb_sql.starting_columns(family, log_noise) }}
            from {{ tree }} as tree
            join {{ roots }} as roots on tree.root = roots.root
            left join
                (
                    select up1 as parent, sum(copies * ln(sampling)) as logs, sum(copies) as noisy
                    from {{ leaves }} as leaves
                    where sampling > 0
                    group by up1
                ) as noises
                on up1 = parent
            where leads
        ),
        {% for round in [1, 2] %}
            eb__unit_nodes{{ round }} as (
                {{ eb_sql.stage("leaf_nodes", [leaves, "eb__unit_fit" ~ (round - 1)]) }}
            ),
            eb__unit_sums{{ round }} as (
                {{
                    eb_sql.stage(
                        "sibling_sums", ["eb__unit_nodes" ~ round], [family_name, "parents"]
                    )
                }}
            ),
            eb__unit_fit{{ round }} as (
                {{ eb_sql.stage("pooled_spread", ["eb__unit_sums" ~ round], [family_name]) }}
            ),
        {% endfor %}
        compared as (
            select
                settled.*,
                power(case when plug_in then fitted_sd else honest_sd end / root_v, 2) as flat,
                case when plug_in then 0 else spread_se / root_v end as flat_se
            from
                (
                    {{ eb_sql.stage("settled_spread", ["eb__unit_fit2", roots], [family_name]) }}
                ) as settled
            join {{ roots }} as roots on settled.root = roots.root
        )
    select
        node,
        up1,
        up2,
        up3,
        root,
        scale,
        centre,
        flat is not null as measured,
        no_spread,
        -- A dispersion that was already held to the flat one counts as that, whatever the rounding
        case
            when measured and dispersion < 0.999999e0 * flat then dispersion else coalesce(flat, 0)
        end as dispersion,
        case
            when measured and dispersion < 0.999999e0 * flat then dispersion_se else flat_se
        end as dispersion_se
    from compared
{% endmacro %}

{# The nodes one level up. #}
{% macro parent_nodes(nodes, roots, family_name) %}
    {% set log_noise = "avg(ln(nullif(parent_sampling + parent_scatter * root_v, 0))) over (partition by sums.root)" %}
    select
        up1 as node,
        up2 as up1,
        up3 as up2,
        sums.root as up3,
        sums.root,
        1 as copies,
        case when w > 0 then parent_raw end as raw,
        parent_sampling as sampling,
        parent_scatter as scatter,
        {{ eb_sql.starting_columns(eb_sql.family(family_name), log_noise) }}
    from ({{ eb_sql.stage("sibling_sums", [nodes], [family_name, "parents"]) }}) as sums
    join {{ roots }} as roots on sums.root = roots.root
{% endmacro %}

{# `nodes`, with their level's spread. #}
{% macro upper_level(nodes, roots, family_name) %}
    with
        {% for round in [1, 2] %}
            eb__upper_sums{{ round }} as (
                {{
                    eb_sql.stage(
                        "sibling_sums",
                        [nodes if loop.first else "eb__upper_fit1"],
                        [family_name, "children"],
                    )
                }}
            ),
            eb__upper_fit{{ round }} as (
                {{ eb_sql.stage("pooled_spread", ["eb__upper_sums" ~ round], [family_name]) }}
            ){{ "," if not loop.last }}
        {% endfor %}
        {{ eb_sql.stage("settled_spread", ["eb__upper_fit2", roots], [family_name]) }}
{% endmacro %}
