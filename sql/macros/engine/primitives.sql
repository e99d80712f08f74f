{# The expressions that differ by database. Each default is DuckDB's spelling. #}
{% macro double(value) %}
    {{ return("cast(" ~ value ~ " as " ~ eb_sql.type_double() ~ ")") }}
{% endmacro %}

{% macro type_double() %} {{ return(adapter.dispatch("type_double", "eb_sql")()) }} {% endmacro %}
{% macro duckdb__type_double() %} {{ return("double") }} {% endmacro %}
{# Every query needs this type, so any other database stops here. #}
{% macro default__type_double() %}
    {% do exceptions.raise_compiler_error(
        "eb_sql: this database is not supported. Use DuckDB, PostgreSQL or Spark"
    ) %}
{% endmacro %}

{% macro text(value) %} {{ return(adapter.dispatch("text", "eb_sql")(value)) }} {% endmacro %}
{% macro default__text(value) %} {{ return("cast(" ~ value ~ " as varchar)") }} {% endmacro %}

{# A string literal. #}
{% macro literal(words) %}
    {{ return(adapter.dispatch("literal", "eb_sql")(words | string)) }}
{% endmacro %}
{% macro default__literal(words) %}
    {{ return("'" ~ words | replace("'", "''") ~ "'") }}
{% endmacro %}

{# A user's value as a double, or NULL if it is not a number. #}
{% macro number(value) %} {{ return(adapter.dispatch("number", "eb_sql")(value)) }} {% endmacro %}
{% macro default__number(value) %}
    {{ return("try_cast((" ~ value ~ ") as double)") }}
{% endmacro %}

{% macro is_finite(value) %}
    {{ return(adapter.dispatch("is_finite", "eb_sql")(value)) }}
{% endmacro %}
{% macro default__is_finite(value) %} {{ return("isfinite(" ~ value ~ ")") }} {% endmacro %}

{# A sum in fixed point, which is the same in any order. It resolves 1e-27, and holds up to 1e11. #}
{% macro exact_sum(value, window) %}
    {{ return(adapter.dispatch("exact_sum", "eb_sql")(value, window)) }}
{% endmacro %}
{% macro default__exact_sum(value, window) %}
    {{ return(eb_sql.double("sum(cast(" ~ value ~ " as decimal(38, 27))) " ~ window)) }}
{% endmacro %}
{# DuckDB is slow to convert wide decimals. #}
{% macro duckdb__exact_sum(value, window) %}
    (cast(sum(cast({{ value }} * 1e27 as hugeint)) {{ window }} as double) / 1e27)
{% endmacro %}

{# Equality under which NULL equals NULL, in a form that the engine can hash. #}
{% macro same(a, b) %} {{ return(adapter.dispatch("same", "eb_sql")(a, b)) }} {% endmacro %}
{% macro default__same(a, b) %}
    {{ return("(" ~ a ~ " is not distinct from " ~ b ~ ")") }}
{% endmacro %}

{# A condition that stops the query with `message` where `failed` holds, and is true elsewhere.
   Put it in a WHERE clause: an unselected column would be optimised away. #}
{% macro require_not(failed, message) %}
    {{ return(adapter.dispatch("require_not", "eb_sql")(failed, message)) }}
{% endmacro %}
{% macro default__require_not(failed, message) %}
    case when {{ failed }} then error(concat('eb_sql: ', {{ message }})) else true end
{% endmacro %}

{# Follows `name as`, for a step that is computed once and read several times. #}
{% macro once() %} {{ return(adapter.dispatch("once", "eb_sql")()) }} {% endmacro %}
{% macro default__once() %} {{ return("materialized") }} {% endmacro %}

{# Follows `name as`, for a step that is cheaper to repeat than to keep. #}
{% macro repeated() %} {{ return(adapter.dispatch("repeated", "eb_sql")()) }} {% endmacro %}
{% macro default__repeated() %} {{ return("not materialized") }} {% endmacro %}

{# Ends a step whose columns later steps reuse, on engines that would otherwise paste each
   formula into every use. #}
{% macro fence() %} {{ return(adapter.dispatch("fence", "eb_sql")()) }} {% endmacro %}
{% macro default__fence() %} {{ return("") }} {% endmacro %}

{# A user's whole row as one value, so that its column names cannot meet ours. #}
{% macro pack_row(table) %}
    {{ return(adapter.dispatch("pack_row", "eb_sql")(table)) }}
{% endmacro %}
{% macro default__pack_row(table) %} {{ return(table) }} {% endmacro %}

{% macro unpack_row(column) %}
    {{ return(adapter.dispatch("unpack_row", "eb_sql")(column)) }}
{% endmacro %}
{% macro default__unpack_row(column) %} {{ return(column ~ ".*") }} {% endmacro %}

{# The packed row in `column`, ready to unpack in a query whose FROM clause ends with `join`. The
   query `origin` selects the column that it came from. #}
{% macro retyped(column, origin) %}
    {{ return(adapter.dispatch("retyped", "eb_sql")(column, origin)) }}
{% endmacro %}
{% macro default__retyped(column, origin) %}
    {{ return({"row": column, "join": ""}) }}
{% endmacro %}

{# The name of a packed row's first column that matches `pattern`, or NULL. #}
{% macro column_matching(row, pattern) %}
    {{ return(adapter.dispatch("column_matching", "eb_sql")(row, pattern)) }}
{% endmacro %}
{% macro default__column_matching(row, pattern) %}
    {# The type is a constant, so the usual answer costs nothing per row #}
    case
        when regexp_matches(lower(typeof({{ row }})), '[( "]{{ pattern.strip("^$") }}')
        then
            list_filter(
                struct_keys({{ row }}),
                lambda eb__name:regexp_matches(lower(eb__name), '{{ pattern }}')
            )[1]
    end
{% endmacro %}

{% macro identifier(name) %}
    {{ return(adapter.dispatch("identifier", "eb_sql")(name)) }}
{% endmacro %}
{% macro default__identifier(name) %}
    {{ return('"' ~ name | replace('"', '""') ~ '"') }}
{% endmacro %}

{% macro matches(text, pattern) %}
    {{ return(adapter.dispatch("matches", "eb_sql")(text, pattern)) }}
{% endmacro %}
{% macro default__matches(text, pattern) %}
    {{ return("regexp_matches(" ~ text ~ ", " ~ eb_sql.literal(pattern) ~ ")") }}
{% endmacro %}

{% macro tuple_of(parts) %}
    {{ return(adapter.dispatch("tuple_of", "eb_sql")(parts)) }}
{% endmacro %}
{% macro default__tuple_of(parts) %} {{ return("row(" ~ parts | join(", ") ~ ")") }} {% endmacro %}

{% macro tuple_part(value, position) %}
    {{ return(adapter.dispatch("tuple_part", "eb_sql")(value, position)) }}
{% endmacro %}
{% macro default__tuple_part(value, position) %}
    {{ return(value ~ "[" ~ position ~ "]") }}
{% endmacro %}

{% macro is_fractional_type(value) %}
    {{ return(adapter.dispatch("is_fractional_type", "eb_sql")(value)) }}
{% endmacro %}
{% macro default__is_fractional_type(value) %}
    {{ return(eb_sql.matches("typeof(" ~ value ~ ")", "DOUBLE|FLOAT|DECIMAL")) }}
{% endmacro %}

{# A query for `table`, with NULL for those of `columns` that it lacks. #}
{% macro padded(table, columns) %}
    {{ return(adapter.dispatch("padded", "eb_sql")(table, columns)) }}
{% endmacro %}
{% macro default__padded(table, columns) %}
    select *
    from {{ table }}
    union all by name
    select null as {{ columns | join(", null as ") }}
    where false
{% endmacro %}

{# A query for `table` with one more `column`, a row made of the columns `names`. #}
{% macro with_packed(table, names, column) %}
    {{ return(adapter.dispatch("with_packed", "eb_sql")(table, names, column)) }}
{% endmacro %}
{% macro default__with_packed(table, names, column) %}
    select *, struct_pack({{ names | join(", ") }}) as {{ column }} from {{ table }}
{% endmacro %}

{# `column` of `table`, where only its type matters and any row would do. #}
{% macro any_row(column, table) %}
    {{ return(adapter.dispatch("any_row", "eb_sql")(column, table)) }}
{% endmacro %}
{% macro default__any_row(column, table) %} {{ return(column) }} {% endmacro %}

{# `query`, marked as having few rows, so that joins build their hash tables on it. DuckDB cannot
   guess how many segments there are, but expects little of an unnested list. #}
{% macro few_rows(query) %}
    {{ return(adapter.dispatch("few_rows", "eb_sql")(query)) }}
{% endmacro %}
{% macro default__few_rows(query) %}
    select eb__few.* from (select unnest(list(eb__few)) as eb__few from ({{ query }}) as eb__few)
{% endmacro %}
