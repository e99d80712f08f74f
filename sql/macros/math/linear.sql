{# Linear algebra on arrays of doubles. A matrix of `width` rows is one array, row after row.
   Arguments are repeated in the result, so pass columns. The engines' spellings are in
   linear_engines.sql. #}
{% macro matrix_times(matrix, vector) %}
    {% set row = eb_sql.slice_of(matrix, "(r - 1) * width + 1", "width") %}
    {{ return(eb_sql.array_by("r", "width", eb_sql.dot(row, vector))) }}
{% endmacro %}

{% macro quadratic_form(matrix, vector) %}
    {{ return(eb_sql.dot(vector, eb_sql.matrix_times(matrix, vector))) }}
{% endmacro %}

{% macro entry(matrix, row, column) %}
    {{ return(eb_sql.element(matrix, "(" ~ row ~ " - 1) * width + " ~ column)) }}
{% endmacro %}

{# The matrix whose entries are `formula`, in which {row} and {column} stand for the position. #}
{% macro matrix_by(formula) %}
    {% set column = "((e - 1) % width + 1)" %}
    {% set row = eb_sql.quotient("(e - 1)", "width") %}
    {{
        return(
            eb_sql.array_by(
                "e",
                "width * width",
                formula | replace("{row}", "(" ~ row ~ " + 1)") | replace("{column}", column),
            )
        )
    }}
{% endmacro %}

{# The inverse of a symmetric matrix by Gauss-Jordan sweeps (Goodnight 1979), followed by one more
   element, the logarithm of its determinant. A row that earlier rows explain to within `tolerance`
   is left out, and is zero in the result. A negative pivot counts as positive, so the result is
   never indefinite. #}
{% macro inverse(matrix, tolerance) %}
    {% set pivot = "abs(" ~ eb_sql.entry("swept", "k", "k") ~ ")" %}
    {% set usable = pivot ~ " > " ~ tolerance ~ " * abs(" ~ eb_sql.entry(matrix, "k", "k") ~ ")" %}
    {% set across = eb_sql.entry("swept", "k", "{column}") %}
    {% set down = eb_sql.entry("swept", "{row}", "k") %}
    {% set formula %}
        case
            when not {{ usable }} then case when k in ({row}, {column}) then 0 else swept[e] end
            when {row} = k then case when {column} = k then 1 else {{ across }} end / {{ pivot }}
            else
                case when {column} = k then 0 else swept[e] end
                - {{ down }} / {{ pivot }} * case when {column} = k then 1 else {{ across }} end
        end
    {% endset %}
    {% set determinant = (
        "swept[width * width + 1] + ln(case when " ~ usable ~ " then " ~ pivot ~ " else 1 end)"
    ) %}
    {{
        return(
            eb_sql.iterated(
                "swept",
                "k",
                "width",
                "array_append(" ~ matrix ~ ", " ~ eb_sql.double(0) ~ ")",
                "array_append(" ~ eb_sql.matrix_by(formula) ~ ", " ~ determinant ~ ")",
            )
        )
    }}
{% endmacro %}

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
                {{ keys }},
                {% for name in scalars %} {{ name }}, {% endfor %}
                list_transform(range(width), lambda j:list_transform(z, lambda r:r[j + 1])) as zs
                {% for name in vectors %}
                    , list_transform(zs, lambda c:list_dot_product(c, {{ name }})) as {{ name }}
                {% endfor %}
                {% for name in matrices %}
                    ,
                    flatten(
                        list_transform(
                            list_transform(
                                zs, lambda c:list_transform(c, lambda v, i:v * {{ name }}[i])
                            ),
                            lambda w:list_transform(zs, lambda c:list_dot_product(w, c))
                        )
                    ) as {{ name }}
                {% endfor %}
            from
                (
                    select
                        {{ keys }},
                        list(z) as z
                        {% for name in scalars %}, sum({{ name }}) as {{ name }} {% endfor %}
                        {% for name in vectors + matrices %}
                            , list({{ name }}) as {{ name }}
                        {% endfor %}
                    from {{ table }}
                    group by {{ keys }}, cell // 1024
                )
        )
    group by {{ keys }}
{% endmacro %}

{% macro postgres__cross_products(table, keys, scalars, vectors, matrices) %}
    select
        {{ keys }}
        {% for name in scalars %}, max({{ name }}) as {{ name }} {% endfor %}
        {% for name in vectors %}
            , array_agg({{ name }} order by j) filter (where i = 1) as {{ name }}
        {% endfor %}
        {% for name in matrices %}, array_agg({{ name }} order by i, j) as {{ name }} {% endfor %}
    from
        (
            select
                {{ keys }},
                i,
                j
                {% for name in scalars %}, sum({{ name }}) as {{ name }} {% endfor %}
                {% for name in vectors %}, sum({{ name }} * z[j]) as {{ name }} {% endfor %}
                {% for name in matrices %}
                    , sum({{ name }} * z[i] * z[j]) as {{ name }}
                {% endfor %}
            from {{ table }}, generate_series(1, width) as i, generate_series(1, width) as j
            group by {{ keys }}, i, j
        ) as entries
    group by {{ keys }}
{% endmacro %}

{# For each segment of `table`: the inverse of the sum of weight * z z', and the sum of `total`. #}
{% macro inverted_products(table) %}
    select segment, total, {{ eb_sql.inverse("weight", "1e-11") }} as inverse
    from ({{ eb_sql.cross_products(table ~ " as weighted", "segment, width", ["total"], [], ["weight"]) }}) as products
{% endmacro %}
