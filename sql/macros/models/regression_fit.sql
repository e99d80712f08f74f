{# Step 3 for a regression. The result has a row per segment: the flat prior of a unit with average
   covariates, and arrays with an element (or a row) for each term. #}
{% macro fitted_regression(units, cells, terms, settings, family_name) %}
    {% set family = eb_sql.family(family_name) %}
    {% set prefix = family.likelihood.macros %}
    with
        eb__members as {{ eb_sql.once() }} (
            select cells.segment, cell, fits, usable, copies, raw, {{ family.inputs | join(", ") }}
            from {{ units }} as units
            join {{ cells }} as cells on units.segment = cell
        ),
        {{
            eb_sql.sample_steps(
                "eb__members", settings, family_name, family.likelihood.method, ["cell"]
            )
        }},
        eb__moments as {{ eb_sql.once() }} (
            {{
                eb_sql.stage(
                    "moment_round", ["eb__sample", "eb__outline", "eb__outline"], [family_name]
                )
            }}
        ),
        eb__guesses as {{ eb_sql.once() }} (
            {{ eb_sql.stage("likelihood_starts", ["eb__outline", "eb__moments"], [family_name]) }}
        ),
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
        ),
        {% if family.counts %}
            separated as {{ eb_sql.once() }} ({{ eb_sql.stage("separated_cells", ["eb__fitted"]) }}),
            augmented as (
                select cell, fits, {{ family.inputs | join(", ") }}, copies
                from eb__sample
                union all
                select cell, true, outcome, {{ 1 if family.c else "1 / centre" }}, leverage / 2
                from separated
                join eb__outline on {{ eb_sql.same("separated.segment", "eb__outline.segment") }}
                cross join (values (1) {{ ", (0)" if family.c }}) as outcomes(outcome)
            ),
        {% endif %}
        eb__pieces as {{ eb_sql.once() }} (
            {{ eb_sql[prefix ~ "_pieces"]("augmented" if family.counts else "eb__sample", "cell", false) }}
        ),
        -- Covariates can explain a clear spread away, so a small segment is always climbed thrice
        eb__starts as (
            select
                guesses.segment,
                start,
                units,
                origin,
                within_df,
                pinned,
                log_dispersion,
                negligible,
                width,
                terms,
                {{ eb_sql.vector_each("case when i = 1 then eta else 0 end") }} as eta
            from eb__guesses as guesses
            join eb__design on {{ eb_sql.same("guesses.segment", "eb__design.segment") }}
            where start = 1 or is_vague or units < 200
        ),
        climbed as (
            {{ eb_sql.stage("newton_on_cells", ["eb__pieces", "eb__starts", "eb__fitted"], [prefix]) }}
        ),
        eb__peak as {{ eb_sql.once() }} (
            {{ eb_sql.highest_peak("climbed", "eb__moments", "eta[1]", prefix) }}
        ),
        eb__residuals as {{ eb_sql.once() }} ({{ eb_sql.residual_sample(family) }}),
        flat as {{ eb_sql.once() }} (
            with {{ eb_sql.priors_from(eb_sql.residual_fit(family), settings, family_name) }}
        ),
        eb__precisions as ({{ eb_sql.honest_precisions(family) }})
    select
        flat.segment,
        {% for name in eb_sql.prior_column_names(family) if name != "status" %} flat.{{ name }}, {% endfor %}
        case
            when status = 'ok' and terms < sized.width then 'dropped_covariate' else status
        end as status,
        {% if family.counts %} penalties.leverage is not null and outcome is not null
        {% else %} false
        {% endif %} as penalised,
        sized.width,
        {{ eb_sql[prefix ~ "_link"]("prior_mean") }} as typical_eta,
        verdicts,
        {{ eb_sql.array_by("j", "sized.width", "coalesce(centres[j], 0)") }} as centres,
        {{ eb_sql.array_by("j", "sized.width", "case when j > 1 then coalesce(eta[j], 0) else 0 end") }}
        as slopes,
        -- The curvature of the likelihood gives the standard errors that other packages report
        {{
            eb_sql.array_by(
                "e",
                "sized.width * sized.width",
                "coalesce(noise_scale * covariance[e], inverse[e], 0)",
            )
        }} as textbook_covariance,
        {{
            eb_sql.array_by(
                "e",
                "sized.width * sized.width",
                "coalesce(mean_se * mean_se * total * inverse[e], 0)",
            )
        }} as covariance
    from flat
    cross join (select max(width) as width from {{ terms }} as terms) as sized
    join eb__peak on {{ eb_sql.same("flat.segment", "eb__peak.segment") }}
    left join eb__design on {{ eb_sql.same("flat.segment", "eb__design.segment") }}
    left join
        ({{ eb_sql.stage("inverted_products", ["eb__precisions"]) }}) as inverted
        on {{ eb_sql.same("flat.segment", "inverted.segment") }}
    {% if family.counts %}
        left join
            (select segment, sum(leverage) as leverage from separated group by segment) as penalties
            on {{ eb_sql.same("flat.segment", "penalties.segment") }}
    {% endif %}
{% endmacro %}
