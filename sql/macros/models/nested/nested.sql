{# Units within parents, to three levels:

       check rows -> flat prior -> number the tree -> up, level by level -> down -> score units

   The flat prior supplies the noise model, a start and a ceiling for the spreads, and the answer
   wherever the tree says nothing. #}
{% macro nested_query(family_name, source, inputs, parent, options) %}
    {% set family = eb_sql.family(family_name) %}
    {% set levels = eb_sql.levels_of(parent) %}
    {% set input = eb_sql.read_rows(source, inputs, options.per, options.fit_where, unit=parent) %}
    {% call eb_sql.stepwise(source) %}
        with
            {{ eb_sql.opening_steps(family, input, options, "checked_rows", ["score"]) }},
            eb__flat as (
        {% call(choice) eb_sql.choose("method", options.method, ["moments"]) %}
                    {{ eb_sql.stage("fitted_priors", ["eb__units", "eb__settings"], [family_name, choice]) }}
        {% endcall %}
            )
            {{
                eb_sql.stage(
                    "nested_rows", ["eb__rows", "eb__flat", "eb__settings"], [family_name, levels]
                )
            }}
    {% endcall %}
{% endmacro %}

{# The result. To the steps that it shares with the flat models, a parent is two segments, each with
   its own prior: the rows that were wanted for the fit, and the others. #}
{% macro nested_rows(rows, flat, settings, family_name, levels) %}
    {% set family = eb_sql.family(family_name) %}
    {% set modelled = family.noise_model is defined %}
    {% set fitted = (
        "case when fits and complaint is null and "
        ~ family.has_data
        ~ " then "
        ~ family.raw
        ~ " end"
    ) %}
    {# A guess at the noise must not count what parents explain #}
    {% set within_variance %}
        least(within_variance, case when status = 'no_variance' then sibling_variance end) as within_variance
    {% endset %}
    with
        eb__roots as {{ eb_sql.once() }} (
            select
                *,
                row_number() over (order by segment asc nulls last) as root,
                {{ eb_sql.variance_function(family, "prior_mean") }} as root_v,
                {{ "within_df" if modelled else eb_sql.double("null") }} as noise_df
            from {{ flat }} as flat
        ),
        eb__parents as (
            select
                segment,
                unit,
                count({{ fitted }}) as members,
                {{ eb_sql.guessed_variance(fitted) if modelled else eb_sql.double("null") }}
                as variance
            from {{ rows }} as checked
            group by segment, unit
        ),
        eb__numbered as (
            {{ eb_sql.stage("numbered_tree", ["eb__parents", "eb__roots"], [levels]) }}
        ),
        eb__tree as {{ eb_sql.once() }} ({{ eb_sql.few_rows("select * from eb__numbered") }}),
        -- DuckDB guesses the number of distinct tuples from their first part
        eb__members as {{ eb_sql.repeated() }} (
            select
                source_row,
                {{ eb_sql.tuple_of(["unit", "segment", "fits"]) }} as segment,
                fits,
                {{ family.inputs | join(", ") }},
                complaint
            from {{ rows }} as checked
        ),
        {{ eb_sql.summary_step(family, "eb__member_units", "eb__members") }},
        eb__leaves as {{ eb_sql.once() }} (
            select
                up1,
                copies,
                raw,
                case when fits then {{ family.get("fit_noise", family.noise) }} end as sampling
            from eb__member_units as units
            left join
                (
                    select
                        tree.segment,
                        unit,
                        up1
                        {% if modelled %}, {{ within_variance }}, variance_df {% endif %}
                    from eb__tree as tree
                    join eb__roots as roots on tree.root = roots.root
                ) as tree
                on {{ eb_sql.same(eb_sql.tuple_part("units.segment", 2), "tree.segment") }}
                and {{ eb_sql.same(eb_sql.tuple_part("units.segment", 1), "unit") }}
        ),
        eb__branches as (
            {{
                eb_sql.stage(
                    "parent_posteriors",
                    ["eb__leaves", "eb__tree", "eb__roots"],
                    [family_name if family.counts else "effect", levels],
                )
            }}
        ),
        -- A row left out of the fit has not moved its parent, whose doubt then adds to the spread
        parent_priors as (
            select
                {{ eb_sql.tuple_of(["unit", "tree.segment", "fitted = 1"]) }} as segment,
                false as plug_in,
                parent_mean as prior_mean,
                sqrt(
                    case when fitted = 1 then child_variance else newcomer_variance end
                ) as prior_sd,
                0e0 as fitted_sd,
                0e0 as honest_sd,
                sqrt(fitted * parent_variance) as mean_se,
                child_spread_se as spread_se,
                {% if modelled %}
                    {{ within_variance }},
                    variance_df,
                    case when not plug_in then within_df end as within_df,
                {% endif %}
                case when status = 'ok' and no_spread then 'no_spread' else status end as status
            from eb__branches as branches
            join eb__tree as tree on node = up1
            join eb__roots as roots on branches.root = roots.root
            cross join
                (
                    select 0 as fitted
                    union all
                    select 1
                ) as kinds
        ),
        eb__parent_priors as ({{ eb_sql.few_rows("select * from parent_priors") }}),
        -- plug_in has been applied, and must not now remove the doubt about each parent
        eb__as_given as (select tail, false as plug_in from {{ settings }} as settings)
        {{
            eb_sql.stage(
                "scored_rows",
                ["eb__members", "eb__member_units", "eb__parent_priors", "eb__as_given"],
                [family_name],
            )
        }}
{% endmacro %}
