{# The tutorials' recipe: the plain mean and variance of the raw values, noise and all. #}
{% macro fit_naive(sample, outline, family_name) %}
    {% set family = eb_sql.family(family_name) %}
    with
        sums as (
            select
                units.segment,
                sum(copies * (raw - centre)) as total,
                sum(copies * power(raw - centre, 2)) as squares
            from {{ sample }} as units
            join
                {{ eb_sql.broadcast(outline) }} as outline
                on {{ eb_sql.same("units.segment", "outline.segment") }}
            where fits and not is_weak
            group by units.segment
        ),
        centred as (
            select
                outline.*,
                {{ eb_sql.off_bound(family, "centre + coalesce(total / units, 0)") }} as mean,
                greatest(squares - total * total / units, 0) / nullif(units - 1, 0) as variance
            from {{ outline }} as outline
            left join sums on {{ eb_sql.same("outline.segment", "sums.segment") }}
        ),
        solved as (
            select
                *,
                {{
                    eb_sql.feasible(
                        family, "variance / " ~ eb_sql.variance_function(family, "mean")
                    )
                }} as excess
            from centred
        )
    select
        segment,
        mean,
        excess,
        case when is_weak then weak_spread else excess end as spread,
        {% for name in [
            "spread_variance",
            "squared_weight",
            "typical_noise",
            "mean_share",
            "mean_noise",
        ] %}
            0e0 as {{ name }},
        {% endfor %}
        1e0 as noise_scale,
        0 as iterations,
        true as converged
    from solved
{% endmacro %}
