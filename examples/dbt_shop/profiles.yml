shop:
  target: duckdb
  outputs:
    duckdb:
      type: duckdb
      path: shop.duckdb
    postgres:
      type: postgres
      host: "{{ env_var('PGHOST', '127.0.0.1') }}"
      port: "{{ env_var('PGPORT', '5432') | as_number }}"
      user: "{{ env_var('PGUSER', 'postgres') }}"
      password: "{{ env_var('PGPASSWORD', '') }}"
      dbname: "{{ env_var('PGDATABASE', 'postgres') }}"
      schema: shop
    spark:
      type: spark
      method: session
      host: 127.0.0.1
      schema: shop
