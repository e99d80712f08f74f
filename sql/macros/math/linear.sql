{# Linear algebra on arrays of doubles. A matrix of `width` rows is one array, row after row.
   Arguments are repeated in the result, so pass columns. The engines' spellings are in
   engine/arrays.sql. #}
{# A matrix made ready for `matrix_times`. Do this before a join to many rows: slicing is slow. #}
{% macro matrix_rows(matrix) %}
    {{ return(adapter.dispatch("matrix_rows", "eb_sql")(matrix)) }}
{% endmacro %}
{% macro default__matrix_rows(matrix) %}
    {{
        return(
            eb_sql.array_by(
                "r", "width", eb_sql.array_by("c", "width", eb_sql.entry(matrix, "r", "c"))
            )
        )
    }}
{% endmacro %}
{% macro postgres__matrix_rows(matrix) %} {{ return(matrix) }} {% endmacro %}

{% macro matrix_times(rows, vector) %}
    {{ return(adapter.dispatch("matrix_times", "eb_sql")(rows, vector)) }}
{% endmacro %}
{% macro default__matrix_times(rows, vector) %}
    {{ return("list_transform(" ~ rows ~ ", lambda r: " ~ eb_sql.dot("r", vector) ~ ")") }}
{% endmacro %}
{% macro spark__matrix_times(rows, vector) %}
    {{ return("transform(" ~ rows ~ ", r -> " ~ eb_sql.dot("r", vector) ~ ")") }}
{% endmacro %}
{% macro postgres__matrix_times(rows, vector) %}
    {% set row = eb_sql.slice_of(rows, "(r - 1) * width + 1", "width") %}
    {{ return(eb_sql.array_by("r", "width", eb_sql.dot(row, vector))) }}
{% endmacro %}

{% macro solved_by(inverse, vector) %}
    {{ return(eb_sql.matrix_times(eb_sql.matrix_rows(inverse), vector)) }}
{% endmacro %}

{% macro quadratic_form(rows, vector) %}
    {{ return(eb_sql.dot(vector, eb_sql.matrix_times(rows, vector))) }}
{% endmacro %}

{% macro entry(matrix, row, column, width="width") %}
    {{ return(eb_sql.element(matrix, "(" ~ row ~ " - 1) * " ~ width ~ " + " ~ column)) }}
{% endmacro %}

{# The matrix whose entry in row i and column j is `formula`. #}
{% macro matrix_by(formula) %}
    {{
        return(
            eb_sql.end_to_end(
                eb_sql.array_by("i", "width", eb_sql.array_by("j", "width", formula))
            )
        )
    }}
{% endmacro %}

{# The product of two symmetric matrices. #}
{% macro matrix_product(a, b) %}
    {% set row = eb_sql.array_by("j", "width", eb_sql.entry(a, "i", "j")) %}
    {% set products = eb_sql.let("own", row, eb_sql.matrix_times("others", "own")) %}
    {{
        return(
            eb_sql.let(
                "others",
                eb_sql.matrix_rows(b),
                eb_sql.end_to_end(eb_sql.array_by("i", "width", products)),
            )
        )
    }}
{% endmacro %}

{# The inverse of a symmetric matrix by Gauss-Jordan sweeps (Goodnight 1979), followed by one more
   element, the logarithm of its determinant. A row that earlier rows explain to within `tolerance`
   is left out, and is zero in the result. A negative pivot counts as positive, so the result is
   never indefinite. #}
{% macro inverse(matrix, tolerance) %}
    {% set size = "abs(" ~ eb_sql.entry("swept", "k", "k") ~ ")" %}
    {% set floor = tolerance ~ " * abs(" ~ eb_sql.entry(matrix, "k", "k") ~ ")" %}
    {% set pivot = "case when " ~ size ~ " > " ~ floor ~ " then " ~ size ~ " end" %}
    {% set factor = "case when i = k then -1 else " ~ eb_sql.entry("swept", "i", "k") ~ " end" %}
    {% set across = "case when j = k then 1 else " ~ eb_sql.entry("swept", "k", "j") ~ " end" %}
    {% set rest = (
        "case when i = k or j = k then 0 else "
        ~ eb_sql.entry("swept", "i", "j")
        ~ " end"
    ) %}
    {% set step = eb_sql.let(
        "factors",
        eb_sql.array_by("i", "width", "coalesce(" ~ factor ~ " / " ~ pivot ~ ", 0)"),
        eb_sql.let(
            "across",
            eb_sql.array_by("j", "width", across),
            eb_sql.matrix_by(rest ~ " - factors[i] * across[j]"),
        ),
    ) %}
    {% set determinant = "swept[width * width + 1] + coalesce(ln(" ~ pivot ~ "), 0)" %}
    {{
        return(
            eb_sql.iterated(
                "swept",
                "k",
                "width",
                "array_append(" ~ matrix ~ ", " ~ eb_sql.double(0) ~ ")",
                "array_append(" ~ step ~ ", " ~ determinant ~ ")",
            )
        )
    }}
{% endmacro %}
