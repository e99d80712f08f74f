{# One step of `newton`, from the `sums` at each `running` trial to `clipped`, which says whether
   the trial is `accepted` and where to go next: `reach` times `eta_stride` and `stride`. #}
{% macro newton_step(algebra, restricted) %}
    {% set each, dot = algebra.each, algebra.dot %}
    {% set freedom = "(within_df + units - terms)" %}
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
                - {{
                    dot(
                        algebra.product("inverse", "shared"),
                        algebra.product("shared", "inverse"),
                    )
                }} / 2 as mean_bend,
            {% endif %}
            spread_score - {{ dot("cross_information", "eta_shift") }} as own_score,
            spread_information - {{ dot("cross_information", "eta_drift") }} as own_information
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
                - mean_shares
                + mean_bend as information,
                1e-9
                + loglik_rounding
                + 1e-13 * (abs(determinant) + units + coalesce(within_df, 0)) as margin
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
            select *, {{ dot("mean_score", "eta_shift") }} as gain, 1 as reach from directed
        {% else %}
            select *, 1 / greatest(movement / (2 + iterations), 1) as reach
            from ({{ algebra.movement }}) as moved
            {% endif %} {{ eb_sql.fence() }}
    )
{% endmacro %}

{# What each step sums over the pieces. The roundings are what floating point can do to the
   likelihood and to its slope. #}
{% macro newton_sums(restricted) %}
    {% set sums = {
        "loglik_rounding": "1e-14 * sum(abs(copies * loglik))",
        "score_rounding": "1e-15 * sum(abs(copies * "
        ~ ("spread_score" if restricted else "slope")
        ~ "))",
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
