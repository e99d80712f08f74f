{# Step 3 for a regression. The result has a row per segment: the flat prior of a typical
   unit, and arrays with an element (or a row) for each term. #}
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
            {{ eb_sql.stage("fit_moments", ["eb__sample", "eb__outline"], [family_name]) }}
        ),
        eb__guesses as {{ eb_sql.once() }} (
            {% set guesses = eb_sql.stage(
                "likelihood_starts", ["eb__outline", "eb__moments"], [family_name]
            ) %}
            {{ eb_sql.with_guessed_noise(guesses) if family.noise_model is defined else guesses }}
        ),
        {{ eb_sql.design_steps(family, cells, terms) }},
        {% if family.counts %} {{ eb_sql.separation_steps(family) }}, {% endif %}
        eb__pieces as {{ eb_sql.once() }} (
            {{
                eb_sql[prefix ~ "_pieces"](
                    "augmented" if family.counts else "eb__sample", "cell", false
                )
            }}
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
            {{
                eb_sql.stage(
                    "newton_on_cells", ["eb__pieces", "eb__starts", "eb__fitted"], [prefix]
                )
            }}
        ),
        -- An outlying covariate can carry the average unit to a mean of 0 or 1, where no prior fits
        anchored as (
            select
                climbed.*,
                {% if family.counts %}
                    least(greatest(climbed.eta[1], guesses.eta - 5), guesses.eta + 5)
                {% else %} climbed.eta[1]
                {% endif %} as anchor
            from climbed
            join
                eb__guesses as guesses
                on {{ eb_sql.same("climbed.segment", "guesses.segment") }}
                and guesses.start = 1
        ),
        eb__peak as {{ eb_sql.once() }} (
            {{ eb_sql.highest_peak("anchored", "eb__moments", "anchor", prefix) }}
        ),
        eb__residuals as {{ eb_sql.once() }} ({{ eb_sql.residual_sample(family) }}),
        flat as {{ eb_sql.once() }} (
            with {{ eb_sql.priors_from(eb_sql.residual_fit(family), settings, family_name) }}
        ),
        eb__precisions as ({{ eb_sql.honest_precisions(family) }})
    select
        flat.segment,
        {% for name in eb_sql.prior_column_names(family) if name != "status" %}
            flat.{{ name }},
        {% endfor %}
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
        {{
            eb_sql.array_by(
                "j",
                "sized.width",
                "coalesce(eta[j] - case when j = 1 then peak_eta else 0 end, 0)",
            )
        }} as slopes,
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

{# A within variance that nothing measures is a guess: a share of all the variation between units.
   Covariates explain some of that away, so the share is pinned, and REML scales the noise and the
   spread together to what is left. The guess has next to no degrees of freedom. #}
{% macro with_guessed_noise(guesses) %}
    select
        guesses.segment,
        start,
        units,
        origin,
        eta,
        negligible,
        is_vague,
        pinned or share is not null as pinned,
        coalesce(ln(share), log_dispersion) as log_dispersion,
        case when share is null then within_df else 1e-9 end as within_df
    from ({{ guesses }}) as guesses
    left join
        (
            select moments.segment, spread as share
            from eb__moments as moments
            join eb__noise on {{ eb_sql.same("moments.segment", "eb__noise.segment") }}
            where within_df = 0 and within_variance > 0 and spread > 0
        ) as guessed
        on {{ eb_sql.same("guesses.segment", "guessed.segment") }}
    where start = 1 or share is null
{% endmacro %}
