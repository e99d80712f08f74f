"""Rare events, and measurements far from normal."""

import numpy as np
import pandas as pd
import pytest

from tests.simulate import call


def covered(result):
    return result.truth.between(result.eb_low, result.eb_high).mean()


def rare(a, b, centre, skew, units, segments):
    rng = np.random.default_rng(units)
    n = np.ceil(rng.lognormal(centre, skew, units * segments))
    truth = rng.beta(a, b, len(n))
    ids = np.arange(len(n))
    x = rng.binomial(n.astype(int), truth)
    return pd.DataFrame({"g": ids // units, "p": ids % 10, "x": x, "n": n, "truth": truth})


@pytest.mark.parametrize("family", ["rate", "count"])
@pytest.mark.parametrize(
    "shape", [(2, 2000, 3, 2, 1000), (4, 40_000, 4, 2.5, 1000), (2, 200, 2, 1.5, 300)]
)
def test_rare_events_with_long_tailed_volume(con, family, shape):
    table = rare(*shape, segments=150)
    assert 0.92 <= covered(call(con, family, table, "per := g")) <= 0.98
    con.register("t", table[table.g < 60])
    assert covered(con.execute(f"from eb_{family}_nested(t, x, n, p, per := g)").df()) >= 0.92


@pytest.mark.parametrize("call_", ["eb_rate(t, x, n)", "eb_rate_nested(t, x, n, p)"])
@pytest.mark.parametrize("lucky", [1, 3])
def test_one_lucky_unit_does_not_switch_shrinkage_off(con, call_, lucky):
    table = rare(20, 4000, 5.5, 0.3, 160, 1)
    table.loc[0, ["x", "n"]] = lucky
    con.register("t", table)
    assert con.execute(f"from {call_}").df().eb_estimate.max() < 0.015


def test_thin_units_without_events_do_not_hide_the_spread(con):
    busy = pd.DataFrame({"x": [7, 3, 2, 1, 0, 0] * 20, "n": 2000})
    crowded = pd.concat([busy, pd.DataFrame({"x": [0] * 1000, "n": 1})])
    alone, among = (call(con, "rate", table).eb_estimate[0] for table in (busy, crowded))
    assert among == pytest.approx(alone, rel=0.02)


@pytest.mark.parametrize("kind", ["mostly zero", "exponential"])
@pytest.mark.parametrize("variant", ["", "_nested", "_regression"])
def test_variance_that_rises_with_the_mean(con, kind, variant):
    rng = np.random.default_rng(5)
    unit = np.repeat(np.arange(2000), rng.integers(5, 85, 2000))
    truth = rng.lognormal(1, 0.5, 2000)
    buys = 25 * (rng.random(len(unit)) < 0.04) if kind == "mostly zero" else 1
    spend = pd.Series(buys * rng.exponential(truth[unit])).groupby(unit)
    table = spend.agg(y="mean", n="size", v="var").assign(truth=truth, p=np.arange(2000) % 10)
    con.register("t", table)
    got = con.execute(f"from eb_mean{variant}(t, y, n, v{', p' if variant else ''})").df()
    assert got.eb_estimate.mean() == pytest.approx(truth.mean(), rel=0.06)
    assert covered(got) >= 0.92
    assert ((got.eb_estimate - got.truth) ** 2).mean() < ((got.y - got.truth) ** 2).mean()


@pytest.mark.parametrize("method", ["moments", "reml"])
def test_two_equal_ratings_do_not_mean_no_noise(con, method):
    got = con.execute(
        f"""with t(u, v) as (values (1, 5), (1, 5), (2, 1), (3, 3), (4, 4))
        from eb_mean_by(t, u, v, method := '{method}')"""
    ).df()
    assert set(got.eb_status) == {"no_variance"}
    assert (got.eb_high - got.eb_low > 1).all()


@pytest.mark.parametrize("model", ["prior(t, y, se", "regression_prior(t, y, se, 0 * se"])
def test_reml_finds_the_higher_peak_when_noisy_units_are_outliers(con, model):
    rng = np.random.default_rng(7)
    se = np.ceil(rng.lognormal(2, 2.5, (200, 250))) ** -0.5
    wild = (se == 1) & (rng.random(se.shape) < rng.uniform(0, 0.1, (200, 1)))
    y = rng.normal(0, se) + wild * rng.normal(0, rng.uniform(0, 30, (200, 1)), se.shape)
    con.register("t", pd.DataFrame({"g": np.arange(y.size) // 250, "y": y.flat, "se": se.flat}))
    query = f"select distinct g, fitted_sd from eb_effect_{model}, per := g, method := 'reml')"
    found = con.execute(f"{query} order by g").df().fitted_sd.to_numpy()

    def deviance(sd):
        w = 1 / (np.reshape(sd, (-1, 1)) ** 2 + se**2)
        residual = y - np.average(y, 1, w, keepdims=True)
        return (w * residual**2 - np.log(w)).sum(1) + np.log(w.sum(1))

    best = np.min([deviance(sd) for sd in [0, *np.logspace(-3, 2, 200)]], axis=0)
    assert (deviance(found) <= best + 1e-3).all()


def test_one_huge_unit_does_not_hide_the_spread_from_maximum_likelihood(con):
    rng, ids = np.random.default_rng(8), np.arange(30_000)
    truth, n = rng.beta(2, 20, len(ids)), np.where(ids % 30, rng.integers(1, 30, len(ids)), 10**6)
    table = pd.DataFrame({"g": ids // 30, "truth": truth, "x": rng.binomial(n, truth), "n": n})
    assert covered(call(con, "rate", table, "per := g, method := 'mle'")) > 0.91
