{# Did shrinking help here, and which model is best? Each is fitted to one part of every unit's
   data and judged on the other: a random quarter, or the `later` columns if they are given. #}
{% macro backtest_query(family_name, source, inputs, later, options) %}
    {% do eb_sql.duckdb_only("backtest", "backtest a sample") %}
    {% set family = eb_sql.family(family_name) %}
    {% set covariates = eb_sql.packed_covariates(options.covariates) %}
    {% set context = [
        "covariates := " ~ covariates.packed,
        "regressed := " ~ covariates.given,
        "parent := " ~ eb_sql.key(options.parent),
        "nested := " ~ eb_sql.label(options.parent) ~ " <> 'NULL'",
        "seed := cast(" ~ options.seed ~ " as hugeint)",
    ] %}
    {% for name in family.inputs %}
        {% set column = later[loop.index0] %}
        {% do context.append("later_" ~ name ~ " := " ~ eb_sql.value(column)) %}
        {% do context.append("label" ~ loop.index ~ " := " ~ eb_sql.label(column)) %}
    {% endfor %}
    {% set extra = {"eb__row": "struct_pack(" ~ context | join(", ") ~ ")"} %}
    with
        eb__read as (
            {{
                eb_sql.read_rows(
                    source, inputs, options.per, options.fit_where, false, none, extra
                )
            }}
        ),
        eb__asked as ({{ eb_sql.read_options(options) }}),
        eb__parts as {{ eb_sql.once() }} (
            {{ eb_sql.stage("backtest_parts", ["eb__read", "eb__asked"], [family_name]) }}
        ),
        eb__predictions as {{ eb_sql.once() }} (
            {{ eb_sql.backtest_predictions(family, "eb__parts", options) }}
        )
    select *
    from ({{ eb_sql.stage("backtest_scores", ["eb__parts", "eb__predictions"]) }})
{% endmacro %}
