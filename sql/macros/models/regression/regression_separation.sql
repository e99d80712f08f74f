{# Steps of `fitted_regression`: `augmented` is the sample with made-up units for `separated` cells.
   A count's has one event where one is expected. A rate's are successes and failures in the
   segment's own proportion, with one of the rarer kind. #}
{% macro separation_steps(family) %}
    separated as {{ eb_sql.once() }} ({{ eb_sql.stage("separated_cells", ["eb__fitted"]) }}),
    augmented as (
        select cell, fits, {{ family.inputs | join(", ") }}, copies
        from eb__sample
        union all
        select
            cell,
            true,
            outcome,
            {{ 1 if family.c else "1 / centre" }},
            leverage / 2
            {% if family.c %}
                * greatest(power(centre / (1 - centre), 2 * outcome - 1), 1)
            {% endif %}
        from separated
        join eb__outline on {{ eb_sql.same("separated.segment", "eb__outline.segment") }}
        cross join (values (1) {{ ", (0)" if family.c }}) as outcomes(outcome)
    )
{% endmacro %}

{# A likelihood can rise for ever when the cells with `telling` outcomes (events, and for a rate
   failures too) leave some coefficient undetermined, as for a category with no successes. In such
   segments each cell gets its leverage, which adds up to 1 over a category. Half that many
   events (Firth 1993) make every coefficient finite. #}
{% macro separated_cells(cells) %}
    with
        eb__telling as (
            select *, case when telling then mass else 0 end as weight, terms as total
            from {{ cells }} as cells
        ),
        separated as (
            select inverted.segment
            from ({{ eb_sql.stage("inverted_products", ["eb__telling"]) }}) as inverted
            join
                (select distinct segment, terms from {{ cells }} as cells) as sizes
                on {{ eb_sql.same("inverted.segment", "sizes.segment") }}
            where
                {{
                    eb_sql.dot(
                        eb_sql.array_by(
                            "j", "width", "sign(" ~ eb_sql.entry("inverse", "j", "j") ~ ")"
                        ),
                        eb_sql.array_by("j", "width", eb_sql.double(1)),
                    )
                }} < terms
        ),
        eb__masses as {{ eb_sql.once() }} (
            select cells.*, mass as weight, mass as total
            from {{ cells }} as cells
            join separated on {{ eb_sql.same("cells.segment", "separated.segment") }}
        )
    select cells.segment, cell, mass * {{ eb_sql.quadratic_form("inverse_rows", "z") }} as leverage
    from eb__masses as cells
    join
        (
            select segment, {{ eb_sql.matrix_rows("inverse") }} as inverse_rows
            from
                (
                    {{ eb_sql.stage("inverted_products", ["eb__masses"]) }}
                ) as inverses {{ eb_sql.fence() }}
        ) as inverted
        on {{ eb_sql.same("cells.segment", "inverted.segment") }}
{% endmacro %}
