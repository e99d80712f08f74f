"""A dbt-duckdb plugin that registers SciPy's quantiles, for the variable `eb_sql_quantile`."""

import duckdb
from dbt.adapters.duckdb.plugins import BasePlugin

from eb_sql import udf


class Plugin(BasePlugin):  # type: ignore[misc, unused-ignore]
    def configure_connection(self, conn: duckdb.DuckDBPyConnection) -> None:
        udf.register(conn)
