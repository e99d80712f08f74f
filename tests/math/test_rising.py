import itertools

import mpmath
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import special

from eb_sql.templates import Macros


def test_rising_factorial_and_its_derivatives(con):
    shapes = [1e-30, 1e-6, 0.02, 1, 7.999, 8, 300, 1e9, 1e17]
    table = pd.DataFrame(
        itertools.product(shapes, [0.01, 1, 2, 17, 1e4, 1e12]), columns=["shape", "steps"]
    )
    con.register("t", table)
    got = con.execute(Macros("duckdb").rising_factorial("t")).df()
    with mpmath.workdps(80):
        for row in got.itertuples():
            a, end = mpmath.mpf(row.shape), mpmath.mpf(row.shape) + row.steps
            expected = [
                mpmath.loggamma(end) - mpmath.loggamma(a),
                a * (mpmath.psi(0, end) - mpmath.psi(0, a)),
                a * a * (mpmath.psi(1, a) - mpmath.psi(1, end)),
            ]
            assert [row.log_rising, row.slope, row.bend] == pytest.approx(
                [float(value) for value in expected], rel=1e-10, abs=1e-12
            ), (row.shape, row.steps)


@pytest.mark.parametrize("shape", [0.01, 40, 1e5])
def test_binned_histogram_keeps_the_likelihood(con, shape):
    rng = np.random.default_rng(0)
    steps = np.r_[0, 0.5, [2e6] * 3, 3e6, 3e6 + 1e-6, rng.integers(1, 10**5, 60_000)]
    con.register("t", pd.DataFrame({"k": 1, "steps": steps, "copies": 2}))
    bins = con.execute(Macros("duckdb").histogram("t", "k", True)).df()
    assert len(bins) < 6_000
    for function in (special.gammaln, special.digamma):
        exact = 2 * (function(shape + steps) - function(shape)).sum()
        binned = bins.copies @ (function(shape + bins.steps) - function(shape))
        assert_allclose(binned, exact, rtol=1e-13)
