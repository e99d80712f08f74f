{# The stages that add `low` and `high` to a table `t`, which has the parameters `a` and `b`, and all
   of whose columns pass through. `level` is one row: the area `tail` left out on each side, and
   `z`, the normal quantile of 1 - tail. #}
{# The upper end is the lower end of the mirrored distribution. The two run side by side. #}
{% macro beta_interval(t, level) %}
    {% set low = {"a": "a", "b": "b", "z": "z", "p": "tail"} %}
    {% set shared = eb_sql.quantile_shared_steps() %}
    {% do shared[0].update({"centre": eb_sql.link_centre(), "z": "{z}", "p": "{p}"}) %}
    {% set layers = eb_sql.layers(shared, low, "_") %}
    {% set high = dict(
        low, a=low.b, b=low.a, left_offset=low.right_offset, right_offset=low.left_offset
    ) %}
    {% set lows = eb_sql.layers(eb_sql.quantile_end_steps("{shift} - {reach}"), low, "_low_") %}
    {% set highs = eb_sql.layers(eb_sql.quantile_end_steps("-{shift} - {reach}"), high, "_high_") %}
    {% for layer in lows %} {% do layers.append(dict(layer, **highs[loop.index0])) %} {% endfor %}
    {% do layers.append(
        {
            "_low": low.centre ~ " + " ~ low.u,
            "_high": low.centre ~ " + greatest(" ~ low.u ~ ", -" ~ high.u ~ ")",
        }
    ) %}
    {% set joined = "cross join " ~ eb_sql.broadcast(level) ~ " as level" %}
    {{
        return(
            eb_sql.extended(
                t, layers, eb_sql.interval_ends("beta", low.p, "_low", "_high"), joined
            )
        )
    }}
{% endmacro %}

{# The output columns, from the links of the two ends. #}
{% macro interval_ends(family, tail, low_link, high_link) %}
    {% set low = eb_sql.unlinked(family).format(y=low_link) %}
    {% set high = eb_sql.unlinked(family).format(y=high_link) %}
    {{
        return(
            {
                "low": eb_sql.or_scipy(family, tail, "false", low),
                "high": eb_sql.or_scipy(family, tail, "true", high),
            }
        )
    }}
{% endmacro %}

{# SciPy's value instead of `ours`, as the variable eb_sql_quantile asks. The UDF gives NULL where
   SciPy is not accurate. It is never the faster of the two, but it is the more accurate when a
   shape is so small that its far tail is the complement of an area very near 1. #}
{% macro or_scipy(family, tail, upper, ours) %}
    {% set route = var("eb_sql_quantile", "sql") %}
    {% set routes = ["auto", "sql", "udf"] %}
    {% if route not in routes %}
        {% do exceptions.raise_compiler_error(eb_sql.must_be("quantile", routes) ~ route) %}
    {% endif %}
    {% if route == "sql" %} {{ return(ours) }} {% endif %}
    {% set scipy = "eb_udf_" ~ family ~ "_quantile(" ~ tail ~ ", a, b, " ~ upper ~ ")" %}
    {% if route == "auto" %}
        {% set shape = "least(a, b)" if family == "beta" else "a" %}
        {% set scipy = (
            "case when "
            ~ tail
            ~ " < 1e-2 and "
            ~ shape
            ~ " between "
            ~ tail
            ~ " / 1000 and 1e-3 then "
            ~ scipy
            ~ " end"
        ) %}
    {% endif %}
    {{ return("coalesce(" ~ scipy ~ ", " ~ ours ~ ")") }}
{% endmacro %}
