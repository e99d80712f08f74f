"""A simulated shop whose true conversion rates are known, so that both rankings can be marked."""

import duckdb
import numpy as np
import pyarrow as pa

from eb_sql.cli.terminal import table
from eb_sql.installing import connect

QUERY = "FROM eb_rate(products, orders, views)"
_PRODUCTS = 2000


def shop() -> pa.Table:
    """Most products have few views and a few have very many. They convert about 10% of them."""
    random = np.random.default_rng(1)
    true_rate = random.beta(6, 54, _PRODUCTS)
    views = np.ceil(random.lognormal(3.5, 1.6, _PRODUCTS)).astype(int)
    return pa.table(
        {
            "product": [f"product {number}" for number in range(1, _PRODUCTS + 1)],
            "orders": random.binomial(views, true_rate),
            "views": views,
            "true_rate": true_rate,
        }
    )


def run() -> None:
    with connect(quantile="sql") as con:
        con.register("products", shop())
        con.execute(f"create table result as {QUERY}")
        print(f"A simulated shop has {_PRODUCTS:,} products. Which convert best?")
        print("\nThe top ten by raw rate, orders / views:\n")
        _top_ten(con, "eb_raw", "eb_raw")
        print(f"\nThe top ten by shrunken rate, {QUERY}:\n")
        _top_ten(con, "eb_estimate", "eb_raw, eb_estimate, eb_low, eb_high")
        [(raw, shrunken, covered)] = con.execute(
            "select avg(abs(eb_raw - true_rate)), avg(abs(eb_estimate - true_rate)),"
            " avg((true_rate between eb_low and eb_high)::int) from result"
        ).fetchall()
    print(f"\nOver all products, the mean error is {raw:.3f} raw and {shrunken:.3f} shrunken,")
    print(f"and the 95% intervals hold {covered:.1%} of the true rates.")
    print("\nTry your own data: eb-sql rate FILE --successes COLUMN --trials COLUMN")


def _top_ten(con: duckdb.DuckDBPyConnection, by: str, columns: str) -> None:
    top = con.sql(f"from result order by {by} desc nulls last, views desc, product asc limit 10")
    shown = top.project(f"product, orders, views, {columns}, true_rate")
    print(table(shown.to_arrow_table().to_pydict()))
    [(truth, error)] = top.aggregate(f"avg(true_rate), avg(abs({by} - true_rate))").fetchall()
    print(f"\nTheir true rates average {truth:.3f}, and {by} is off by {error:.3f} on average.")
