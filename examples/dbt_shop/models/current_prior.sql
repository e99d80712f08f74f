-- The same fit on every day so far. Its test says when the first week's prior has gone stale.
{% set totals %}
    (
        select category, sum(orders) as orders, sum(views) as views
        from {{ ref("daily_sales") }}
        group by category, product_id
    )
{% endset %}

{{ eb_sql.rate_prior(totals, successes="orders", trials="views", per="category") }}
