{# Every family is a case of Morris's (1982) quadratic variance model. A unit has a `raw` value
   and a `noise` level, a prior has a mean m and a `spread` s, and

       prior variance  = V(m) * s
       variance of raw = V(m) * (s + (1 - c * s) * noise)

   where V is the variance function, and c is 1 if values are bounded above and 0 if not. A family
   is a dictionary of these parts:

     inputs      the user's arguments, which are also the names of their columns
     problems    [condition, cause, remedy] for each way in which a row can be impossible
     has_data, raw, noise    formulas over the inputs
     counts      true for rate and count: V(m) = m * (1 - c * m). Otherwise V = 1
     repeats     true if equal rows are to be gathered, and scored once
     c           as above
     given       the two options that give a prior, and `given_limits` what they may be
     likelihood  the name of the likelihood method, and the prefix of its macros
     from_rows   how raw rows are totalled, if they can be #}
{% macro family(name) %} {{ return(eb_sql[name ~ "_family"]()) }} {% endmacro %}

{% macro variance_function(family, m) %}
    {{
        return(
            "(" ~ eb_sql.product([m, eb_sql.headroom(family, m)]) ~ ")" if family.counts else "1"
        )
    }}
{% endmacro %}

{# V'(m) squared. #}
{% macro squared_slope(family, m) %}
    {{ return("power(1 - 2 * " ~ m ~ ", 2)" if family.c else "1" if family.counts else "0") }}
{% endmacro %}

{# 1 - c * x #}
{% macro headroom(family, x) %}
    {{ return("(1e0 - " ~ x ~ ")" if family.c else "1") }}
{% endmacro %}

{# A mean that has not rounded onto the upper bound, where V would be 0. #}
{% macro off_bound(family, mean) %}
    {{ return("least(" ~ mean ~ ", 1 - 1e-15)" if family.c else mean) }}
{% endmacro %}

{# The variance of a raw value about the prior mean, over V(m). #}
{% macro total_spread(family, spread, noise) %}
    {{
        return(
            "(" ~ spread ~ " + " ~ eb_sql.product([eb_sql.headroom(family, spread), noise]) ~ ")"
        )
    }}
{% endmacro %}

{# True for NaN too, which every engine sorts above all numbers. Fourth powers of anything
   smaller fit in a double. #}
{% macro out_of_range(value) %} {{ return("abs(" ~ value ~ ") > 1e50") }} {% endmacro %}

{% macro range_problem(values) %}
    {% set tests = [] %}
    {% for value in values %} {% do tests.append(eb_sql.out_of_range(value)) %} {% endfor %}
    {{
        return(
            [
                tests | join(" or "),
                "a value is NaN, infinite or beyond 1e50",
                "Correct or remove the value",
            ]
        )
    }}
{% endmacro %}

{# What rates and counts have in common: `events` in some `volume`. #}
{% macro counting_family(name, events, volume, c, impossible, from_rows) %}
    {{
        return(
            {
                "name": name,
                "inputs": [events, volume],
                "problems": [
                    eb_sql.range_problem([events, volume]),
                    [
                        events ~ " < 0 or " ~ volume ~ " < 0",
                        "a count is negative",
                        "Correct it, or leave out corrections such as refunds",
                    ],
                    impossible,
                    [
                        events ~ " is null and " ~ volume ~ " > 0",
                        events ~ " is NULL but " ~ volume ~ " is positive",
                        "If NULL means none, as after a LEFT JOIN, use coalesce(..., 0)",
                    ],
                ],
                "has_data": volume ~ " > 0",
                "raw": events ~ " / " ~ volume,
                "noise": "1 / " ~ volume,
                "counts": true,
                "repeats": eb_sql.worth_gathering(name),
                "c": c,
                "given": ["alpha", "beta"],
                "given_limits": [
                    "least(eb__given1, eb__given2) >= 1e-12 and greatest(eb__given1, eb__given2) <= 1e50 and "
                    ~ c
                    ~ " * eb__given1 <= 1e12 * eb__given2",
                    "positive alpha and beta, from 1e-12 to 1e50"
                    ~ (", with alpha at most 1e12 times beta" if c else ""),
                ],
                "likelihood": {"method": "mle", "macros": name},
                "from_rows": from_rows,
            }
        )
    }}
{% endmacro %}
