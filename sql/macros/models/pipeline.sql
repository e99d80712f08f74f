{# One prior per segment, for every family:

       check rows -> summarise -> fit prior -> posterior per distinct summary -> attach to rows

   `inputs` maps the family's inputs to the user's expressions, and `options` holds the rest. #}
{# The opening steps: eb__rows, eb__settings and eb__units. `reader` is the stage that checks
   eb__input, with its settings. #}
{% macro opening_steps(family, input, options, reader, reader_settings=[]) %}
    eb__input as {{ eb_sql.repeated() }} ({{ input }}),
    eb__options as ({{ eb_sql.read_options(options) }}),
    eb__rows as {{ eb_sql.once() }} (
        {{ eb_sql.stage(reader, ["eb__input"], [family.name] + reader_settings) }}
    ),
    eb__settings as {{ eb_sql.once() }} (
        {{ eb_sql.stage("cleared_settings", ["eb__rows", "eb__options"], [family.name]) }}
    ),
    {{ eb_sql.summary_step(family, "eb__units", "eb__rows") }}
{% endmacro %}

{# The source under our own name, where a later step needs it and another step could hide it. #}
{% macro given_step(source) %}
    eb__given as {{ eb_sql.repeated() }} (select * from {{ source }} as eb__source)
{% endmacro %}

{% macro summary_step(family, name, rows) %}
    {{ name }} as {{ eb_sql.once() if family.repeats else eb_sql.repeated() }} (
        {% set units = eb_sql.stage("summarised", [rows], [family.name]) %}
        {{ eb_sql.many_rows("(" ~ units ~ ")") if family.repeats else units }}
    )
{% endmacro %}

{% macro prior_step(family, units, method) %}
    eb__priors as (
        {% call(choice) eb_sql.choose("method", method, ["moments", family.likelihood.method, "naive"]) %}
            {{ eb_sql.stage("fitted_priors", [units, "eb__settings"], [family.name, choice]) }}
        {% endcall %}
    )
{% endmacro %}

{% macro scoring_query(family) %}
    {{
        eb_sql.stage(
            "scored_rows", ["eb__rows", "eb__units", "eb__priors", "eb__settings"], [family.name]
        )
    }}
{% endmacro %}

{# `input`, refused if `fit_where` leaves rows out of a fit that a given prior replaces. A mean's
   within variance is still fitted, unless each unit keeps its own. #}
{% macro with_useful_fit_where(family, input, options) %}
    {% set unfitted %}
        {{ eb_sql.value(options.given[0]) }} is not null
        {% if family.noise_model is defined %}
            and {{ eb_sql.text(eb_sql.word(options.variances)) }} = 'own'
        {% endif %}
    {% endset %}
    {% set message = (
        "'a given prior is not fitted. Drop fit_where, or " ~ family.given
        | join(" and ") ~ "'"
    ) %}
    {% if options.given[0] is none %} {{ input }}
    {% else %}
        select *
        from ({{ input }}) as eb__read
        where {{ eb_sql.require_not(unfitted ~ " and not eb__fits", message) }}
    {% endif %}
{% endmacro %}

{% macro shrink_query(family_name, source, inputs, options) %}
    {% set family = eb_sql.family(family_name) %}
    {% set input = eb_sql.read_rows(source, inputs, options.per, options.fit_where) %}
    {% set input = eb_sql.with_useful_fit_where(family, input, options) %}
    with
        {{ eb_sql.opening_steps(family, input, options, "checked_rows", ["score"]) }},
        {{ eb_sql.prior_step(family, "eb__units", options.method) }}
        {{ eb_sql.scoring_query(family) }}
{% endmacro %}

{% macro by_query(family_name, source, unit, inputs, options) %}
    {% set family = eb_sql.family(family_name) %}
    {% set input = eb_sql.read_rows(
        "eb__given", inputs, options.per, options.fit_where, keep_row=false, unit=unit
    ) %}
    {% set input = eb_sql.with_useful_fit_where(family, input, options) %}
    {% set columns = ["eb_n"] + family.from_rows.shown | list + eb_sql.result_column_names(
        family
    ) %}
    with
        {{ eb_sql.given_step(source) }},
        {{ eb_sql.opening_steps(family, input, options, "totalled_rows") }},
        eb__fit_rows as ({{ eb_sql.fitting_totals("eb__rows", family_name) }}),
        {{ eb_sql.summary_step(family, "eb__fit_units", "eb__fit_rows") }},
        {{ eb_sql.prior_step(family, "eb__fit_units", options.method) }},
        eb__result as ({{ eb_sql.scoring_query(family) }})
    select *
    from
        (
            {{
                eb_sql.name_keys(
                    "eb__given",
                    "eb__result",
                    {"eb__unit": unit, "eb__segment": options.per},
                    columns,
                )
            }}
        ) as named
{% endmacro %}

{% macro prior_query(family_name, source, inputs, options) %}
    {% set family = eb_sql.family(family_name) %}
    {% set input = eb_sql.read_rows(
        "eb__given", inputs, options.per, options.fit_where, keep_row=false
    ) %}
    with
        {{ eb_sql.given_step(source) }},
        {{ eb_sql.opening_steps(family, input, options, "checked_rows", ["fit"]) }},
        {{ eb_sql.prior_step(family, "eb__units", options.method) }}
        {{
            eb_sql.prior_table(
                "eb__given", options.per, "eb__priors", eb_sql.prior_column_names(family)
            )
        }}
{% endmacro %}

{# Continues a WITH clause: `columns` of `priors` as a table that can be stored. #}
{% macro prior_table(source, per, priors, columns) %}
    ,
    {{ eb_sql.per_step(source, per) }},
    eb__table as (
        select
            {{ eb_sql.prior_format() }} as eb_format,
            {{ eb_sql.segment_name(per) }} as eb_segment,
            eb_per,
            segment as eb__segment,
            eb__priors_of.*
        from {{ priors }} as eb__priors_of
        cross join eb__per
    )
    select *
    from
        (
            {{
                eb_sql.name_keys(
                    source,
                    "eb__table",
                    {"eb__segment": per},
                    ["eb_format", "eb_segment", "eb_per"] + columns,
                    true,
                )
            }}
        ) as named
    order by eb_segment asc
{% endmacro %}

{% macro apply_query(family_name, source, priors, inputs, options) %}
    {% set family = eb_sql.family(family_name) %}
    {% set input = eb_sql.read_rows(source, inputs, options.per, "true") %}
    with
        eb__stored as (select * from {{ priors }} as eb__source),
        {{ eb_sql.per_step(source, options.per) }},
        {{ eb_sql.opening_steps(family, input, options, "checked_rows", ["score"]) }},
        eb__segments as ({{ eb_sql.segment_names("eb__units", options.per) }}),
        eb__priors as (
            {{ eb_sql.stage("matched_priors", ["eb__segments", "eb__stored"], [family_name]) }}
        )
        {{ eb_sql.scoring_query(family) }}
{% endmacro %}
