import itertools
import math

import duckdb
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from tests.math.reference import beta_areas, is_quantile

DISTRIBUTIONS = {
    "beta": stats.beta,
    "gamma": lambda shape, rate: stats.gamma(shape, scale=1 / rate),
    "normal": stats.norm,
}


def call(con, name, rows):
    con.register("arguments", pd.DataFrame(rows, columns=["x", "alpha", "p"], dtype=float))
    return [
        value for (value,) in con.execute(f"select {name}(x, alpha, p) from arguments").fetchall()
    ]


@pytest.mark.parametrize("family", DISTRIBUTIONS)
def test_matches_scipy(con, family):
    p, a, b = np.random.default_rng(0).uniform([0, 0.3, 0.3], [1, 60, 60], (500, 3)).T
    x = DISTRIBUTIONS[family](a, b).ppf(p)
    assert_allclose(call(con, f"eb_{family}_quantile", np.c_[p, a, b]), x, rtol=1e-9)
    assert_allclose(call(con, f"eb_{family}_cdf", np.c_[x, a, b]), p, rtol=1e-9)


@pytest.mark.parametrize(
    ("family", "parameters"),
    [
        (
            "beta",
            [*itertools.product([1e-3, 1e12], repeat=2), (75, 66334470), (0.02, 30), (1000, 1e9)],
        ),
        ("gamma", [(1e-3, 1), (0.02, 30), (1e7, 1e-5), (1e12, 1e12)]),
    ],
)
def test_quantiles_at_the_corners_and_known_traps(con, family, parameters):
    rows = [(p, *pair) for pair in parameters for p in (1e-10, 0.3, 1 - 1e-10)]
    for (p, a, b), x in zip(rows, call(con, f"eb_{family}_quantile", rows), strict=True):
        assert is_quantile(family, x, min(p, 1 - p), a, b, upper=p > 0.5), (p, a, b)


def test_cdf_at_known_traps(con):
    rows = [(0.5, 1e8, 1e8), (0.5001, 1e8, 1e8), (3e-7, 75, 66334470), (1e-200, 0.02, 30)]
    expected = [float(beta_areas(*row)[0]) for row in rows]
    assert_allclose(call(con, "eb_beta_cdf", rows), expected, rtol=1e-10)


@pytest.mark.parametrize(
    ("family", "support"),
    [("beta", [0, 1]), ("gamma", [0, math.inf]), ("normal", [-math.inf, math.inf])],
)
def test_ends_and_nulls(con, family, support):
    nulls = [(None, 2, 3), (0.5, None, 3), (1, 2, None)]
    assert (
        call(con, f"eb_{family}_quantile", [(0, 2, 3), (1, 2, 3), *nulls]) == support + [None] * 3
    )
    outside = [(-1e3, 2, 3), (1e3, 2, 3), (-math.inf, 2, 3), (math.inf, 2, 3)]
    assert call(con, f"eb_{family}_cdf", outside + nulls) == [0, 1, 0, 1] + [None] * 3


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("eb_beta_quantile(1e-11, 2, 3)", "needs p to be 0, 1, or from 1e-10 .* not 1e-11"),
        ("eb_beta_quantile(0.5, 1e-4, 3)", "needs alpha to be from 1e-3 to 1e12, not 0.0001"),
        ("eb_beta_cdf(0.5, 2, 2e12)", "needs beta"),
        ("eb_beta_cdf('nan', 2, 3)", "needs x to be a number"),
        ("eb_gamma_quantile('nan', 2, 3)", "needs p"),
        ("eb_gamma_quantile(0.5, 2, 0)", "needs rate"),
        ("eb_gamma_cdf(1, 'nan', 1)", "needs shape"),
        ("eb_normal_quantile(1.5, 0, 1)", "needs p to be from 0 to 1, not 1.5"),
        ("eb_normal_cdf(1, 0, -1)", "needs sd"),
    ],
)
def test_refuses_what_is_out_of_range(con, expression, message):
    with pytest.raises(duckdb.Error, match=f"eb_sql: {expression.split('(')[0]} {message}"):
        con.execute(f"select {expression}").fetchall()


def test_arguments_can_be_any_expression(con):
    draws = "select count(distinct eb_normal_quantile(random(), 0, 1)) from range(50)"
    assert con.execute(draws).fetchall() == [(50,)]
    nested = """
        select eb_gamma_cdf(eb_gamma_quantile(0.2, sum(range), 2), count(*) over () * 6, 2)
        from range(4)
    """
    assert con.execute(nested).fetchall() == [(pytest.approx(0.2),)]
