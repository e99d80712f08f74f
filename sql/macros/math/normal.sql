{# The standard normal distribution, as steps (engine/steps.sql). Both rational functions are
   near-minimax fits in relative error. #}
{# {below} and {above}, the tail areas at {z}. The smaller is exp(-z^2 / 2) times Mills's ratio. #}
{% macro normal_tail_steps() %}
    {% set top = eb_sql.polynomial(
        "{w}",
        [
            0.5,
            0.7217098891473619,
            0.5135760493568797,
            0.22957225071038656,
            0.06980991484756897,
            0.014744977596587541,
            0.0021176700466997694,
            0.0001906205732316085,
            8.379826948307747e-06,
        ],
    ) %}
    {% set bottom = eb_sql.polynomial(
        "{w}",
        [
            1.0,
            2.241304339098146,
            2.315454226925722,
            1.4519190312047574,
            0.6114572033208813,
            0.18025369257243698,
            0.03743799312756411,
            0.005329216717483093,
            0.0004778149186948633,
            2.10051111645961e-05,
        ],
    ) %}
    {{
        return(
            [
                {"w": "case when abs({z}) < 1e-20 then 0e0 else abs({z}) end"},
                {
                    "smaller": "case when {w} > 37.6 then 0e0 when {w} >= 0 then exp(-{w} * {w} / 2) * "
                    ~ top
                    ~ " / "
                    ~ bottom
                    ~ " end"
                },
                {
                    "below": "case when {z} < 0 then {smaller} else 1 - {smaller} end",
                    "above": "case when {z} < 0 then 1 - {smaller} else {smaller} end",
                },
            ]
        )
    }}
{% endmacro %}

{# {z}, the quantile at {p}. Its factor ln(2p) keeps it accurate near the median as well. #}
{% macro normal_quantile_steps() %}
    {% set top = eb_sql.polynomial(
        "{root}",
        [
            -2.400602849125103,
            0.4602144383504047,
            34.519314956813105,
            -70.89228656158598,
            37.007124816470075,
            10.337761221385486,
            -7.382830614843024,
            -1.584806433520949,
            -0.07698229039762962,
            -0.0008364934126867304,
        ],
    ) %}
    {% set bottom = eb_sql.polynomial(
        "{root}",
        [
            1.0,
            -13.129485161482036,
            30.510745073702843,
            -4.62181127096839,
            -42.29851120106837,
            28.199129682052604,
            6.787822336186338,
            -5.2826136661090635,
            -1.1218281649122366,
            -0.05443613706247795,
            -0.0005914876680904596,
        ],
    ) %}
    {{ return([
        {"depth": "0 - ln(2e0 * least({p}, 1e0 - {p}))"},
        {"root": "sqrt(2 + {depth})"},
        {"z": "sign({p} - 0.5e0) * {depth} * " ~ top ~ " / " ~ bottom},
    ]) }}
{% endmacro %}
