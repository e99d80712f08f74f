{# The two algebras of `newton`: eta as a number, and eta as an array of `width` coefficients.

     each(formula)     the formula for each element, where eta[i] is an element of eta
     dot, times, product    of two vectors, a matrix and a vector, and two matrices
     trials            the pieces, each with the eta and dispersion to try
     sums              the sums over the pieces, with the `inverse` of their mean_information
     movement          adds the step's largest change to a linear predictor (relative, if far out)
     covariance        of eta, allowing for the error in the dispersion; `inverse` does not #}
{% macro scalar_algebra() %}
    {{
        return(
            {
                "fixed": [],
                "tolerance": "2e-5",
                "each": eb_sql.scalar_each,
                "dot": eb_sql.scalar_times,
                "times": eb_sql.scalar_times,
                "trials": eb_sql.scalar_trials,
                "sums": eb_sql.scalar_sums,
                "log_determinant": "ln(mean_information)",
                "product": eb_sql.scalar_times,
                "movement": "select *, abs(eta_stride) as movement from directed",
                "inverse": "inverse",
                "covariance": "inverse",
            }
        )
    }}
{% endmacro %}

{% macro scalar_each(formula) %} {{ return(formula | replace("[i]", "")) }} {% endmacro %}
{% macro scalar_times(a, b) %} {{ return("(" ~ a ~ " * " ~ b ~ ")") }} {% endmacro %}

{% macro scalar_trials(pieces, cells) %}
    select pieces.*, start, origin, trial.eta, dispersion
    from ({{ eb_sql.many_rows(pieces) }}) as pieces
    join
        (
            select segment, start, origin, trial_eta as eta, exp(trial_log_dispersion) as dispersion
            from running
        ) as trial
        on {{ eb_sql.same("pieces.segment", "trial.segment") }}
{% endmacro %}

{% macro scalar_sums(sums, cells) %}
    select
        segment as summed_segment,
        start as summed_start,
        {% for name, total in sums.items() %} {{ total }} as {{ name }}, {% endfor %}
        1 / greatest(abs({{ sums.mean_information }}), 1e-200) as inverse
    from derivatives
    group by segment, start
{% endmacro %}

{# `cells` has a row for each segment and distinct set of covariates: cell, segment, z and width. #}
{% macro vector_algebra(cells) %}
    {% set inverse = eb_sql.array_by("e", "width * width", "inverse[e]") %}
    {% set movement %}
        select directed.*, movement
        from directed
        join
            (
                select
                    directed.segment,
                    start,
                    max(
                        abs({{ eb_sql.dot("z", "eta_stride") }})
                        / greatest(abs({{ eb_sql.dot("z", "trial_eta") }}) / 10, 1)
                    ) as movement
                from {{ cells }} as cells
                join directed on {{ eb_sql.same("cells.segment", "directed.segment") }}
                group by directed.segment, start
            ) as largest
            on {{ eb_sql.same("directed.segment", "largest.segment") }}
            and directed.start = largest.start
    {% endset %}
    {{
        return(
            {
                "fixed": ["width"],
                "tolerance": "1e-6",
                "each": eb_sql.vector_each,
                "dot": eb_sql.dot,
                "times": eb_sql.solved_by,
                "trials": eb_sql.vector_trials,
                "sums": eb_sql.vector_sums,
                "log_determinant": "inverse[width * width + 1]",
                "product": eb_sql.matrix_product,
                "movement": movement,
                "inverse": inverse,
                "covariance": eb_sql.matrix_by(
                    eb_sql.entry("inverse", "i", "j") ~ " + case when information > 0 and not pinned and trial_log_dispersion >= negligible"
                    ~ " then eta_drift[i] * eta_drift[j] / information else 0 end"
                ),
            }
        )
    }}
{% endmacro %}

{% macro vector_each(formula) %} {{ return(eb_sql.array_by("i", "width", formula)) }} {% endmacro %}

{% macro vector_trials(pieces, cells) %}
    select pieces.*, start, origin, trial.eta, dispersion
    from ({{ eb_sql.many_rows(pieces) }}) as pieces
    join
        (
            select
                cell,
                start,
                origin,
                {{ eb_sql.dot("z", "trial_eta") }} as eta,
                exp(trial_log_dispersion) as dispersion
            from {{ cells }} as cells
            join
                running on {{ eb_sql.same("cells.segment", "running.segment") }}
                {{ eb_sql.fence() }}
        ) as trial
        on pieces.cell = trial.cell
{% endmacro %}

{% macro vector_sums(sums, cells) %}
    {% set vectors = ["mean_score", "cross_information"] %}
    {% set matrices = ["mean_information", "shared", "twice_shared"] | select("in", sums) | list %}
    {% set scalars = sums | reject("in", vectors + matrices) | list %}
    with
        by_cell as (
            select totals.*, segment as summed_segment, z, width
            from
                (
                    select
                        cell,
                        start as summed_start
                        {% for name, total in sums.items() %}
                            , {{ total }} as {{ name }}
                        {% endfor %}
                    from derivatives
                    group by cell, start
                ) as totals
            join {{ cells }} as cells on totals.cell = cells.cell
        )
    select
        summed_segment,
        summed_start,
        {{ sums | join(", ") }},
        {{ eb_sql.inverse("mean_information", "1e-14") }} as inverse
    from
        (
            {{
                eb_sql.cross_products(
                    "by_cell", "summed_segment, summed_start, width", scalars, vectors, matrices
                )
            }}
        ) as products
{% endmacro %}

{# `newton` for a regression, with its tables first as a stage needs them. #}
{% macro newton_on_cells(pieces, starts, cells, likelihood) %}
    {{ eb_sql.newton(pieces, starts, likelihood, cells) }}
{% endmacro %}
