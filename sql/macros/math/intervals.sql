{# The stages that add `low` and `high` to a table `t`, all of whose columns pass through. It has
   the parameters `a` and `b`, the area `tail` left out on each side, and `z`, the normal quantile
   of 1 - tail. The last two are the same on every row. #}
{# The upper end is the lower end of the mirrored distribution. The two run side by side. #}
{% macro beta_interval(t) %}
    {% set low = eb_sql.as_doubles(["a", "b", "z"]) %}
    {% do low.update({"p": eb_sql.double("tail")}) %}
    {% set shared = eb_sql.quantile_shared_steps() %}
    {% do shared[0].update({"centre": eb_sql.link_centre()}) %}
    {% set layers = eb_sql.layers(shared, low, "_") %}
    {% set high = dict(
        low, a=low.b, b=low.a, left_offset=low.right_offset, right_offset=low.left_offset
    ) %}
    {% set lows = eb_sql.layers(eb_sql.quantile_end_steps("{shift} - {reach}"), low, "_low_") %}
    {% set highs = eb_sql.layers(eb_sql.quantile_end_steps("-{shift} - {reach}"), high, "_high_") %}
    {% for layer in lows %} {% do layers.append(dict(layer, **highs[loop.index0])) %} {% endfor %}
    {% set ends = eb_sql.interval_ends(
        "beta", low.centre ~ " + " ~ low.u, low.centre ~ " - " ~ high.u
    ) %}
    {{ return(eb_sql.extended(t, layers, ends)) }}
{% endmacro %}

{# For one tail, u is a smooth function of ln(shape) alone. So the ends are solved at five nodes
   across each cell of that scale that holds a row, and rows read them off a quartic. #}
{% macro gamma_interval(t) %}
    {% set position = "256 * least(greatest(ln(" ~ eb_sql.double("a") ~ "), -100), 70)" %}
    {% set cell = "floor(" ~ position ~ " / 4)" %}
    {% set scope = eb_sql.as_doubles(["a", "b"]) %}
    {% set read = {"centre": eb_sql.link_centre(), "place": position ~ " - 4 * _cell - 2"} %}
    {% set curves = {} %}
    {% for end in ["low", "high"] %}
        {% set coefficients = [] %}
        {% for power in range(5) %}
            {% do read.update({end ~ power: "_" ~ end ~ power}) %}
            {% do coefficients.append("{" ~ end ~ power ~ "}") %}
        {% endfor %}
        {% do curves.update({end: "{centre} + " ~ eb_sql.polynomial("{place}", coefficients)}) %}
    {% endfor %}
    {% set layers = eb_sql.layers([read, curves], scope, "_row_") %}
    {% set joined = (
        "left join (" ~ eb_sql.gamma_quartics(t, cell) ~ ") quartics on _cell = " ~ cell
    ) %}
    {{
        return(
            eb_sql.extended(
                t, layers, eb_sql.interval_ends("gamma", scope.low, scope.high), joined
            )
        )
    }}
{% endmacro %}

{# Each cell's coefficients, from the five-point differences. There are at most 10,881 cells; the
   limit only tells the planner that this is the small side of the join. #}
{% macro gamma_quartics(t, cell) %}
    {% set stencils = [
        [0, 0, 24, 0, 0],
        [2, -16, 0, 16, -2],
        [-1, 16, -30, 16, -1],
        [-2, 4, 0, -4, 2],
        [1, -4, 6, -4, 1],
    ] %}
    {% set scope = {"p": eb_sql.double("tail"), "z": eb_sql.double("z")} %}
    {% set shape, endless = "exp((4 * cell + node) / 256e0)", eb_sql.endless_shape() %}
    {% set shapes = {
        "a": "case when side > 0 then " ~ shape ~ " else " ~ endless ~ " end",
        "b": "case when side > 0 then " ~ endless ~ " else " ~ shape ~ " end",
    } %}
    {% set layers = eb_sql.layers([shapes] + eb_sql.quantile_steps(), scope, "_") %}
    {% set nodes %}
        select *
        from (select {{ cell }} as cell, max(tail) as tail, max(z) as z from {{ t }} as given group by 1) cells
        cross join (values (0), (1), (2), (3), (4)) nodes(node)
        cross join (values (1), (-1)) sides(side)
    {% endset %}
    select
        {% for end in ["low", "high"] %}
            {% for stencil in stencils %}
                (
                    0
                    {% for weight in stencil %}
                        {% if weight %} + {{ weight }} * {{ end }}{{ loop.index0 }}{% endif %}
                    {% endfor %}
                )
                / 24 as _{{ end }}{{ loop.index0 }},
            {% endfor %}
        {% endfor %}
        cell as _cell
    from
        (
            select
                {% for node in range(5) %}
                    max(
                        case when node = {{ node }} and side > 0 then {{ scope.u }} end
                    ) as low{{ node }},
                    max(
                        case when node = {{ node }} and side < 0 then -{{ scope.u }} end
                    ) as high{{ node }},
                {% endfor %}
                cell
            from ({{ eb_sql.stacked(nodes, layers) }}) solved
            group by cell
        ) by_cell
    limit 11000
{% endmacro %}

{# The output columns, from the links of the two ends. #}
{% macro interval_ends(family, low_link, high_link) %}
    {% set low = eb_sql.unlinked(family).format(y="(" ~ low_link ~ ")") %}
    {% set high = eb_sql.unlinked(family).format(
        y="greatest(" ~ low_link ~ ", " ~ high_link ~ ")"
    ) %}
    {{
        return(
            {
                "low": eb_sql.or_scipy(family, "false", low),
                "high": eb_sql.or_scipy(family, "true", high),
            }
        )
    }}
{% endmacro %}

{# SciPy's value instead of `ours`, as the variable eb_sql_quantile asks. The UDF gives NULL where
   SciPy is not accurate. It is never the faster of the two, but it is the more accurate when a
   shape is so small that its far tail is the complement of an area very near 1. #}
{% macro or_scipy(family, upper, ours) %}
    {% set route = var("eb_sql_quantile", "sql") %}
    {% set routes = ["auto", "sql", "udf"] %}
    {% if route not in routes %}
        {% do exceptions.raise_compiler_error(eb_sql.must_be("quantile", routes) ~ route) %}
    {% endif %}
    {% if route == "sql" %} {{ return(ours) }} {% endif %}
    {% set scipy = "eb_udf_" ~ family ~ "_quantile(tail, a, b, " ~ upper ~ ")" %}
    {% if route == "auto" %}
        {% set shape = "least(a, b)" if family == "beta" else "a" %}
        {% set scipy = (
            "case when tail < 1e-2 and "
            ~ shape
            ~ " between tail / 1000 and 1e-3 then "
            ~ scipy
            ~ " end"
        ) %}
    {% endif %}
    {{ return("coalesce(" ~ scipy ~ ", " ~ ours ~ ")") }}
{% endmacro %}
