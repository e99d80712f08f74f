{# Steps 1 and 2 of every model: check the rows, and summarise them. #}
{# The only step that evaluates the user's expressions. `inputs` maps our names to them, and
   `extra` is any further columns that a model needs. #}
{% macro read_rows(source, inputs, per, fit_where, keep_row=true, unit=none, extra={}) %}
    select
        {% if keep_row %} {{ eb_sql.pack_row("eb__source") }} as eb__row, {% endif %}
        {% for name, expression in inputs.items() %}
            {{ eb_sql.unquoted(expression | string) }} as eb__{{ name }},
            {{ eb_sql.label(expression) }} as eb__{{ name }}_label,
        {% endfor %}
        {% for name, expression in extra.items() %} {{ expression }} as {{ name }}, {% endfor %}
        {{ eb_sql.unquoted(unit) }} as eb__unit,
        {{ eb_sql.unquoted(per) }} as eb__segment,
        {{ eb_sql.label(per) }} as eb__segment_label,
        coalesce(cast(({{ eb_sql.condition(fit_where | string) }}) as boolean), false) as eb__fits
    from {{ source }} as eb__source
{% endmacro %}

{# The rows of `input`, with `names` as doubles and a `complaint` on each impossible row. #}
{% macro inspected(input, names, problems) %}
    {% set example = [] %}
    {% for name in names %}
        {% do example.append(
            "eb__"
            ~ name
            ~ "_label, ' = ', coalesce("
            ~ eb_sql.text("eb__" ~ name)
            ~ ", 'NULL')"
        ) %}
    {% endfor %}
    {% set unreadable = [] %}
    {% for name in names %}
        {% do unreadable.append("(" ~ name ~ " is null and eb__" ~ name ~ " is not null)") %}
    {% endfor %}
    {% set problems = [
        [
            unreadable | join(" or "),
            "a value is not a number",
            "Clean or cast the column",
        ]
    ] + problems %}
    select
        *,
        case
            {% for condition, cause, remedy in problems %}
                when {{ condition }}
                then
                    concat(
                        '{{ cause }} (for example ',
                        {{ example | join(", ', ', ") }},
                        '). {{ remedy }}'
                    )
            {% endfor %}
        end as complaint
    from
        (
            select
                *
                {% for name in names %}
                    , {{ eb_sql.number("eb__" ~ name) }} as {{ name }}
                {% endfor %}
            from {{ input }} as given {{ eb_sql.fence() }}
        ) as numbers {{ eb_sql.fence() }}
{% endmacro %}

{# One row per unit. `purpose` is "score" if the user's rows are to be returned. #}
{% macro checked_rows(input, family_name, purpose) %}
    {% set family = eb_sql.family(family_name) %}
    select
        {% if purpose == "score" %} eb__row as source_row, eb__unit as unit, {% endif %}
        eb__segment as segment,
        eb__segment_label <> 'NULL' as segmented,
        eb__fits as fits,
        {{ family.inputs | join(", ") }},
        complaint,
        1 as complaints
    from ({{ eb_sql.inspected(input, family.inputs, family.problems) }}) as inspected
    {% if purpose == "score" %}
        where {{ eb_sql.no_result_columns(eb_sql.any_row("eb__row", input)) }}
    {% endif %}
{% endmacro %}

{% macro no_result_columns(row) %}
    {% set clash = eb_sql.column_matching(row, "^eb_") %}
    {{
        eb_sql.require_not(
            clash ~ " is not null",
            "'the input already has a column named ', "
            ~ clash
            ~ ", '. Drop or rename its eb_ columns first'",
        )
    }}
{% endmacro %}

{# What the fit and the posterior need to know of each unit. If rows repeat, equal ones are
   gathered, and everything after this runs once per distinct pair. Where some copies of a pair
   fit the prior, `copies` counts only those. #}
{% macro summarised(rows, family_name) %}
    {% set family = eb_sql.family(family_name) %}
    select *, case when usable then {{ family.raw }} end as raw, wanted and usable as fits
    from
        (
            select *, valid and coalesce({{ family.has_data }}, false) as usable
            from
                (
                    {% if family.repeats %}
                        {% set keys = eb_sql.pair_keys(family, "checked") %}
                        select
                            segment,
                            {% for key in keys %}
                                {{ key }} as {{ family.inputs[loop.index0] }},
                            {% endfor %}
                            {{ keys[1] }} >= 0 as valid,
                            count(case when fits then 1 end) > 0 as wanted,
                            coalesce(
                                nullif(count(case when fits then 1 end), 0), count(*)
                            ) as copies
                        from {{ rows }} as checked
                        group by 1, 2, 3
                    {% else %}
                        select
                            segment,
                            {{ family.inputs | join(", ") }},
                            complaint is null as valid,
                            fits as wanted,
                            1 as copies
                        from {{ rows }} as checked
                    {% endif %}
                ) as gathered
        ) as marked
{% endmacro %}

{# A row's counts as keys that are never NULL, and so join quickly: -1 marks an invalid row. #}
{% macro pair_keys(family, table) %}
    {% set keys = [] %}
    {% for name in family.inputs %}
        {% do keys.append(
            "case when complaint is null then coalesce("
            ~ table
            ~ "."
            ~ name
            ~ ", 0) else -1 end"
        ) %}
    {% endfor %}
    {{ return(keys) }}
{% endmacro %}
