{# The options that every fit has, and any others by name. #}
{% macro fit_options(per, method, plug_in, fit_where, on_invalid) %}
    {{
        return(
            dict(
                kwargs,
                per=per,
                method=method,
                plug_in=plug_in,
                fit_where=fit_where,
                on_invalid=on_invalid,
            )
        )
    }}
{% endmacro %}

{# The options of a call, as a table of one row. Those that a macro lacks are NULL. #}
{% macro read_options(options) %}
    select
        {{ eb_sql.double(eb_sql.value(options.get("level", 0.95))) }} as eb__level,
        cast({{ eb_sql.value(options.plug_in) }} as boolean) as eb__plug_in,
        {{ eb_sql.text(eb_sql.word(options.get("method"))) }} as eb__method,
        {{ eb_sql.text(eb_sql.word(options.on_invalid)) }} as eb__on_invalid,
        {{ eb_sql.text(eb_sql.word(options.get("variances"))) }} as eb__variances,
        {% for given in options.get("given", [none, none]) %}
            {{ eb_sql.double(eb_sql.value(given)) }}
            as eb__given{{ loop.index }}{{ "," if not loop.last }}
        {% endfor %}
{% endmacro %}

{# The options, once they and the rows have passed their checks. Every result is joined to this
   row, so the checks run whichever columns a query selects. #}
{% macro cleared_settings(rows, options, family_name) %}
    {% set family = eb_sql.family(family_name) %}
    {% set first, second = family.given %}
    {% set given = "eb__given1 is not null" %}
    {% set allowed, limits = family.given_limits %}
    {% set rules = [
        [
            "not coalesce(eb__level > 0 and eb__level < 1, false)",
            "'level must lie between 0 and 1, such as 0.95, not ', coalesce("
            ~ eb_sql.text("eb__level")
            ~ ", 'NULL')",
        ],
        [
            "coalesce(eb__on_invalid, '') not in ('error', 'null')",
            "'on_invalid must be error or null, as a quoted word, not ', coalesce(eb__on_invalid, 'NULL')",
        ],
        [
            "eb__variances not in ('moderated', 'pooled', 'own')",
            "'variances must be moderated or pooled or own, not ', eb__variances",
        ],
        [
            "(eb__given1 is null) <> (eb__given2 is null)",
            "'a given prior needs both " ~ first ~ " and " ~ second ~ "'",
        ],
        [
            given ~ " and not (" ~ allowed ~ ")",
            "'a given prior needs " ~ limits ~ ", not ', eb__given1, ' and ', eb__given2",
        ],
        [
            given ~ " and eb__method <> 'moments'",
            "'a given prior is not fitted. Drop method ', eb__method, ', or "
            ~ first
            ~ " and "
            ~ second
            ~ "'",
        ],
        [
            "eb__on_invalid = 'error' and complaint is not null",
            "'in ', complaints, case when complaints = 1 then ' row, ' else ' rows, ' end, complaint, ', or set on_invalid to null to keep such rows without estimates'",
        ],
    ] %}
    with
        causes as (
            select min(complaint) as complaint, sum(complaints) as complaints
            from {{ rows }} as checked
            where complaint is not null
            group by split_part(complaint, ' (', 1)
            order by 2 desc, 1 asc
            limit 1
        )
    select
        (1 - eb__level) / 2 as tail,
        eb__plug_in as plug_in,
        eb__method as method,
        coalesce(
            eb__variances, case when eb__method = 'naive' then 'own' else 'moderated' end
        ) as variances,
        eb__given1 as given1,
        eb__given2 as given2
    from {{ options }} as options
    cross join
        (select min(complaint) as complaint, min(complaints) as complaints from causes) as worst
    where
        {% for failed, message in rules %}
            {{ eb_sql.require_not(failed, message) }} {{ "and" if not loop.last }}
        {% endfor %}
{% endmacro %}
