{# For each value of `keys`, one of which is the `width` of the array `z` in each `cell`: the sum of
   each of `scalars`, of z times each of `vectors`, and of z z' times each of `matrices`. #}
{% macro cross_products(table, keys, scalars, vectors, matrices) %}
    {{ adapter.dispatch("cross_products", "eb_sql")(table, keys, scalars, vectors, matrices) }}
{% endmacro %}

{# Blocks of rows are turned into columns, so that the work is in long dot products. #}
{% macro default__cross_products(table, keys, scalars, vectors, matrices) %}
    select
        {{ keys }}
        {% for name in scalars %}, sum({{ name }}) as {{ name }} {% endfor %}
        {% for name in vectors + matrices %}
            ,
            list_reduce(
                list({{ name }}), lambda a, b:list_transform(a, lambda v, i:v + b[i])
            ) as {{ name }}
        {% endfor %}
    from
        (
            select
                {{ keys }}
                {% for name in scalars %}, {{ name }} {% endfor %}
                {% for name in vectors %}
                    , list_transform(zs, lambda c:list_dot_product(c, {{ name }})) as {{ name }}
                {% endfor %}
                {% for name in matrices %}
                    ,
                    flatten(
                        list_transform(
                            list_transform(
                                zs, lambda c:list_transform(c, lambda v, i:v * {{ name }} [i])
                            ),
                            lambda w:list_transform(zs, lambda c:list_dot_product(w, c))
                        )
                    ) as {{ name }}
                {% endfor %}
            from
                (
                    select
                        {{ keys }},
                        list_transform(
                            range(width), lambda j:list_transform(list(z), lambda r:r[j + 1])
                        ) as zs
                        {% for name in scalars %}, sum({{ name }}) as {{ name }} {% endfor %}
                        {% for name in vectors + matrices %}
                            , list({{ name }}) as {{ name }}
                        {% endfor %}
                    from {{ table }}
                    group by {{ keys }}, floor(cell / 1024)
                )
        )
    group by {{ keys }}
{% endmacro %}

{% macro postgres__cross_products(table, keys, scalars, vectors, matrices) %}
    select
        {{ keys }}
        {% for name in scalars %}, max({{ name }}) as {{ name }} {% endfor %}
        {% for name in vectors %}
            , array_agg({{ name }} order by j asc) filter (where i = 1) as {{ name }}
        {% endfor %}
        {% for name in matrices %}
            , array_agg({{ name }} order by i asc, j asc) as {{ name }}
        {% endfor %}
    from
        (
            select
                {{ keys }},
                i,
                j
                {% for name in scalars %}, sum({{ name }}) as {{ name }} {% endfor %}
                {% for name in vectors %}, sum({{ name }} * z[j]) as {{ name }} {% endfor %}
                {% for name in matrices %}, sum({{ name }} * z[i] * z[j]) as {{ name }} {% endfor %}
            from {{ table }}, generate_series(1, width) as i, generate_series(1, width) as j
            group by {{ keys }}, i, j
        ) as entries
    group by {{ keys }}
{% endmacro %}

{# For each segment of `table`: the inverse of the sum of weight * z z', and the sum of `total`. #}
{% macro inverted_products(table) %}
    select segment, width, total, {{ eb_sql.inverse("weight", "1e-11") }} as inverse
    from
        (
            {{
                eb_sql.cross_products(
                    table ~ " as weighted", "segment, width", ["total"], [], ["weight"]
                )
            }}
        ) as products
{% endmacro %}
