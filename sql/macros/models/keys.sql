{# `unit` and `per`: none, one expression or a list of them, carried as a single key column. #}
{% macro as_list(expressions) %}
    {{
        return(
            []
            if expressions is none
            else [expressions] if expressions is string else expressions | list
        )
    }}
{% endmacro %}

{% macro key(expressions) %}
    {% set parts = eb_sql.as_list(expressions) %}
    {{
        return(
            "0"
            if not parts
            else "(" ~ parts[0] ~ ")" if parts | length == 1 else eb_sql.tuple_of(parts)
        )
    }}
{% endmacro %}

{# The parts of `column`, a key that was made from `expressions`. #}
{% macro key_parts(column, expressions) %}
    {% set size, parts = eb_sql.as_list(expressions) | length, [] %}
    {% for position in range(1, size + 1) %}
        {% do parts.append(column if size == 1 else eb_sql.tuple_part(column, position)) %}
    {% endfor %}
    {{ return(parts) }}
{% endmacro %}

{# A segment as text that survives any file format and is the same on every engine:
   `[a][1]` for two parts, with `null` for a missing one. #}
{% macro key_text(column, expressions) %}
    {{ return(adapter.dispatch("key_text", "eb_sql")(column, expressions)) }}
{% endmacro %}

{% macro default__key_text(column, expressions) %}
    concat(
        ''
        {% for part in eb_sql.key_parts(column, expressions) %}
            , {{ eb_sql.key_part_text(eb_sql.text(part), eb_sql.is_fractional_type(part)) }}
        {% endfor %}
    )
{% endmacro %}

{# 7.0 and 7 are one segment: data frames turn integers into floats when some are missing. They
   also turn a date into its midnight. #}
{% macro key_part_text(text, is_fractional) %}
    coalesce(
        '[' || case
            when {{ text }} like '____-__-__ 00:00:00'
            then substr({{ text }}, 1, 10)
            when {{ is_fractional }}
            then regexp_replace({{ text }}, '[.]0+$', '')
            else replace({{ text }}, ']', ']]')
        end
        || ']',
        'null'
    )
{% endmacro %}

{# `columns` of `table`, with each of its `keys` (column: expressions) spread into columns under
   the user's own names. Keys come first, unless `keys_last`. #}
{% macro name_keys(source, table, keys, columns, keys_last=false) %}
    {{ return(adapter.dispatch("name_keys", "eb_sql")(source, table, keys, columns, keys_last)) }}
{% endmacro %}

{% macro default__name_keys(source, table, keys, columns, keys_last) %}
    {% set named, seen = [], [] %}
    {% for column, expressions in keys.items() %}
        {% set parts = eb_sql.key_parts(column, expressions) %}
        {% for expression in eb_sql.as_list(expressions) if expression not in seen %}
            {% set name = eb_sql.column_name(expression) %}
            {% set part = parts[eb_sql.as_list(expressions).index(expression)] %}
            {% do named.append(
                part
                ~ " as "
                ~ (
                    eb_sql.identifier(name ~ "_1")
                    if name | lower in columns
                    else (
                        expression
                        if name != expression or name.isidentifier()
                        else eb_sql.identifier(name)
                    )
                )
            ) %}
            {% do seen.append(expression) %}
        {% endfor %}
    {% endfor %}
    select {{ (columns + named if keys_last else named + columns) | join(", ") }}
    from {{ table }}
{% endmacro %}

{# The name of a quoted column, or any other expression unchanged. #}
{% macro column_name(expression) %}
    {% set quote = expression[0] %}
    {% set quoted = (
        quote in '"`'
        and expression[-1] == quote
        and quote not in expression[1:-1] | replace(quote * 2, "")
    ) %}
    {{ return(expression[1:-1] | replace(quote * 2, quote) if quoted else expression) }}
{% endmacro %}

{# SQL for the text by which the user knows an argument, for error messages. #}
{% macro label(expressions) %}
    {{ return(adapter.dispatch("label", "eb_sql")(expressions)) }}
{% endmacro %}

{% macro default__label(expressions) %}
    {% set names = [] %}
    {% for expression in eb_sql.as_list(expressions) %}
        {% do names.append(eb_sql.column_name(expression | string)) %}
    {% endfor %}
    {{ return(eb_sql.literal(names | join(", ") if names else "NULL")) }}
{% endmacro %}

{# The key of `expressions`, refused if one is quoted: 'league' would be one constant segment,
   and not the column. #}
{% macro unquoted(expressions) %}
    {{ return(adapter.dispatch("unquoted", "eb_sql")(expressions)) }}
{% endmacro %}

{% macro default__unquoted(expressions) %}
    {% for text in eb_sql.as_list(expressions) if text.startswith("'") and text.endswith("'") and text.count("'") == 2 %}
        {% do exceptions.raise_compiler_error("eb_sql: " ~ text ~ eb_sql.quoting_advice()) %}
    {% endfor %}
    {{ return(eb_sql.key(expressions)) }}
{% endmacro %}

{% macro quoting_advice() %}
    {{ return(" is text, not a column. Write column names bare, or in double quotes") }}
{% endmacro %}

{# The same check as a condition, on an argument's `label`. #}
{% macro not_quoted(label) %}
    {{
        eb_sql.require_not(
            eb_sql.is_quoted(label), label ~ ", '" ~ eb_sql.quoting_advice() ~ "'"
        )
    }}
{% endmacro %}

{% macro is_quoted(label) %}
    {% set part = "([^,()']+|'[^']*')" %}
    {% set parts = "(" ~ part ~ ", )*'[^']*'(, " ~ part ~ ")*" %}
    {{ eb_sql.matches(label, '^((main[.])?("row"|list_value)[(])?' ~ parts ~ "[)]?$") }}
{% endmacro %}

{# The `fit_where` condition, refused if the whole of it is in quotes. #}
{% macro condition(expression) %}
    {{ return(adapter.dispatch("condition", "eb_sql")(expression)) }}
{% endmacro %}

{% macro default__condition(expression) %}
    {% set inside = expression[1:-1] | replace("''", "") %}
    {% if expression.startswith("'") and expression.endswith("'") and "'" not in inside %}
        {% do exceptions.raise_compiler_error(
            "eb_sql: " ~ expression ~ eb_sql.condition_advice()
        ) %}
    {% endif %}
    {{ return(expression) }}
{% endmacro %}

{% macro condition_advice() %}
    {{ return(" is text, not a condition. Write fit_where without the quotes around it") }}
{% endmacro %}
