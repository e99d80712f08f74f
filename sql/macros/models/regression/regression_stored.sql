{# A regression as a plain table, and back. #}
{# One row for each segment and term. A term's row of the covariance is text, which any file format
   can hold. #}
{% macro term_rows(models, terms) %}
    {% set origin = eb_sql.vector_each(
        "case when i = 1 then 1 else - " ~ eb_sql.element("centres", "i") ~ " end"
    ) %}
    {% set row = eb_sql.vector_each(eb_sql.text(eb_sql.entry("covariance", "term_number", "i"))) %}
    select
        models.*,
        term,
        term_number,
        coalesce({{ eb_sql.element("verdicts", "term_number") }}, 'too_little_data') as term_status,
        {{ eb_sql.element("centres", "term_number") }} as centre,
        {{ eb_sql.element("slopes", "1") }} as shift,
        case
            when term_number = 1
            then
                typical_eta
                + {{ eb_sql.element("slopes", "1") }}
                - {{ eb_sql.dot("slopes", "centres") }}
            else {{ eb_sql.element("slopes", "term_number") }}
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
        {{ eb_sql.array_join() }} ({{ row }}, ' ') as covariances
    from
        (
            select
                *,
                {{ origin }} as origin,
                {{ eb_sql.matrix_rows("textbook_covariance") }} as textbook_rows
            from {{ models }} as models {{ eb_sql.fence() }}
        ) as models
    cross join (select term, term_number from {{ terms }} as terms) as terms
{% endmacro %}

{# The stored regression of each of `segments`, with its terms in the order of `terms`. A segment
   that the table has never seen gets the overall flat prior and the average slopes, whose errors
   include how much segments differ. #}
{% macro matched_regression(segments, stored, terms, family_name) %}
    {% set family = eb_sql.family(family_name) %}
    {% set maker = "eb_" ~ family_name ~ "_regression_prior" %}
    {% set flat = ["eb_format", "eb_segment", "eb_per"] + eb_sql.prior_column_names(family) %}
    {% set own = [
        "term",
        "term_number",
        "term_status",
        "coefficient",
        "centre",
        "shift",
        "covariances",
        "penalised",
    ] %}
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
        arrays as {{ eb_sql.once() }} ({{ eb_sql.stage("stored_terms", ["eb__checked", terms]) }})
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
