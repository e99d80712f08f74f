"""The predictive distribution against SciPy's, and the recovery of a prior from a result."""

import itertools

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from eb_sql.templates import Macros
from tests.simulate import FAMILIES, INPUTS, simulate


def tails(con, family, m, sd, raw, size, noise=0.0):
    cases = pd.DataFrame({"m": m, "sd": sd, "raw": raw, "size": size, "noise": noise}, dtype=float)
    con.register("cases", cases.assign(family=family, id=range(len(cases))))
    found = con.execute("from eb__predictive_tails(cases) order by id").df()
    return found["under"].to_numpy(), found["over"].to_numpy()


def test_rates_are_near_the_beta_binomial(con):
    priors = [(0.02, 0.7), (0.1, 0.1), (0.5, 0.5), (1, 1), (2, 5), (1, 20), (80, 220)]
    grid = [(*p, n, x) for p in priors for n in (1, 2, 5, 30, 300) for x in range(n + 1)]
    a, b, n, x = np.array(grid).T
    under, over = tails(con, "rate", a / (a + b), stats.beta.std(a, b), x / n, n)
    np.testing.assert_allclose(under, stats.betabinom.cdf(x - 1, n, a, b), atol=0.015)
    np.testing.assert_allclose(over, stats.betabinom.sf(x, n, a, b), atol=0.015)


def test_counts_are_negative_binomial(con):
    grid = itertools.product([0.2, 3, 500], [0.5, 40], [0.1, 7, 1000], [0, 1, 4, 90])
    a, b, exposure, x = np.array(list(grid)).T
    under, over = tails(con, "count", a / b, np.sqrt(a) / b, x / exposure, exposure)
    exact = stats.nbinom(a, b / (b + exposure))
    np.testing.assert_allclose(under, exact.cdf(x - 1), atol=1e-4)
    np.testing.assert_allclose(over, exact.sf(x), atol=1e-4)


def test_a_certain_belief_leaves_only_noise(con):
    x = np.arange(21)
    for family, exact in [("rate", stats.binom(20, 0.3)), ("count", stats.poisson(6))]:
        np.testing.assert_allclose(
            tails(con, family, 0.3, 0, x / 20, 20)[1], exact.sf(x), atol=1e-4
        )
    np.testing.assert_allclose(tails(con, "rate", [0, 1], 0, [0.5, 0.5], 4)[0], [1, 0], atol=1e-9)


def test_normal_variances_add(con):
    under, over = tails(con, "effect", 1, 3, [-9, 1, 4], 1, 16)
    np.testing.assert_allclose(under, stats.norm.cdf([-9, 1, 4], 1, 5))
    np.testing.assert_allclose(under + over, 1)


@pytest.mark.parametrize("family", FAMILIES)
def test_the_prior_is_recovered_from_a_result(con, family):
    con.register("t", simulate(family, 2000))
    [(sd,)] = con.execute(f"select prior_sd from eb_{family}_prior(t, {INPUTS[family]})").fetchall()
    query = Macros("duckdb").expectations("r", "se" if family == "effect" else "n")
    found = con.execute(f"with r as (from eb_{family}(t, {INPUTS[family]})) from ({query})").df()
    np.testing.assert_allclose(found["sd"], sd, rtol=0.1 if family == "mean" else 1e-9)
