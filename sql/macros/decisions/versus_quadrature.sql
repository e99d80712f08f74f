{# Integrals over two independent betas, U and L. #}

{# What the quadrature needs to know of the beta with mean `m` and deviation `sd`, as the struct `law`.
   A point mass becomes a very narrow beta, or at either end of the range a very lopsided one. #}
{% macro versus_laws(sides) %}
    with
        shapes as (
            select
                *,
                case when m in (0, 1) then 0 when sd = 0 then 1e300 else {{ eb_sql.beta_size("m", "sd") }} end as size,
                case m when 0 then 1e-12 when 1 then 1e24 else least(m * size, 1e14 / (1 - m)) end as a,
                case m when 0 then 1e24 when 1 then 1e-12 else least((1 - m) * size, 1e14 / m) end as b
            from {{ sides }}
        ),
        logits as (select pair, side, depth, a, b, a + b as n, ln(a / b) as mode from shapes)
    select
        pair,
        side,
        {
            'a': a, 'b': b, 'n': n, 'mode': mode,
            'lo': mode - {{ eb_sql.logit_reach("b", "a", "depth") }},
            'hi': mode + {{ eb_sql.logit_reach("a", "b", "depth") }},
            'ln_m': -{{ eb_sql.softplus("-mode") }},
            'ln_rest': -{{ eb_sql.softplus("mode") }},
            'ln_peak': ln(a / n * b / (2 * pi())) / 2 + {{ eb_sql.stirling_remainder("n") }}
            - {{ eb_sql.stirling_remainder("a") }} - {{ eb_sql.stirling_remainder("b") }}
        } as law
    from logits
{% endmacro %}

{# For each trial of laws `u` and `l` and a gap d >= 0: `beyond` = P(U - L > d), the `density` of U - L
   at d, and, where d is 0, `excess` = E max(U - L, 0).

   With L = (1 - d) / (1 + exp(-t)) and U = L + d, the integrand is smooth and vanishes at both ends
   of t, so the trapezoid rule converges exponentially (Trefethen and Weideman 2014). It is the
   density of one variable times the tail of the other, whichever way round needs fewer nodes. #}
{% macro versus_quadrature(trials) %}
    with
        gaps as (select *, if(d > 0, ln(d), -1e300) as ln_d, ln(greatest(1 - d, 1e-300)) as ln_room from {{ trials }}),

        {# Where in t each variable lives. Past the knees the integrand is a plain exponential. #}
        spans as (
            select
                *,
                {% for name, sign, logit in [["u_lo", "", "u.lo"], ["u_hi", "", "u.hi"], ["l_lo", "-", "-l.lo"], ["l_hi", "-", "-l.hi"]] %}
                    {% set short = "(ln_d - ln_room - (" ~ logit ~ "))" %}
                    {{ sign }}if({{ short }} < -1e-15, {{ logit }} + ln_room + ln(1 - exp(greatest({{ short }}, -40))), -1e300) as {{ name }},
                {% endfor %}
                least(if(d > 0, ln_d, 0), ln(sqrt(u.a + 1) / (u.n + 2)), ln(sqrt(l.a + 1) / (l.n + 2))) - 2 as left_knee,
                2 - least(if(d > 0, ln_d, 0), ln(sqrt(u.b + 1) / (u.n + 2)), ln(sqrt(l.b + 1) / (l.n + 2))) as right_knee
            from gaps
        ),

        {# Nodes are even in s, where t = s - exp(left_knee - s) + exp(s - right_knee). #}
        ends as (
            select
                pair, task, u, l, ln_d, ln_room, left_knee, right_knee,
                list_transform(
                    [l_lo, least(l_hi, u_hi), greatest(l_lo, u_lo), u_hi],
                    lambda t: greatest(left_knee, least(right_knee, t)) - ln(1 + greatest(left_knee - t, 0)) + ln(1 + greatest(t - right_knee, 0))
                ) as s,
                l_lo >= u_hi as apart,
                {# The step resolves the curvature of both log densities, as it appears in t. #}
                2 * pi() / sqrt(
                    170 + 2 * depth * (
                        u.a / u.n * u.b * pow(1 - exp(greatest(-40, least(0, ln_d - ln_room - u.hi))), 2)
                        + l.a / l.n * l.b * pow(1 - exp(greatest(-40, least(0, ln_d - ln_room + l.lo))), 2)
                    )
                ) as h
            from spans
        ),
        rules as (
            select
                * exclude (s),
                s[2] - s[1] < s[4] - s[3] as over_l,
                if(over_l, s[1], s[3]) as start,
                if(apart, 0, greatest(0, least(s[2] - s[1], s[4] - s[3]) / h))::bigint as steps
            from ends
        ),
        nodes as (select *, start + h * unnest(range(steps + 1)) as s from rules),
        stretched as (select *, exp(greatest(left_knee - s, -700)) as pull, exp(greatest(s - right_knee, -700)) as push, s - pull + push as along from nodes),
        bent as (select *, {{ eb_sql.softplus("ln_d - along") }} as u_bend, {{ eb_sql.softplus("ln_d + along") }} as l_bend from stretched),
        logits as (select *, along - ln_room + u_bend as u_t, along + ln_room - l_bend as l_t from bent),
        logs as (select *, {{ eb_sql.softplus("-abs(u_t)") }} as u_log, {{ eb_sql.softplus("-abs(l_t)") }} as l_log from logits),

        {# Log densities of the logits. Near the mode a series avoids cancellation between huge shapes. #}
        densities as (
            select
                *,
                {% for v in "ul" %}
                    {% set off = "(" ~ v ~ "_t - " ~ v ~ ".mode)" %}
                    {{ v }}.ln_peak - if(
                        abs{{ off }} < 2e-3,
                        {{ v }}.a / {{ v }}.n * {{ v }}.b * {{ off }} * {{ off }} / 2
                        * (1 + {{ off }} * (({{ v }}.b - {{ v }}.a) / {{ v }}.n / 3 + {{ off }} * (1 / 12 - {{ v }}.a / {{ v }}.n * {{ v }}.b / {{ v }}.n / 2))),
                        {{ v }}.a * ({{ v }}.ln_m + {{ v }}_log + greatest(-{{ v }}_t, 0)) + {{ v }}.b * ({{ v }}.ln_rest + {{ v }}_log + greatest({{ v }}_t, 0))
                    ) as {{ v }}_density,
                {% endfor %}
            from logs
        ),
        eb__nodes as (
            select
                pair,
                task,
                if(over_l, u_t, -l_t) as t,
                if(over_l, u.a, l.b) as alpha,
                if(over_l, u.b, l.a) as beta,
                if(apart, 0, h * (1 + pull + push)) as dt,
                dt * exp(greatest(-700, if(over_l, l_density - l_bend, u_density - u_bend))) as weight,
                dt * exp(greatest(-700, least(300, l_density - l_bend + u_density + abs(u_t) + 2 * u_log))) as joint,
                {# The other variable's expected excess at this node is lead * tail + rest. #}
                if(task = 0, if(over_l, 1, -1) * (if(over_l, u.a / u.n, l.a / l.n) - exp(greatest(-700, least(u_t, 0) - u_log))), 0) as lead,
                if(task = 0, exp(greatest(-700, if(over_l, u_density, l_density))) / if(over_l, u.n, l.n), 0) as rest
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
