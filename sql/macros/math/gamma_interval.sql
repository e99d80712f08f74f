{# The gamma's interval, as in intervals.sql. It also adds `tail`, and each row's `place` on the grid.

   For one tail, u is a smooth function of the shape alone. So the ends are solved once on a grid of
   shapes, and each row reads them off a quartic. The grid is even in ln(1 + 1 / sqrt(shape)), which
   reaches an infinite shape at 0, where u is 0. Below its least shape, both ends underflow. #}
{% macro gamma_interval(t, level) %}
    {% set position = eb_sql.gamma_position("greatest(a, " ~ eb_sql.least_gamma_shape() ~ ")") %}
    {% set scope = {"a": "a", "b": "b"} %}
    {% set curves = {"centre": eb_sql.link_centre()} %}
    {% for end in ["low", "high"] %}
        {% set coefficients = [] %}
        {% for power in range(5) %} {% do coefficients.append("_" ~ end ~ power) %} {% endfor %}
        {% do curves.update({end: eb_sql.polynomial("(place - _cell)", coefficients)}) %}
    {% endfor %}
    {% set linked = {"low": "{centre} + {low}", "high": "{centre} + greatest({low}, {high})"} %}
    {% set layers = eb_sql.layers([curves, linked], scope, "_row_") %}
    {% set placed %}
        (
            select shapes.*, tail, {{ position }} as place
            from {{ t }} as shapes
            cross join {{ eb_sql.broadcast(level) }} as level {{ eb_sql.fence() }}
        )
    {% endset %}
    {% set quartics = "(" ~ eb_sql.few_rows(eb_sql.gamma_quartics(level)) ~ ")" %}
    {% set joined = (
        "join "
        ~ eb_sql.broadcast(quartics)
        ~ " as quartics on _cell = cast(floor(place) as int)"
    ) %}
    {{
        return(
            eb_sql.extended(
                placed,
                layers,
                eb_sql.interval_ends("gamma", "tail", scope.low, scope.high),
                joined,
            )
        )
    }}
{% endmacro %}

{# Cells to a unit of the grid's scale. This many keep a quartic's error near 1e-10. #}
{% macro gamma_cells() %} {{ return("96e0") }} {% endmacro %}
{% macro gamma_position(shape) %}
    {{ return(eb_sql.gamma_cells() ~ " * ln(1e0 + 1e0 / sqrt(" ~ shape ~ "))") }}
{% endmacro %}
{% macro least_gamma_shape() %} {{ return("tail / 1500e0") }} {% endmacro %}

{# Each cell's coefficients in the place within it, from its five evenly spaced nodes. #}
{% macro gamma_quartics(level) %}
    {% set stencils = [
        [3, 0, 0, 0, 0],
        [-25, 48, -36, 16, -3],
        [70, -208, 228, -112, 22],
        [-80, 288, -384, 224, -48],
        [32, -128, 192, -128, 32],
    ] %}
    {% set scope = {"p": "tail", "z": "z"} %}
    {% set endless = eb_sql.endless_shape() %}
    {% set shape = {
        "shape": "power(greatest(exp((cell + node / 4e0) / "
        ~ eb_sql.gamma_cells()
        ~ ") - 1e0, 1e-15), -2e0)"
    } %}
    {% set shapes = {
        "a": "case when side > 0 then {shape} else " ~ endless ~ " end",
        "b": "case when side > 0 then " ~ endless ~ " else {shape} end",
    } %}
    {% set layers = eb_sql.layers([shape, shapes] + eb_sql.quantile_steps(), scope, "_") %}
    {% set last = "cast(ceil(" ~ eb_sql.gamma_position(eb_sql.least_gamma_shape()) ~ ") as int)" %}
    {% set nodes %}
        select *
        from (select tail, z, {{ eb_sql.counting_to(last) }} as cell from {{ level }} as level) cells
        cross join (values (0), (1), (2), (3), (4)) nodes(node)
        cross join (values (1), (-1)) sides(side)
    {% endset %}
    select
        {% for end, side in [("low", 1), ("high", -1)] %}
            {% for stencil in stencils %}
                sum(
                    case
                        when side = {{ side }}
                        then
                            {{ eb_sql.element("(" ~ eb_sql.array_of(stencil) ~ ")", "node + 1") }}
                            * u
                    end
                )
                / {{ 3 * side }} as _{{ end }}{{ loop.index0 }},
            {% endfor %}
        {% endfor %}
        cast(cell as int) as _cell
    from ({{ eb_sql.extended("(" ~ nodes ~ ")", layers, {"u": scope.u}) }}) solved
    group by cell
{% endmacro %}
