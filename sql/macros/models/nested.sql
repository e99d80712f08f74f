{# Units within parents, to three levels:

       check rows -> flat prior -> number the tree -> up, level by level -> down -> score units

   The flat prior supplies the noise model, a start and a ceiling for the spreads, and the answer
   wherever the tree says nothing. The parent travels in the rows' `unit` column. #}
{% macro nested_query(family_name, source, inputs, parent, options) %}
    {% set family = eb_sql.family(family_name) %}
    {% set ancestry = eb_sql.ancestry(parent) %}
    {% set levels = ancestry.ancestors | length + 1 %}
    {% set input = eb_sql.read_rows(source, inputs, options.per, options.fit_where, unit=parent) %}
    with
        {{ eb_sql.opening_steps(family, input, options, "checked_rows", ["score"]) }},
        eb__flat as (
            {% call(choice) eb_sql.choose("method", options.method, ["moments"]) %}
                {{ eb_sql.stage("fitted_priors", ["eb__units", "eb__settings"], [family_name, choice]) }}
            {% endcall %}
        ),
        eb__parents as (
            select eb__distinct.*
            {% for ancestor in ancestry.ancestors %}, {{ ancestor }} as eb__ancestor{{ loop.index }} {% endfor %}
            from (select distinct segment, unit from eb__rows) as eb__distinct
            where {{ ancestry.check }}
        )
        {{ eb_sql.stage("nested_rows", ["eb__rows", "eb__parents", "eb__flat", "eb__settings"], [family_name, levels]) }}
{% endmacro %}

{# SQL for the `ancestors` of the parent in `unit`, and a `check` for what only a query can tell. #}
{% macro ancestry(parent) %} {{ return(adapter.dispatch("ancestry", "eb_sql")(parent)) }} {% endmacro %}
{% macro default__ancestry(parent) %}
    {% set size = eb_sql.as_list(parent) | length %}
    {% if size not in [1, 2, 3] %}
        {% do exceptions.raise_compiler_error("eb_sql: " ~ eb_sql.parent_rule() ~ size) %}
    {% endif %}
    {{ return({"ancestors": eb_sql.key_parts("unit", parent)[1:], "check": "true"}) }}
{% endmacro %}

{% macro parent_rule() %}
    {{ return("parent takes one to three columns, nearest first, not ") }}
{% endmacro %}

{# Numbers each parent (up1) and its ancestors (up2, up3). Above the last comes the segment. #}
{% macro numbered_tree(parents, roots, levels) %}
    select
        parents.segment,
        unit,
        root,
        {% for level in [1, 2, 3] %}
            {% if level > levels %} root
            {% else %}
                dense_rank() over (
                    order by
                        root
                        {% for above in range(levels, level - 1, -1) %}
                            , {{ "eb__ancestor" ~ (above - 1) if above > 1 else "unit" }}
                        {% endfor %}
                )
            {% endif %} as up{{ level }}{{ "," if not loop.last }}
        {% endfor %}
    from {{ parents }} as parents
    join {{ roots }} as roots on {{ eb_sql.same("parents.segment", "roots.segment") }}
{% endmacro %}

{# The result. To the steps that it shares with the flat models, a parent is a segment with its own
   prior, or two: 2 * up1 + 1 holds the rows that fit, and 2 * up1 the others. #}
{% macro nested_rows(rows, parents, flat, settings, family_name, levels) %}
    {% set family = eb_sql.family(family_name) %}
    {% set modelled = family.noise_model is defined %}
    {% set kind = family_name if family.counts else "effect" %}
    with
        eb__roots as {{ eb_sql.once() }} (
            select
                *,
                row_number() over (order by segment) as root,
                {{ eb_sql.variance_function(family, "prior_mean") }} as root_v,
                {{ "within_df" if modelled else eb_sql.double("null") }} as noise_df,
                power(case when plug_in then fitted_sd else honest_sd end, 2) as flat_variance
            from {{ flat }} as flat
        ),
        eb__tree as {{ eb_sql.once() }} ({{ eb_sql.stage("numbered_tree", [parents, "eb__roots"], [levels]) }}),
        eb__members as {{ eb_sql.repeated() }} (
            select
                source_row,
                2 * up1 + case when fits then 1 else 0 end as segment,
                fits,
                {{ family.inputs | join(", ") }},
                complaint
            from {{ rows }} as checked
            join eb__tree as tree
                on {{ eb_sql.same("checked.segment", "tree.segment") }}
                and {{ eb_sql.same("checked.unit", "tree.unit") }}
        ),
        {{ eb_sql.summary_step(family, "eb__member_units", "eb__members") }},
        eb__leaves as {{ eb_sql.once() }} (
            select up1, copies, raw, {{ family.noise }} as sampling
            from (select *, cast(segment / 2 - 0.5e0 as bigint) as up1 from eb__member_units where fits) as units
            {% if modelled %}
                join (
                    select up1 as node, within_variance, variance_df
                    from eb__tree as tree join eb__roots as roots on tree.root = roots.root
                ) as noises on up1 = node
            {% endif %}
        ),
        eb__branches as ({{ eb_sql.stage("parent_posteriors", ["eb__leaves", "eb__tree", "eb__roots"], [kind, levels]) }}),
        -- A row that was left out of the fit is news to its parent, whose doubt then adds to the spread
        eb__parent_priors as (
            select
                2 * node + fitted as segment,
                false as plug_in,
                parent_mean as prior_mean,
                sqrt(child_variance + (1 - fitted) * parent_variance) as prior_sd,
                0e0 as fitted_sd,
                0e0 as honest_sd,
                sqrt(fitted * parent_variance) as mean_se,
                child_spread_se as spread_se,
                {% if modelled %}
                    within_variance, variance_df, case when not plug_in then within_df end as within_df,
                {% endif %}
                case when status not in ('ok', 'no_spread') then status when no_spread then 'no_spread' else 'ok' end as status
            from eb__branches as branches
            join eb__roots as roots on branches.root = roots.root
            cross join (select 0 as fitted union all select 1) as kinds
        ),
        eb__as_given as (select tail, false as plug_in from {{ settings }} as settings)
    {{ eb_sql.stage("scored_rows", ["eb__members", "eb__member_units", "eb__parent_priors", "eb__as_given"], [family_name]) }}
{% endmacro %}
