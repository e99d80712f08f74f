{# For each trial of independent betas `u` and `l` (see versus_laws) and
   a gap d >= 0: `beyond` = P(U - L > d), the `density` of U - L
   at d, and, where d is 0, `excess` = E max(U - L, 0).

   With L = (1 - d) / (1 + exp(-t)) and U = L + d, the integrand is smooth and vanishes at both ends
   of t, so the trapezoid rule converges exponentially (Trefethen and Weideman 2014). It is the
   density of one variable times the tail of the other, whichever way round needs fewer nodes. #}
{% macro versus_quadrature(trials) %}
    with
        rules as ({{ eb_sql.versus_rule(trials) }}),
        nodes as (select *, start + h * unnest(range(steps + 1)) as s from rules),
        stretched as (
            select
                *,
                exp(greatest(left_knee - s, -700)) as pull,
                exp(greatest(s - right_knee, -700)) as push,
                s - pull + push as along
            from nodes
        ),

        {# The logits of U and L at each node. exp(-bend) is a logit's slope in t. #}
        bent as (
            select
                *,
                {{ eb_sql.softplus("ln_d - along") }} as u_bend,
                {{ eb_sql.softplus("ln_d + along") }} as l_bend
            from stretched
        ),
        logits as (
            select *, along - ln_room + u_bend as u_t, along + ln_room - l_bend as l_t from bent
        ),
        logs as (
            select
                *,
                {{ eb_sql.softplus("-abs(u_t)") }} as u_log,
                {{ eb_sql.softplus("-abs(l_t)") }} as l_log
            from logits
        ),

        densities as (
            select
                *,
                {{ eb_sql.logit_log_density("u") }} as u_density,
                {{ eb_sql.logit_log_density("l") }} as l_density
            from logs
        ),
        eb__nodes as (
            select
                pair,
                task,
                if(over_l, u_t, - l_t) as t,
                if(over_l, u.a, l.b) as alpha,
                if(over_l, u.b, l.a) as beta,
                if(apart, 0, h * (1 + pull + push)) as dt,
                dt
                * exp(greatest(-700, if(over_l, l_density - l_bend, u_density - u_bend))) as weight,
                dt * exp(
                    greatest(
                        -700, least(300, l_density - l_bend + u_density + abs(u_t) + 2 * u_log)
                    )
                ) as joint,
                {# The other variable's expected excess at this node is lead * tail + rest. #}
                if(
                    task = 0,
                    if(over_l, 1, -1) * (
                        if(over_l, u.a / u.n, l.a / l.n)
                        - exp(greatest(-700, least(u_t, 0) - u_log))
                    ),
                    0
                ) as lead,
                if(
                    task = 0,
                    exp(greatest(-700, if(over_l, u_density, l_density))) / if(over_l, u.n, l.n),
                    0
                ) as rest
            from densities
        ),
        areas as ({{ eb_sql.stage("logit_tails", ["eb__nodes"]) }})
    select
        pair,
        task,
        sum(weight * upper) as beyond,
        sum(joint) as density,
        sum(weight * (lead * upper + rest)) as excess
    from areas
    group by all
{% endmacro %}
