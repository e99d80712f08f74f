name: shop
version: 1.0.0
config-version: 2
profile: shop

flags:
  send_anonymous_usage_stats: false

vars:
  days: 10 # raise it, and build again, to let new days arrive

models:
  shop:
    +materialized: table
    +file_format: parquet # read by Spark only
