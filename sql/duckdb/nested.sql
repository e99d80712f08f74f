{# eb_F_nested. #}
{% macro define_nested(name) %}
    {% set family = eb_sql.family(name) %}
    {% do eb_sql.define_model(
        name ~ "_nested",
        ["source"] + family.inputs + ["parent"],
        ["per", "level", "method", "plug_in", "fit_where", "on_invalid"]
        + (["variances"] if family.noise_model is defined else []),
    ) %}
{% endmacro %}

{# A stored macro cannot count the parts of `parent` until it runs, so it always climbs three
   levels. One that is not there has a single node and no spread, and changes nothing. #}
{% macro stored__ancestry(parent) %}
    {% set parts = "(" ~ eb_sql.key_list("unit") ~ ")" %}
    {% set size = "len" ~ parts %}
    {{
        return(
            {
                "ancestors": [parts ~ "[2]", parts ~ "[3]"],
                "check": eb_sql.require_not(size ~ " > 3", eb_sql.literal(eb_sql.parent_rule()) ~ ", " ~ size)
                ~ " and "
                ~ eb_sql.require_not("typeof(unit) = '\"NULL\"'", eb_sql.literal(eb_sql.parent_rule() ~ "NULL")),
            }
        )
    }}
{% endmacro %}
