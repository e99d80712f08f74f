-- Each build scores only the days that have arrived since the last one.
{{ config(materialized="incremental", incremental_strategy="append") }}

with
    arrivals as (
        select *
        from {{ ref("daily_sales") }}
        {% if is_incremental() %}
            where day_number > (select max(day_number) from {{ this }})
        {% endif %}
    ),
    scored as (
        {{
            eb_sql.rate_apply(
                "arrivals", ref("conversion_prior"), "orders", "views", per="category"
            )
        }}
    )
select *
from scored
