{# The difference of each pair of posteriors: its mean `diff`, standard deviation `spread`, and
   standardised cumulants over their factorials, g3 to g6. #}
{% macro versus_cumulants(paired) %}
    {% set sides = {"1": ["m", "sd", ""], "2": ["control_m", "control_sd", "-"]} %}
    with
        spreads as (
            select *, m - control_m as diff, sqrt(sd * sd + control_sd * control_sd) as spread
            from {{ paired }}
        ),

        {# In units of the spread: each side's variance v, 1 / (alpha + beta) as u, and lean s. #}
        sides as (
            select
                *,
                {% for i, (m, sd, sign) in sides.items() %}
                    if({{ sd }} = 0, 0, pow({{ sd }} / spread, 2)) as v{{ i }},
                    if(
                        shape = 'beta' and {{ sd }} > 0, 1 / {{ eb_sql.beta_size(m, sd) }}, 0
                    ) as u{{ i }},
                    {{ sign }} case
                        when shape = 'normal' or {{ sd }} = 0 or {{ m }} = 0
                        then 0
                        when shape = 'beta'
                        then (1 - 2 * {{ m }}) * u{{ i }} / spread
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
                select
                    *
                    {% for i in sides %}
                        , {{ formula | replace("#", i) }} as k{{ order }}_{{ i }}
                    {% endfor %}
                from {{ "sides" if loop.first else "order" ~ (order - 1) }}
            ){{ "," if not loop.last }}
        {% endfor %}

        {# `neglected` has the form of the first terms left out, with
           constants that make it an upper envelope of the error seen against quadrature. #}
        {% set neglected %}
            v# * (
                abs(s#) * (s# * s# * s# * s# * (12.1 - 12 * v#) + 4 * u# * v# * (u# * v# + s# * s#))
                + 20 * u# * v# * u# * v# * u# * v#
            )
        {% endset %}
    select
        *,
        {% for factorial in [6, 24, 120, 720] %}
            (k{{ loop.index + 2 }}_1 + k{{ loop.index + 2 }}_2)
            / {{ factorial }} as g{{ loop.index + 2 }},
        {% endfor %}
        {{ neglected | replace("#", "1") }} + {{ neglected | replace("#", "2") }} as neglected
    from order6
{% endmacro %}
