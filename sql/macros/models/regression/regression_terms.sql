{# From the user's covariates to terms. Term 1 is the intercept, so term j is covariate
   j - 1, and `width` is the number of terms. #}
{# Covariates as pairs of a name and an expression. #}
{% macro named_covariates(covariates) %}
    {% set named = [] %}
    {% if covariates is mapping %} {% do named.extend(covariates.items()) %}
    {% else %}
        {% for expression in eb_sql.as_list(covariates) %}
            {% do named.append([eb_sql.column_name(expression), expression]) %}
        {% endfor %}
    {% endif %}
    {% if not named %}
        {% do exceptions.raise_compiler_error("eb_sql: " ~ eb_sql.no_covariates()) %}
    {% endif %}
    {{ return(named) }}
{% endmacro %}

{% macro no_covariates() %}
    {{ return("a regression needs at least one covariate, such as ln(trials)") }}
{% endmacro %}

{# NULL in place of the error that DuckDB 1.5 raises for ln(0). try() refuses windows and subqueries. #}
{% macro forgiving(expression) %}
    {{ return(adapter.dispatch("forgiving", "eb_sql")(expression)) }}
{% endmacro %}
{% macro default__forgiving(expression) %} {{ return(expression) }} {% endmacro %}
{% macro duckdb__forgiving(expression) %}
    {% set words = expression | lower | replace("(", " ") | replace(")", " ") %}
    {% set risky = words.split() | select("in", ["ln", "log", "log2", "log10", "sqrt"]) | list %}
    {% set refused = words.split() | select("in", ["over", "select", "random"]) | list %}
    {{ return("try(" ~ expression ~ ")" if risky and not refused else expression) }}
{% endmacro %}

{# The steps eb__input, whose eb__covariates is an array of doubles, and eb__names. The caller makes
   the query that reads the rows, given the expression for their covariates. #}
{% macro covariate_steps(source, named) %}
    {{ adapter.dispatch("covariate_steps", "eb_sql")(source, named, caller) }}
{% endmacro %}

{% macro default__covariate_steps(source, named, rows) %}
    {% set values = [] %}
    {% for name, expression in named %}
        {% do values.append(eb_sql.number(eb_sql.forgiving(expression))) %}
    {% endfor %}
    eb__input as {{ eb_sql.once() }} ({{ rows(eb_sql.array_of(values)) }}),
    eb__names as (
        {% for name, expression in named %}
            select
                {{ loop.index + 1 }} as term_number,
                {{ eb_sql.literal(name) }} as term
                {{ "union all" if not loop.last }}
        {% endfor %}
    )
{% endmacro %}

{% macro regression_terms(names) %}
    {% set most = 100 %}
    {% set rules = [
        ["width = 1", "'" ~ eb_sql.no_covariates() ~ "'"],
        [
            "width - 1 > " ~ most,
            "'a regression takes at most "
            ~ most
            ~ " covariates, not ', width - 1, '. For a category with many values, use a nested model'",
        ],
        [
            "namesakes > 1",
            "'the regression has two terms named ', term, '. Drop or rename one'",
        ],
    ] %}
    select term_number, term, width
    from
        (
            select
                *,
                cast(count(*) over () as int) as width,
                count(*) over (partition by term) as namesakes
            from
                (
                    select 1 as term_number, 'intercept' as term
                    union all
                    select term_number, term
                    from {{ names }} as names
                ) as listed
        ) as counted
    where
        {{ eb_sql.not_quoted("term") }}
        {% for failed, message in rules %}
            and {{ eb_sql.require_not(failed, message) }}
        {% endfor %}
{% endmacro %}
