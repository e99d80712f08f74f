{# Steps of `fitted_regression`, ending in eb__fitted: each cell that has units to fit, with its
   terms `z`. Dropped terms are 0. #}
{% macro design_steps(family, cells, terms) %}
    eb__tally as {{ eb_sql.once() }} (
        select totals.*, segment, covariates
        from
            (
                select
                    cell,
                    {{ eb_sql.double("sum(copies)") }} as mass,
                    max(raw) > 0 {{ "and min(raw) < 1" if family.c }} as telling
                from eb__sample
                where fits
                group by cell
            ) as totals
        join {{ cells }} as cells on totals.cell = cells.cell
    ),
    eb__design as {{ eb_sql.once() }} (
        {{ eb_sql.stage("regression_design", ["eb__tally", terms, "eb__guesses"]) }}
    ),
    eb__fitted as {{ eb_sql.once() }} (
        select
            tally.segment,
            cell,
            mass,
            telling,
            width,
            terms,
            {{ eb_sql.centred_covariates("verdicts[j] = 'ok'") }} as z
        from eb__tally as tally
        join eb__design on {{ eb_sql.same("tally.segment", "eb__design.segment") }}
    )
{% endmacro %}

{# Which covariates each segment can use. `tally` has each fitted cell's `mass`, its number of units,
   and `starts` has the segments that can be fitted at all.

   Covariates are centred. Nothing after that depends on their scale: pivots are judged against
   their own diagonal, and Newton's steps by what they do to the linear predictor. #}
{% macro regression_design(tally, terms, starts) %}
    {% set value = eb_sql.element("covariates", "term_number - 1") %}
    with
        ranges as {{ eb_sql.once() }} (
            select
                segment,
                term_number,
                width,
                coalesce(sum(mass * value) / sum(mass), 0) as centre,
                min(value) = max(value) as is_constant
            from
                (
                    select
                        segment,
                        term_number,
                        width,
                        mass,
                        case when term_number > 1 then {{ value }} end as value
                    from {{ tally }} as tally
                    cross join {{ terms }} as terms
                ) as entries
            group by segment, term_number, width
        ),
        middles as {{ eb_sql.once() }} (
            select segment, width, {{ eb_sql.gathered("centre", "term_number") }} as centres
            from ranges
            group by segment, width
        ),
        eb__masses as (
            select
                tally.segment,
                cell,
                width,
                mass as weight,
                mass as total,
                {{ eb_sql.centred_covariates("true") }} as z
            from {{ tally }} as tally
            join
                middles on {{ eb_sql.same("tally.segment", "middles.segment") }}
                {{ eb_sql.fence() }}
        ),
        pivoted as (
            select
                ranges.*,
                coalesce(units, 0) as units,
                {{ eb_sql.entry("inverse", "term_number", "term_number", "ranges.width") }}
                > 0 as is_new
            from ranges
            join
                ({{ eb_sql.stage("inverted_products", ["eb__masses"]) }}) as inverted
                on {{ eb_sql.same("ranges.segment", "inverted.segment") }}
            left join
                (select segment, units from {{ starts }} as starts where start = 1) as fitted
                on {{ eb_sql.same("ranges.segment", "fitted.segment") }}
        ),
        -- One degree of freedom must be left to measure the spread
        judged as (
            select
                *,
                case
                    when term_number = 1
                    then 'ok'
                    when is_constant
                    then 'constant'
                    when not is_new
                    then 'collinear'
                    when
                        sum(case when is_new then 1 else 0 end) over (
                            partition by segment order by term_number asc
                        )
                        >= units
                    then 'too_little_data'
                    else 'ok'
                end as verdict
            from pivoted
        )
    select
        segment,
        width,
        count(case when verdict = 'ok' then 1 end) as terms,
        {{ eb_sql.gathered("centre", "term_number") }} as centres,
        {{ eb_sql.gathered("verdict", "term_number") }} as verdicts
    from judged
    group by segment, width
{% endmacro %}
