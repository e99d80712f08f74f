"""Runs the distribution stages on frames."""

from functools import cache

import numpy as np
import pandas as pd
from scipy.special import ndtri

from eb_sql.templates import Macros


@cache
def query(stage, route="sql"):
    tables = ["numbered", "level"] if stage.endswith("interval") else ["numbered"]
    return getattr(Macros("duckdb", {"eb_sql_quantile": route}), stage)(*tables)


def run(con, stage, route="sql", **columns):
    con.register("numbered", pd.DataFrame(columns).reset_index(names="row"))
    return con.execute(f"from ({query(stage, route)}) order by row").df()


def intervals(con, family, a, b, tail, route="sql"):
    set_level(con, tail)
    return run(con, f"{family}_interval", route, a=np.asarray(a, float), b=np.asarray(b, float))


def set_level(con, tail):
    con.register("level", pd.DataFrame({"tail": [tail], "z": [-ndtri(tail)]}))


def log_uniform(seed, low, high, size):
    """Two arrays of values between 10^low and 10^high."""
    return 10 ** np.random.default_rng(seed).uniform(low, high, (2, size))
