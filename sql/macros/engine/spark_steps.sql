{# With each CTE pasted wherever it is read, a nested model would be thousands of scans. So on Spark
   the stages that give a row per parent run first, one at a time, and their results are kept. #}
{# Those stages in order, each with the text that ends the query if it is cut off after them. #}
{% macro kept_stages() %}
    {% set branches = ") select * from eb__branches) as stage" %}
    {{
        return(
            {
                "fitted_priors": ") select * from eb__flat",
                "numbered_tree": ") select * from eb__numbered) as stage",
                "unit_level": ") select * from eb__level0) as stage" ~ branches,
                "parent_posteriors": branches,
            }
        )
    }}
{% endmacro %}

{# Stands on both sides of such a stage. #}
{% macro stage_mark(name) %} {{ return("/* eb_sql: " ~ name ~ " */") }} {% endmacro %}

{% macro spark__stepwise(source, query) %}
    {% set keep, text = var("eb_sql_keep", none), [query] %}
    {% if not keep %} {% do eb_sql.prepare_scratch_tables(source) %} {% endif %}
    {% for name, ending in eb_sql.kept_stages().items() %}
        {% set before, stage, after = text[-1].split(eb_sql.stage_mark(name)) %}
        {% set table = (keep or eb_sql.scratch_table)(before ~ stage ~ ending) %}
        {% do text.append(before ~ "select * from " ~ table ~ after) %}
    {% endfor %}
    {{ return(text[-1]) }}
{% endmacro %}

{# Under dbt the results are tables beside the model, which last only while it builds. #}
{% macro prepare_scratch_tables(source) %}
    {% set in_model = model is defined and model.resource_type == "model" %}
    {% if not in_model or execute and (
        source is string
        or source.is_cte
        or model.config.materialized not in ["table", "incremental"]
    ) %}
        {% do exceptions.raise_compiler_error(
            "eb_sql: on Spark a nested model takes several statements. Make it a table or an"
            ~ " incremental model that reads a table or view by ref(), or call the Python function"
        ) %}
    {% endif %}
    {% do config(post_hook="{{ eb_sql.drop_scratch_tables() }}") %}
{% endmacro %}

{% macro scratch_table(query) %}
    {% set table = this.schema ~ "." ~ this.identifier ~ "__eb_sql_" ~ local_md5(query)[:8] %}
    {% if execute and flags.WHICH in ["run", "build", "retry"] %}
        {% do run_query("set " ~ eb_sql.spark_setting() | join(" = ")) %}
        {% do run_query("drop table if exists " ~ table) %}
        {% do run_query("create table " ~ table ~ " using parquet as " ~ query) %}
    {% endif %}
    {{ return(table) }}
{% endmacro %}

{% macro drop_scratch_tables() %}
    {% set listing = (
        "show tables in " ~ this.schema ~ " like '" ~ this.identifier ~ "__eb_sql_*'"
    ) %}
    {% for row in (run_query(listing) if execute else []) %}
        {% do run_query("drop table " ~ this.schema ~ "." ~ row[1]) %}
    {% endfor %}
    {{ return("") }}
{% endmacro %}
