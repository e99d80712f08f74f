{# Stores dbt macro `name` as eb_`name`. Each of its arguments becomes the macro parameter of the
   same name; `options` are those with defaults. #}
{% macro define_model(name, leading, options) %}
    {% set defaults = {
        "per": "0",
        "level": "0.95",
        "method": "'moments'",
        "plug_in": "false",
        "fit_where": "true",
        "on_invalid": "'error'",
    } %}
    {% set parameters, arguments = leading | list, {} %}
    {% for parameter in leading %}
        {% do arguments.update(
            {
                parameter: (
                    "query_table(" ~ parameter ~ ")"
                    if parameter in ["source", "priors"]
                    else parameter
                )
            }
        ) %}
    {% endfor %}
    {% for option in options %}
        {% set option, default = (
            [option, defaults.get(option, "null")] if option is string else option
        ) %}
        {% do parameters.append(option ~ " := " ~ default) %}
        {% do arguments.update({option: option}) %}
    {% endfor %}
    {% call eb_sql.define("eb_" ~ name, parameters) %} {{ eb_sql[name](**arguments) }} {% endcall %}
{% endmacro %}

{% macro define_family(name) %}
    {% set family = eb_sql.family(name) %}
    {% set fitting = (
        ["method", "plug_in", "fit_where", "on_invalid"]
        + family.given
        + (["variances"] if family.noise_model is defined else [])
    ) %}
    {% do eb_sql.define_model(name, ["source"] + family.inputs, ["per", "level"] + fitting) %}
    {% if family.from_rows %}
        {% do eb_sql.define_model(
            name ~ "_by",
            ["source", "unit"] + family.from_rows.inputs,
            ["per", "level"] + fitting,
        ) %}
    {% endif %}
    {% do eb_sql.define_model(name ~ "_prior", ["source"] + family.inputs, ["per"] + fitting) %}
    {% do eb_sql.define_model(
        name ~ "_apply",
        ["source", "priors"] + family.inputs,
        ["per", "level", ["plug_in", "null"], "on_invalid"],
    ) %}
{% endmacro %}
