{# Step 3 by likelihood: Newton's method on every segment at once, for every family.

   The parameters are eta, the mean on the link scale, and the logarithm of the dispersion. A step
   is clipped, and is shortened until the likelihood does not fall. The normal families maximise
   the restricted likelihood (Patterson and Thompson 1971), and profile out a common scale of the
   noise when that is estimated from `within_df` degrees of freedom.

   `starts` has segment, start, units, origin, eta, log_dispersion, negligible (the log dispersion
   that counts as none) and within_df. The result has each start's last row. #}
{% macro newton(pieces, starts, family_name) %}
    {% set family = eb_sql.family(family_name) %}
    {% set restricted = not family.counts %}
    {% set sums = [
        "loglik",
        "mean_score",
        "spread_score",
        "mean_information",
        "cross_information",
        "spread_information",
    ] %}
    {# The error after the last step is about its square, except that REML's curvature is inexact #}
    {% set tolerance = "1e-8" if restricted else "2e-5" %}
    with recursive
        path as (
            select
                segment,
                start,
                units,
                origin,
                negligible,
                within_df,
                0 as iterations,
                {{ eb_sql.text("null") }} as outcome,
                eta,
                log_dispersion,
                {% for name in ["eta_step", "spread_step", "slack"] %}
                    {{ eb_sql.double(0) }} as {{ name }},
                {% endfor %}
                {{ eb_sql.double("-1e300") }} as best,
                {{ eb_sql.double(1) }} as noise_scale
            from {{ starts }} as starts
            union all
            (
                with
                    running as {{ eb_sql.once() }} (select * from path where outcome is null),
                    trials as (
                        select pieces.*, start, origin, eta, dispersion
                        from {{ pieces }} as pieces
                        join
                            (
                                select
                                    segment,
                                    start,
                                    origin,
                                    eta + eta_step as eta,
                                    exp(log_dispersion + spread_step) as dispersion
                                from running
                            ) as trial
                            on {{ eb_sql.same("pieces.segment", "trial.segment") }}
                    ),
                    sums as (
                        select
                            segment as summed_segment,
                            start as summed_start,
                            {% for name in sums %}
                                sum(copies * {{ name }}) as {{ name }},
                            {% endfor %}
                            {% if restricted %}
                                sum(ln(exactness)) / 2 as determinant,
                                sum(own_share) / 2 as shares,
                                sum(own_share * own_share) / 2 as squared_shares,
                                sum(own_share * exactness) / sum(exactness) / 2 as mean_shares,
                            {% endif %}
                            -- What rounding can do to the likelihood and to its slope
                            1e-14 * sum(abs(copies * loglik)) as loglik_rounding,
                            1e-15 * sum(
                                abs(copies * {{ "spread_score" if restricted else "slope" }})
                            ) as score_rounding
                        from ({{ eb_sql[family.likelihood.macros ~ "_terms"]("trials") }}) as terms
                        group by segment, start
                    ),
                    -- Eliminate eta, leaving a problem in the dispersion alone
                    profiled as (
                        select
                            running.*,
                            sums.*,
                            mean_score / mean_information as eta_shift,
                            cross_information / mean_information as eta_drift,
                            spread_score
                            - cross_information * mean_score / mean_information as own_score,
                            spread_information
                            - cross_information
                            * cross_information
                            / mean_information as own_information,
                            coalesce(
                                (within_df - 2 * loglik) / (within_df + units - 1), 1
                            ) as trial_scale
                        from running
                        join
                            sums
                            on {{ eb_sql.same("segment", "summed_segment") }}
                            and start = summed_start
                    ),
                    judged as (
                        select
                            *,
                            {% if restricted %}
                                coalesce(- (within_df + units - 1) * ln(trial_scale) / 2, loglik)
                                + determinant
                                - ln(mean_information) / 2 as height,
                                own_score / trial_scale - shares + mean_shares as score,
                                own_information / trial_scale - coalesce(
                                    2 * power(own_score / trial_scale, 2) / (within_df + units - 1),
                                    0
                                )
                                + shares
                                - squared_shares
                                - mean_shares * (1 - 2 * mean_shares) as information,
                                1e-9
                                + loglik_rounding
                                + 1e-13
                                * (abs(determinant) + units + coalesce(within_df, 0)) as margin
                            {% else %}
                                loglik as height,
                                own_score as score,
                                own_information as information,
                                1e-9 + loglik_rounding as margin
                            {% endif %}
                        from profiled {{ eb_sql.fence() }}
                    ),
                    -- Where the curvature is too flat to trust, take a fixed stride uphill
                    stepped as (
                        select
                            *,
                            height >= best - margin as accepted,
                            case
                                when abs(score) <= score_rounding
                                then 0
                                when score > 0
                                then score / greatest(information, score / 2)
                                when information > -1.2e0 * score
                                then score / information
                                else -2.5e0
                            end as stride
                        from judged {{ eb_sql.fence() }}
                    ),
                    clipped as (
                        select
                            *,
                            eta_shift - eta_drift * stride as eta_stride,
                            {{
                                (
                                    "1"
                                    if restricted
                                    else "2 / greatest(abs(eta_shift - eta_drift * stride), 2)"
                                )
                            }} as reach
                        from stepped {{ eb_sql.fence() }}
                    )
                select
                    segment,
                    start,
                    units,
                    origin,
                    negligible,
                    within_df,
                    iterations + 1,
                    {{
                        eb_sql.text(
                            "case"
                            ~ " when accepted and log_dispersion + spread_step < negligible and stride <= 0 then 'boundary'"
                            ~ " when accepted and abs(stride) < "
                            ~ tolerance
                            ~ " and "
                            ~ (
                                "eta_stride * eta_stride * mean_information < 1e-9 * units"
                                if restricted
                                else "abs(eta_stride) < " ~ tolerance
                            )
                            ~ " then 'converged'"
                            ~ " when iterations >= 99 then 'not_converged' end"
                        )
                    }},
                    case when accepted then eta + eta_step else eta end,
                    case when accepted then log_dispersion + spread_step else log_dispersion end,
                    case when accepted then reach * eta_stride else 0.4e0 * eta_step end,
                    case when accepted then reach * stride else 0.4e0 * spread_step end,
                    margin,
                    case when accepted then height else best end,
                    case when accepted then trial_scale else noise_scale end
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
        eta + case when outcome = 'converged' then eta_step else 0 end as eta,
        exp(
            log_dispersion + case when outcome = 'converged' then spread_step else 0 end
        ) as dispersion
    from path
    where outcome is not null
{% endmacro %}
