{# How Spark is made to plan our long queries well. #}
{# The analyser resolves about one step in each round, and by default gives up after 100. #}
{% macro spark_setting() %}
    {{ return(["spark.sql.analyzer.maxIterations", "5000"]) }}
{% endmacro %}

{# Spark pastes a CTE into each place that reads it, and then optimises every copy on its own. Work
   is shared only where two shuffles or broadcasts come out identical. So stages are sealed, except
   those with a row per unit: a pass over them should read only the columns that it needs. #}
{% macro spark__stage(name, tables, settings) %}
    {% do eb_sql.before_model(name, "set " ~ eb_sql.spark_setting() | join(" = ")) %}
    {% set likelihood = eb_sql.family(settings[0]).likelihood.method if name == "fitted_priors" %}
    {% if name == "fitted_regression" or name == "fitted_priors" and settings[1] == likelihood %}
        {{ return(eb_sql.fitted_elsewhere(name, tables, settings)) }}
    {% endif %}
    {% set query = eb_sql.default__stage(name, tables, settings) %}
    {% if name in eb_sql.kept_stages() %}
        {{ return(eb_sql.stage_mark(name) ~ query ~ eb_sql.stage_mark(name)) }}
    {% endif %}
    {% set open = name in ["checked_rows", "regression_rows", "nested_rows"] or (
        name == "summarised" and not eb_sql.family(settings[0]).counts
    ) %}
    {{ return(query if open else eb_sql.sealed(query)) }}
{% endmacro %}

{# A hint counts only in the step that has the join. #}
{% macro spark__broadcast(table) %}
    {{ return("(select /*+ broadcast(few) */ * from " ~ table ~ " as few)") }}
{% endmacro %}

{# The optimiser moves no filter into a generator, and prunes no column from it. #}
{% macro sealed(query) %}
    {{ return("select inline(array(struct(*))) from (" ~ query ~ "\n) as sealed") }}
{% endmacro %}

{# Spark's recursion cannot aggregate. The Python functions run such a stage in DuckDB. #}
{% macro fitted_elsewhere(name, tables, settings) %}
    {% if not var("eb_sql_fit", none) %}
        {% do exceptions.raise_compiler_error(
            "eb_sql: Spark SQL cannot fit by likelihood. Use method moments, or the Python"
            ~ " function of the same name, or fit the prior on DuckDB or PostgreSQL and use _apply"
        ) %}
    {% endif %}
    {{ return(var("eb_sql_fit", none)(name, tables, settings)) }}
{% endmacro %}

{# The least of a text would make Spark sort the raw rows. #}
{% macro spark__complaints_apart() %} {{ return(true) }} {% endmacro %}

{# Two structs, as a join would read `parts` twice. A part with a complaint has empty totals. #}
{% macro spark__side_by_side(parts, totals) %}
    (
        select
            {% for side, test in [("a", "is not null"), ("b", "is null")] %}
                {% set only = "filter (where fitting_rows " ~ test ~ ")" %}
                struct(
                    eb__unit,
                    eb__segment,
                    {% for name in totals %} max({{ name }}) {{ only }} as {{ name }}, {% endfor %}
                    min(complaint) {{ only }} as complaint,
                    sum(complaints) {{ only }} as complaints
                ) as {{ side }}{{ "," if loop.first }}
            {% endfor %}
        from {{ parts }}
        group by eb__unit, eb__segment
    ) as sides
{% endmacro %}
