-- Raw events in, one row per product out.
{{ config(materialized="view") }}

{{ eb_sql.rate_by(ref("events"), unit="product_id", outcome="bought", per="category") }}
