{# Spark's spelling of primitives.sql. #}
{% macro spark__type_double() %} {{ return("double") }} {% endmacro %}

{% macro spark__text(value) %} {{ return("cast(" ~ value ~ " as string)") }} {% endmacro %}

{# Backslashes escape, and ${name} would be replaced by a setting. #}
{% macro spark__literal(words) %}
    {% set escaped = words | replace("\\", "\\\\") | replace("'", "\\u0027") %}
    {{ return("'" ~ escaped | replace("${", "$\\{") ~ "'") }}
{% endmacro %}

{% macro spark__identifier(name) %}
    {{ return("`" ~ name | replace("`", "``") ~ "`") }}
{% endmacro %}

{% macro spark__is_finite(value) %} {{ return(eb_sql.postgres__is_finite(value)) }} {% endmacro %}

{# concat() is NULL if any part is. #}
{% macro spark__require_not(failed, message) %}
    case when {{ failed }} then raise_error(concat_ws('', 'eb_sql: ', {{ message }})) else true end
{% endmacro %}

{% macro spark__once() %} {{ return("") }} {% endmacro %}
{% macro spark__repeated() %} {{ return("") }} {% endmacro %}
{% macro spark__few_rows(query) %} {{ return(query) }} {% endmacro %}

{% macro spark__pack_row(table) %} {{ return("struct(" ~ table ~ ".*)") }} {% endmacro %}

{% macro spark__with_packed(table, names, column) %}
    select *, struct({{ names | join(", ") }}) as {{ column }} from {{ table }} as unpacked
{% endmacro %}

{# Over a local table Spark would compile typeof() before folding it, which logs an error. #}
{% macro spark__any_row(column, table) %}
    {{ return(eb_sql.postgres__any_row(column, table)) }}
{% endmacro %}

{# The type is a constant, so the usual answer costs nothing per row. #}
{% macro spark__column_matching(row, pattern) %}
    {% set names = "json_object_keys(to_json(" ~ row ~ ", map('ignoreNullFields', 'false')))" %}
    case
        when lower(typeof({{ row }})) rlike '[<,]{{ pattern.strip("^$") }}'
        then nullif(regexp_extract(array_join({{ names }}, chr(10)), '(?im){{ pattern }}.*', 0), '')
    end
{% endmacro %}

{% macro spark__matches(text, pattern) %}
    {{ return("(" ~ text ~ " rlike " ~ eb_sql.literal(pattern) ~ ")") }}
{% endmacro %}

{% macro spark__tuple_of(parts) %}
    {% set fields = [] %}
    {% for part in parts %} {% do fields.append("'f" ~ loop.index ~ "', " ~ part) %} {% endfor %}
    {{ return("named_struct(" ~ fields | join(", ") ~ ")") }}
{% endmacro %}

{% macro spark__tuple_part(value, position) %} {{ return(value ~ ".f" ~ position) }} {% endmacro %}

{% macro spark__is_fractional_type(value) %}
    {{ return(eb_sql.matches("typeof(" ~ value ~ ")", "double|float|decimal")) }}
{% endmacro %}

{% macro spark__padded(table, columns) %}
    {% set schema = columns | unique | join(" string, ") ~ " string" %}
    select inline(array(from_json(to_json(struct(*)), '{{ schema }}')))
    from {{ table }}
{% endmacro %}

{# Written out, the formula would pass the JVM's limit on the size of a method. #}
{% macro spark__fold(formula, numbers, initial) %}
    {% set body = formula | replace("<k>", "eb__k") | replace("<so_far>", "eb__f") %}
    {% set each = "array(" ~ numbers | join("e0, ") ~ "e0)" %}
    {{ return("aggregate(" ~ each ~ ", " ~ initial ~ ", (eb__f, eb__k) -> " ~ body ~ ")") }}
{% endmacro %}
