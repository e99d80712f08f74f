{# The standard normal distribution, by minimax rational approximations. #}

{# P(Z > z) exp(z^2 / 2), for z from 0 to 44. #}
{% macro mills_ratio(z) %}
    {{ eb_sql.polynomial(z, [0.5, 0.7217098891473619, 0.5135760493568797, 0.22957225071038656, 0.06980991484756897, 0.014744977596587541, 0.0021176700466997694, 0.0001906205732316085, 8.379826948307747e-06]) }}
    / {{ eb_sql.polynomial(z, [1.0, 2.241304339098146, 2.315454226925722, 1.4519190312047574, 0.6114572033208813, 0.18025369257243698, 0.03743799312756411, 0.005329216717483093, 0.0004778149186948633, 2.10051111645961e-05]) }}
{% endmacro %}

{% macro normal_tails(t) %}
    select * exclude (nt_z, nt_w, nt_q), case when nt_z < 0 then nt_q else 1 - nt_q end as below, case when nt_z < 0 then 1 - nt_q else nt_q end as above
    from (select *, case when nt_w > 37.5 then 0e0 else exp(-nt_w * nt_w / 2) * {{ eb_sql.mills_ratio("nt_w") }} end as nt_q
    from (select *, (x - a) / b as nt_z, abs((x - a) / b) as nt_w from {{ t }}))
{% endmacro %}

{% macro normal_deviate(t) %}
    select * exclude (nd_l, nd_t), sign(p - 0.5e0) * nd_l
        * {{ eb_sql.polynomial("nd_t", [-2.400602849125103, 0.4602144383504047, 34.519314956813105, -70.89228656158598, 37.007124816470075, 10.337761221385486, -7.382830614843024, -1.584806433520949, -0.07698229039762962, -0.0008364934126867304]) }}
        / {{ eb_sql.polynomial("nd_t", [1.0, -13.129485161482036, 30.510745073702843, -4.62181127096839, -42.29851120106837, 28.199129682052604, 6.787822336186338, -5.2826136661090635, -1.1218281649122366, -0.05443613706247795, -0.0005914876680904596]) }} as z
    from (select *, sqrt(2 + nd_l) as nd_t from (select *, -ln(2e0 * least(p, 1e0 - p)) as nd_l from {{ t }}))
{% endmacro %}
