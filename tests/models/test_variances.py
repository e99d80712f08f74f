"""Means whose units differ in their variances, or have none."""

import numpy as np
import pandas as pd
import pytest

from tests.models.test_skewed import covered
from tests.simulate import call


def measured(rng, n, sd, spread=0.4):
    """Units with these sizes and true standard deviations, and the error that an oracle expects."""
    truth, df = rng.normal(0, spread, len(n)), np.maximum(n - 1, 1)
    variance = np.where(n > 1, sd**2 * rng.chisquare(df) / df, np.nan)
    table = {"truth": truth, "y": rng.normal(truth, sd / n**0.5), "n": n, "v": variance}
    return pd.DataFrame(table).assign(least_error=1 / (spread**-2 + n / sd**2))


def excess_error(result):
    return ((result.eb_estimate - result.truth) ** 2).mean() / result.least_error.mean()


@pytest.mark.parametrize("method", ["moments", "reml"])
@pytest.mark.parametrize(("size", "sd"), [(1e4, 0.3), (1e4, 2), (1e6, 3)])
def test_a_bestseller_does_not_set_the_variance_of_the_others(con, method, size, sd):
    rng, ids = np.random.default_rng(1), np.arange(10_000)
    n = np.where(ids % 200, np.ceil(rng.lognormal(1.5, 1, len(ids))), size)
    table = measured(rng, n, np.where(ids % 200, 1, sd)).assign(g=ids // 200)
    got = call(con, "mean", table, f"per := g, method := '{method}'")
    assert 0.93 < covered(got) < 0.97
    assert excess_error(got) < 1.1


def test_a_lone_large_unit_gets_the_classical_interval(con):
    got = call(con, "mean", pd.DataFrame({"y": [3.0], "n": 10_000, "v": 4.0}))
    assert got.eb_sd[0] == pytest.approx(0.02, rel=0.005)


def test_variances_that_span_orders_of_magnitude(con):
    rng = np.random.default_rng(2)
    n, sd = np.ceil(rng.lognormal(1.5, 1, 20_000)), rng.lognormal(0, 1, 20_000)
    got = call(con, "mean", measured(rng, n, sd))
    assert 0.92 < covered(got) < 0.98
    assert excess_error(got) < 1.3


@pytest.mark.parametrize(("n", "weight"), [(1, 0.5), (20, 0.5), (200, 0.95)])
def test_the_guess_at_unmeasured_noise(con, n, weight):
    table = pd.DataFrame({"y": np.sin(np.arange(2000)), "n": n, "v": np.nan})
    got = call(con, "mean", table)
    assert set(got.eb_status) == {"no_variance"}
    assert got.eb_weight.mean() == pytest.approx(weight, abs=0.01)


@pytest.mark.parametrize(("variant", "by"), [("regression", "explained"), ("nested", "parent")])
def test_what_a_model_explains_is_not_guessed_to_be_noise(con, variant, by):
    """One measurement a unit, where half of what is left is indeed noise."""
    rng = np.random.default_rng(6)
    parent = np.arange(3000) // 10
    explained = rng.normal(0, 30, 300)[parent]
    truth = rng.normal(explained, 0.5)
    table = {"parent": parent, "explained": explained, "truth": truth, "y": rng.normal(truth, 0.5)}
    con.register("t", pd.DataFrame(table))
    got = con.execute(f"from eb_mean_{variant}(t, y, 1, null, {by})").df()
    assert set(got.eb_status) == {"no_variance"}
    assert got.eb_weight.mean() == pytest.approx(0.5, abs=0.02)
    assert 0.93 <= covered(got) <= 0.97


def test_a_large_unit_keeps_its_own_variance_among_thin_ones(con):
    rng = np.random.default_rng(3)
    n, sd = np.append(np.full(300, 3), 1e5), np.append(np.ones(300), 1.5)
    got = call(con, "mean", measured(rng, n, sd))
    assert got.eb_sd[300] == pytest.approx(1.5 / 1e5**0.5, rel=0.02)


@pytest.mark.parametrize("power", [-0.5, 0.5])
def test_variances_that_go_with_size(con, power):
    rng = np.random.default_rng(4)
    n = np.ceil(rng.lognormal(1.5, 1.2, 20_000))
    assert covered(call(con, "mean", measured(rng, n, (n / 5) ** (power / 2), spread=0.5))) > 0.91
