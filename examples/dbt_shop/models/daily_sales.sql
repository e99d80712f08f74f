{{ config(materialized="view") }}

select
    day_number,
    category,
    product_id,
    count(*) as views,
    count(case when bought then 1 end) as orders
from {{ ref("events") }}
group by day_number, category, product_id
