"""Nested models beside the flat macro, which they should take at most three times as long as."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pandas as pd

from benchmarks import data
from benchmarks.harness import Baseline, Case, database, materialise

TABLES: dict[str, tuple[Callable[[int], pd.DataFrame], str, str]] = {
    "rate, long-tailed": (data.rates, "rate", "x, n"),
    "rate, distinct": (partial(data.rates, long_tailed=False), "rate", "x, n"),
    "count": (data.counts, "count", "x, exposure"),
    "mean": (data.means, "mean", "y, n, v"),
    "effect": (data.effects, "effect", "y, se"),
}
PARENTS = {
    "20 departments": "department",
    "10,000 brands": "brand",
    "three levels": "(brand, category, department)",
    "five units a parent": "id // 5",
}


def with_parents(table: pd.DataFrame) -> pd.DataFrame:
    """Brands hold neighbours in a noisy ordering of the raw values, so that they differ."""
    rng = np.random.default_rng(5)
    raw = table.y if "y" in table else table.x / table.iloc[:, 2]
    order = (raw.rank(pct=True) + rng.normal(0, 1, len(table))).rank(method="first") - 1
    brand = (order * 10_000 // len(table)).astype(np.int64)
    return table.assign(brand=brand, category=brand // 25, department=brand // 500)


def cases(scale: float) -> Iterator[Case]:
    units = round(1_000_000 * scale)
    for name, (make, family, inputs) in TABLES.items():
        con = database(t=with_parents(make(units)))
        flat = Baseline(materialise(con, f"from eb_{family}(t, {inputs})"), target=1 / 3)
        for shape, parent in PARENTS.items():
            yield Case(
                f"nested {name}, {units:,} units, {shape}",
                materialise(con, f"from eb_{family}_nested(t, {inputs}, {parent})"),
                {"flat macro": flat},
            )
