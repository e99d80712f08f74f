{# The stages that add normal deviates and tail areas to a table `t`, all of whose columns pass
   through. intervals.sql has the stages that add intervals. #}
{# `z`, the standard normal quantile of `p`. #}
{% macro normal_deviate(t) %}
    {% set scope = eb_sql.as_doubles(["p"]) %}
    {% set layers = eb_sql.layers(eb_sql.normal_quantile_steps(), scope, "_") %}
    {{ return(eb_sql.extended(t, layers, {"z": scope.z})) }}
{% endmacro %}

{# `below` and `above`, the areas on each side of `x`, for the parameters `a` and `b`. #}
{% macro beta_tails(t) %} {{ return(eb_sql.with_areas(t, "beta")) }} {% endmacro %}
{% macro gamma_tails(t) %} {{ return(eb_sql.with_areas(t, "gamma")) }} {% endmacro %}
{% macro normal_tails(t) %} {{ return(eb_sql.with_areas(t, "normal")) }} {% endmacro %}

{% macro with_areas(t, family) %}
    {% set scope = eb_sql.as_doubles(["x", "a", "b"]) %}
    {% set layers = eb_sql.layers(eb_sql.area_steps(family), scope, "_") %}
    {{ return(eb_sql.extended(t, layers, {"below": scope.below, "above": scope.above})) }}
{% endmacro %}

{# A scope in which each name is the given table's column of that name. #}
{% macro as_doubles(names) %}
    {% set scope = {} %}
    {% for name in names %} {% do scope.update({name: eb_sql.double(name)}) %} {% endfor %}
    {{ return(scope) }}
{% endmacro %}
