{# Checks the units, and counts the `copies` of each. `shape` is 'beta', 'gamma', 'normal', or NULL with
   no posterior. A point mass has sd 0. `first` is one of the rows, for its column names. #}
{% macro distinct_cases(units, first) %}
    {% set keys = "segment, argument, setting, family, m, sd" %}
    {% set impossible %}
        m is not null and sd is not null and not (
            {{ eb_sql.is_finite("m") }} and {{ eb_sql.is_finite("sd") }} and sd >= 0
            and case
                when family = 'rate' then m between 0 and 1 and sd * sd <= m * (1 - m) * 1.000001e0 + 1e-15
                when family = 'count' then m >= 0
                else coalesce(family, '') in ('mean', 'effect')
            end
        )
    {% endset %}
    {% set rules = [
        [
            "missing is not null",
            "'the input has no column ', missing, '. Pass the output of a macro such as eb_rate, with eb_family, eb_estimate and eb_sd'",
        ],
        [
            "clash is not null",
            "'the input already has a column ', clash, '. Rename or drop the columns of the earlier decision'",
        ],
    ] %}
    with
        names as (
            select
                clash,
                eb__segment_label,
                case
                    {% for name in ["eb_family", "eb_estimate", "eb_sd"] %}
                        when {{ eb_sql.column_matching("eb__result", "^" ~ name ~ "$") }} is null
                        then '{{ name }}'
                    {% endfor %}
                end as missing
            from {{ first }} as f
        ),
        checked as (
            select count(*) as passed
            from names
            where
                {% for failed, message in rules %}
                    {{ eb_sql.require_not(failed, message) }} and
                {% endfor %}
                {{ eb_sql.not_quoted("eb__segment_label") }}
        ),
        counted as (select {{ keys }}, count(*) as copies from {{ units }} as u group by {{ keys }})
    select
        {{ keys }},
        copies,
        case
            when m is null or sd is null
            then null
            when family = 'rate'
            then 'beta'
            when family = 'count'
            then 'gamma'
            else 'normal'
        end as shape
    from counted
    cross join checked
    where
        {{
            eb_sql.require_not(
                "passed = 1 and " ~ impossible,
                "'no posterior has eb_family ', coalesce(family, 'NULL'), ', eb_estimate ', m, ' and eb_sd ', sd, '. Pass these columns as they were computed'",
            )
        }}
{% endmacro %}
