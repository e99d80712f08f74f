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
    {% set each, dot = algebra.each, algebra.dot %}
    {% set fixed = (
        ["segment", "start", "units", "terms", "origin", "pinned", "negligible", "within_df"]
        + algebra.fixed
    ) | join(", ") %}
    {% set freedom = "(within_df + units - terms)" %}
    {# The error after the last step is about its square #}
    {% set tolerance = algebra.tolerance %}
    {% set settled = (
        "abs(stride) < "
        ~ tolerance
        ~ " and "
        ~ ("gain < 1e-10 * units * trial_scale" if restricted else "movement < " ~ tolerance)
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
                        select * from ({{ algebra.trials(pieces, cells) }}) as paired
                        where copies * dispersion is not null
                    ),
                    derivatives as ({{ eb_sql.stage(likelihood ~ "_terms", ["eb__trials"]) }}),
                    sums as ({{ algebra.sums(eb_sql.newton_sums(restricted), cells) }}),
                    -- Eliminate eta, leaving a problem in the dispersion alone
                    solved as (
                        select
                            *,
                            {{ algebra.times("inverse", "mean_score") }} as eta_shift,
                            {{ algebra.times("inverse", "cross_information") }} as eta_drift
                        from running
                        join
                            sums
                            on {{ eb_sql.same("segment", "summed_segment") }}
                            and start = summed_start {{ eb_sql.fence() }}
                    ),
                    profiled as (
                        select
                            *,
                            {% if restricted %}
                                coalesce((within_df - 2 * loglik) / {{ freedom }}, 1) as trial_scale,
                                -- The first two derivatives of the determinant of eta's information
                                {{ dot(algebra.inverse, "shared") }} / 2 as mean_shares,
                                {{ dot(algebra.inverse, "twice_shared") }}
                                - {{ dot(algebra.product("inverse", "shared"), algebra.product("shared", "inverse")) }} / 2 as mean_bend,
                            {% endif %}
                            spread_score
                            - {{ dot("cross_information", "eta_shift") }} as own_score,
                            spread_information
                            - {{ dot("cross_information", "eta_drift") }} as own_information
                        from solved {{ eb_sql.fence() }}
                    ),
                    judged as (
                        select
                            *,
                            {% if restricted %}
                                coalesce(- {{ freedom }} * ln(trial_scale) / 2, loglik)
                                + determinant
                                - {{ algebra.log_determinant }} / 2 as height,
                                own_score / trial_scale - shares + mean_shares as score,
                                own_information / trial_scale
                                - coalesce(2 * power(own_score / trial_scale, 2) / {{ freedom }}, 0)
                                + shares
                                - squared_shares
                                - mean_shares + mean_bend as information,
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
                                when
                                    pinned
                                    or abs(score) <= score_rounding
                                    or score < 0
                                    and trial_log_dispersion < negligible
                                then 0
                                when score > 0
                                then score / greatest(information, score / 2)
                                when information > -1.2e0 * score
                                then score / information
                                else -2.5e0
                            end as stride
                        from judged {{ eb_sql.fence() }}
                    ),
                    directed as (
                        select *, {{ each("eta_shift[i] - eta_drift[i] * stride") }} as eta_stride
                        from stepped {{ eb_sql.fence() }}
                    ),
                    -- The link scale of a rate or count may move only so far, but further each time
                    clipped as (
                        {% if restricted %}
                            select
                                *, {{ dot("mean_score", "eta_shift") }} as gain, 1 as reach
                            from directed
                        {% else %}
                            select *, 1 / greatest(movement / (2 + iterations), 1) as reach
                            from ({{ algebra.movement }}) as moved
                        {% endif %}
                        {{ eb_sql.fence() }}
                    )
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
                    {{ "case when accepted then trial_scale else noise_scale end" if restricted else "noise_scale" }},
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

{# What each step sums over the pieces. The roundings are what floating point can do to the
   likelihood and to its slope. #}
{% macro newton_sums(restricted) %}
    {% set sums = {
        "loglik_rounding": "1e-14 * sum(abs(copies * loglik))",
        "score_rounding": "1e-15 * sum(abs(copies * " ~ ("spread_score" if restricted else "slope") ~ "))",
    } %}
    {% for name in [
        "loglik",
        "mean_score",
        "spread_score",
        "mean_information",
        "cross_information",
        "spread_information",
    ] %}
        {% do sums.update({name: "sum(copies * " ~ name ~ ")"}) %}
    {% endfor %}
    {% if restricted %}
        {% do sums.update(
            {
                "determinant": "sum(ln(exactness)) / 2",
                "shares": "sum(own_share) / 2",
                "squared_shares": "sum(own_share * own_share) / 2",
                "shared": "sum(own_share * exactness)",
                "twice_shared": "sum(own_share * own_share * exactness)",
            }
        ) %}
    {% endif %}
    {{ return(sums) }}
{% endmacro %}
