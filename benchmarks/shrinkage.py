"""The plain macros with default options, every column materialised."""

from collections.abc import Iterator
from functools import partial

import duckdb
import pandas as pd
import polars as pl
from numpy.testing import assert_allclose

import eb_sql
from benchmarks import baselines, data
from benchmarks.harness import Baseline, Case, database, materialise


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


def cases(scale: float) -> Iterator[Case]:
    units = int(1e6 * scale)
    rate = partial(baselines.counting, "rate", volume="n")
    for trials, in_sql, over_expert in [("long-tailed", 20, 1), ("uniform", 10, 5)]:
        table = data.rates(units, long_tailed=trials == "long-tailed")
        name = f"`eb_rate`, {units:,} units, {trials} trials"
        expert = against(baselines.expert_rate, pl.from_pandas(table), over_expert)
        yield Case(
            name,
            materialise(database(t=table), "from eb_rate(t, x, n)"),
            {"A": against(rate, table, in_sql), "B": expert},
        )
        yield Case(
            f"{name}, pandas to pandas",
            partial(eb_sql.rate, table, successes="x", trials="n"),
            {"A": against(rate, table, 10)},
        )

    count = partial(baselines.counting, "count", volume="exposure")
    for family, table, columns, script, target in [
        ("count", data.counts(units), {"events": "x", "exposure": "exposure"}, count, 3),
        ("mean", data.means(units), {"mean": "y", "n": "n", "variance": "v"}, baselines.mean, 2),
        ("effect", data.effects(units), {"estimate": "y", "se": "se"}, baselines.effect, 2),
    ]:
        name = f"`eb_{family}`, {units:,} units"
        query = f"from eb_{family}(t, {', '.join(columns.values())})"
        yield Case(
            name, materialise(database(t=table), query), {"A": against(script, table, target)}
        )
        yield Case(
            f"{name}, pandas to pandas",
            partial(getattr(eb_sql, family), table, **columns),
            {"A": against(script, table)},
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
