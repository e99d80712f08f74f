{# How queries are put together: written out in full for dbt and Python, or stored once each as
   DuckDB macros (sql/duckdb overrides both of these). #}
{# The query of macro `name`, which takes the names of the CTEs that it reads, then `settings`:
   plain words or numbers that are known at render time. Start the CTE names with `eb__`, and
   never use that prefix inside a stage, so that no inner step hides an input. #}
{% macro stage(name, tables, settings=[]) %}
    {{ return(adapter.dispatch("stage", "eb_sql")(name, tables, settings)) }}
{% endmacro %}

{% macro default__stage(name, tables, settings) %}
    {{ return("select * from (" ~ eb_sql[name](*(tables + settings)) ~ "\n) as stage") }}
{% endmacro %}

{# Wraps a query on `source` that is too intricate for some engines to plan at once. #}
{% macro stepwise(source) %}
    {{ return(adapter.dispatch("stepwise", "eb_sql")(source, caller())) }}
{% endmacro %}
{% macro default__stepwise(source, query) %} {{ return(query) }} {% endmacro %}

{# `table`, which has a row per segment, for a join to the units. Give it an alias. #}
{% macro broadcast(table) %}
    {{ return(adapter.dispatch("broadcast", "eb_sql")(table)) }}
{% endmacro %}
{% macro default__broadcast(table) %} {{ return(table) }} {% endmacro %}

{# Has dbt run `statement` before the model that is being compiled, if there is one. Every query
   has exactly one of the two stages named here. #}
{% macro before_model(stage, statement) %}
    {% set in_model = model is defined and model.resource_type == "model" %}
    {% if in_model and stage in ["cleared_settings", "distinct_cases"] %}
        {% do config(pre_hook=statement) %}
    {% endif %}
{% endmacro %}

{# The query `branch(value)`, for an option that decides which steps run. #}
{% macro choose(option, value, allowed) %}
    {{ return(adapter.dispatch("choose", "eb_sql")(option, value, allowed, caller)) }}
{% endmacro %}

{% macro default__choose(option, value, allowed, branch) %}
    {% if value not in allowed %}
        {% do exceptions.raise_compiler_error(eb_sql.must_be(option, allowed) ~ value) %}
    {% endif %}
    {{ return(branch(value)) }}
{% endmacro %}

{% macro must_be(option, allowed) %}
    {{ return("eb_sql: " ~ option ~ " must be " ~ allowed | join(" or ") ~ ", not ") }}
{% endmacro %}

{# SQL for an option whose value is a word. #}
{% macro word(value) %} {{ return(adapter.dispatch("word", "eb_sql")(value)) }} {% endmacro %}
{% macro default__word(value) %}
    {{ return("null" if value is none else eb_sql.literal(value)) }}
{% endmacro %}

{# SQL for an option whose value is a number, a boolean or an expression. #}
{% macro value(value) %} {{ return("null" if value is none else "(" ~ value ~ ")") }} {% endmacro %}
