{# The distinct covariates of each segment. A cell's `flaw` is the complaint against any of its
   rows that has data. #}
{% macro regression_cells(input, terms) %}
    {% set usable = "not " ~ eb_sql.out_of_range(eb_sql.element("covariates", "j")) %}
    with
        graded as (
            select
                distinct_cells.*,
                names,
                {{
                    eb_sql.array_by(
                        "j", "width - 1", "case when " ~ usable ~ " then 1 else 0 end"
                    )
                }} as grades
            from
                (
                    select distinct eb__segment as segment, eb__covariates as covariates
                    from {{ input }} as given
                ) as distinct_cells
            cross join
                (
                    select
                        max(width) as width, {{ eb_sql.gathered("term", "term_number") }} as names
                    from {{ terms }} as terms
                ) as listed {{ eb_sql.fence() }}
        ),
        searched as (
            select
                *,
                array_position(grades, 0) as first_bad,
                coalesce(array_position(grades, 1), 0) = 0 as all_bad
            from graded
        )
    select
        {{ eb_sql.numbered("segment, covariates") }} as cell,
        segment,
        covariates,
        case
            when first_bad > 0
            then
                concat(
                    'a covariate is NULL, infinite or not a number (for example ',
                    case
                        -- One failed expression makes DuckDB 1.5 lose the whole list
                        when all_bad and {{ eb_sql.element("names", 3) }} is not null
                        then concat({{ eb_sql.element("names", 2) }}, ' or a later one')
                        else {{ eb_sql.element("names", "first_bad + 1") }}
                    end,
                    ' is ',
                    coalesce(
                        {{ eb_sql.text(eb_sql.element("covariates", "first_bad")) }},
                        'NULL or not numeric'
                    ),
                    '). Fill in NULLs with coalesce, turn a date into a number, and write a category as one condition for each value'
                )
        end as flaw
    from searched
{% endmacro %}

{# `checked_rows`, with the cell as the segment. #}
{% macro regression_rows(input, cells, family_name, purpose) %}
    {% set family = eb_sql.family(family_name) %}
    {% set scoring = purpose == "score" %}
    {% set source = eb_sql.retyped("source_row", "select eb__row from " ~ input) %}
    with
        eb__placed as (
            select
                {% if scoring %} eb__row, {% endif %}
                {% for name in family.inputs %} eb__{{ name }}, eb__{{ name }}_label, {% endfor %}
                eb__unit,
                cell as eb__segment,
                eb__segment_label,
                eb__fits
            from {{ input }} as given
            join
                {{ cells }} as cells
                on {{ eb_sql.same("eb__segment", "segment") }}
                and {{ eb_sql.same("eb__covariates", "covariates") }}
        )
    select
        {% if scoring %} {{ source.row }} as source_row, {% endif %}
        segment,
        segmented,
        fits,
        {{ family.inputs | join(", ") }},
        coalesce(complaint, case when {{ family.has_data }} then flaw end) as complaint,
        complaints
    from ({{ eb_sql.stage("checked_rows", ["eb__placed"], [family_name, purpose]) }}) as checked
    left join
        (select cell, flaw from {{ cells }} as cells where flaw is not null) as flawed
        on segment = cell {{ source.join if scoring }}
{% endmacro %}

{# The terms' values: 1, then `covariates` less their `centres` where `kept` holds, and 0 elsewhere. #}
{% macro centred_covariates(kept) %}
    {% set value = eb_sql.element("covariates", "j - 1") ~ " - " ~ eb_sql.element("centres", "j") %}
    {{
        eb_sql.array_by(
            "j", "width", "case when j = 1 then 1 when " ~ kept ~ " then " ~ value ~ " else 0 end"
        )
    }}
{% endmacro %}
