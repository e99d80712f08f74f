{# Turns queries into DuckDB macros. dbt never reads this folder. #}
{# Registers the caller's text as a macro. `kind` is "table", or "" for a scalar macro. #}
{% macro define(name, parameters, kind="table") %}
    {% set body = caller() %}
    {% do var("eb_sql_definitions").update(
        {name: "(" ~ parameters | join(", ") ~ ") as " ~ kind ~ " " ~ body}
    ) %}
{% endmacro %}

{# A stage is stored once and shared by its callers, which keeps installing quick. #}
{% macro stored__stage(name, tables, settings) %}
    {% set macro_name = "eb__" ~ ([name] + settings) | join("_") | lower %}
    {% if macro_name not in var("eb_sql_definitions") %}
        {% set parameters, inputs = [], [] %}
        {% for table in tables %}
            {% do parameters.append("eb__input" ~ loop.index) %}
            {% do inputs.append("query_table(eb__input" ~ loop.index ~ ")") %}
        {% endfor %}
        {% call eb_sql.define(macro_name, parameters) %} {{ eb_sql[name](*(inputs + settings)) }} {% endcall %}
    {% endif %}
    {% set arguments = [] %}
    {% for table in tables %}
        {% do arguments.append(
            table[12:-1] if table.startswith("query_table(") else "'" ~ table ~ "'"
        ) %}
    {% endfor %}
    {{ return("select * from " ~ macro_name ~ "(" ~ arguments | join(", ") ~ ")") }}
{% endmacro %}

{# DuckDB binds a CTE only when something reads it, so the branches not taken cost nothing. #}
{% macro stored__choose(option, value, allowed, branch) %}
    with
        {% for choice in allowed %}
            eb__{{ option }}_{{ choice }} as ({{ branch(choice) }}){{ "," if not loop.last }}
        {% endfor %}
    select *
    from
        query_table(
            case
                when {{ value }} in ('{{ allowed | join("', '") }}')
                then 'eb__{{ option }}_' || {{ value }}
                else
                    error(
                        '{{ eb_sql.must_be(option, allowed) }}'
                        || coalesce({{ value }}::varchar, 'NULL')
                    )
            end
        )
{% endmacro %}

{% macro stored__word(value) %} {{ return("null" if value is none else value) }} {% endmacro %}
