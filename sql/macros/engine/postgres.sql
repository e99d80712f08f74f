{# PostgreSQL's spelling of the primitives. #}
{% macro postgres__type_double() %} {{ return("double precision") }} {% endmacro %}

{# There is no try_cast, and no one cast that every type allows, so values go through text. The
   last cast stands outside the `case`, where the planner cannot try it on a constant. #}
{% macro postgres__number(value) %}
    {% set text, type = eb_sql.text("(" ~ value ~ ")"), "pg_typeof(" ~ value ~ ")" %}
    {% set numeral = "^ *[-+]?(([0-9]+[.]?[0-9]*|[.][0-9]+)(e[-+]?[12]?[0-9]?[0-9])?|nan|inf|infinity) *$" %}
    cast(
        case
            when {{ type }} in ('bigint', 'integer', 'double precision', 'numeric', 'smallint')
            then {{ text }}
            when {{ type }} = cast('boolean' as regtype)
            then case {{ text }} when 'true' then '1' when 'false' then '0' end
            when {{ type }} = cast('real' as regtype)
            then {{ eb_sql.text(eb_sql.double("cast(concat(" ~ value ~ ") as real)")) }}
            when {{ text }} ~* '{{ numeral }}'
            then {{ text }}
        end as double precision
    )
{% endmacro %}

{% macro postgres__is_finite(value) %}
    {{ return("(abs(" ~ value ~ ") < " ~ eb_sql.double("'Infinity'") ~ ")") }}
{% endmacro %}

{# IS NOT DISTINCT FROM forces a nested loop. Arrays compare NULLs as equal, and can be hashed. #}
{% macro postgres__same(a, b) %}
    {{ return("(array[" ~ a ~ "] = array[" ~ b ~ "])") }}
{% endmacro %}

{# Plain SQL cannot raise an error, but a failed cast quotes its input. The planner does not
   evaluate concat(), so the cast fails only when a row reaches it. #}
{% macro postgres__require_not(failed, message) %}
    case when {{ failed }} then cast(concat('eb_sql: ', {{ message }}) as boolean) else true end
{% endmacro %}

{% macro postgres__fence() %} {{ return("offset 0") }} {% endmacro %}

{# Compiling our long formulas to machine code takes far longer than running them. And the planner
   cannot tell how many segments there are: it guesses one, and then joins them by nested loops. #}
{% macro postgres_settings(scope) %}
    {{ return("set " ~ scope ~ " jit = off; set " ~ scope ~ " enable_nestloop = off") }}
{% endmacro %}

{% macro postgres__stage(name, tables, settings) %}
    {% do eb_sql.before_model(name, eb_sql.postgres_settings("local")) %}
    {{ return(eb_sql.default__stage(name, tables, settings) ~ " " ~ eb_sql.fence()) }}
{% endmacro %}

{% macro postgres__few_rows(query) %} {{ return(query) }} {% endmacro %}

{% macro postgres__unpack_row(column) %} {{ return("(" ~ column ~ ").*") }} {% endmacro %}

{# The fields of an unnamed row type are found by tracing the column back, which fails at a nested
   WITH. A union is traced through its first branch only, so an empty one declares them again. #}
{% macro postgres__retyped(column, origin) %}
    {% set union = origin ~ " where false union all select " ~ column %}
    {{
        return(
            {
                "row": "eb__typed",
                "join": "cross join lateral (" ~ union ~ ") as retyped(eb__typed)",
            }
        )
    }}
{% endmacro %}

{% macro postgres__key_text(column, expressions) %}
    {% set key = eb_sql.retyped(column, "select eb__segment from eb__input") %}
    (
        select {{ eb_sql.default__key_text(key.row, expressions) }}
        from (select) as one {{ key.join }}
    )
{% endmacro %}

{# Only a whole row of a subquery remembers the names of its fields. #}
{% macro postgres__with_packed(table, names, column) %}
    select unpacked.*, {{ column }}
    from {{ table }} as unpacked
    cross join lateral(select {{ names | join(", ") }}) as {{ column }}
{% endmacro %}

{% macro postgres__any_row(column, table) %}
    {{ return("(select " ~ column ~ " from " ~ table ~ " as eb__any limit 1)") }}
{% endmacro %}

{% macro postgres__column_matching(row, pattern) %}
    (
        select eb__name
        from json_object_keys(row_to_json({{ row }})) as eb__name
        where eb__name ~* '{{ pattern }}'
        limit 1
    )
{% endmacro %}

{% macro postgres__matches(text, pattern) %}
    {{ return("(" ~ text ~ " ~ " ~ eb_sql.literal(pattern) ~ ")") }}
{% endmacro %}

{% macro postgres__tuple_part(value, position) %}
    {{ return("(" ~ value ~ ").f" ~ position) }}
{% endmacro %}

{% macro postgres__is_fractional_type(value) %}
    {{ return("pg_typeof(" ~ value ~ ") in ('double precision', 'real', 'numeric')") }}
{% endmacro %}

{% macro postgres__padded(table, columns) %}
    select
        {% for name in columns | unique %}
            fields ->> '{{ name }}' as {{ name }}{{ "," if not loop.last }}
        {% endfor %}
    from (select to_jsonb(eb__whole) as fields from {{ table }} as eb__whole offset 0) as packed
{% endmacro %}

{# As in `retyped`, an empty first branch declares the types of the keys. #}
{% macro postgres__name_keys(source, table, keys, columns, keys_last) %}
    {% set typed %}
        (
            select
                {% for column, expressions in keys.items() %}
                    {{ eb_sql.key(expressions) }} as {{ column }},
                {% endfor %}
                null as {{ columns | join(", null as ") }}
            from {{ source }} as eb__source
            where false
            union all
            select {{ (keys | list + columns) | join(", ") }}
            from {{ table }}
        ) as typed
    {% endset %}
    {{ eb_sql.default__name_keys(source, typed, keys, columns, keys_last) }}
{% endmacro %}
