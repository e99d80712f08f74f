{# The scalar macros eb_{beta,gamma,normal}_{quantile,cdf}.

   They run the steps of macros/math on a list that holds one struct, whose fields are the steps'
   values. A subquery would be simpler, but it would evaluate `random()` only once. #}
{% macro define_distributions() %}
    {% set shape, scale = ["1e-3", "1e12"], ["1e-280", "1e280"] %}
    {% set families = {
        "beta": {"alpha": shape, "beta": shape},
        "gamma": {"shape": shape, "rate": scale},
        "normal": {"mean": ["-1e280", "1e280"], "sd": scale},
    } %}
    {# The beta and the gamma share their long middle parts. #}
    {% call eb_sql.define("eb__log_odds_quantile", ["eb__list"], "") %}
        {{ eb_sql.piped("eb__list", eb_sql.normal_quantile_steps() + [{"z": "-{z}"}] + eb_sql.quantile_steps(), ["u", "side", "centre"]) }}
    {% endcall %}
    {% call eb_sql.define("eb__log_odds_cdf", ["eb__list"], "") %}
        {{ eb_sql.piped("eb__list", eb_sql.tail_steps(), ["below"]) }}
    {% endcall %}
    {% for family, ranges in families.items() %}
        {% do eb_sql.define_quantile(family, ranges) %} {% do eb_sql.define_cdf(family, ranges) %}
    {% endfor %}
{% endmacro %}

{# The ends of the support come from p = 0 and p = 1. The normal has no limit on p between them. #}
{% macro define_quantile(family, ranges) %}
    {% set inner = "between 0 and 1" if family == "normal" else "between 1e-10 and 1e0 - 1e-10" %}
    {% set words = "from 0 to 1" if family == "normal" else "0, 1, or from 1e-10 to 1 - 1e-10" %}
    {% set name = "eb_" ~ family ~ "_quantile" %}
    {% set checked = eb_sql.checked_arguments(
        name, "p", "{p} in (0, 1) or {p} " ~ inner, words, ranges
    ) %}
    {% set ends = "case when {p} = 0 then -'inf'::double when {p} = 1 then 'inf'::double else 0e0 end" %}
    {% set inside = "case when {p} in (0, 1) then 0.5e0 else {p} end" %}
    {% if family == "normal" %}
        {% set steps = (
            [{"end": ends, "p": inside}]
            + eb_sql.normal_quantile_steps()
            + [{"x": "{end} + {a} + {b} * {z}"}]
        ) %}
        {% set result = eb_sql.piped(checked, steps, ["x"]) %}
    {% else %}
        {% set lower = [
            {
                "centre": ends ~ " + " ~ eb_sql.link_centre(),
                "p": inside,
                "b": eb_sql.second_shape(family),
            },
            {
                "side": "case when {p} > 0.5e0 then -1e0 else 1e0 end",
                "p": "case when {p} > 0.5e0 then 1 - {p} else coalesce({p}, 0.5e0) end",
                "a": "case when {p} > 0.5e0 then {b} else {a} end",
                "b": "case when {p} > 0.5e0 then {a} else {b} end",
                "centre": "{centre} + 0 * {p}",
            },
        ] %}
        {% set solved = (
            "eb__log_odds_quantile("
            ~ eb_sql.piped(checked, lower, ["p", "a", "b", "side", "centre"])
            ~ ")"
        ) %}
        {% set x = eb_sql.unlinked(family) %}
        {% if family == "gamma" %}
            {% set x = "case when {y} = 'inf'::double then {y} else " ~ x ~ " end" %}
        {% endif %}
        {% set result = eb_sql.piped(solved, [{"y": "{centre} + {side} * {u}"}, {"x": x}], ["x"]) %}
    {% endif %}
    {% call eb_sql.define(name, ["p"] + ranges | list, "") %} {{ result }}[1]._x {% endcall %}
{% endmacro %}

{% macro define_cdf(family, ranges) %}
    {% set name = "eb_" ~ family ~ "_cdf" %}
    {% set checked = eb_sql.checked_arguments(name, "x", "not isnan({x})", "a number", ranges) %}
    {% call eb_sql.define(name, ["x"] + ranges | list, "") %}
        {% if family == "normal" %} {{ eb_sql.piped(checked, eb_sql.area_steps(family), ["below"]) }}[1]._below
        {% else %}
            eb__log_odds_cdf({{ eb_sql.piped(checked, eb_sql.point_steps(family), ["u", "r", "a", "b"]) }})[1]._below
        {% endif %}
    {% endcall %}
{% endmacro %}

{# The arguments as doubles, in the fields `first`, a and b, or an error naming the one at fault. #}
{% macro checked_arguments(name, first, allowed, words, ranges) %}
    {% set rules = [(first, first, allowed, words)] %}
    {% for parameter, range in ranges.items() %}
        {% set field = "a" if loop.first else "b" %}
        {% do rules.append(
            (
                field,
                parameter,
                "{" ~ field ~ "} between " ~ range | join(" and "),
                "from " ~ range | join(" to "),
            )
        ) %}
    {% endfor %}
    {% set given, checks = [], {} %}
    {% for field, parameter, condition, wording in rules %}
        {% set value = "{" ~ field ~ "}" %}
        {% set message = (
            "'eb_sql: "
            ~ name
            ~ " needs "
            ~ parameter
            ~ " to be "
            ~ wording
            ~ ", not ' || "
            ~ value
        ) %}
        {% do given.append("'_" ~ field ~ "': " ~ eb_sql.double(parameter)) %}
        {% do checks.update(
            {
                field: "case when not ("
                ~ condition
                ~ ") then error("
                ~ message
                ~ ") else "
                ~ value
                ~ " end"
            }
        ) %}
    {% endfor %}
    {{ return(eb_sql.piped("[{" ~ given | join(", ") ~ "}]", [checks], checks | list)) }}
{% endmacro %}

{# The list `rows` after `steps`, with the fields `outputs`. Each step passes on only what is read later. #}
{% macro piped(rows, steps, outputs) %}
    {% if not steps %} {{ return(rows) }} {% endif %}
    {% set fields, names = [], {} %}
    {% for name in outputs %}
        {% set formula = steps[-1].get(name, "{" ~ name ~ "}") %}
        {% for piece in formula.split("{")[1:] %}
            {% set read = piece.split("}")[0] %} {% do names.update({read: "_v._" ~ read}) %}
        {% endfor %}
        {% do fields.append("_" ~ name ~ " := " ~ formula.format(**names)) %}
    {% endfor %}
    {% set before = eb_sql.piped(rows, steps[:-1], names | list) %}
    {{ return("apply(" ~ before ~ ",\nlambda _v: struct_pack(" ~ fields | join(", ") ~ "))") }}
{% endmacro %}
