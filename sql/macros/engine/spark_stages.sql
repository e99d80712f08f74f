{# Spark pastes a CTE into each place that reads it, and then optimises every copy on its own. Work
   is shared only where two shuffles or broadcasts come out identical. So stages are sealed. #}
{% macro spark__stage(name, tables, settings) %}
    {% if name in ["fit_likelihood", "fitted_regression"] %}
        {% do exceptions.raise_compiler_error(
            "eb_sql: Spark SQL cannot fit by likelihood. Use method moments, or the Python"
            ~ " function of the same name, or fit the prior on DuckDB or PostgreSQL and use _apply"
        ) %}
    {% endif %}
    {% set delegate = var("eb_sql_delegate", none) %}
    {% set delegated = delegate(name, tables, settings) if delegate else none %}
    {% set query = delegated or eb_sql.default__stage(name, tables, settings) %}
    {% set per_segment = [
        "cleared_settings",
        "mean_noise_model",
        "outline",
        "moment_round",
        "fitted_priors",
        "matched_priors",
        "matched_regression",
        "scoring_priors",
    ] %}
    {# Rows stay open, so that a pass over them reads only the columns that it needs #}
    {% if name in ["checked_rows", "regression_rows"] %} {{ return(query) }} {% endif %}
    {% if name == "summarised" and not eb_sql.family(settings[0]).counts %} {{ return(query) }} {% endif %}
    {{ return(eb_sql.sealed(query, "broadcast(sealed)" if name in per_segment else none)) }}
{% endmacro %}

{# The optimiser moves no filter into a generator, and prunes no column from it. #}
{% macro sealed(query, hint) %}
    {% set hinted = "/*+ " ~ hint ~ " */ " if hint else "" %}
    {{ return("select " ~ hinted ~ "inline(array(struct(*))) from (" ~ query ~ "\n) as sealed") }}
{% endmacro %}

{# The least of a text would make Spark sort the raw rows, so complaints are first a key. A row
   with a complaint adds nothing to any total. The second shuffle is what later steps share. #}
{% macro spark__grouped(rows, keys, totals) %}
    {% set query %}
        select
            {{ keys }},
            {% for name in totals %} max({{ name }}) as {{ name }}, {% endfor %}
            min(complaint) as complaint,
            sum(complaints) as complaints
        from
            (
                select
                    {{ keys }},
                    {{ eb_sql.select_list(totals) }},
                    complaint,
                    count(complaint) as complaints
                from {{ rows }}
                group by {{ keys }}, complaint
            ) as by_complaint
        group by {{ keys }}
    {% endset %}
    {{ eb_sql.sealed(query, none) }}
{% endmacro %}
