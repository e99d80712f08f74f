{% macro define_regression(name) %}
    {% set family = eb_sql.family(name) %}
    {% set inputs = family.inputs + ["covariates"] %}
    {% set fitting = [
        ["method", "'" ~ family.likelihood.method ~ "'"],
        "plug_in",
        "fit_where",
        "on_invalid",
    ] + (["variances"] if family.noise_model is defined else []) %}
    {% do eb_sql.define_model(
        name ~ "_regression", ["source"] + inputs, ["per", "level"] + fitting
    ) %}
    {% do eb_sql.define_model(
        name ~ "_regression_prior", ["source"] + inputs, ["per"] + fitting
    ) %}
    {% do eb_sql.define_model(
        name ~ "_regression_apply",
        ["source", "priors"] + inputs,
        ["per", "level", ["plug_in", "null"], "on_invalid"],
    ) %}
{% endmacro %}

{# Inside a stored macro, `covariates` is one parameter: a list, a tuple, a struct or a single
   expression, whose parts and their names are only known when DuckDB binds the call.

   DuckDB 1 raises an error for ln(0) unless it is inside try(), and try() refuses windows and
   subqueries, so only that version gets it. #}
{% macro stored__covariate_steps(source, named, rows) %}
    {% set covariates = named[0][1] %}
    eb__written as (select {{ covariates }} from {{ source }} as eb__source where false),
    eb__parts1 as ({{ rows("try(" ~ covariates ~ ")") }}),
    eb__parts2 as ({{ rows(covariates) }}),
    eb__input as materialized(
        {{
            eb_sql.stage(
                "joined_parts", ["query_table(if(version() < 'v2', 'eb__parts1', 'eb__parts2'))"]
            )
        }}
    ),
    eb__names as ({{ eb_sql.stage("written_names", ["eb__written", "eb__input"]) }})
{% endmacro %}

{# Unnesting gives a column for each covariate, or list of them, beside our own. #}
{% macro joined_parts(parts) %}
    {% set part = "columns('^([^e]|e[^b]|eb[^_]|eb_[^_]|.{0,3}$)')" %}
    select
        columns('^eb__'),
        case
            when contains(typeof(row(unpack({{ part }}))), ']')
            then
                list_concat(
                    unpack(
                        coalesce(try_cast({{ part }} as double[]), [try_cast({{ part }} as double)])
                    )
                )
            else [unpack(try_cast({{ part }} as double))]
        end as eb__covariates
    from
        (
            select
                * exclude(eb__covariates),
                unnest(struct_pack(part := eb__covariates), recursive := true)
            from {{ parts }}
        )
{% endmacro %}

{# DuckDB names a column after the expression that made it, such as `list_value(ln(a), (b = 1))` or
   `struct_pack(volume := ln(a))`. This splits that at the commas outside brackets and quotes. The
   parts of a column that holds lists are numbered instead. #}
{% macro written_names(written, input) %}
    {% set quoted = "''[^'']*''|\"[^\"]*\"" %}
    {% set plain = "[^][(){}''\"" %}
    {% set nested = quoted ~ "|" ~ plain ~ "]" %}
    {% set depth = 12 %}
    {% set inside = (
        ("(?:" ~ nested ~ "|[[({]") * depth ~ "(?:" ~ nested ~ ")*" ~ "[])}])*" * depth
    ) %}
    {% set bracketed = "[[({]" ~ inside ~ "[])}]" %}
    with
        texts as (
            select
                struct_keys(written)[1] as text,
                regexp_extract(
                    text, '(?s)^(?:main\.)?(?:"row"|list_value|array_value|struct_pack)\((.*)\)$', 1
                ) as listed,
                regexp_extract_all(
                    listed, '(?:{{ quoted }}|{{ plain }},]|{{ bracketed }})+'
                ) as parts,
                (select coalesce(max(len(eb__covariates)), 0) from {{ input }}) as size
            from {{ written }} as written
            right join (select 1) on true
        ),
        parts as (
            select
                case
                    when len(parts) >= greatest(size, 1)
                    then parts
                    when text = 'NULL' or text like '%list_value()'
                    then []
                    when size <= 1
                    then [text]
                    else list_transform(range(size), lambda j:concat(text, '[', j + 1, ']'))
                end as parts
            from texts
        ),
        trimmed as (
            select
                generate_subscripts(parts, 1) + 1 as term_number,
                regexp_replace(trim(unnest(parts)), '(?s)^(\w+|(?:"[^"]*")+) := .*', '\1') as part
            from parts
        )
    select
        term_number,
        case
            when regexp_full_match(part, '("[^"]*")+')
            then replace(part[2:-2], '""', '"')
            when part like '(%' and regexp_full_match(part, '{{ bracketed }}')
            then part[2:-2]
            else part
        end as term
    from trimmed
{% endmacro %}
