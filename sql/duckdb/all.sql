{# Everything that `install` stores. #}
{% macro define_all() %}
{% endmacro %}
