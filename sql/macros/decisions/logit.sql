{# Beta posteriors on the logit axis, where ranks and comparisons are integrated. There every
   density is smooth and bounded, and a shape of 0.001, with half its mass below 1e-300, is no trouble.
   A gamma is the beta with the same mean and variance, on a range 1e8 times as long as its own. #}
{# The length of that range, for posteriors whose mean plus standard deviation is at most `reach`. #}
{% macro beta_range(shape, reach) %}
    case when {{ shape }} = 'gamma' then 1e8 * {{ reach }} + 1e-280 else 1e0 end
{% endmacro %}

{# ln(1 + exp(t)), to full precision for any t. #}
{% macro softplus(t) %}
    {{
        return(
            "(greatest(" ~ t ~ ", 0) + 2 * atanh(1 / (1 + 2 * exp(least(abs(" ~ t ~ "), 700)))))"
        )
    }}
{% endmacro %}

{# How far the logit of Beta(a, b) can rise above ln(a / b), but for a chance of about exp(-depth).
   It is the difference of two log gammas; this joins a Chernoff bound on each. #}
{% macro logit_reach(a, b, depth) %}
    {% set up, down = depth ~ " / " ~ a, depth ~ " / " ~ b %}
    sqrt(
        pow(ln(1 + {{ up }} + sqrt(2 * {{ up }})), 2)
        + pow(1 + {{ down }} - exp(- least({{ down }} + sqrt(2 * {{ down }}), 40)), 2)
    )
{% endmacro %}

{# Adds `upper`, the chance that the logit of Beta(`alpha`, `beta`) exceeds `t`. #}
{% macro logit_tails(points) %}
    with
        eb__nearer_end as (
            select
                *,
                1 / (1 + exp(least(abs(t), 200))) as x,
                if(t < 0, alpha, beta) as a,
                if(t < 0, beta, alpha) as b
            from {{ points }}
        ),
        areas as ({{ eb_sql.stage("beta_tails", ["eb__nearer_end"]) }})
    {# Beyond the cap the tail is a power of x. #}
    select
        * exclude (x, a, b, below, above),
        abs((t < 0)::int - below * exp(- least(a * greatest(abs(t) - 200, 0), 700))) as upper
    from areas
{% endmacro %}
