{# The arrays of each stored segment, and under a NULL eb_segment those of all together. #}
{% macro stored_terms(stored, terms) %}
    with
        typed as {{ eb_sql.once() }} (
            select
                {{ eb_sql.text("eb_segment") }} as eb_segment,
                {{ eb_sql.text("term") }} as term,
                cast(term_number as int) as stored_number,
                cast(penalised as boolean) as penalised,
                case
                    when cast(term_number as int) = 1
                    then {{ eb_sql.double("shift") }}
                    else {{ eb_sql.double("coefficient") }}
                end as coefficient,
                {{ eb_sql.double("centre") }} as centre,
                {{ eb_sql.words_of(eb_sql.text("covariances")) }} as covariances,
                {{ eb_sql.double("units") }}
                * case when {{ eb_sql.text("term_status") }} = 'ok' then 1 else 1e-9 end
                + 1e-18 as weight
            from {{ stored }} as stored
        ),
        lists as (
            select
                (
                    select
                        {{ eb_sql.array_join() }} (
                            {{ eb_sql.gathered("term", "stored_number") }}, ', '
                        )
                    from
                        (
                            select distinct term, stored_number from typed where stored_number > 1
                        ) as known
                ) as stored_names,
                {{ eb_sql.array_join() }} (
                    {{ eb_sql.gathered("case when term_number > 1 then term end", "term_number") }},
                    ', '
                ) as given_names
            from {{ terms }} as terms
        ),
        paired as {{ eb_sql.once() }} (
            select *
            from
                (
                    select
                        typed.*,
                        term_number,
                        width,
                        count(*) over (partition by eb_segment) as stored_rows,
                        count(*) over (partition by eb_segment, typed.term) as namesakes
                    from typed
                    left join {{ terms }} as terms on typed.term = terms.term
                ) as joined
            cross join lists
            where
                {{
                    eb_sql.require_not(
                        "namesakes > 1",
                        "'the prior table has term ', term, ' twice in a segment. Keep one row for each eb_segment and term'",
                    )
                }}
                and
                {{
                    eb_sql.require_not(
                        "namesakes = 1 and (term_number is null or stored_rows <> width)",
                        "'the covariates of the prior table are ', stored_names, ', not ', given_names, '. Pass all of its rows, and the same covariates under the same names'",
                    )
                }}
        ),
        orders as (
            select eb_segment, {{ eb_sql.gathered("stored_number", "term_number") }} as numbers
            from paired
            group by eb_segment
        ),
        entries as (
            select
                paired.*,
                {{
                    eb_sql.vector_each(
                        eb_sql.double(
                            eb_sql.element("covariances", eb_sql.element("numbers", "i"))
                        )
                    )
                }} as covariance
            from paired
            join orders on paired.eb_segment = orders.eb_segment
        ),
        averages as (
            select
                term_number,
                width,
                sum(weight * centre) / sum(weight) as centre,
                sum(weight * coefficient) / sum(weight) as coefficient,
                sum(
                    weight
                    * (power(coefficient, 2) + {{ eb_sql.element("covariance", "term_number") }})
                )
                / sum(weight) as mean_square
            from entries
            group by term_number, width
        ),
        both_kinds as (
            select eb_segment, term_number, width, penalised, centre, coefficient, covariance
            from entries
            union all
            select
                null,
                term_number,
                width,
                false,
                centre,
                coefficient,
                {{
                    eb_sql.vector_each(
                        "case when i = term_number then greatest(mean_square - power(coefficient, 2), 0) else 0 end"
                    )
                }}
            from averages
        )
    select
        eb_segment,
        width,
        bool_or(penalised) as penalised,
        {{ eb_sql.gathered("centre", "term_number") }} as centres,
        {{ eb_sql.gathered("coefficient", "term_number") }} as slopes,
        {{ eb_sql.end_to_end(eb_sql.gathered("covariance", "term_number")) }} as covariance
    from both_kinds
    group by eb_segment, width
{% endmacro %}
