{# Did shrinking help here, and which model is best? Each is fitted to one part of every unit's
   data and judged on the other: a random quarter, or the `later` columns if they are given. #}
{% macro backtest_query(family_name, source, inputs, later, options) %}
    {% do eb_sql.duckdb_only("backtest", "backtest a sample") %}
    {% set family = eb_sql.family(family_name) %}
    {% set carried, later_inputs = [], {} %}
    {% for name in family.inputs %}
        {% do later_inputs.update({name: "null" if later[loop.index0] is none else later[loop.index0]}) %}
        {% do carried.append("'later_" ~ name ~ "': " ~ eb_sql.number(later_inputs[name])) %}
    {% endfor %}
    {% set context %}
        { {{ carried | join(", ") }},
        'given_later': [{% for expression in later_inputs.values() %}upper({{ eb_sql.label(expression) }}) <> 'NULL', {% endfor %}],
        'covariates': {{ eb_sql.packed_covariates(options.covariates).packed }},
        'regressed': {{ eb_sql.packed_covariates(options.covariates).given }},
        'parent': {{ eb_sql.key(options.parent) }},
        'nested': {{ eb_sql.label(options.parent) }} <> 'NULL',
        'seed': cast({{ options.seed }} as bigint) }
    {% endset %}
    with
        eb__first_input as ({{ eb_sql.read_rows(source, inputs, options.per, options.fit_where, false, none, {"eb__row": context}) }}),
        eb__later_input as ({{ eb_sql.read_rows(source, later_inputs, none, "true", false) }}),
        eb__asked as ({{ eb_sql.read_options(options) }}),
        eb__first_rows as {{ eb_sql.once() }} ({{ eb_sql.stage("checked_rows", ["eb__first_input"], [family_name, "score"]) }}),
        eb__later_rows as ({{ eb_sql.stage("checked_rows", ["eb__later_input"], [family_name, "fit"]) }}),
        eb__faults as (
            select complaint, complaints from eb__first_rows union all select complaint, complaints from eb__later_rows
        ),
        eb__cleared as {{ eb_sql.once() }} ({{ eb_sql.stage("cleared_settings", ["eb__faults", "eb__asked"], [family_name]) }}),
        eb__parts as {{ eb_sql.once() }} ({{ eb_sql.stage("backtest_parts", ["eb__first_rows", "eb__cleared"], [family_name]) }}),
        eb__predictions as {{ eb_sql.once() }} ({{ eb_sql.backtest_predictions(family, "eb__parts", options) }})
    select * from ({{ eb_sql.stage("backtest_scores", ["eb__parts", "eb__predictions"]) }})
{% endmacro %}

{# One row per unit: its first part as x1, x2 and x3, and what `backtest_scores` needs of the rest.
   Units are numbered in the order of their values, so the order of the rows does not matter. #}
{% macro backtest_parts(rows, settings, family_name) %}
    {% set family = eb_sql.family(family_name) %}
    {% set inputs, later, problems = family.inputs | join(", "), "later_" ~ family.inputs | join(", later_"), family.problems | map("first") %}
    with
        numbered as {{ eb_sql.once() }} (
            select
                row_number() over (order by {{ inputs }}, segment, fits, source_row) as id,
                segment, fits, {{ inputs }}, source_row.*
            from {{ rows }}
            where
                {{ eb_sql.require_not("source_row.seed is null", "'seed must be a whole number, not NULL'") }}
                and {{ eb_sql.require_not("list_min(source_row.given_later) <> list_max(source_row.given_later)", "'a later period needs all of " ~ later ~ "'") }}
                and complaint is null and {{ family.has_data }}
        ),
        eb__whole as (select id, seed, {{ inputs }} from numbered where not given_later[1]),
        parts as {{ eb_sql.once() }} (
            {{ eb_sql.stage(family_name ~ "_split", ["eb__whole"]) }}
            union all
            select id, {{ inputs }}, {{ later }} from numbered where given_later[1]
        ),
        eb__kept as {{ eb_sql.once() }} (
            select parts.*, segment, fits, covariates, regressed, parent, nested, given_later[1] as is_later
            from (select *, {{ family.raw }} as raw from parts where {{ family.has_data }}) as parts
            join numbered using (id)
        ),
        held as (
            select
                id,
                {{ family.raw }} as held_raw,
                {{ "1 / nullif(se * se, 0)" if family_name == "effect" else family.inputs[1] }} as held_size,
                -- Unbiased for the variance of held_raw, where that is possible
                {{ {
                    "rate": "held_raw * (1 - held_raw) / case when trials > 1 then trials - 1 end",
                    "count": "held_raw / exposure",
                    "mean": "variance / n",
                    "effect": "se * se",
                }[family_name] }} as held_noise
            from (select id {% for name in family.inputs %}, later_{{ name }} as {{ name }} {% endfor %} from parts)
            where {{ family.has_data }} and not coalesce({{ problems | join(" or ") }}, false)
        )
    select
        id, segment as part_of, fits, covariates as terms, regressed, parent as ancestry, nested, is_later, tail,
        {% for name in family.inputs %} {{ name }} as x{{ loop.index }}, {% endfor %}
        '{{ family_name }}' as family,
        {{ "1 / nullif(se * se, 0)" if family_name == "effect" else family.inputs[1] }} as size,
        -- The variance of a raw value of size 1
        {{ {"mean": "n * " ~ family.noise, "effect": "1"}.get(family_name, eb_sql.variance_function(family, "raw")) }} as unit_noise,
        held.* exclude (id)
    from eb__kept
    left join held using (id)
    cross join {{ settings }}
    {% if family.noise_model is defined %}
        join
            (select * rename (segment as modelled) from ({{ eb_sql.stage("mean_noise_model", ["eb__kept", settings]) }}))
            on {{ eb_sql.same("segment", "modelled") }}
    {% endif %}
{% endmacro %}
