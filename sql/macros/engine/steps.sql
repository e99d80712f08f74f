{# Long formulas as named steps.

   A step is a dict of name -> formula. A formula reads earlier steps as `{name}`, and a later step
   may give a name a new value. #}
{# Turns steps into layers, each a dict of column -> SQL. `scope` maps names to their SQL: it starts
   with the inputs and is kept up to date. `owner` qualifies the new columns where they are read. #}
{% macro layers(steps, scope, prefix, owner="") %}
    {% set result = [] %}
    {% for step in steps %}
        {% set layer, before, number = {}, scope.copy(), loop.index %}
        {% for name, formula in step.items() %}
            {% set column = prefix ~ name ~ number %}
            {% do layer.update({column: formula.format(**before)}) %}
            {% do scope.update({name: owner ~ column}) %}
        {% endfor %}
        {% do result.append(layer) %}
    {% endfor %}
    {{ return(result) }}
{% endmacro %}

{# `query` with each layer's columns added in turn. #}
{% macro stacked(query, layers) %}
    {% if not layers %} {{ return(query) }} {% endif %}
    {% set inner = "select *, " ~ eb_sql.select_list(layers[0]) ~ "\nfrom (" ~ query ~ ") step " %}
    {{ return(eb_sql.stacked(inner ~ eb_sql.fence(), layers[1:])) }}
{% endmacro %}

{% macro select_list(columns) %}
    {% set items = [] %}
    {% for name, formula in columns.items() %}
        {% do items.append(formula ~ " as " ~ name) %}
    {% endfor %}
    {{ return(items | join(",\n")) }}
{% endmacro %}

{# Table `t` with the columns `outputs` added, and without those of the layers that they read. The
   first layer may also read the tables of the clause `joined`. #}
{% macro extended(t, layers, outputs, joined="") %}
    {% set source = t ~ " as given " ~ joined %}
    {{
        return(
            adapter.dispatch("extended", "eb_sql")(source, layers, eb_sql.select_list(outputs))
        )
    }}
{% endmacro %}
{# A column is dropped after its last use, since planning pays for each one that a layer passes on. #}
{% macro default__extended(source, layers, outputs, without="exclude") %}
    {% set lists = [] %}
    {% for layer in layers %} {% do lists.append(eb_sql.select_list(layer)) %} {% endfor %}
    {% do lists.append(outputs) %}
    {% set queries, held = ["select given.*, " ~ lists[0] ~ " from " ~ source], [] %}
    {% for layer in layers %}
        {% do held.extend(layer) %}
        {% set spent = held | reject("in", lists[loop.index + 1 :] | join(" ")) | list %}
        {% for name in spent %} {% do held.remove(name) %} {% endfor %}
        {% set kept = "* " ~ without ~ " (" ~ spent | join(", ") ~ ")" if spent else "*" %}
        {% do queries.append(
            "select "
            ~ kept
            ~ ", "
            ~ lists[loop.index]
            ~ "\nfrom ("
            ~ queries[-1]
            ~ ") step"
        ) %}
    {% endfor %}
    {{ return(queries[-1]) }}
{% endmacro %}
{% macro spark__extended(source, layers, outputs) %}
    {{ return(eb_sql.default__extended(source, layers, outputs, "except")) }}
{% endmacro %}
{% macro postgres__extended(source, layers, outputs) %}
    select given.*, outputs.*
    from {{ source }}
    cross join
        lateral(select {{ outputs }} from ({{ eb_sql.stacked("select", layers) }}) step) outputs
{% endmacro %}

{# Starts with `initial`, then applies `formula` for each of `numbers`. In the formula `<k>` is the
   number, and `<so_far>`, which appears once, is the value up to there. #}
{% macro fold(formula, numbers, initial) %}
    {{ return(adapter.dispatch("fold", "eb_sql")(formula, numbers | list, initial)) }}
{% endmacro %}
{% macro default__fold(formula, numbers, initial) %}
    {% if not numbers %} {{ return(initial) }} {% endif %}
    {% set next = formula | replace("<k>", numbers[0]) | replace("<so_far>", "(" ~ initial ~ ")") %}
    {{ return(eb_sql.default__fold(formula, numbers[1:], next)) }}
{% endmacro %}
{# DuckDB plans a loop several times quicker than the formula written out. #}
{% macro duckdb__fold(formula, numbers, initial) %}
    {% set body = formula | replace("<k>", "eb__k") | replace("<so_far>", "eb__f") %}
    {{
        return(
            "list_reduce('"
            ~ numbers
            ~ "'::double[], lambda eb__f, eb__k: "
            ~ body
            ~ ", "
            ~ initial
            ~ ")"
        )
    }}
{% endmacro %}

{# ln(Gamma(z)) for z between 0 and 8. Engines without one move z up to where Stirling's series holds. #}
{% macro small_lgamma(z) %}
    {{ return(adapter.dispatch("small_lgamma", "eb_sql")(z)) }}
{% endmacro %}
{% macro duckdb__small_lgamma(z) %} {{ return("lgamma(" ~ z ~ ")") }} {% endmacro %}
{% macro default__small_lgamma(z) %}
    {% set far = "(" ~ z ~ " + 8)" %}
    {% set ratio = eb_sql.fold(
        "<so_far> * (" ~ far ~ " / (" ~ z ~ " + <k>))", range(1, 8), "1e0"
    ) %}
    {% set rest = eb_sql.stirling_series(far) ~ " - " ~ z ~ " - 7.081061466795327e0" %}
    {{
        return(
            "(ln("
            ~ ratio
            ~ ") - ln("
            ~ z
            ~ ") + ("
            ~ z
            ~ " + 0.5e0) * ln"
            ~ far
            ~ " + "
            ~ rest
            ~ ")"
        )
    }}
{% endmacro %}
