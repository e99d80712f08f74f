{# A query for `table`, marked as having many rows, so that joins do not build their hash tables on
   it. DuckDB expects one distinct pair of counts, but a good share of a filtered range. #}
{% macro many_rows(table) %}
    {{ return(adapter.dispatch("many_rows", "eb_sql")(table)) }}
{% endmacro %}
{% macro default__many_rows(table) %} select * from {{ table }} as many {% endmacro %}
{% macro duckdb__many_rows(table) %}
    select *
    from {{ table }} as many
    union all by name
    select null as segment
    from range(10000)
    where range % 2 = 2
{% endmacro %}

{# Whether to score a counting family once per distinct pair. Exposures are mostly all different,
   and DuckDB finds a gamma interval about as quickly as it would look one up. #}
{% macro worth_gathering(family_name) %}
    {{ return(adapter.dispatch("worth_gathering", "eb_sql")(family_name)) }}
{% endmacro %}
{% macro default__worth_gathering(family_name) %} {{ return(true) }} {% endmacro %}
{% macro duckdb__worth_gathering(family_name) %} {{ return(family_name == "rate") }} {% endmacro %}
