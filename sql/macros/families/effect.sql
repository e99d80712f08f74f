{# Estimates with standard errors: normal-normal. The spread is the variance between units. #}
{% macro effect_family() %}
    {{
        return(
            eb_sql.normal_family(
                {
                    "name": "effect",
                    "inputs": ["estimate", "se"],
                    "problems": [
                        eb_sql.range_problem(["estimate"]),
                        [
                            "se < 0 or se = " ~ eb_sql.double("'NaN'"),
                            "a standard error is negative or NaN",
                            "Correct it; an infinite one means no information",
                        ],
                        [
                            "se is null and estimate is not null",
                            "an estimate has no standard error",
                            "Supply one; an infinite one means no information",
                        ],
                    ],
                    "has_data": "estimate is not null and not " ~ eb_sql.out_of_range("se"),
                    "raw": "estimate",
                    "noise": "se * se",
                    "from_rows": none,
                }
            )
        )
    }}
{% endmacro %}
