"""Tables whose true values depend on covariates. Each segment is one independent replication."""

import numpy as np
import pandas as pd
from scipy import special

from tests.simulate import FAMILIES, INPUTS


def simulate(family, units, *, weight=0.5, segments=1, extra=0, seed=0):
    """The prior mean rises with `size` (log volume) and with `flag`, but not with c0, c1, ...

    The median unit keeps about `weight` on its own data.
    """
    rng = np.random.default_rng([seed, units, FAMILIES.index(family), round(100 * weight)])
    rows, odds = units * segments, weight / (1 - weight)
    size, flag = rng.normal(0, 1, rows), rng.random(rows) < 0.3
    volume, signal = np.exp(size), 0.3 * size + 0.5 * flag
    if family == "rate":
        n, mean = np.ceil(50 * volume), special.expit(signal - 1.8)
        truth = rng.beta(mean * 50 / odds, (1 - mean) * 50 / odds)
        columns = {"x": rng.binomial(n.astype(int), truth), "n": n}
    elif family == "count":
        truth = np.exp(signal) * rng.gamma(8 / odds, odds / 8, rows)
        columns = {"x": rng.poisson(truth * 8 * volume), "n": 8 * volume}
    elif family == "mean":
        n, within = np.ceil(5 * volume), 18 / rng.chisquare(20, rows)
        truth, df = rng.normal(3 + signal, np.sqrt(odds / 5)), np.maximum(n - 1, 1)
        columns = {
            "y": rng.normal(truth, np.sqrt(within / n)),
            "n": n,
            "v": np.where(n > 1, within * rng.chisquare(df) / df, np.nan),
        }
    else:
        truth = rng.normal(3 + signal, np.sqrt(odds))
        columns = {"y": rng.normal(truth, volume**-0.5), "se": volume**-0.5}
    noise = {f"c{j}": rng.normal(0, 1, rows) for j in range(extra)}
    keys = {"id": np.arange(rows), "g": np.arange(rows) // units}
    return pd.DataFrame({**keys, "truth": truth, "size": size, "flag": flag, **columns, **noise})


def call(con, family, table, arguments="(size, flag)", variant=""):
    """eb_<family>_regression<variant> on a data frame, in its row order. Apply reads `priors`."""
    con.register("t", table.assign(id=np.arange(len(table))))
    tables = "t, priors" if variant == "_apply" else "t"
    order = "" if variant == "_prior" else "order by id"
    query = f"from eb_{family}_regression{variant}({tables}, {INPUTS[family]}, {arguments}) {order}"
    return con.execute(query).df()
