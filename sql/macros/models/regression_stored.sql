{# A regression as a plain table, and back. #}
{# One row for each segment and term. A term's row of the covariance is text, which any file format
   can hold. #}
{% macro term_rows(models, terms) %}
    {% set origin = eb_sql.vector_each("case when i = 1 then 1 else - centres[i] end") %}
    {% set row = eb_sql.vector_each(eb_sql.text(eb_sql.entry("covariance", "term_number", "i"))) %}
    select
        models.*,
        term,
        term_number,
        coalesce(verdicts[term_number], 'too_little_data') as term_status,
        centres[term_number] as centre,
        case
            when term_number = 1
            then typical_eta - {{ eb_sql.dot("slopes", "centres") }}
            else slopes[term_number]
        end as coefficient,
        sqrt(
            nullif(
                case
                    when term_number = 1
                    then greatest({{ eb_sql.quadratic_form("textbook_rows", "origin") }}, 0)
                    else {{ eb_sql.entry("textbook_covariance", "term_number", "term_number") }}
                end,
                0
            )
        ) as se,
        array_to_string({{ row }}, ' ') as covariances
    from (select *, {{ origin }} as origin, {{ eb_sql.matrix_rows("textbook_covariance") }} as textbook_rows from {{ models }} as models {{ eb_sql.fence() }}) as models
    cross join (select term, term_number from {{ terms }} as terms) as terms
{% endmacro %}

{# The stored regression of each of `segments`, with its terms in the order of `terms`. A segment
   that the table has never seen gets the overall flat prior and the average slopes, whose errors
   include how much segments differ. #}
{% macro matched_regression(segments, stored, terms, family_name) %}
    {% set family = eb_sql.family(family_name) %}
    {% set maker = "eb_" ~ family_name ~ "_regression_prior" %}
    {% set flat = ["eb_format", "eb_segment"] + eb_sql.prior_column_names(family) %}
    {% set own = ["term", "term_number", "term_status", "coefficient", "centre", "covariances", "penalised"] %}
    {% set v = eb_sql.variance_function(family, "prior_mean") %}
    with
        eb__checked as {{ eb_sql.once() }} (
            select *
            from ({{ eb_sql.padded(stored, flat + own) }}) as padded
            where
                {{ eb_sql.applicable(family_name, maker) }}
                and {{
                    eb_sql.require_not(
                        "term is null and eb_format is not null",
                        "'the prior table holds no regression. Use eb_"
                        ~ family_name
                        ~ "_apply, or make one with "
                        ~ maker
                        ~ "'",
                    )
                }}
        ),
        eb__typical as (
            select {{ flat | join(", ") }}
            from eb__checked
            where {{ eb_sql.number("term_number") }} = 1
        ),
        arrays as {{ eb_sql.once() }} (
            {{ eb_sql.stage("stored_terms", ["eb__checked", terms]) }}
        )
    select
        priors.*,
        overall.width,
        coalesce(own.penalised, false) as penalised,
        coalesce(own.centres, overall.centres) as centres,
        coalesce(own.slopes, overall.slopes) as slopes,
        coalesce(
            own.covariance,
            {{
                eb_sql.array_by(
                    "e",
                    "overall.width * overall.width",
                    "case when e = 1 then coalesce(power(mean_se / "
                    ~ v
                    ~ ", 2), 0) else "
                    ~ eb_sql.element("overall.covariance", "e")
                    ~ " end",
                )
            }}
        ) as covariance
    from ({{ eb_sql.stage("matched_priors", [segments, "eb__typical"], [family_name]) }}) as priors
    join {{ segments }} as segments on {{ eb_sql.same("priors.segment", "segments.segment") }}
    left join arrays as own on segments.eb_segment = own.eb_segment
    cross join (select * from arrays where eb_segment is null) as overall
{% endmacro %}

{# The arrays of each stored segment, and under a NULL eb_segment those of all together. #}
{% macro stored_terms(stored, terms) %}
    with
        typed as {{ eb_sql.once() }} (
            select
                {{ eb_sql.text("eb_segment") }} as eb_segment,
                {{ eb_sql.text("term") }} as term,
                cast(term_number as int) as stored_number,
                cast(penalised as boolean) as penalised,
                {{ eb_sql.double("coefficient") }} as coefficient,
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
                    select array_to_string({{ eb_sql.gathered("term", "stored_number") }}, ', ')
                    from (select distinct term, stored_number from typed where stored_number > 1) as known
                ) as stored_names,
                array_to_string(
                    {{ eb_sql.gathered("case when term_number > 1 then term end", "term_number") }}, ', '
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
                and {{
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
                        eb_sql.double(eb_sql.element("covariances", eb_sql.element("numbers", "i")))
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
                sum(weight * (power(coefficient, 2) + {{ eb_sql.element("covariance", "term_number") }}))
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
        {{ eb_sql.gathered("case when term_number > 1 then coefficient else 0 end", "term_number") }}
        as slopes,
        {{ eb_sql.end_to_end(eb_sql.gathered("covariance", "term_number")) }} as covariance
    from both_kinds
    group by eb_segment, width
{% endmacro %}
