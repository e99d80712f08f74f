{# Scoring against a stored prior table, which may have been through CSV or JSON. #}
{% macro prior_format() %} {{ return(1) }} {% endmacro %}

{# The condition that a row of a stored table is one that this version can apply to `family_name`.
   `maker` is the macro that makes such tables. #}
{% macro applicable(family_name, maker) %}
    {% set format = eb_sql.number("eb_format") %}
    {{
        eb_sql.require_not(
            format ~ " is null",
            "'priors is not a prior table, as it has no eb_format. Make one with " ~ maker ~ "'",
        )
    }}
    and
    {{
        eb_sql.require_not(
            format ~ " > " ~ eb_sql.prior_format(),
            "'the prior table has format ', eb_format, ', newer than this version reads. Upgrade eb_sql'",
        )
    }}
    and {{
        eb_sql.require_not(
            eb_sql.text("family") ~ " <> '" ~ family_name ~ "'",
            "'the prior table is of family ', family, ', not "
            ~ family_name
            ~ ". Make one with "
            ~ maker
            ~ "'",
        )
    }}
{% endmacro %}

{# The stored prior of each of `segments`. One that the table has never seen gets the overall
   prior: the mixture of the stored ones, weighted by their units. #}
{% macro matched_priors(segments, stored, family_name) %}
    {% set family = eb_sql.family(family_name) %}
    {% set maker = "eb_" ~ family_name ~ "_prior" %}
    {% set spreads = ["prior_sd", "fitted_sd", "honest_sd"] %}
    {% set averaged = ["mean_se", "spread_se"] + family.get("noise_model", []) %}
    {% set numbers = ["prior_mean"] + spreads + averaged %}
    with
        typed as {{ eb_sql.once() }} (
            select
                {{ eb_sql.text("eb_segment") }} as eb_segment,
                {{ eb_sql.text("eb_per") }} as eb_per,
                {{ eb_sql.text("status") }} as status,
                cast(plug_in as boolean) as plug_in,
                {% for name in numbers %} {{ eb_sql.double(name) }} as {{ name }}, {% endfor %}
                greatest({{ eb_sql.double("units") }}, 1e-9) as units
            from
                (
                    {{
                        eb_sql.padded(
                            stored,
                            [
                                "eb_format",
                                "eb_segment",
                                "eb_per",
                                "family",
                                "status",
                                "plug_in",
                                "units",
                                "term",
                            ]
                            + numbers,
                        )
                    }}
                ) as padded
            where
                {{ eb_sql.applicable(family_name, maker) }}
                and {{
                    eb_sql.require_not(
                        "term is not null",
                        "'the prior table holds a regression. Use eb_"
                        ~ family_name
                        ~ "_regression_apply'",
                    )
                }}
        ),
        grand as (
            select
                sum(units * prior_mean)
                / sum(case when prior_mean is not null then units end) as grand_mean,
                count(*) as stored_rows,
                count(distinct eb_segment) as stored_segments
            from typed
        ),
        overall as (
            select
                max(stored_rows) as stored_rows,
                max(stored_segments) as stored_segments,
                bool_and(plug_in) as plug_in,
                avg(units) as units,
                max(grand_mean) as prior_mean
                {% for name in spreads + averaged %}
                    {% set term = (
                        "power(" ~ name ~ ", 2) + power(prior_mean - grand_mean, 2)"
                        if name in spreads
                        else name
                    ) %},
                    {{ "sqrt" if name in spreads }} (
                        sum(units * ({{ term }}))
                        / sum(case when {{ name }} is not null then units end)
                    ) as {{ name }}
                {% endfor %}
            from typed
            cross join grand
        )
    select
        segment,
        coalesce(typed.status, 'new_segment') as status
        {% for name in ["plug_in", "units"] + numbers %}
            ,
            case
                when typed.eb_segment is null then overall.{{ name }} else typed.{{ name }}
            end as {{ name }}
        {% endfor %}
    from {{ segments }} as segments
    left join typed on segments.eb_segment = typed.eb_segment
    cross join overall
    cross join ({{ eb_sql.fitted_per("typed") }}) as fitted
    where
        {{
            eb_sql.require_not(
                "stored_rows is null", "'the prior table is empty. Make one with " ~ maker ~ "'"
            )
        }}
        and
        {{
            eb_sql.require_not(
                "stored_rows > stored_segments",
                "'the prior table has ', stored_rows, ' rows for ', stored_segments, ' segments. Keep one row for each eb_segment'",
            )
        }}
        and {{ eb_sql.same_per("segments") }}
{% endmacro %}
