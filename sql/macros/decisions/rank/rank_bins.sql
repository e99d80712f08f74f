{# Each case with its `place` by estimate, and its posterior as a `mode` and a `width` on one axis:
   the logit, or the value itself for normals. #}
{% macro rank_bins(cases, segments) %}
    with
        {# A point mass is a normal too narrow to meet any other, and a narrow logit is normal too. #}
        placed as (
            select
                g.segment,
                argument,
                family,
                m,
                sd,
                copies,
                seg,
                n,
                sign,
                m / unit as share,
                sign * case
                    when shape = 'normal'
                    then m
                    when share in (0, 1)
                    then 1e12 * (2 * share - 1)
                    else ln(share / (1 - share))
                end as mode,
                case
                    when shape = 'normal'
                    then sd
                    when sd = 0 or share in (0, 1)
                    then 0
                    else
                        1
                        / sqrt(share * (1 - share) * {{ eb_sql.beta_size("share", "(sd / unit)") }})
                end as spread,
                greatest(
                    spread,
                    1e-13 * case
                        when shape <> 'normal'
                        then abs(mode) + 1
                        when m = 0
                        then smallest
                        else abs(m)
                    end
                ) as width,
                shape = 'normal' or spread < 0.01 as normal
            from {{ cases }} as g
            join {{ segments }} as s on {{ eb_sql.same("g.segment", "s.segment") }}
            where shape is not null
        )
    {# In a large segment, posteriors whose distribution functions agree to about 0.005 share a bin. #}
    select
        segment,
        argument,
        family,
        m,
        sd,
        copies,
        seg,
        n,
        normal,
        mode,
        width,
        (1 + sum(copies) over better - sum(copies) over (better range current row))::bigint
        as place,
        if(
            n <= 1000, width, round(40 * ln(if(normal, width, width * sqrt(1 + width * width))))
        ) as width_bin,
        if(
            n <= 1000,
            mode,
            round(50 * mode / if(normal, exp(width_bin / 40), least(1, exp(width_bin / 40))))
        ) as mode_bin
    from placed
    window better as (partition by seg order by sign * m desc nulls last)
{% endmacro %}
