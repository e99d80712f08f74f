"""SciPy's beta and gamma quantiles as vectorised DuckDB functions."""

import duckdb
import numpy as np
import pyarrow as pa


def _run(lower, upper, *columns):
    from scipy import special

    *arguments, side = (column.to_numpy() for column in columns)
    function = getattr(special, upper if side[0] else lower)
    first = arguments[0] if "inv" in lower else np.clip(arguments[0], 0, 1 if "beta" in lower else None)
    return pa.array(function(*arguments[1:], first))


def register(con: duckdb.DuckDBPyConnection) -> None:
    """Make the functions available on `con`."""
    known = con.execute("select function_name from duckdb_functions() where function_name like 'eb_udf%'").fetchall()
    for name, function, count in [
        ("beta_quantile", lambda p, a, b, u: _run("betaincinv", "betainccinv", p, a, b, u), 3),
        ("gamma_quantile", lambda p, a, u: _run("gammaincinv", "gammainccinv", p, a, u), 2),
        ("beta_tail", lambda p, a, b, u: _run("betainc", "betaincc", p, a, b, u), 3),
        ("gamma_tail", lambda p, a, u: _run("gammainc", "gammaincc", p, a, u), 2),
    ]:
        if (f"eb_udf_{name}",) not in known:
            con.create_function(f"eb_udf_{name}", function, ["DOUBLE"] * count + ["BOOLEAN"], "DOUBLE", type="arrow")
