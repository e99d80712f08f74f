"""Tables with known true values. Each segment is one independent replication."""

import numpy as np
import pandas as pd

INPUTS = {"rate": "x, n", "count": "x, n", "mean": "y, n, v", "effect": "y, se"}
LIKELIHOOD = {"rate": "mle", "count": "mle", "mean": "reml", "effect": "reml"}
FAMILIES = list(INPUTS)
FITS = [(family, method) for family in FAMILIES for method in ("moments", LIKELIHOOD[family])]


def simulate(family, units, *, weight=0.5, segments=1, skew=1.0, seed=0):
    """The median unit keeps `weight` on its own data. Volumes are lognormal with sigma `skew`."""
    rng = np.random.default_rng([seed, units, FAMILIES.index(family), round(100 * weight)])
    size = units * segments
    volume = rng.lognormal(0, skew, size)
    odds = weight / (1 - weight)
    if family == "rate":
        n = np.ceil(50 * volume)
        truth = rng.beta(0.15 * 50 / odds, 0.85 * 50 / odds, size)
        columns = {"x": rng.binomial(n.astype(int), truth), "n": n}
    elif family == "count":
        truth = rng.gamma(8 / odds, odds / 8, size)
        columns = {"x": rng.poisson(truth * 8 * volume), "n": 8 * volume}
    elif family == "mean":
        n = np.ceil(5 * volume)
        within = 18 / rng.chisquare(20, size)
        truth = rng.normal(3, np.sqrt(odds / 5), size)
        df = np.maximum(n - 1, 1)
        columns = {
            "y": rng.normal(truth, np.sqrt(within / n)),
            "n": n,
            "v": np.where(n > 1, within * rng.chisquare(df) / df, np.nan),
        }
    else:
        truth = rng.normal(3, np.sqrt(odds), size)
        columns = {"y": rng.normal(truth, volume**-0.5), "se": volume**-0.5}
    return pd.DataFrame(
        {"id": np.arange(size), "g": np.arange(size) // units, "truth": truth, **columns}
    )


def call(con, family, table, options="", variant=""):
    """eb_<family><variant> on a data frame with the columns of `simulate`, in its row order."""
    con.register("t", table.assign(id=np.arange(len(table))))
    arguments = ", ".join(filter(None, ["t", INPUTS[family], options]))
    order = "" if variant else "order by id"
    return con.execute(f"from eb_{family}{variant}({arguments}) {order}").df()


def coverage(con, family, method, units, weight, *, plug_in=False, rows=24_000):
    """The share of true values inside the 95% intervals, and the intervals' mean width."""
    segments = max(rows // units, 60 if units >= 1000 else 240)
    con.register("t", simulate(family, units, weight=weight, segments=segments))
    return con.execute(
        f"""select avg((truth between eb_low and eb_high)::int), avg(eb_high - eb_low)
        from eb_{family}(t, {INPUTS[family]}, per := g,
            method := '{method}', plug_in := {plug_in})"""
    ).fetchall()[0]
