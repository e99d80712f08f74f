"""The plain macros with default options, every column materialised."""

from collections.abc import Iterator
from functools import partial

import duckdb
import pandas as pd
import polars as pl
from numpy.testing import assert_allclose

import eb_sql
from benchmarks import baselines, data
from benchmarks.harness import Baseline, Case, database, materialise, round_trip


def as_pandas(result) -> pd.DataFrame:
    if isinstance(result, duckdb.DuckDBPyRelation):
        return result.df().sort_values("id")
    return result.to_pandas() if isinstance(result, pl.DataFrame) else result


def agree(ours, theirs) -> None:
    ours, theirs = as_pandas(ours), as_pandas(theirs)
    assert list(ours.columns) == list(theirs.columns)
    numbers = theirs.select_dtypes("number").columns
    assert_allclose(ours[numbers], theirs[numbers], rtol=1e-7, atol=1e-10)


def against(script, table, target=None) -> Baseline:
    return Baseline(partial(script, table), target, agree)


RATE = "rate", {"successes": "x", "trials": "n"}, partial(baselines.counting, "rate", volume="n")
COUNT = (
    "count",
    {"events": "x", "exposure": "exposure"},
    partial(baselines.counting, "count", volume="exposure"),
)
MEAN = "mean", {"mean": "y", "n": "n", "variance": "v"}, baselines.mean
EFFECT = "effect", {"estimate": "y", "se": "se"}, baselines.effect

# The model, its data, and the targets: over A in SQL and from pandas, and over B.
WORKLOADS = [
    (RATE, ", long-tailed trials", data.rates, (20, 10, 1)),
    (RATE, ", uniform trials", partial(data.rates, long_tailed=False), (10, 10, 5)),
    (RATE, ", rare events", data.rare_rates, (20, 10, 1)),
    (COUNT, "", data.counts, (3, None, None)),
    (COUNT, ", rare events", data.rare_counts, (3, None, None)),
    (MEAN, "", data.means, (2, None, None)),
    (EFFECT, "", data.effects, (2, None, None)),
]


def cases(scale: float) -> Iterator[Case]:
    units = int(1e6 * scale)
    for (family, columns, script), kind, make, (in_sql, from_pandas, over_expert) in WORKLOADS:
        table, name = make(units), f"`eb_{family}`, {units:,} units{kind}"
        con = database(t=table)
        others = {"A": against(script, table, in_sql)}
        if over_expert:
            others["B"] = against(baselines.expert_rate, pl.from_pandas(table), over_expert)
        others["A, table to table"] = Baseline(partial(round_trip, con, script, "t"))
        others["a copy of the result"] = Baseline(
            partial(con.execute, "create or replace temp table stored as from result")
        )
        query = f"from eb_{family}(t, {', '.join(columns.values())})"
        yield Case(name, materialise(con, query), others)
        yield Case(
            f"{name}, pandas to pandas",
            partial(getattr(eb_sql, family), table, **columns),
            {"A": against(script, table, from_pandas)},
        )

    small = data.rates(100)
    yield Case(
        "`eb_rate`, 100 units",
        materialise(database(t=small), "from eb_rate(t, x, n)"),
        target_seconds=0.05,
    )
    yield Case(
        "`eb_rate`, 100 units, pandas to pandas",
        partial(eb_sql.rate, small, successes="x", trials="n"),
    )
    yield Case("`install`", lambda: eb_sql.install(duckdb.connect()), target_seconds=0.3)
