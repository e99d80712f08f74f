{# Averages of measurements: normal-normal, with the noise itself estimated. Each unit's variance
   is shrunk toward the segment's pooled one, which counts as `variance_df` further measurements;
   NULL there means that the pooled variance serves for all, and 0 that each unit keeps its own. #}
{% macro mean_family() %}
    {# Two sets of measurements, a and b, as one (Chan, Golub and LeVeque 1979) #}
    {% set squares = "(a.n - 1) * coalesce(a.variance, 0) + (b.n - 1) * coalesce(b.variance, 0)" %}
    {% set merged = {
        "mean": "a.mean + (b.mean - a.mean) * b.n / (a.n + b.n)",
        "variance": "(" ~ squares ~ " + power(b.mean - a.mean, 2) * a.n * b.n / (a.n + b.n)) / (a.n + b.n - 1)",
    } %}
    {{
        return(
            eb_sql.normal_family(
                {
                    "name": "mean",
                    "inputs": ["mean", "n", "variance"],
                    "problems": [
                        eb_sql.range_problem(["mean", "n", "variance"]),
                        ["n < 0", "n is negative", "Pass the number of measurements"],
                        [
                            "variance < 0",
                            "a variance is negative",
                            "Pass the sample variance, such as var_samp(x)",
                        ],
                        [
                            "mean is null and n > 0",
                            "the mean is NULL but n is positive",
                            "Count only measurements that exist, with count(x) and not count(*)",
                        ],
                    ],
                    "has_data": "n > 0",
                    "raw": "mean",
                    "noise": eb_sql.mean_noise("variance_df is null"),
                    "fit_noise": eb_sql.mean_noise("coalesce(variance_df > 30, true)"),
                    "noise_model": ["within_variance", "variance_df", "within_df"],
                    "from_rows": {
                        "inputs": ["value"],
                        "problems": [eb_sql.range_problem(["value"])],
                        "totals": {
                            "mean": "avg(value)",
                            "n": "count(value)",
                            "variance": "var_samp(value)",
                        },
                        "merged": merged,
                        "shown": {"eb_mean": "mean", "eb_variance": "variance"},
                    },
                }
            )
        )
    }}
{% endmacro %}

{# The squared standard error of a mean: from the pooled variance alone where `pooled`. The fit
   pools sooner than the scores do, since a small bias in every unit's weight adds up there. #}
{% macro mean_noise(pooled) %}
    case
        when {{ pooled }}
        then within_variance
        when n > 1 and variance is not null
        then
            (variance_df * coalesce(within_variance, 0) + (n - 1) * variance)
            / (variance_df + (n - 1))
        when variance_df > 0
        then coalesce(within_variance, 0)
    end
    / n
{% endmacro %}
