{# Step 3 by likelihood: Newton's method on every segment at once, for every family.

   The parameters are eta, which sets the mean on the link scale, and the logarithm of the
   dispersion. For a flat prior eta is a number. For a regression it is an array of coefficients,
   and `cells` holds the covariates; newton_algebra.sql has what differs between the two.

   A step is clipped, and is shortened until the likelihood does not fall. The normal families
   maximise the restricted likelihood (Patterson and Thompson 1971), and profile out a common scale
   of the noise when that is estimated from `within_df` degrees of freedom.

   `starts` has segment, start, units, terms (the number of free parts of eta), origin, eta,
   log_dispersion, pinned (if the dispersion is to stay there), negligible (the log dispersion that
   counts as none) and within_df. The result has each start's last row. #}
{% macro newton(pieces, starts, likelihood, cells=none) %}
    {% set restricted = likelihood == "normal" %}
    {% set algebra = eb_sql.vector_algebra(cells) if cells else eb_sql.scalar_algebra() %}
    {% set each = algebra.each %}
    {% set fixed = (
        [
            "segment",
            "start",
            "units",
            "terms",
            "origin",
            "pinned",
            "negligible",
            "within_df",
        ]
        + algebra.fixed
    ) | join(", ") %}
    {# The error after the last step is about its square. Along a ridge that is flat to within the
       margin of acceptance, steps can wander for ever, and have nothing to gain #}
    {% set tolerance = algebra.tolerance %}
    {% set settled = (
        "(abs(stride) < "
        ~ tolerance
        ~ " or iterations > 30 and abs(score) < 1e-8) and "
        ~ (
            "gain < 1e-10 * units * trial_scale"
            if restricted
            else "movement < " ~ tolerance
        )
    ) %}
    with recursive
        path as (
            select
                {{ fixed }},
                0 as iterations,
                {{ eb_sql.text("null") }} as outcome,
                eta,
                log_dispersion,
                {{ each("0 * eta[i]") }} as eta_step,
                {{ eb_sql.double(0) }} as spread_step,
                {{ eb_sql.double(0) }} as slack,
                {{ eb_sql.double("-1e300") }} as best,
                {{ eb_sql.double(1) }} as noise_scale,
                eta as covariance
            from {{ starts }} as starts
            union all
            (
                with
                    running as {{ eb_sql.once() }} (
                        select
                            *,
                            {{ each("eta[i] + eta_step[i]") }} as trial_eta,
                            log_dispersion + spread_step as trial_log_dispersion
                        from path
                        where outcome is null
                    ),
                    -- The condition always holds. It stops DuckDB 2.0 from pasting every later
                    -- formula into each of the sums, which would take longer than the fit
                    eb__trials as (
                        select *
                        from ({{ algebra.trials(pieces, cells) }}) as paired
                        where copies * dispersion is not null
                    ),
                    derivatives as ({{ eb_sql.stage(likelihood ~ "_terms", ["eb__trials"]) }}),
                    sums as ({{ algebra.sums(eb_sql.newton_sums(restricted), cells) }}),
                    {{ eb_sql.newton_step(algebra, restricted) }}
                select
                    {{ fixed }},
                    iterations + 1,
                    {% set outcome %}
                        case
                            when accepted and {{ settled }}
                            then
                                case
                                    when trial_log_dispersion < negligible
                                    then 'boundary'
                                    else 'converged'
                                end
                            when iterations >= 99
                            then 'not_converged'
                        end
                    {% endset %}
                    {{ eb_sql.text(outcome) }},
                    case when accepted then trial_eta else eta end,
                    case when accepted then trial_log_dispersion else log_dispersion end,
                    {{
                        each(
                            "case when accepted then reach * eta_stride[i] else 0.4e0 * eta_step[i] end"
                        )
                    }},
                    case when accepted then reach * stride else 0.4e0 * spread_step end,
                    margin,
                    case when accepted then height else best end,
                    {{
                        (
                            "case when accepted then trial_scale else noise_scale end"
                            if restricted
                            else "noise_scale"
                        )
                    }},
                    {{ algebra.inverse if restricted else algebra.covariance }}
                from clipped
            )
        )
    select
        segment,
        start,
        origin,
        iterations,
        outcome,
        best,
        slack,
        noise_scale,
        covariance,
        {{ each("eta[i] + case when outcome = 'not_converged' then 0 else eta_step[i] end") }}
        as eta,
        exp(
            log_dispersion + case when outcome = 'converged' then spread_step else 0 end
        ) as dispersion
    from path
    where outcome is not null
{% endmacro %}
