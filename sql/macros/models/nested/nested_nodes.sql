{# Nodes of the tree, and sums over siblings, as in hierarchical credibility theory.

   A node is a unit, or a parent standing for all below it. Given its true value x, its `raw` value
   has the noise `sampling + scatter * V(x)`: what sampling adds, and what the spread of its
   descendants adds. Around a parent at m, children have the spread `dispersion * V(m)`. That is one
   variance on the logit or log scale, so a parent's size sets the size of its children's differences.

   Nodes also have `copies`, their ancestors up1..up3 and `root`, a `scale` for weights, and the
   `centre` and `dispersion` so far, which siblings share. #}
{# A rate is never noisier than a single trial. #}
{% macro node_noise(family, sampling, scatter, m) %}
    {% set noise = (
        "("
        ~ sampling
        ~ " + "
        ~ scatter
        ~ " * "
        ~ eb_sql.variance_function(family, m)
        ~ ")"
    ) %}
    {{ return("least(" ~ noise ~ ", 1)" if family.c else noise) }}
{% endmacro %}

{# Precision-weighted sums over each set of siblings. With `shape` "parents" there is a row per
   parent, which is a node of the next level. With "children" the sums stand beside each node. #}
{% macro sibling_sums(nodes, family_name, shape) %}
    {% set family = eb_sql.family(family_name) %}
    {% set room = eb_sql.headroom(
        family, eb_sql.node_noise(family, "sampling", "scatter", "centre")
    ) %}
    {% set held = "least(greatest(centre, 1e-30), " ~ (0.999999999 if family.c else 1e50) ~ ")" %}
    {% set tails = eb_sql.square_tails(
        family,
        eb_sql.rarity(family, held),
        "least(dispersion * "
        ~ eb_sql.variance_function(family, held)
        ~ (", 0.5e0)" if family.c else ", 1e100)"),
        "sampling",
    ) %}
    {% set sums = {
        "children": "sign(p)",
        "rooms": "sign(p) * room",
        "tails": "sign(p) * room" ~ (" * " ~ tails if family.counts else ""),
        "w": "p",
        "wd": "p * (raw - centre)",
        "wdd": "p * (raw - centre) * (raw - centre)",
        "wa": "p * sampling",
        "wb": "p * scatter",
        "we": "p * reach",
        "wwa": "p * p * sampling",
        "wwb": "p * p * scatter",
        "wwe": "p * p * reach",
    } %}
    {# Summed from zero, the mean of siblings with no events is exactly zero #}
    {% do sums.update({"wr": "p * raw"} if family.counts else {}) %}
    with
        -- A node's variance about its parent is V * (noise + spread * reach)
        reaching as (
            select
                *,
                {{ room }} as room,
                {{ room }} + scatter * {{ eb_sql.squared_slope(family, "centre") }} as reach
            from {{ nodes }} as nodes
        ),
        weighted as (
            select
                *,
                case
                    when sampling is not null
                    then
                        scale / greatest(
                            {{ eb_sql.node_noise(family, "sampling", "scatter", "centre") }}
                            + dispersion * {{ eb_sql.variance_function(family, "centre") }} * reach,
                            1e-12 * scale
                        )
                end as p
            from reaching {{ eb_sql.fence() }}
        ),
        sums as (
            select
                up1,
                {% for name in ["up2", "up3", "root", "scale", "centre", "dispersion"] %}
                    {{ "min(" ~ name ~ ") as" if shape == "parents" }} {{ name }},
                {% endfor %}
                {% for name, term in sums.items() %}
                    sum(
                        copies * {{ term }}
                    ) {{ "over siblings" if shape == "children" }} as {{ name }},
                {% endfor %}
            {% if shape == "children" %}
                    node,
                    raw,
                    sampling,
                    scatter,
                    1e0 / count(*) over siblings as share
                from weighted
                window siblings as (partition by up1)
            {% else %}
                    up1 as node,
                    0e0 as raw,
                    0e0 as sampling,
                    0e0 as scatter,
                    1e0 as share
                from weighted
                group by up1
            {% endif %}
        )
    select
        *,
        {{ "least(wr / w, 1)" if family.c else "wr / w" if family.counts else "centre + wd / w" }}
        as parent_raw,
        wwa / w / w as parent_sampling,
        (wwb + dispersion * wwe) / w / w as parent_scatter
    from sums
{% endmacro %}
