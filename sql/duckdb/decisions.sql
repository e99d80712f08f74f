{# eb_above, eb_below, eb_rank and eb_versus. #}
{% macro define_decisions() %}
    {% set result = "query_table(result)" %}
    {% for name in ["above", "below"] %}
        {% call eb_sql.define("eb_" ~ name, ["result", "threshold", "per := null"]) %}
            {{ eb_sql[name](result, "threshold", "per") }}
        {% endcall %}
    {% endfor %}
    {% call eb_sql.define(
        "eb_rank", ["result", "top := 10", "per := null", "ascending := false"]
    ) %}
        {{ eb_sql.rank(result, "top", "per", "ascending") }}
    {% endcall %}
    {% call eb_sql.define("eb_versus", ["result", "control", "per := null", "level := 0.95"]) %}
        {{ eb_sql.versus(result, "control", "per", "level") }}
    {% endcall %}
{% endmacro %}
