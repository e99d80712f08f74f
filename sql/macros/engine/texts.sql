{# Operations on text that differ by database. #}
{# `text` with `new` in place of every match of `pattern`. #}
{% macro replace_all(text, pattern, new) %}
    {% set arguments = [text, eb_sql.literal(pattern), eb_sql.literal(new)] | join(", ") %}
    {{ return(adapter.dispatch("replace_all", "eb_sql")(arguments)) }}
{% endmacro %}
{% macro default__replace_all(arguments) %} regexp_replace({{ arguments }}, 'g') {% endmacro %}
{% macro spark__replace_all(arguments) %} regexp_replace({{ arguments }}) {% endmacro %}

{# Whether two texts list the same items between their commas, in any order. #}
{% macro same_items(a, b) %}
    {{ return(adapter.dispatch("same_items", "eb_sql")(a, b)) }}
{% endmacro %}
{% macro default__same_items(a, b) %}
    {% set list = "string_to_array(%s, ', ')" %}
    {% set first, second = list | format(a), list | format(b) %}
    {{ return("(" ~ first ~ " @> " ~ second ~ " and " ~ second ~ " @> " ~ first ~ ")") }}
{% endmacro %}
{% macro spark__same_items(a, b) %}
    (array_sort(split({{ a }}, ', ')) = array_sort(split({{ b }}, ', ')))
{% endmacro %}
