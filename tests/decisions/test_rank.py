import duckdb
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats

from tests.decisions.posteriors import FAMILIES, decide, result, table


def draws(family, a, b, count, rng):
    """Posterior draws on an increasing scale where tiny shapes do not underflow."""

    def log_gamma(shape):
        size = (count, len(shape))
        return np.log(rng.gamma(shape + 1, size=size)) - rng.exponential(size=size) / shape

    if family in ("mean", "effect"):
        return rng.normal(a, b, (count, len(a)))
    return log_gamma(a) - (log_gamma(b) if family == "rate" else np.log(b))


def assert_near_simulation(out, sample, top):
    ranks = np.argsort(np.argsort(-sample, axis=1), axis=1) + 1
    assert_allclose(out.eb_expected_rank, ranks.mean(axis=0), atol=max(0.05, len(out) / 100))
    assert_allclose(out.eb_prob_top, (ranks <= top).mean(axis=0), atol=0.02)
    assert_allclose(out.eb_prob_top.sum(), top, rtol=1e-5)
    assert out.eb_prob_top.between(0, 1).all()


@pytest.mark.parametrize("family", ["rate", "count", "effect"])
@pytest.mark.parametrize(("units", "top"), [(2, 1), (5, 2), (24, 9)])
@pytest.mark.parametrize("kind", ["alike", "unlike", "tied", "tiny"])
def test_against_simulation(con, family, units, top, kind):
    rng = np.random.default_rng(units)
    a = {
        "alike": rng.uniform(20, 30, units),
        "unlike": np.exp(rng.uniform(-1, 8, units)),
        "tied": rng.choice([1.0, 2.0, 40.0], units),
        "tiny": np.exp(rng.uniform(-7, 0, units)),
    }[kind]
    b = 3 * a if kind == "tied" else 3 * a * np.exp(rng.normal(size=units) / np.sqrt(1 + a))
    ascending = units == 5
    out = decide(con, result(family, a, b), f"eb_rank(r, top := {top}, ascending := {ascending})")
    sample = draws(family, a, b, 30_000, rng)
    assert_near_simulation(out, -sample if ascending else sample, top)


@pytest.mark.parametrize("top", [10, 10_000])
def test_a_large_segment(con, top):
    rng = np.random.default_rng(5)
    mean, sd = rng.normal(size=20_000), np.exp(rng.uniform(-6, 0, 20_000))
    out = decide(con, result("mean", mean, sd), f"eb_rank(r, top := {top})")
    some = np.argsort(-mean)[np.r_[:40, 9960:10_040, 40:20_000:300]]
    gaps = (mean - mean[some, None]) / np.hypot(sd, sd[some, None])
    assert_allclose(out.eb_expected_rank[some], 0.5 + special.ndtr(gaps).sum(axis=1), atol=200)

    # A unit has a top place if it beats the last of the top among the others.
    chance = np.zeros(len(some))
    for _ in range(1000):
        sample = rng.normal(mean, sd)
        last, runner_up = -np.partition(-sample, [top - 1, top])[[top - 1, top]]
        bar = np.where(sample[some] >= last, runner_up, last)
        chance += special.ndtr((mean[some] - bar) / sd[some]) / 1000
    assert_allclose(out.eb_prob_top[some], chance, atol=0.02)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("sd", [0.0, 0.1])
def test_identical_units_share_their_places(con, family, sd):
    out = decide(con, table(family, np.full(5000, 0.3), sd), "eb_rank(r)")
    assert (out.eb_rank == 1).all()
    assert_allclose(out.eb_expected_rank, 2500.5)
    assert_allclose(out.eb_prob_top, 10 / 5000, rtol=1e-6)


@pytest.mark.parametrize("family", FAMILIES)
def test_point_masses(con, family):
    out = decide(con, table(family, [0, 0.5, 0.5, 1, 0.500001], 0.0), "eb_rank(r, top := 3)")
    assert out.eb_rank.tolist() == [5, 3, 3, 1, 2]
    assert_allclose(out.eb_expected_rank, [5, 3.5, 3.5, 1, 2], atol=0.01)
    assert_allclose(out.eb_prob_top, [0, 0.5, 0.5, 1, 1], atol=0.01)


def test_point_masses_among_wide_posteriors(con):
    out = decide(con, table("effect", [0, 0, 0.5], [0, 0, 1]), "eb_rank(r, top := 1)")
    wins = stats.norm.cdf(0.5)
    assert_allclose(out.eb_prob_top, [(1 - wins) / 2, (1 - wins) / 2, wins], atol=0.01)


def test_many_small_segments(con):
    rng = np.random.default_rng(6)
    mean, sd = rng.normal(size=(12_000, 2)), np.exp(rng.normal(size=(12_000, 2)))
    out = decide(con, result("mean", mean.ravel(), sd.ravel()), "eb_rank(r, 1, per := id // 2)")
    wins = special.ndtr((mean - mean[:, ::-1]) / np.hypot(sd, sd[:, ::-1])).ravel()
    assert_allclose(out.eb_prob_top, wins, atol=0.02)
    assert_allclose(out.eb_expected_rank, 2 - wins, atol=0.05)


def test_everyone_is_in_a_top_that_is_large_enough(con):
    out = decide(con, result("count", [1, 2, 3], [1, 1, 1]), "eb_rank(r, ascending := true)")
    assert out.eb_rank.tolist() == [1, 2, 3]
    assert (out.eb_prob_top == 1).all()


@pytest.mark.parametrize(
    "option", ["top := 0", "top := 2.5", "top := null", "top := id + 1", "ascending := 'up'"]
)
def test_bad_options(con, option):
    con.register("r", result("rate", [1, 2], [3, 4]))
    with pytest.raises(duckdb.Error, match=f"eb_sql: {option.split()[0]} must be"):
        con.execute(f"select count(*) from eb_rank(r, {option})").fetchall()
