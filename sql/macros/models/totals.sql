{# Raw rows to one row per unit, shaped like `checked_rows`. As in avg(), a row with a NULL value
   is skipped. The rows that fit the prior and the others are totalled apart and then merged,
   which costs next to nothing when there are no others. #}
{% macro totalled_rows(input, family_name) %}
    {% set family = eb_sql.family(family_name) %}
    {% set spec = family.from_rows %}
    {% set visible = ["eb__unit", "eb__segment", "eb_n"] + spec.shown | list %}
    {% set apart = eb_sql.complaints_apart() %}
    {% set n = "count(" ~ spec.inputs[0] ~ ")" %}
    {% set totals = {"eb_n": n, "fitting_rows": "case when eb__fits then " ~ n ~ " end"} %}
    {% for name, total in spec.totals.items() %}
        {% do totals.update({name: eb_sql.double(total)}) %}
    {% endfor %}
    with
        cleaned as (
            select
                eb__unit,
                eb__segment,
                eb__fits,
                {% for name in spec.inputs %}
                    case
                        when
                            complaint is null
                            {% for other in spec.inputs if other != name %}
                                and {{ other }} is not null
                            {% endfor %}
                        then {{ name }}
                    end as {{ name }},
                {% endfor %}
                complaint
            from ({{ eb_sql.inspected(input, spec.inputs, spec.problems) }}) as inspected
        ),
        parts as {{ eb_sql.once() }} (
            select
                eb__unit,
                eb__segment,
                {{ eb_sql.select_list(totals) }},
                {{ "complaint" if apart else "min(complaint) as complaint" }},
                count(complaint) as complaints
            from cleaned
            group by eb__unit, eb__segment, eb__fits {{ ", complaint" if apart }}
        ),
        merged as (
            select
                coalesce(a.eb__unit, b.eb__unit) as eb__unit,
                coalesce(a.eb__segment, b.eb__segment) as eb__segment,
                coalesce(a.eb_n, 0) + coalesce(b.eb_n, 0) as eb_n,
                coalesce(a.eb_n > 0, false) as fits,
                {% for name in family.inputs %}
                    case
                        when a.eb_n > 0 and b.eb_n > 0
                        then {{ spec.get("merged", {}).get(name, "a." ~ name ~ " + b." ~ name) }}
                        when b.eb_n > 0
                        then b.{{ name }}
                        else coalesce(a.{{ name }}, b.{{ name }})
                    end as {{ name }},
                    case when a.eb_n > 0 then a.{{ name }} else b.{{ name }} end as fit_{{ name }},
                {% endfor %}
                coalesce(a.complaint, b.complaint) as complaint,
                coalesce(a.complaints, 0) + coalesce(b.complaints, 0) as complaints
            from {{ eb_sql.side_by_side("parts", totals | list) }}
        ),
        shown as (
            select
                *
                {% for name, total in spec.shown.items() %}, {{ total }} as {{ name }} {% endfor %}
            from merged
        )
    select
        source_row,
        eb__segment as segment,
        fits,
        {% for name in family.inputs %} {{ name }}, fit_{{ name }}, {% endfor %}
        {% if spec.total_problem is defined %}
            {% set condition, cause, remedy = spec.total_problem %}
            coalesce(
                complaint,
                case
                    when {{ condition }}
                    then
                        concat(
                            '{{ cause }} (for example unit ',
                            {{ eb_sql.text("eb__unit") }},
                            '). {{ remedy }}'
                        )
                end
            ) as
        {% endif %}
        complaint,
        greatest(complaints, 1) as complaints
    from ({{ eb_sql.with_packed("shown", visible, "source_row") }}) as packed
{% endmacro %}

{# Whether a unit's invalid rows get parts of their own, which `side_by_side` must then gather. #}
{% macro complaints_apart() %}
    {{ return(adapter.dispatch("complaints_apart", "eb_sql")()) }}
{% endmacro %}
{% macro default__complaints_apart() %} {{ return(false) }} {% endmacro %}

{# A FROM clause with a row per unit: its part that fits the prior as `a`, and the other as `b`. #}
{% macro side_by_side(parts, totals) %}
    {{ return(adapter.dispatch("side_by_side", "eb_sql")(parts, totals)) }}
{% endmacro %}

{% macro default__side_by_side(parts, totals) %}
    (select * from {{ parts }} where fitting_rows is not null) as a
    full join
        ({{ eb_sql.few_rows("select * from " ~ parts ~ " where fitting_rows is null") }}) as b
        on {{ eb_sql.same("a.eb__unit", "b.eb__unit") }}
        and {{ eb_sql.same("a.eb__segment", "b.eb__segment") }}
{% endmacro %}

{# The totals that fit the prior, under the usual names. #}
{% macro fitting_totals(rows, family_name) %}
    select
        segment,
        fits,
        complaint
        {% for name in eb_sql.family(family_name).inputs %}
            , fit_{{ name }} as {{ name }}
        {% endfor %}
    from {{ rows }} as totals
{% endmacro %}
