{# eb_check, and the backtest of each family. #}
{% macro define_checks() %}
    {% call eb_sql.define("eb_check", ["result", "size", "per := null"]) %}
        {{ eb_sql.check("query_table(result)", "size", "per") }}
    {% endcall %}
    {% for name in ["rate", "count", "mean", "effect"] %}
        {% set family = eb_sql.family(name) %}
        {% set options = ["per", "level", "fit_where", "on_invalid"] %}
        {% do options.extend(["variances"] if family.noise_model is defined else []) %}
        {% do options.extend(["covariates", "parent", ["seed", "0"]]) %}
        {% for input in family.inputs %} {% do options.append("later_" ~ input) %} {% endfor %}
        {% do eb_sql.define_model(name ~ "_backtest", ["source"] + family.inputs, options) %}
    {% endfor %}
{% endmacro %}

{% macro stored__model_call(name, table, inputs, options) %}
    select *
    from
        eb_{{ name }} (
            '{{ table }}',
            {{ inputs | join(", ") }}
            {% for option, value in options.items() %}
                , {{ option }} := {{ value if value is string else value[0] }}
            {% endfor %}
        )
{% endmacro %}

{% macro stored__option_word(word) %} {{ return(eb_sql.literal(word)) }} {% endmacro %}

{% macro stored__packed_covariates(covariates) %}
    {% set given = "typeof(" ~ covariates ~ ") not like '_NULL_'" %}
    {{ return({"packed": "try(" ~ covariates ~ ")", "unpacked": "terms", "given": given}) }}
{% endmacro %}
