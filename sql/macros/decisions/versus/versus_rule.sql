{# The nodes for each trial of `versus_quadrature`: `steps` of length `h` from `start`. `over_l` says
   whose density to use, and `apart` that U cannot exceed L + d. #}
{% macro versus_rule(trials) %}
    with
        gaps as (
            select *, if(d > 0, ln(d), -1e300) as ln_d, ln(greatest(1 - d, 1e-300)) as ln_room
            from {{ trials }}
        ),

        {# Where in t each variable lives. Past the knees the integrand is a plain exponential. #}
        spans as (
            select
                *,
                {% for name, sign, logit in [
                    ["u_lo", "", "u.lo"],
                    ["u_hi", "", "u.hi"],
                    ["l_lo", "-", "-l.lo"],
                    ["l_hi", "-", "-l.hi"],
                ] %}
                    {% set short = "(ln_d - ln_room - (" ~ logit ~ "))" %}
                    {{ sign }}if(
                        {{ short }} < -1e-15,
                        {{ logit }} + ln_room + ln(1 - exp(greatest({{ short }}, -40))),
                        -1e300
                    ) as {{ name }},
                {% endfor %}
                least(
                    if(d > 0, ln_d, 0), ln(sqrt(u.a + 1) / (u.n + 2)), ln(sqrt(l.a + 1) / (l.n + 2))
                )
                - 2 as left_knee,
                2 - least(
                    if(d > 0, ln_d, 0), ln(sqrt(u.b + 1) / (u.n + 2)), ln(sqrt(l.b + 1) / (l.n + 2))
                ) as right_knee
            from gaps
        ),

        {# Nodes are even in s, where t = s - exp(left_knee - s) + exp(s - right_knee). #}
        ends as (
            select
                pair,
                task,
                u,
                l,
                ln_d,
                ln_room,
                left_knee,
                right_knee,
                list_transform(
                    [l_lo, least(l_hi, u_hi), greatest(l_lo, u_lo), u_hi],
                    lambda t:greatest(left_knee, least(right_knee, t))
                    - ln(1 + greatest(left_knee - t, 0))
                    + ln(1 + greatest(t - right_knee, 0))
                ) as s,
                l_lo >= u_hi as apart,
                {# The step resolves the curvature of both log densities, as it appears in t. #}
                2
                * pi()
                / sqrt(
                    0.5 * depth * depth
                    + 2
                    * depth
                    * (
                        u.curvature
                        * pow(1 - exp(greatest(-40, least(0, ln_d - ln_room - u.hi))), 2)
                        + l.curvature
                        * pow(1 - exp(greatest(-40, least(0, ln_d - ln_room + l.lo))), 2)
                    )
                ) as h
            from spans
        )
    select
        * exclude (s),
        s[2] - s[1] < s[4] - s[3] as over_l,
        if(over_l, s[1], s[3]) as start,
        if(apart, 0, greatest(0, least(s[2] - s[1], s[4] - s[3]) / h))::bigint as steps
    from ends
{% endmacro %}
