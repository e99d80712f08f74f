"""Simulated trees. Each segment is one independent replication."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit

from tests.simulate import FAMILIES, INPUTS


def tree(family, units, fanouts, *, weight=0.5, between=1.0, segments=1, skew=1.0, seed=0):
    """Units under p1, p2, ..., each with `fanouts` children on average, and unevenly so.

    Every level adds normal effects on the link scale. The median unit keeps about `weight` on its
    own data, and each upper level has `between` times the units' standard deviation.
    """
    rng = np.random.default_rng([seed, units, FAMILIES.index(family), *fanouts])
    size = units * segments
    table = pd.DataFrame({"id": np.arange(size), "g": np.arange(size) // units})
    typical_noise = {"rate": 1 / 25, "count": 1 / 25, "mean": 1 / 5, "effect": 1}[family]
    sd = np.sqrt(typical_noise * weight / (1 - weight))
    effect, node, nodes = rng.normal(0, sd, size), table.id.to_numpy(), units
    for level, fanout in enumerate(fanouts, 1):
        parents = max(round(nodes / fanout), 1)
        segment = np.arange(nodes * segments) // nodes
        node = (segment * parents + rng.integers(parents, size=nodes * segments))[node]
        effect += rng.normal(0, between * sd, parents * segments)[node]
        table[f"p{level}"], nodes = node, parents
    volume = rng.lognormal(0, skew, size)
    if family == "rate":
        truth, n = expit(logit(0.15) + effect), np.ceil(200 * volume).astype(int)
        return table.assign(truth=truth, x=rng.binomial(n, truth), n=n)
    if family == "count":
        truth = np.exp(effect)
        return table.assign(truth=truth, x=rng.poisson(truth * 25 * volume), n=25 * volume)
    if family == "effect":
        return table.assign(truth=effect, y=rng.normal(effect, volume**-0.5), se=volume**-0.5)
    n, within = np.ceil(5 * volume), 18 / rng.chisquare(20, size)
    df = np.maximum(n - 1, 1)
    variance = np.where(n > 1, within * rng.chisquare(df) / df, np.nan)
    return table.assign(truth=effect, y=rng.normal(effect, np.sqrt(within / n)), n=n, v=variance)


def nested(con, family, table, parent="p1", options=""):
    """eb_<family>_nested on a data frame with the columns of `tree`, in its row order."""
    con.register("t", table.assign(id=np.arange(len(table))))
    arguments = ", ".join(filter(None, ["t", INPUTS[family], parent, options]))
    return con.execute(f"from eb_{family}_nested({arguments}) order by id").df()


def covered(result):
    return result.truth.between(result.eb_low, result.eb_high)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize(
    ("units", "fanouts"), [(30, (5,)), (30, (3, 3)), (30, (3, 2, 2)), (300, (2, 10))]
)
def test_intervals_cover_92_to_98_percent(con, family, units, fanouts):
    cases = [(weight, between) for weight in (0.2, 0.5, 0.85) for between in (0, 1, 3)]
    table = pd.concat(
        tree(family, units, fanouts, weight=w, between=b, segments=4500 // units, seed=i).assign(
            scenario=i
        )
        for i, (w, b) in enumerate(cases)
    )
    parent = ", ".join(f"p{level + 1}" for level in range(len(fanouts)))
    result = nested(con, family, table, f"({parent})", "per := (scenario, g)")
    assert covered(result).groupby(result.scenario).mean().between(0.92, 0.98).all()


@pytest.mark.parametrize("family", FAMILIES)
def test_rows_left_out_of_the_fit_are_covered_too(con, family):
    table = tree(family, 90, (3,), between=3, segments=150)
    result = nested(con, family, table, options="per := g, fit_where := id % 3 > 0")
    assert 0.92 < covered(result[result.id % 3 == 0]).mean() < 0.98


@pytest.mark.parametrize("family", ["rate", "count"])
def test_parents_that_differ_by_orders_of_magnitude(con, family):
    rng = np.random.default_rng(1)
    parent = np.arange(9000) // 10
    size = 10 ** rng.uniform(-5, -0.7, 900)[parent]
    truth, n = size * rng.gamma(10, 0.1, 9000), np.ceil(rng.lognormal(9, 1, 9000)).astype(int)
    x = rng.binomial(n, truth) if family == "rate" else rng.poisson(n * truth)
    result = nested(con, family, pd.DataFrame({"p1": parent, "truth": truth, "x": x, "n": n}))
    assert 0.92 < covered(result).mean() < 0.98
    # No gamma or beta has this shape, so parents with no events at all are covered less often
    for _, third in result.groupby(pd.qcut(size, 3, labels=False)):
        assert 0.9 < covered(third).mean() < 0.98
        assert third.eb_estimate.sum() == pytest.approx(third.truth.sum(), rel=0.1)
        assert (third.eb_estimate - third.truth).std() < (third.eb_raw - third.truth).std()


@pytest.mark.parametrize("family", ["mean", "effect"])
@pytest.mark.parametrize("between", [20, 1000])
def test_distant_parents_do_not_weaken_the_shrinkage_of_siblings(con, family, between):
    near, far = (
        nested(con, family, tree(family, 50, (5,), between=b, segments=100), options="per := g")
        for b in (3, between)
    )
    assert far.eb_weight.mean() == pytest.approx(near.eb_weight.mean(), abs=0.03)
    assert 0.92 < covered(far).mean() < 0.98


def test_precise_siblings_set_the_spread_however_far_apart_parents_are(con):
    rng, ids = np.random.default_rng(2), np.arange(8000)
    se, truth = rng.lognormal(0, 2, 8000), rng.normal(rng.normal(0, 1000, 400)[ids // 20], 0.1)
    table = pd.DataFrame({"g": ids // 400, "p1": ids // 20, "y": rng.normal(truth, se), "se": se})
    result = nested(con, "effect", table, options="per := g")
    weight = 0.01 / (0.01 + se**2)
    parents_error = 0.01 / np.bincount(ids // 20, weight)[ids // 20]
    least_error = weight * se**2 + (1 - weight) ** 2 * parents_error
    assert ((result.eb_estimate - truth) ** 2).mean() < 1.2 * least_error.mean()


@pytest.mark.parametrize("family", ["rate", "count"])
def test_a_handful_of_events_does_not_collapse_the_intervals(con, family):
    rng, ids = np.random.default_rng(3), np.arange(6000)
    effects = rng.normal(0, 0.3, (3, 6000))
    truth = np.exp(effects[0] + effects[1][ids // 3] + effects[2][ids // 6]) / 80
    n = np.ceil(rng.lognormal(2, 1, 6000)).astype(int)
    keys = {"g": ids // 12, "p1": ids // 3, "p2": ids // 6}
    table = pd.DataFrame({**keys, "truth": truth, "x": rng.binomial(n, truth), "n": n})
    assert covered(nested(con, family, table, "(p1, p2)", "per := g")).mean() > 0.92


def test_parents_may_differ_more_than_the_volume_weighted_flat_prior_shows(con):
    rng, ids = np.random.default_rng(0), np.arange(9600)
    effect = rng.normal(0, 1.2, 1200)[ids // 8]
    n = np.ceil(np.exp(rng.normal(5 - 1.5 * effect))).astype(int)
    truth = expit(rng.normal(effect - 4, 0.3))
    table = pd.DataFrame({"g": ids // 240, "p1": ids // 8, "x": rng.binomial(n, truth), "n": n})
    result = nested(con, "rate", table, options="per := g")
    assert ((result.eb_estimate - truth) ** 2).mean() < 0.2 * ((result.eb_raw - truth) ** 2).mean()
