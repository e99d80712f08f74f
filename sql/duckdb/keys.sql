{# Inside a stored macro, `unit` and `per` are single parameters whose names and number of parts
   are only known when DuckDB binds the call. No `per` may be NULL or, by default, the constant 0,
   which joins faster. #}
{% macro stored__label(expressions) %}
    {{
        return(
            "'NULL'"
            if expressions is none
            else "regexp_replace(alias(" ~ expressions ~ "), '^0$', 'NULL')"
        )
    }}
{% endmacro %}

{# The type is a constant, so for anything but text the check vanishes from the plan. #}
{% macro stored__unquoted(expression) %}
    {% if expression is none %} 0
    {% else %}
        case
            when
                typeof({{ expression }}) like '%VARCHAR%'
                and {{ eb_sql.is_quoted("alias(" ~ expression ~ ")") }}
            then error(concat('eb_sql: ', alias({{ expression }}), '{{ eb_sql.quoting_advice() }}'))
            else {{ expression }}
        end
    {% endif %}
{% endmacro %}

{% macro stored__condition(expression) %}
    case
        when typeof({{ expression }}) = 'VARCHAR' and starts_with(alias({{ expression }}), chr(39))
        then error(concat('eb_sql: ', alias({{ expression }}), '{{ eb_sql.condition_advice() }}'))
        else {{ expression }}
    end
{% endmacro %}

{# The text of a tuple or list is escaped so that it can be cast back to a list of its parts. #}
{% macro key_list(column) %}
    case
        when {{ eb_sql.matches("typeof(" ~ column ~ ")", "^(TUPLE|STRUCT)|\\]$") }}
        then cast('[' || cast({{ column }} as varchar)[2:-2] || ']' as varchar[])
        else [cast({{ column }} as varchar)]
    end
{% endmacro %}

{% macro stored__key_text(column, expressions) %}
    array_to_string(
        list_transform(
            {{ eb_sql.key_list(column) }},
            lambda eb__part:
            {{ eb_sql.key_part_text("eb__part", eb_sql.is_fractional_type(column)) }}
        ),
        ''
    )
{% endmacro %}

{# A union takes its column names from its first branch, here an empty one. #}
{% macro stored__name_keys(source, table, keys, columns, keys_last) %}
    with
        eb__named0 as (
            select eb__source.{{ (keys | list + columns) | join(", eb__source.") }}
            from {{ table }} as eb__source
        )
        {% for column, expression in keys.items() | reverse %}
            ,
            eb__naming{{ loop.index }} as (
                select {{ expression }}, null as eb__rest
                from {{ source }}
                where false
                union all
                select {{ column }}, eb__rest
                from eb__named{{ loop.index0 }} as eb__rest
            ),
            eb__named{{ loop.index }} as (
                {{ eb_sql.stage("spread_tuple", ["eb__naming" ~ loop.index], [keys_last]) }}
            )
        {% endfor %}
    select columns(lambda eb__name: not regexp_matches(eb__name, '^(eb__|NULL$|0$)'))
    from eb__named{{ keys | length }}
{% endmacro %}

{# DuckDB names the column of `(a, b)` `"row"(a, b)`, and that of `[a, b]` `list_value(a, b)`.
   COLUMNS can rename by regular expression, which recovers `a` and `b`. It needs at least one
   match, hence the spare column. Tuples of other expressions, or of more parts, stay whole. #}
{% macro spread_tuple(table, keys_last) %}
    {% set most = 8 %}
    {% set opening = '(?:main\\.)?(?:"row"|list_value)\\(' %}
    {% set name = '(?:\\w+|"[^"]+")' %}
    select
        {% if keys_last %} eb__rest.*, {% endif %}
        columns(
            lambda eb__name:eb__name != 'eb__rest'
            and not regexp_full_match(
                eb__name, '{{ opening ~ name }}(, {{ name }}){0,{{ most - 1 }}}\)'
            )
        )
        {% for before in range(most) %}
            ,
            array_extract(
                columns(
                    '^(?:{{ opening }}(?:{{ name }}, ){{ "{" ~ before ~ "}" }}(?:(\w+)|"([^"]+)")(?:, {{ name }}){0,{{ most - 1 - before }}}\)|(eb__spare))$'
                ),
                {{ before + 1 }}
            ) as "\1\2\3"
        {% endfor %}
        {% if not keys_last %}, eb__rest.* {% endif %}
    from (select *, [0] as eb__spare from {{ table }})
{% endmacro %}

{# alias() needs the source's columns, but none of its rows. #}
{% macro stored__per_label(source, per) %}
    select
        regexp_replace(
            {{ eb_sql.label(per) }}, '(?s)^(?:main\.)?(?:"row"|list_value)\((.*)\)$', '\1'
        ) as eb__label
    from (select * from {{ source }} where false) as eb__source
    right join (select 1) on true
{% endmacro %}
