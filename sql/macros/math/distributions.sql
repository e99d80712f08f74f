{# Intervals and tail areas of the beta and gamma distributions. #}
{% macro beta_interval(t) %}
    select *, eb_udf_beta_quantile(tail, a, b, false) as low, eb_udf_beta_quantile(tail, a, b, true) as high from {{ t }}
{% endmacro %}
{% macro gamma_interval(t) %}
    select *, eb_udf_gamma_quantile(tail, a, false) / b as low, eb_udf_gamma_quantile(tail, a, true) / b as high from {{ t }}
{% endmacro %}
{% macro beta_tails(t) %}
    select *, eb_udf_beta_tail(x, a, b, false) as below, eb_udf_beta_tail(x, a, b, true) as above from {{ t }}
{% endmacro %}
{% macro gamma_tails(t) %}
    select *, eb_udf_gamma_tail(x * b, a, false) as below, eb_udf_gamma_tail(x * b, a, true) as above from {{ t }}
{% endmacro %}
