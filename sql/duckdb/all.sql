{# Everything that `install` stores. #}
{% macro define_all() %}
    {% for family in ["rate", "count", "mean", "effect"] %}
        {% do eb_sql.define_family(family) %}
        {% do eb_sql.define_regression(family) %}
        {% do eb_sql.define_nested(family) %}
    {% endfor %}
    {% do eb_sql.define_decisions() %}
    {% do eb_sql.define_checks() %}
    {% do eb_sql.define_distributions() %}
{% endmacro %}

{# The stages that the variable eb_sql_quantile changes. #}
{% macro define_intervals() %}
    {% for name in ["beta_interval", "gamma_interval"] %}
        {% do eb_sql.stage(name, ["units", "level"]) %}
    {% endfor %}
{% endmacro %}
