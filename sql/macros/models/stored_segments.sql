{# How a prior table names its segments, and the check that `apply` names them in the same way. #}
{# The text that names `segment` in a prior table. #}
{% macro segment_name(per) %}
    case
        when (select segmented from eb__rows limit 1)
        then {{ eb_sql.key_text("segment", per) }}
        else 'all'
    end
{% endmacro %}

{# The step eb__per: one row with the names in `per`, such as `a, b`, or NULL without any. #}
{% macro per_step(source, per) %}
    eb__per as (
        select nullif(replace(eb__label, '"', ''), 'NULL') as eb_per
        from ({{ adapter.dispatch("per_label", "eb_sql")(source, per) }}) as labelled
    )
{% endmacro %}

{% macro default__per_label(source, per) %}
    select {{ eb_sql.label(per) }} as eb__label
{% endmacro %}

{% macro segment_names(rows, per) %}
    select segment, {{ eb_sql.segment_name(per) }} as eb_segment, eb_per
    from (select distinct segment from {{ rows }}) as segments
    cross join eb__per
{% endmacro %}

{# How many parts the text `name` has. #}
{% macro part_count(name) %}
    {% set unescaped = "replace(" ~ name ~ ", ']]', '')" %}
    case
        when {{ name }} = 'all'
        then 0
        else length({{ eb_sql.replace_all(unescaped, "\\[[^\\]]*\\]|null", "x") }})
    end
{% endmacro %}

{# A query for the `per` of a prior table. The number of parts varies only in a column of lists. #}
{% macro fitted_per(table) %}
    select max(eb_per) as fitted_names, min(parts) as fewest_parts, max(parts) as most_parts
    from (select eb_per, {{ eb_sql.part_count("eb_segment") }} as parts from {{ table }}) as counted
{% endmacro %}

{# The condition that a row of `segments` agrees with `fitted_per`. Columns may have been renamed. #}
{% macro same_per(segments) %}
    {% set old, new = "lower(fitted_names)", "lower(" ~ segments ~ ".eb_per)" %}
    {% set differs %}
        {{ eb_sql.part_count(segments ~ ".eb_segment") }} not between fewest_parts and most_parts
        or ({{ old }} <> {{ new }} and {{ eb_sql.same_items(old, new) }})
    {% endset %}
    {% set message = [
        "'the prior table was fitted '",
        "case when most_parts = 0 then 'without per' else 'with per' end",
        "' (' || fitted_names || ')'",
        "', but this call has '",
        "coalesce('per (' || " ~ segments ~ ".eb_per || ')', 'none')",
        "'. Pass the same per, in the same order'",
    ] %}
    {{ eb_sql.require_not(differs, message | join(", ")) }}
{% endmacro %}
