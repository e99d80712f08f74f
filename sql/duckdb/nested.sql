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

{# A stored macro cannot count the parts of `parent` before it runs, so it always climbs three
   levels. One that is not there has a single node and no spread, and changes nothing. #}
{% macro stored__levels_of(parent) %} {{ return(3) }} {% endmacro %}

{% macro stored__with_ancestors(parents, levels) %}
    select segment, unit, members, variance, parts[2] as ancestor2, parts[3] as ancestor3
    from (select *, {{ eb_sql.key_list("unit") }} as parts from {{ parents }})
    where
        {{
            eb_sql.require_not(
                "len(parts) > 3", eb_sql.literal(eb_sql.parent_rule()) ~ ", len(parts)"
            )
        }}
{% endmacro %}
