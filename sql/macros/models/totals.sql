{# Raw rows to one row per unit, shaped like `checked_rows`. As in avg(), a row with a NULL value
   is skipped. Each total is also taken over just the rows that fit the prior; when that is all of
   them, the engine sees the same aggregate twice and computes it once. #}
{% macro totalled_rows(input, family_name) %}
    {% set family = eb_sql.family(family_name) %}
    {% set spec = family.from_rows %}
    {% set counted, fitted = {}, {} %}
    {% for name in spec.inputs %}
        {% do counted.update({name: name}) %}
        {% do fitted.update({name: "case when eb__fits then " ~ name ~ " end"}) %}
    {% endfor %}
    {% set impossible = [] %}
    {% for problem in spec.problems %} {% do impossible.append(problem[0]) %} {% endfor %}
    with
        cleaned as (
            select
                eb__unit,
                eb__segment,
                eb__fits,
                {% for name in spec.inputs %}
                    case
                        when
                            {{ impossible | join(" or ") }}
                            {% for other in spec.inputs if other != name %}
                                or {{ other }} is null
                            {% endfor %}
                        then null
                        else {{ name }}
                    end as {{ name }},
                {% endfor %}
                complaint
            from ({{ eb_sql.inspected(input, spec.inputs, spec.problems) }}) as inspected
        ),
        totals as (
            select
                eb__unit,
                eb__segment,
                count({{ spec.inputs[0] }}) as eb_n,
                count({{ fitted[spec.inputs[0]] }}) > 0 as fits,
                {% for name, total in spec.totals.items() %}
                    {{ eb_sql.double(total.format(**counted)) }} as {{ name }},
                    {{ eb_sql.double(total.format(**fitted)) }} as fit_{{ name }},
                {% endfor %}
                min(complaint) as complaint,
                count(complaint) as complaints
            from cleaned
            group by eb__unit, eb__segment
        ),
        shown as (
            select
                *
                {% for name, total in spec.shown.items() %}, {{ total }} as {{ name }} {% endfor %}
            from totals
        )
    select
        {{ eb_sql.pack_columns(["eb__unit", "eb__segment", "eb_n"] + spec.shown | list) }}
        as source_row,
        eb__segment as segment,
        fits,
        {% for name in family.inputs %}
            {{ name }}, case when fits then fit_{{ name }} else {{ name }} end as fit_{{ name }},
        {% endfor %}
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
    from shown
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
