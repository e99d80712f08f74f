{# Is each unit's true value beyond a threshold? Adds eb_prob and eb_qvalue. #}
{% macro above(result, threshold, per=none) %}
    {{
        eb_sql.decision(
            result, per, threshold, "true", "threshold_answers", ["eb_prob", "eb_qvalue"]
        )
    }}
{% endmacro %}

{% macro below(result, threshold, per=none) %}
    {{
        eb_sql.decision(
            result, per, threshold, "false", "threshold_answers", ["eb_prob", "eb_qvalue"]
        )
    }}
{% endmacro %}

{# `argument` is the threshold, and `setting` is true for "above". #}
{% macro threshold_answers(cases) %}
    {% set case = "segment, argument, family, m, sd" %}
    {% set x = eb_sql.number("argument") %}
    {% set failed %}
        case
            when {{ x }} in (0, 1) then {{ eb_sql.text("argument") }} in ('true', 'false')
            else argument is not null and coalesce({{ x }} = {{ eb_sql.double("'NaN'") }}, true)
        end
    {% endset %}
    {% set message = "'threshold must be a number, not ', argument, '. Give a value or an unquoted column, and no comparison'" %}
    with
        {# The `else` keeps the optimiser from deciding that x is always NULL and skipping the check. #}
        thresholds as (
            select
                *, case when {{ eb_sql.require_not(failed, message) }} then {{ x }} else 0 end as x
            from {{ cases }} as c
        ),

        {# A point mass, or a threshold outside the support, leaves no doubt. #}
        routed as {{ eb_sql.once() }} (
            select
                {{ case }},
                setting,
                copies,
                x,
                case
                    when sd = 0 or not {{ eb_sql.is_finite("x") }}
                    then 'certain'
                    when shape <> 'normal' and m = 0 or shape = 'beta' and m = 1
                    then 'certain'
                    when shape <> 'normal' and x <= 0 or shape = 'beta' and x >= 1
                    then 'certain'
                    else shape
                end as route
            from thresholds
            where shape is not null and x is not null
        ),
        {% set size = eb_sql.beta_size("m", "sd") %}
        {% set routes = {
            "beta": ["m * " ~ size, "(1 - m) * " ~ size],
            "gamma": ["m / sd * m / sd", "m / sd / sd"],
            "normal": ["m", "sd"],
        } %}
        {% for route, (a, b) in routes.items() %}
            eb__{{ route }}_cases as (
                select *, {{ a }} as a, {{ b }} as b from routed where route = '{{ route }}'
            ),
            {{ route }}_areas as (
                {{ eb_sql.stage(route ~ "_tails", ["eb__" ~ route ~ "_cases"]) }}
            ),
        {% endfor %}
        areas as (
            {% for route in routes %}
                select {{ case }}, setting, copies, below, above
                from {{ route }}_areas
                union all
            {% endfor %}
            select
                {{ case }},
                setting,
                copies,
                case when m < x or m = x and setting then 1e0 else 0e0 end,
                case when m > x or m = x and not setting then 1e0 else 0e0 end
            from routed
            where route = 'certain'
        ),
        chances as (
            select
                {{ case }},
                copies,
                greatest(0e0, least(1e0, case when setting then above else below end)) as prob,
                greatest(0e0, least(1e0, case when setting then below else above end)) as doubt
            from areas
        )

    {# The q-value is the mean error probability of all units at least as sure (Storey 2003).
       The default frame takes in ties. #}
    select
        {{ case }},
        prob as eb_prob,
        least(
            doubt, {{ eb_sql.exact_sum("doubt * copies", "over surer") }} / sum(copies) over surer
        ) as eb_qvalue
    from chances
    window surer as (partition by segment order by doubt asc nulls last)
{% endmacro %}
