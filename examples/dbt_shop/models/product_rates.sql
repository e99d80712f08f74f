-- Raw events in, one row per product out. Spark's embedded metastore cannot hold so long a view.
{{ config(materialized="table" if target.type == "spark" else "view") }}

{{ eb_sql.rate_by(ref("events"), unit="product_id", outcome="bought", per="category") }}
