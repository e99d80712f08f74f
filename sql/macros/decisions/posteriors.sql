{# What every decision shares: reading a result, and handing its rows back with answers.

   A posterior is known by its family, mean `m` and standard deviation `sd`. These fix the shapes
   of a beta or a gamma too, so results of every family are read through the same three columns. #}
{# The query of one decision. `argument` and `setting` are the user's expressions. The stage `answers`
   reads the table of `distinct_cases`, and returns segment, argument, family, m, sd and the columns
   in `adds`, for the cases that have an answer. #}
{% macro decision(result, per, argument, setting, answers, adds) %}
    with
        eb__given as {{ eb_sql.once() }} (
            select
                {{ eb_sql.pack_row("eb__result") }} as eb__result,
                {{ eb_sql.key(per) }} as eb__segment,
                {{ eb_sql.label(per) }} as eb__segment_label,
                ({{ argument }}) as eb__argument,
                ({{ setting }}) as eb__setting
            from {{ result }} as eb__result
        ),
        eb__first as (
            select
                *,
                {{ eb_sql.column_matching("eb__result", "^(" ~ adds | join("|") ~ ")$") }} as clash
            from (select eb__result, eb__segment_label from eb__given limit 1) as eb__one
        ),
        eb__units as {{ eb_sql.repeated() }} ({{ eb_sql.stage("result_fields", ["eb__given"]) }}),
        eb__cases as {{ eb_sql.once() }} (
            {{ eb_sql.stage("distinct_cases", ["eb__units", "eb__first"]) }}
        ),
        eb__answers as ({{ eb_sql.stage(answers, ["eb__cases"]) }})
    select {{ eb_sql.unpack_row("eb__result") }}, {{ adds | join(", ") }}
    from ({{ eb_sql.stage("answered_rows", ["eb__units", "eb__answers"]) }}) as eb__rows
{% endmacro %}

{% macro result_fields(given) %}
    select
        eb__result,
        eb__segment as segment,
        eb__argument as argument,
        eb__setting as setting,
        {{ eb_sql.result_field("eb_family", eb_sql.text) }} as family,
        {{ eb_sql.result_field("eb_estimate", eb_sql.double) }} as m,
        {{ eb_sql.result_field("eb_sd", eb_sql.double) }} as sd
    from {{ given }} as g
{% endmacro %}

{% macro answered_rows(units, answers) %}
    select u.eb__result, a.*
    from {{ units }} as u
    left join
        {{ answers }} as a
        on u.m = a.m
        and u.sd = a.sd
        and u.family = a.family
        and {{ eb_sql.same("u.segment", "a.segment") }}
        and {{ eb_sql.same("u.argument", "a.argument") }}
{% endmacro %}

{# alpha + beta of the beta distribution with this mean and standard deviation. #}
{% macro beta_size(m, sd) %}
    {{ return("greatest(" ~ m ~ " / " ~ sd ~ " * (1 - " ~ m ~ ") / " ~ sd ~ " - 1, 1e-12)") }}
{% endmacro %}

{# A column of the packed row, through `convert`. #}
{% macro result_field(name, convert) %}
    {{ return(convert(adapter.dispatch("result_field", "eb_sql")(name))) }}
{% endmacro %}
{% macro default__result_field(name) %} {{ return("(eb__result)." ~ name) }} {% endmacro %}

{# Casting by name makes a missing column NULL, so that our own message can name it. #}
{% macro duckdb__result_field(name) %}
    {% set type = "varchar" if name == "eb_family" else "double" %}
    {{
        return(
            "(struct_insert(eb__result, eb__any := 0)::struct(eb__any int, "
            ~ name
            ~ " "
            ~ type
            ~ "))."
            ~ name
        )
    }}
{% endmacro %}

{# Stops the compilation of a decision that needs DuckDB's recursion and lists. #}
{% macro duckdb_only(name, alternative) %}
    {% do adapter.dispatch("duckdb_only", "eb_sql")(name, alternative) %}
{% endmacro %}
{% macro duckdb__duckdb_only(name, alternative) %} {% endmacro %}
{% macro default__duckdb_only(name, alternative) %}
    {% do exceptions.raise_compiler_error(
        "eb_sql: "
        ~ name
        ~ " runs only on DuckDB. Copy the result there, or "
        ~ alternative
    ) %}
{% endmacro %}

{# Units are compared with one another only within a family. Means and effects are both normal. #}
{% macro require_one_shape(mixed) %}
    {{
        eb_sql.require_not(
            mixed, "'rows of different families cannot be compared. Add eb_family to per'"
        )
    }}
{% endmacro %}
