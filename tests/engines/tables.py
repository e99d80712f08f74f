"""The tables that every engine is given, and how their results are compared.

A query costs Spark seconds however small its table, so each table packs many cases as segments.
"""

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.testing import assert_allclose

from tests.models.test_awkward import awkward
from tests.simulate import simulate

INPUTS = {
    "rate": {"successes": "x", "trials": "n"},
    "count": {"events": "x", "exposure": "n"},
    "mean": {"mean": "y", "n": "n", "variance": "v"},
    "effect": {"estimate": "y", "se": "se"},
}
NAN, INF = np.nan, np.inf

# Rows that are invalid or have no data, among ordinary ones.
_COUNTS = {"x": [-1, NAN, 0, NAN, INF, 2, 3, 9, 1], "n": [5, 5, 0, NAN, 5, 0, 10, 12, 30]}
ODD_ROWS = {
    "rate": _COUNTS,
    "count": _COUNTS,
    "mean": {"y": [1, NAN, NAN, 2, 4, 9], "n": [3, 3, 0, 1, 5, 8], "v": [-1, 1, NAN, NAN, 2, 0]},
    "effect": {"y": [1, 1, NAN, 99, 2, 3, 7], "se": [-1, NAN, NAN, INF, 0, 1, 2]},
}
_NOTHING = [{"g": "no data", "x": [0, 0], "y": NAN, "n": 0, "se": NAN}]
_MEANS = [
    {"g": "alone", "y": [5], "n": 1},
    {"g": "singles", "y": [1, 2, 6], "n": 1},
    {"g": "same", "y": [0.5] * 3, "n": [3, 2, 1], "v": [0, 0, NAN]},
]


def arrow(frame):
    """NaN becomes NULL, and each row gets an id."""
    return pa.Table.from_pandas(frame.assign(id=np.arange(len(frame))), preserve_index=False)


def ordinary(family, units=40, segments=2, seed=0):
    """`shop` lies within `town`, and `z` is a covariate."""
    table = simulate(family, units, segments=segments, seed=seed)
    order = table.groupby("g").truth.rank().astype(int) + table.id % 7
    return table.assign(
        g=table.g.map({0: "it's [plain]", 1: None, 2: "new"}).astype("str"),
        shop=order // 5,
        town=order // 15,
        z=table.truth / table.truth.std() + np.cos(table.id),
        fit=table.id % 9 > 0,
    ).drop(columns="truth")


def everything(family):
    """Ordinary segments, one of them NULL, then every degenerate table as a segment."""
    more = [{"g": "odd rows", **ODD_ROWS[family]}, *_NOTHING, *(_MEANS if family == "mean" else [])]
    parts = [awkward(family), *map(pd.DataFrame, more)]
    unfitted = ordinary(family, 4, 1).assign(g="unfitted", fit=False)
    parts = [ordinary(family), unfitted, *(part.assign(fit=True) for part in parts)]
    table = pd.concat(parts, ignore_index=True)
    return table[["g", *INPUTS[family].values(), "fit"]]


def assert_same(got, expected, order, rtol=1e-8):
    assert list(got.columns) == list(expected.columns)
    got, expected = (t.sort_values(order, ignore_index=True) for t in (got, expected))
    assert len(got) == len(expected)
    for name in expected:
        if name.endswith("iterations"):  # rounding decides when a climb stops
            continue
        if name == "covariances":  # numbers as text, which each engine spells its own way
            ours, theirs = (np.array(" ".join(t[name]).split(), float) for t in (got, expected))
            assert_allclose(ours, theirs, rtol=rtol, atol=1e-14)
        elif expected[name].dtype.kind == "f":
            numbers = got[name].astype(expected[name].dtype)
            assert_allclose(numbers, expected[name], rtol=rtol, atol=1e-200, err_msg=name)
        else:
            assert _values(got[name]) == _values(expected[name]), name


def _values(column):
    return [None if pd.isna(value) else value for value in column]
