{{ config(materialized="ephemeral") }}

select category, product_id, sum(orders) as orders, sum(views) as views
from {{ ref("daily_sales") }}
where day_number <= 7
group by category, product_id
