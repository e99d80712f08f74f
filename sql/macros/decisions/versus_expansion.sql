{# The difference of two posteriors from its first six cumulants: Edgeworth's series for the
   probability and the loss, Cornish and Fisher's for the interval (Abramowitz and Stegun 26.2.47-51).
   Exact for normals. `rough` marks the pairs that are too skewed for it. #}
{% macro versus_expansion(paired) %}
    {% set sides = {"1": ["m", "sd", ""], "2": ["control_m", "control_sd", "-"]} %}
    with
        spreads as (select *, m - control_m as diff, sqrt(sd * sd + control_sd * control_sd) as spread from {{ paired }}),

        {# In units of the spread: each side's variance v, 1 / (alpha + beta) as u, and lean s. #}
        sides as (
            select
                *,
                {% for i, (m, sd, sign) in sides.items() %}
                    if({{ sd }} = 0, 0, pow({{ sd }} / spread, 2)) as v{{ i }},
                    if(shape = 'beta' and {{ sd }} > 0, 1 / {{ eb_sql.beta_size(m, sd) }}, 0) as u{{ i }},
                    {{ sign }}case
                        when shape = 'normal' or {{ sd }} = 0 or {{ m }} = 0 then 0
                        when shape = 'beta' then (1 - 2 * {{ m }}) * u{{ i }} / spread
                        else {{ sd }} / {{ m }} * {{ sd }} / spread
                    end as s{{ i }},
                {% endfor %}
            from spreads
        ),

        {# Cumulants, by the recurrence that Pearson's distributions share. #}
        {% set recurrence = [
            "2 * s# * v# / (1 + 2 * u#)",
            "3 * (s# * k3_# - 2 * u# * v# * v#) / (1 + 3 * u#)",
            "4 * (s# * k4_# - 6 * u# * v# * k3_#) / (1 + 4 * u#)",
            "5 * (s# * k5_# - u# * (8 * v# * k4_# + 6 * k3_# * k3_#)) / (1 + 5 * u#)",
        ] %}
        {% for formula in recurrence %}
            {% set order = loop.index + 2 %}
            order{{ order }} as (
                select * {% for i in sides %}, {{ formula | replace("#", i) }} as k{{ order }}_{{ i }} {% endfor %}
                from {{ "sides" if loop.first else "order" ~ (order - 1) }}
            ),
        {% endfor %}

        {# g is a cumulant over its factorial. `neglected` has the form of the first terms left out, with
           constants that make it an upper envelope of the error seen against quadrature. #}
        {% set neglected %}
            v# * (
                abs(s#) * (s# * s# * s# * s# * (12.1 - 12 * v#) + 4 * u# * v# * (u# * v# + s# * s#))
                + 20 * u# * v# * u# * v# * u# * v#
            )
        {% endset %}
        eb__standard as (
            select
                eb__result, shape, m, sd, control_m, control_sd, tail, deviate, diff, spread,
                {% for factorial in [6, 24, 120, 720] %}
                    (k{{ loop.index + 2 }}_1 + k{{ loop.index + 2 }}_2) / {{ factorial }} as g{{ loop.index + 2 }},
                {% endfor %}
                {% for i in sides %}
                    {{ "+" if not loop.first }} {{ neglected | replace("#", i) }}
                {% endfor %} as neglected,
                case when spread > 0 then greatest(-40, least(40, -diff / spread)) when diff > 0 then -40 else 40 end as x,
                0e0 as a,
                1e0 as b
            from order6
        ),
        normal as ({{ eb_sql.stage("normal_tails", ["eb__standard"]) }}),
        {% set weights = {
            3: "g3", 4: "g4", 5: "g5", 6: "(g6 + g3 * g3 / 2)", 7: "g3 * g4", 8: "(g4 * g4 / 2 + g3 * g5)",
            9: "g3 * g3 * g3 / 6", 10: "g3 * g3 * g4 / 2", 12: "g3 * g3 * g3 * g3 / 24",
        } %}
        series as (
            select
                *,
                x * x as xx,
                exp(-least(xx / 2, 700)) / sqrt(2 * pi()) as density,
                {% for name, drop in {"for_prob": 1, "for_loss": 2}.items() %}
                    {% for order, weight in weights.items() %}
                        {{ "+" if not loop.first }} {{ weight }} * {{ eb_sql.hermite(order - drop) }}
                    {% endfor %} as {{ name }},
                {% endfor %}
                {# The terms of the quantile that are even and odd in the normal deviate. #}
                deviate * deviate as zz,
                g3 * (zz - 1) + g5 * (3 + zz * (zz - 6)) - 6 * g3 * g4 * (2 + zz * (zz - 5))
                + g3 * g3 * g3 * (34 + zz * (24 * zz - 106)) / 3 as even,
                deviate * (
                    1 + g4 * (zz - 3) - g3 * g3 * (2 * zz - 5) + g6 * (15 + zz * (zz - 10))
                    - 1.5 * g4 * g4 * (29 + zz * (3 * zz - 24)) - 4 * g3 * g5 * (21 + zz * (2 * zz - 17))
                    + 3 * g3 * g3 * g4 * (107 + zz * (14 * zz - 103))
                    - g3 * g3 * g3 * g3 * (1511 + zz * (252 * zz - 1688)) / 6
                ) as odd
            from normal
        )
    select
        eb__result, shape, m, sd, control_m, control_sd, tail,
        {# Far quantiles, and counts on a large scale, magnify the error. #}
        neglected * greatest(1, zz * zz * zz * zz / 200) * greatest(1, least(spread, 100)) > 4e-5 and diff is not null as rough,
        if(diff + spread is null, null, greatest(0, least(1, above + if(abs(x) < 40, density * for_prob, 0)))) as better,
        diff + spread * (even - odd) as low,
        diff + spread * (even + odd) as high,
        if(diff + spread is null, null, greatest(0, -diff, if(abs(x) < 40, spread * (x * below + density * (1 + for_loss)), 0))) as loss
    from series
{% endmacro %}

{# The probabilists' Hermite polynomial of x, where xx is x squared. #}
{% macro hermite(degree) %}
    {% set coefficients = [1] %}
    {% for power in range(degree, 1, -2) %}
        {% do coefficients.insert(0, -coefficients[0] * power * (power - 1) // (2 * loop.index)) %}
    {% endfor %}
    {{ return(("x * " if degree is odd else "") ~ eb_sql.polynomial("xx", coefficients | map("string") | list)) }}
{% endmacro %}
