{# What the quadrature needs to know of the beta with mean `m` and deviation `sd`, as the struct `law`.
   A point mass becomes a very narrow beta, or at either end of the range a very lopsided one. #}
{% macro versus_laws(sides) %}
    with
        shapes as (
            select
                *,
                case
                    when m in (0, 1)
                    then 0
                    when sd = 0
                    then 1e300
                    else {{ eb_sql.beta_size("m", "sd") }}
                end as size,
                case
                    m when 0 then 1e-12 when 1 then 1e24 else least(m * size, 1e14 / (1 - m))
                end as a,
                case
                    m when 0 then 1e24 when 1 then 1e-12 else least((1 - m) * size, 1e14 / m)
                end as b
            from {{ sides }}
        ),
        logits as (
            select pair, side, depth, a, b, a + b as n, a / n * b as curvature, ln(a / b) as mode
            from shapes
        )
    select
        pair,
        side,
        {
            'a':a,
            'b':b,
            'n':n,
            'curvature':curvature,
            'mode':mode,
            'lo':mode - {{ eb_sql.logit_reach("b", "a", "depth") }},
            'hi':mode + {{ eb_sql.logit_reach("a", "b", "depth") }},
            'ln_m': -{{ eb_sql.softplus("-mode") }},
            'ln_rest': -{{ eb_sql.softplus("mode") }},
            'ln_peak':ln(curvature / (2 * pi())) / 2
            + {{ eb_sql.stirling_remainder("n") }}
            - {{ eb_sql.stirling_remainder("a") }}
            - {{ eb_sql.stirling_remainder("b") }}
        } as law
    from logits
{% endmacro %}

{# The log density of the logit of law `v`, at the column v_t, where v_log is ln(1 + exp(-|v_t|)).
   Near the mode a series avoids cancellation between huge shapes. #}
{% macro logit_log_density(v) %}
    {% set formula %}
        #.ln_peak - case
            when abs(@) < 2e-3
            then #.curvature * @ * @ / 2 * (1 + @ * ((#.b - #.a) / #.n / 3 + @ * (1 / 12 - #.curvature / #.n / 2)))
            else #.a * (#.ln_m + #_log + greatest(-#_t, 0)) + #.b * (#.ln_rest + #_log + greatest(#_t, 0))
        end
    {% endset %}
    {{ return(formula | replace("@", "(#_t - #.mode)") | replace("#", v)) }}
{% endmacro %}
