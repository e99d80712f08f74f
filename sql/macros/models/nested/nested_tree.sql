{# The tree of parents. A row's parent, with its ancestors, travels in the column `unit`. #}
{% macro levels_of(parent) %}
    {{ return(adapter.dispatch("levels_of", "eb_sql")(parent)) }}
{% endmacro %}
{% macro default__levels_of(parent) %}
    {% set levels = eb_sql.as_list(parent) | length %}
    {% if levels not in [1, 2, 3] %}
        {% do exceptions.raise_compiler_error("eb_sql: " ~ eb_sql.parent_rule() ~ levels) %}
    {% endif %}
    {{ return(levels) }}
{% endmacro %}

{% macro parent_rule() %}
    {{ return("parent takes one to three columns, nearest first, not ") }}
{% endmacro %}

{# `parents`, with the later parts of the key as ancestor2 and ancestor3. #}
{% macro with_ancestors(parents, levels) %}
    {{ return(adapter.dispatch("with_ancestors", "eb_sql")(parents, levels)) }}
{% endmacro %}
{% macro default__with_ancestors(parents, levels) %}
    select
        *
        {% for level in range(2, levels + 1) %}
            , {{ eb_sql.tuple_part("unit", level) }} as ancestor{{ level }}
        {% endfor %}
    from {{ parents }} as parents
{% endmacro %}

{# Gives each of `parents` a number, up1, and numbers its ancestors up2 and up3; past the
   last level, they stand for the whole segment. `members` counts the units that fit, and the
   `variance` guessed from them is pooled into each segment's `sibling_variance`, on the high side
   if there are few.

   If no parent of a segment has two members, the units' spread cannot be told from their parents'.
   That level is then skipped: several rows share a node, and `leads` marks one of them. #}
{% macro numbered_tree(parents, roots, levels) %}
    {% set keys = ["unit", "ancestor2", "ancestor3"][:levels] %}
    with
        ranked as {{ eb_sql.once() }} (
            select
                parents.segment,
                unit,
                members,
                variance,
                {% for level in range(4) %}
                    rank() over (
                        order by
                            {{
                                (["root"] + keys[level:] | reverse | list) | join(
                                    " asc nulls last, "
                                )
                            }} asc nulls last
                    ) as rank{{ level + 1 }},
                {% endfor %}
                root
            from ({{ eb_sql.with_ancestors(parents, levels) }}) as parents
            join {{ roots }} as roots on {{ eb_sql.same("parents.segment", "roots.segment") }}
        ),
        lowest as (
            select
                root,
                case
                    when max(members) > 1
                    then 1
                    {% for level in range(2, levels + 1) %}
                        when
                            count(distinct case when members > 0 then rank{{ level }} end)
                            < sum(members)
                        then {{ level }}
                    {% endfor %}
                    else 4
                end as first_level,
                {% set df = "sum(case when members > 1 then members - 1 end)" %}
                nullif(sum(variance * (members - 1)), 0)
                / {{ df }}
                * {{ eb_sql.student_inflation(df) }} as sibling_variance
            from ranked
            group by root
        )
    select *, up1 = rank1 as leads
    from
        (
            select
                ranked.*,
                sibling_variance
                {% for level in [1, 2, 3] %}
                    ,
                    case
                        first_level
                        {% for skipped in range(level + 1, 5) %}
                            when {{ skipped }} then rank{{ skipped }}
                        {% endfor %}
                        else rank{{ level }}
                    end as up{{ level }}
                {% endfor %}
            from ranked
            join lowest on ranked.root = lowest.root
        ) as numbered
{% endmacro %}
