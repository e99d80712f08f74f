{# The array operations that differ by database. Each default is DuckDB's spelling. #}
{# An array of the listed doubles. #}
{% macro array_of(items) %}
    {{ return(adapter.dispatch("array_of", "eb_sql")(items)) }}
{% endmacro %}
{% macro default__array_of(items) %} {{ return("[" ~ items | join(", ") ~ "]") }} {% endmacro %}
{% macro postgres__array_of(items) %}
    {{ return("array[" ~ items | join(", ") ~ "]") }}
{% endmacro %}
{% macro spark__array_of(items) %} {{ return("array(" ~ items | join(", ") ~ ")") }} {% endmacro %}

{# The array of `formula` for each `index` from 1 to `size`. #}
{% macro array_by(index, size, formula) %}
    {{ return(adapter.dispatch("array_by", "eb_sql")(index, size, formula)) }}
{% endmacro %}
{% macro default__array_by(index, size, formula) %}
    {{
        return(
            "list_transform(generate_series(1, "
            ~ size
            ~ "), lambda "
            ~ index
            ~ ": "
            ~ formula
            ~ ")"
        )
    }}
{% endmacro %}
{% macro postgres__array_by(index, size, formula) %}
    {{
        return(
            "array(select " ~ formula ~ " from generate_series(1, " ~ size ~ ") as " ~ index ~ ")"
        )
    }}
{% endmacro %}
{% macro spark__array_by(index, size, formula) %}
    {{ return("transform(sequence(1, " ~ size ~ "), " ~ index ~ " -> " ~ formula ~ ")") }}
{% endmacro %}

{# In a select list: a row for each whole number from 0 to `last`. #}
{% macro counting_to(last) %}
    {{ return(adapter.dispatch("counting_to", "eb_sql")(last)) }}
{% endmacro %}
{% macro default__counting_to(last) %} unnest(generate_series(0, {{ last }})) {% endmacro %}
{% macro postgres__counting_to(last) %} generate_series(0, {{ last }}) {% endmacro %}
{% macro spark__counting_to(last) %} explode(sequence(0, {{ last }})) {% endmacro %}

{# Positions count from 1. #}
{% macro element(array, index) %}
    {{ return(adapter.dispatch("element", "eb_sql")(array, index)) }}
{% endmacro %}
{% macro default__element(array, index) %} {{ return(array ~ "[" ~ index ~ "]") }} {% endmacro %}
{% macro spark__element(array, index) %}
    {{ return("try_element_at(" ~ array ~ ", cast(" ~ index ~ " as int))") }}
{% endmacro %}

{% macro slice_of(array, first, size) %}
    {{ return(adapter.dispatch("slice_of", "eb_sql")(array, first, size)) }}
{% endmacro %}
{% macro default__slice_of(array, first, size) %}
    {{ return(array ~ "[" ~ first ~ ":" ~ first ~ " + " ~ size ~ " - 1]") }}
{% endmacro %}
{% macro postgres__slice_of(array, first, size) %}
    {{ return(eb_sql.default__slice_of("(" ~ array ~ ")", first, size)) }}
{% endmacro %}
{% macro spark__slice_of(array, first, size) %}
    {{ return("slice(" ~ array ~ ", " ~ first ~ ", " ~ size ~ ")") }}
{% endmacro %}

{% macro dot(a, b) %} {{ return(adapter.dispatch("dot", "eb_sql")(a, b)) }} {% endmacro %}
{% macro default__dot(a, b) %} {{ return("list_dot_product(" ~ a ~ ", " ~ b ~ ")") }} {% endmacro %}
{% macro postgres__dot(a, b) %}
    {{ return("(select sum(u * v) from unnest(" ~ a ~ ", " ~ b ~ ") as pairs(u, v))") }}
{% endmacro %}
{% macro spark__dot(a, b) %}
    {{
        return(
            "aggregate(zip_with(" ~ a ~ ", " ~ b ~ ", (u, v) -> u * v), 0e0, (u, v) -> u + v)"
        )
    }}
{% endmacro %}

{# `formula`, in which `name` is `value`. #}
{% macro let(name, value, formula) %}
    {{ return(adapter.dispatch("let", "eb_sql")(name, value, formula)) }}
{% endmacro %}
{% macro default__let(name, value, formula) %}
    {{ return("list_transform([" ~ value ~ "], lambda " ~ name ~ ": " ~ formula ~ ")[1]") }}
{% endmacro %}
{% macro postgres__let(name, value, formula) %}
    {{
        return(
            "(select "
            ~ formula
            ~ " from (select "
            ~ value
            ~ " as "
            ~ name
            ~ " offset 0) as bound)"
        )
    }}
{% endmacro %}

{# The aggregate that makes an array of `value`, sorted by `order`. #}
{% macro gathered(value, order) %}
    {{ return(adapter.dispatch("gathered", "eb_sql")(value, order)) }}
{% endmacro %}
{% macro default__gathered(value, order) %}
    {{ return("array_agg(" ~ value ~ " order by " ~ order ~ " asc)") }}
{% endmacro %}
{% macro spark__gathered(value, order) %}
    {{
        return(
            "array_sort(collect_list(struct("
            ~ order
            ~ " as o, "
            ~ value
            ~ " as v)), (u, v) -> cast(sign(u.o - v.o) as int)).v"
        )
    }}
{% endmacro %}

{# The parts of a text between its spaces. #}
{% macro words_of(text) %} {{ return(adapter.dispatch("words_of", "eb_sql")(text)) }} {% endmacro %}
{% macro default__words_of(text) %}
    {{ return("string_to_array(" ~ text ~ ", ' ')") }}
{% endmacro %}
{% macro spark__words_of(text) %} {{ return("split(" ~ text ~ ", ' ')") }} {% endmacro %}

{# A key for each row of a step that is computed once, and whose `columns` are distinct. #}
{% macro numbered(columns) %}
    {{ return(adapter.dispatch("numbered", "eb_sql")(columns)) }}
{% endmacro %}
{% macro default__numbered(columns) %} {{ return("row_number() over ()") }} {% endmacro %}
{% macro spark__numbered(columns) %} {{ return("struct(" ~ columns ~ ")") }} {% endmacro %}

{# The array `initial`, replaced by `formula` of its `state` for each `step` from 1 to `steps`. #}
{% macro iterated(state, step, steps, initial, formula) %}
    {{ return(adapter.dispatch("iterated", "eb_sql")(state, step, steps, initial, formula)) }}
{% endmacro %}
{% macro default__iterated(state, step, steps, initial, formula) %}
    {{
        return(
            "list_reduce(list_transform(range("
            ~ steps
            ~ " + 1), lambda s: case when s = 0 then "
            ~ initial
            ~ " else [s] end), lambda "
            ~ state
            ~ ", s: "
            ~ eb_sql.let(step, "cast(s[1] as int)", formula)
            ~ ")"
        )
    }}
{% endmacro %}
{% macro postgres__iterated(state, step, steps, initial, formula) %}
    {{
        return(
            "(with recursive states("
            ~ step
            ~ ", "
            ~ state
            ~ ") as (select 1, "
            ~ initial
            ~ " union all select "
            ~ step
            ~ " + 1, "
            ~ formula
            ~ " from states where "
            ~ step
            ~ " <= "
            ~ steps
            ~ ") select "
            ~ state
            ~ " from states where "
            ~ step
            ~ " > "
            ~ steps
            ~ ")"
        )
    }}
{% endmacro %}

{# An array of rows as one array. #}
{% macro end_to_end(rows) %}
    {{ return(adapter.dispatch("end_to_end", "eb_sql")(rows)) }}
{% endmacro %}
{% macro default__end_to_end(rows) %} {{ return("flatten(" ~ rows ~ ")") }} {% endmacro %}
{% macro postgres__end_to_end(rows) %}
    {{ return("array(select unnest(" ~ rows ~ "))") }}
{% endmacro %}

{# The name of the function that joins an array's elements, with a separator, into a text. #}
{% macro array_join() %} {{ return(adapter.dispatch("array_join", "eb_sql")()) }} {% endmacro %}
{% macro default__array_join() %} {{ return("array_to_string") }} {% endmacro %}
{% macro spark__array_join() %} {{ return("array_join") }} {% endmacro %}
