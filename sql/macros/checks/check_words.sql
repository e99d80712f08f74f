{# The row of `check_evidence` as a table: test, passed (NULL if it could not be run), finding and
   remedy. The calls name the user's size and segments, and other arguments by their roles. #}
{% macro check_words(evidence) %}
    with
        named as {{ eb_sql.once() }} (
            select
                *,
                segment_label <> 'NULL' as segmented,
                {% for label in ["size", "segment"] %}
                    regexp_replace(
                        {{ label }}_label, '^(main[.])?("row"|list_value)[(](.*)[)]$', '\3'
                    ) as {{ label }}_name,
                {% endfor %}
                case
                    when starts_with(size_name, 'eb_')
                    then size_name[4:]
                    when regexp_full_match(size_name, '\w+|.*[("].*')
                    then size_name
                    else '"' || size_name || '"'
                end as size,
                case
                    when segment_name like '%,%' then '(' || segment_name || ')' else segment_name
                end as per,
                case when segmented then ', per := ' || per else '' end as options,
                -- The totals of a _by result can be the source, once they have lost their prefix
                case when size_name = 'eb_' || size then 'totals' else 'source' end || case
                    family
                    {% for name in ["rate", "count", "mean", "effect"] %}
                        {% set inputs = eb_sql.family(name).inputs %}
                        when '{{ name }}'
                        then
                            ', {{ inputs[0] }}, ' || size
                            {% if inputs[2:] %} || ', {{ inputs[2] }}' {% endif %}
                    {% endfor %}
                end as arguments
            from {{ evidence }}
        )
    select
        'units' as test,
        thin is null and segments > 0 as passed,
        case
            when segments = 0
            then 'The table has no rows.'
            when thin is null
            then
                format(
                    '{} {:,} units have data, which is enough to learn a prior from.',
                    case when segmented then 'In every segment at least' else 'In all,' end,
                    fewest
                )
            else
                {{ eb_sql.in_segments("thin_segments", "thin[3]") }} || case
                    when thin[1] < 10
                    then
                        format(
                            'Too few units have data to learn a prior well: {}, where 10 are needed.',
                            thin[1]
                        )
                    else format('The data cannot settle the prior: its status is {}.', thin[2])
                end
        end as finding,
        case
            when passed or segments = 0
            then null
            when segmented
            then
                format(
                    'Let segments borrow from each other: eb_{}_nested({}, {})',
                    family,
                    arguments,
                    per
                )
            else
                format(
                    'Fit a prior on more data with eb_{0}_prior, then use it: eb_{0}_apply({1})',
                    family,
                    regexp_replace(arguments, ',', ', priors,')
                )
        end as remedy
    from named
    union all
    select
        'volume',
        case when trends > 0 then trend is null end,
        case
            when trends = 0
            then 'Not tested: this needs 10 units, with different amounts of data.'
            when trend is null
            then 'There is no sign of a link between quality and volume that the model misses.'
            else
                case
                    when trend[1]
                    then ''
                    else {{ eb_sql.in_segments("trend_segments", "trend[4]") }}
                end || format(
                    'Quality depends on volume: {} {} goes with a value that is {} {}. So the estimates of units with little data are too {}.',
                    case when family = 'effect' then 'halving the square of' else 'doubling' end,
                    size_name,
                    case
                        when family = 'rate'
                        then
                            format(
                                '{:g} percentage points',
                                format('{:.2g}', 100 * abs(trend[3]))::double
                            )
                        else format('{:g}', format('{:.2g}', abs(trend[3]))::double)
                    end,
                    case when trend[3] > 0 then 'higher' else 'lower' end,
                    case when trend[3] > 0 then 'high' else 'low' end
                )
        end,
        case
            when trend is not null
            then
                format(
                    '{} the prior depend on volume: eb_{}_regression({}, [ln({})]{})',
                    case
                        when family = 'effect'
                        then
                            'If the standard error is computed from the estimate, as for a proportion, that alone makes this link, so use eb_rate or eb_count on the totals. Only otherwise, let'
                        else 'Let'
                    end,
                    family,
                    arguments,
                    size,
                    options
                )
        end
    from named
    union all
    select
        'shape',
        case when gaps > 0 then gap is null end,
        case
            when gaps = 0 and self_made
            then 'Not tested: the units have too few siblings to be compared with their parents.'
            when gaps = 0
            then
                'Not tested: this needs 10 units'
                || case when family = 'mean' then ' of 5 or more measurements.' else '.' end
            when gap is null
            then 'The raw values are spread as the prior and sampling noise together predict.'
            else
                {{ eb_sql.in_segments("gap_segments", "gap[4]") }} || format(
                    'The prior has the wrong shape: {:.1f}% of units lie in the {} {:g}% of what it predicts for them.',
                    100 * case when gap[2] > 0.5 then 1 - gap[3] else gap[3] end,
                    case when gap[2] > 0.5 then 'highest' else 'lowest' end,
                    100 * least(gap[2], 1 - gap[2])
                )
        end,
        case
            when gap is not null
            then
                format(
                    '{} units are of different kinds, give each kind its own prior: eb_{}({}, per := {})',
                    case
                        when trend is null then 'If the' else 'Mend volume first. Then, if the'
                    end,
                    family,
                    arguments,
                    case when segmented then '(' || segment_name || ', kind)' else 'kind' end
                )
        end
    from named
{% endmacro %}

{# The opening of a finding about some segments, or nothing if there are none. #}
{% macro in_segments(count, worst) %}
    case
        when segmented
        then
            format(
                'Found in {:,} of {:,} segments, most of all where {} is {}. ',
                {{ count }},
                segments,
                per,
                coalesce({{ worst }}, 'NULL')
            )
        else ''
    end
{% endmacro %}
