{# One row per unit: its first part as x1, x2 and x3, and what `backtest_scores` needs of the rest.
   A later period is checked as the first is. #}
{% macro backtest_parts(input, options, family_name) %}
    {% set family = eb_sql.family(family_name) %}
    {% set inputs = family.inputs | join(", ") %}
    {% set size = "1 / nullif(se * se, 0)" if family_name == "effect" else family.inputs[1] %}
    {# Unbiased for the variance of a raw value, where that is possible #}
    {% set own_noise = {
        "rate": "raw * (1 - raw) / case when trials > 1 then trials - 1 end",
        "count": "raw / exposure",
        "mean": "variance / n",
        "effect": "se * se",
    } %}
    {# The variance of a raw value of size 1 #}
    {% set unit_noise = {"mean": "n * " ~ family.noise, "effect": "1"} %}
    with
        -- Units are numbered in the order of their values, so the order of the rows does not matter
        eb__first as {{ eb_sql.once() }} (
            select
                * exclude (eb__row),
                struct_insert(
                    eb__row,
                    id := row_number() over (
                        order by
                            {% for name in family.inputs + ["segment", "fits"] %}
                                eb__{{ name }} asc nulls last,
                            {% endfor %}
                            eb__row asc
                    )
                ) as eb__row
            from {{ input }}
            where
                {% set labels = "eb__row.label1, eb__row.label2" ~ (
                    ", eb__row.label3" if family.inputs[2:] else ""
                ) %}
                {% set partial = "len(list_distinct([x = 'NULL' for x in [" ~ labels ~ "]])) > 1" %}
                {{
                    eb_sql.require_not(
                        partial,
                        "'a later period needs all of later_" ~ family.inputs
                        | join(", later_") ~ "'",
                    )
                }}
        ),
        eb__later as (
            select
                * replace (
                    {% for name in family.inputs %}
                        eb__row.later_{{ name }} as eb__{{ name }},
                        eb__row.label{{ loop.index }}
                        as eb__{{ name }}_label{{ "," if not loop.last }}
                    {% endfor %}
                )
            from eb__first
        ),
        eb__both as {{ eb_sql.once() }} (
            select *, false as second
            from ({{ eb_sql.stage("checked_rows", ["eb__first"], [family_name, "score"]) }})
            union all
            select *, true
            from ({{ eb_sql.stage("checked_rows", ["eb__later"], [family_name, "score"]) }})
            where source_row.label1 <> 'NULL'
        ),
        eb__cleared as {{ eb_sql.once() }} (
            {{ eb_sql.stage("cleared_settings", ["eb__both", options], [family_name]) }}
        ),
        valid as (
            select
                source_row.*,
                source_row.label1 <> 'NULL' as is_later,
                segment,
                fits,
                second,
                {{ inputs }}
            from eb__both
            where complaint is null and {{ family.has_data }}
        ),
        eb__whole as (select id, seed, {{ inputs }} from valid where not is_later),
        halves as {{ eb_sql.once() }} ({{ eb_sql.stage(family_name ~ "_split", ["eb__whole"]) }}),
        parts as {{ eb_sql.once() }} (
            select *, {{ family.raw }} as raw, {{ size }} as size
            from
                (
                    select id, second, {{ inputs }}
                    from valid
                    where is_later
                    union all
                    select id, false, {{ inputs }}
                    from halves
                    union all
                    select id, true, later_{{ family.inputs | join(", later_") }}
                    from halves
                )
            where {{ family.has_data }}
        ),
        eb__kept as (
            select parts.*, segment, fits, covariates, regressed, parent, nested, is_later
            from parts
            join valid using (id, second)
            where
                not second
                and
                {{ eb_sql.require_not("seed is null", "'seed must be a whole number, not NULL'") }}
        )
    select
        id,
        eb__kept.segment as part_of,
        fits,
        covariates as terms,
        regressed,
        parent as ancestry,
        nested,
        is_later,
        tail,
        {% for name in family.inputs %} {{ name }} as x{{ loop.index }}, {% endfor %}
        '{{ family_name }}' as family,
        size,
        {{ unit_noise.get(family_name, eb_sql.variance_function(family, "raw")) }} as unit_noise,
        held_raw,
        held_size,
        held_noise
    from eb__kept
    left join
        (
            select
                id, raw as held_raw, size as held_size, {{ own_noise[family_name] }} as held_noise
            from parts
            where second
        ) using (id)
    cross join eb__cleared
    {% if family.noise_model is defined %}
        join
            ({{ eb_sql.stage("mean_noise_model", ["eb__kept", "eb__cleared"]) }}) as noises
            on {{ eb_sql.same("eb__kept.segment", "noises.segment") }}
    {% endif %}
{% endmacro %}
