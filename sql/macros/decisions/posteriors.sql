{# What every decision shares: reading a result, and handing its rows back with answers.

   A posterior is known by its family, mean `m` and standard deviation `sd`. These fix the shapes
   of a beta or a gamma too, so results of every family are read through the same three columns. #}

{# The query of one decision. `argument` and `option` are the user's expressions. The stage
   `answers` reads the table of `posteriors`, and returns eb__result with the columns in `adds`. #}
{% macro decision(result, per, argument, option, answers, adds) %}
    with
        eb__given as {{ eb_sql.once() }} (
            select
                {{ eb_sql.pack_row("eb__result") }} as eb__result,
                {{ eb_sql.key(per) }} as eb__segment,
                {{ eb_sql.label(per) }} as eb__segment_label,
                ({{ argument }}) as eb__argument,
                ({{ option }}) as eb__option
            from {{ result }} as eb__result
        ),
        eb__first as (
            select *, {{ eb_sql.column_matching("eb__result", "^(" ~ adds | join("|") ~ ")$") }} as clash
            from (select eb__result, eb__segment_label from eb__given limit 1) as eb__one
        ),
        eb__posteriors as {{ eb_sql.repeated() }} ({{ eb_sql.stage("posteriors", ["eb__given", "eb__first"]) }}),
        eb__answers as ({{ eb_sql.stage(answers, ["eb__posteriors"]) }})
    select {{ eb_sql.unpack_row("eb__result") }}, {{ adds | join(", ") }}
    from eb__answers
{% endmacro %}

{# Checks the rows, and gives each a `shape`: 'beta', 'gamma', 'normal', or NULL with no posterior.
   A point mass has sd 0. `first` is one of the rows, for its column names. #}
{% macro posteriors(given, first) %}
    with
        names as (
            select
                clash,
                eb__segment_label,
                case
                    {% for name in ["eb_family", "eb_estimate", "eb_sd"] %}
                        when {{ eb_sql.column_matching("eb__result", "^" ~ name ~ "$") }} is null then '{{ name }}'
                    {% endfor %}
                end as missing
            from {{ first }} as f
        ),
        checked as (
            select count(*) as one
            from names
            where
                {{ eb_sql.require_not("missing is not null", "'the input has no column ', missing, '. Pass the output of a macro such as eb_rate, with eb_family, eb_estimate and eb_sd'") }}
                and {{ eb_sql.require_not("clash is not null", "'the input already has a column ', clash, '. Rename or drop the columns of the earlier decision'") }}
                and {{ eb_sql.not_quoted("eb__segment_label") }}
        ),
        fields as (
            select
                eb__result,
                eb__segment as segment,
                eb__argument as argument,
                eb__option as setting,
                {{ eb_sql.result_field("eb_family", eb_sql.text) }} as family,
                {{ eb_sql.result_field("eb_estimate", eb_sql.double) }} as m,
                {{ eb_sql.result_field("eb_sd", eb_sql.double) }} as sd
            from {{ given }} as g
            where (select one from checked) = 1
        )
    select
        *,
        case
            when m is null or sd is null then null
            when family = 'rate' then 'beta'
            when family = 'count' then 'gamma'
            else 'normal'
        end as shape
    from fields
    where
        {% set impossible %}
            m is not null and sd is not null and not (
                {{ eb_sql.is_finite("m") }} and {{ eb_sql.is_finite("sd") }} and sd >= 0
                and case
                    when family = 'rate' then m between 0 and 1 and sd * sd <= m * (1 - m) * 1.000001e0 + 1e-15
                    when family = 'count' then m >= 0
                    else coalesce(family, '') in ('mean', 'effect')
                end
            )
        {% endset %}
        {{ eb_sql.require_not(impossible, "'no posterior has eb_family ', coalesce(family, 'NULL'), ', eb_estimate ', m, ' and eb_sd ', sd, '. Pass these columns as they were computed'") }}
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
    {{ return("(struct_insert(eb__result, eb__any := 0)::struct(eb__any int, " ~ name ~ " " ~ type ~ "))." ~ name) }}
{% endmacro %}

{# Stops the compilation of a decision that needs DuckDB's recursion and lists. #}
{% macro duckdb_only(name, alternative) %}
    {% do adapter.dispatch("duckdb_only", "eb_sql")(name, alternative) %}
{% endmacro %}
{% macro duckdb__duckdb_only(name, alternative) %}{% endmacro %}
{% macro default__duckdb_only(name, alternative) %}
    {% do exceptions.raise_compiler_error("eb_sql: " ~ name ~ " runs only on DuckDB. Copy the result there, or " ~ alternative) %}
{% endmacro %}

{# Units are compared with one another only within a family. Means and effects are both normal. #}
{% macro require_one_shape(mixed) %}
    {{ eb_sql.require_not(mixed, "'rows of different families cannot be compared. Add eb_family to per'") }}
{% endmacro %}
