{# Tests of a prior table, flat or regression. Each returns the segments that fail. #}
{% test prior_fitted(model, allowed=["ok", "no_spread"]) %}
    select distinct eb_segment, status
    from {{ model }} as priors
    where coalesce(status, '') not in ('{{ eb_sql.as_list(allowed) | join("', '") }}')
    union all
    select null, 'the table is empty'
    from {{ model }} as priors
    having count(*) = 0
{% endtest %}

{% test enough_units(model, at_least=10) %}
    select distinct eb_segment, units
    from {{ model }} as priors
    where coalesce(units, 0) < {{ at_least }}
    union all
    select null, 0
    from {{ model }} as priors
    having count(*) = 0
{% endtest %}

{# honest_sd is the yardstick because it stays positive where a plug-in prior has no spread. A
   segment that only one of the tables has counts as drift. #}
{% test prior_stable(model, stored, mean_shift=0.5, sd_ratio=2) %}
    with
        {% for name, table in [("eb__new", model), ("eb__old", stored)] %}
            {{ name }} as (
                select distinct
                    eb_segment,
                    family,
                    {{ eb_sql.double("prior_mean") }} as mean,
                    {{ eb_sql.double("honest_sd") }} as sd
                from {{ table }} as priors
            ){{ "," if not loop.last }}
        {% endfor %}
    select
        coalesce(n.eb_segment, o.eb_segment) as eb_segment,
        n.mean,
        o.mean as stored_mean,
        n.sd,
        o.sd as stored_sd
    from eb__new as n
    full join eb__old as o on n.eb_segment = o.eb_segment and n.family = o.family
    where
        not coalesce(
            abs(n.mean - o.mean) <= {{ mean_shift }} * o.sd
            and n.sd <= {{ sd_ratio }} * o.sd
            and o.sd <= {{ sd_ratio }} * n.sd,
            false
        )
{% endtest %}
