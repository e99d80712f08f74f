{# The difference of two posteriors from its first six cumulants: Edgeworth's series for the
   probability and the loss, Cornish and Fisher's for the interval (Abramowitz and Stegun 26.2.47-51).
   Exact for normals. `rough` marks the pairs that are too skewed for it. #}
{% macro versus_expansion(paired) %}
    with
        eb__standard as (
            select
                *,
                case
                    when spread > 0
                    then greatest(-40, least(40, - diff / spread))
                    when diff > 0
                    then -40
                    else 40
                end as x,
                0e0 as a,
                1e0 as b
            from ({{ eb_sql.versus_cumulants(paired) }})
        ),
        normal as ({{ eb_sql.stage("normal_tails", ["eb__standard"]) }}),
        {% set weights = {
            3: "g3",
            4: "g4",
            5: "g5",
            6: "(g6 + g3 * g3 / 2)",
            7: "g3 * g4",
            8: "(g4 * g4 / 2 + g3 * g5)",
            9: "g3 * g3 * g3 / 6",
            10: "g3 * g3 * g4 / 2",
            12: "g3 * g3 * g3 * g3 / 24",
        } %}
        series as (
            select
                *,
                x * x as xx,
                exp(- least(xx / 2, 700)) / sqrt(2 * pi()) as density,
                {% for name, drop in {"for_prob": 1, "for_loss": 2}.items() %}
                    {% for order, weight in weights.items() %}
                        {{ "+" if not loop.first }} {{ weight }}
                        * {{ eb_sql.hermite(order - drop) }}
                    {% endfor %} as {{ name }},
                {% endfor %}
                {# The terms of the quantile that are even and odd in the normal deviate. #}
                deviate * deviate as zz,
                g3 * (zz - 1)
                + g5 * (3 + zz * (zz - 6))
                - 6 * g3 * g4 * (2 + zz * (zz - 5))
                + g3 * g3 * g3 * (34 + zz * (24 * zz - 106)) / 3 as even,
                deviate * (
                    1
                    + g4 * (zz - 3)
                    - g3 * g3 * (2 * zz - 5)
                    + g6 * (15 + zz * (zz - 10))
                    - 1.5 * g4 * g4 * (29 + zz * (3 * zz - 24))
                    - 4 * g3 * g5 * (21 + zz * (2 * zz - 17))
                    + 3 * g3 * g3 * g4 * (107 + zz * (14 * zz - 103))
                    - g3 * g3 * g3 * g3 * (1511 + zz * (252 * zz - 1688)) / 6
                ) as odd
            from normal
        )
    select
        segment,
        argument,
        family,
        shape,
        m,
        sd,
        control_m,
        control_sd,
        tail,
        {# Far quantiles, and counts on a large scale, magnify the error. #}
        neglected * greatest(1, zz * zz * zz * zz / 200) * greatest(1, least(spread, 100))
        > 4e-5 as rough,
        greatest(0, least(1, above + if(abs(x) < 40, density * for_prob, 0))) as better,
        diff + spread * (even - odd) as low,
        diff + spread * (even + odd) as high,
        greatest(
            0, - diff, if(abs(x) < 40, spread * (x * below + density * (1 + for_loss)), 0)
        ) as loss
    from series
{% endmacro %}

{# The probabilists' Hermite polynomial of x, where xx is x squared. #}
{% macro hermite(degree) %}
    {% set coefficients = [1] %}
    {% for power in range(degree, 1, -2) %}
        {% do coefficients.insert(0, -coefficients[0] * power * (power - 1) // (2 * loop.index)) %}
    {% endfor %}
    {{
        return(
            ("x * " if degree is odd else "")
            ~ eb_sql.polynomial("xx", coefficients | map("string") | list)
        )
    }}
{% endmacro %}
