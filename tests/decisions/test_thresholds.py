import duckdb
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from tests.decisions.posteriors import FAMILIES, decide, law, result, table


@pytest.mark.parametrize("family", FAMILIES)
def test_probabilities_match_scipy_in_both_tails(con, family):
    rng = np.random.default_rng(1)
    a, b = np.exp(rng.uniform(-4, 8, (2, 300)))
    posterior = law(family, a, b)
    target = posterior.ppf(rng.choice([1e-9, 0.01, 0.4, 0.9, 1 - 1e-9], 300))
    frame = result(family, a, b, target=target)
    above, below = (decide(con, frame, f"eb_{side}(r, target)") for side in ["above", "below"])
    assert_allclose(above.eb_prob, posterior.sf(target), rtol=1e-6, atol=1e-300)
    assert_allclose(below.eb_prob, posterior.cdf(target), rtol=1e-6, atol=1e-300)


def test_ties_share_the_larger_qvalue(con):
    frame = table("effect", law("effect", 0, 1).isf([0.01, 0.2, 0.2, 0.2]), 1.0)
    assert_allclose(decide(con, frame, "eb_above(r, 0)").eb_qvalue, [0.01, 0.1525, 0.1525, 0.1525])


def test_qvalues_are_running_means_within_segments(con):
    rng = np.random.default_rng(2)
    frame = result("rate", *rng.integers(1, 6, (2, 200)), shop=rng.choice(["a", "b", None], 200))
    out = decide(con, frame, "eb_below(r, 0.4, per := shop)")
    for _, segment in out.groupby("shop", dropna=False):
        doubt = 1 - segment.eb_prob.to_numpy()
        assert_allclose(segment.eb_qvalue, [doubt[doubt <= d].mean() for d in doubt])


@pytest.mark.parametrize("family", FAMILIES)
def test_a_point_mass_is_not_beyond_itself(con, family):
    frame = table(family, [0, 0.5, 1], 0.0)
    assert decide(con, frame, "eb_above(r, 0.5)").eb_prob.tolist() == [0, 0, 1]
    assert decide(con, frame, "eb_below(r, 0.5)").eb_prob.tolist() == [1, 0, 0]


@pytest.mark.parametrize(
    ("family", "threshold", "chance"),
    [
        ("rate", "0", 1),
        ("rate", "-2", 1),
        ("rate", "1", 0),
        ("rate", "5", 0),
        ("count", "0", 1),
        ("count", "'inf'::double", 0),
        ("mean", "'-inf'::double", 1),
        ("mean", "1e300", 0),
    ],
)
def test_thresholds_outside_the_support(con, family, threshold, chance):
    frame = result(family, [0.01, 3], [0.01, 4])
    assert (decide(con, frame, f"eb_above(r, {threshold})").eb_prob == chance).all()
    assert (decide(con, frame, f"eb_below(r, {threshold})").eb_prob == 1 - chance).all()


def test_a_null_threshold_has_no_answer(con):
    out = decide(con, table("mean", [0, 0], 1.0, goal=[None, 0]), "eb_above(r, goal)")
    assert_allclose(out[["eb_prob", "eb_qvalue"]], [[np.nan, np.nan], [0.5, 0.5]])


def test_families_can_share_a_table(con):
    frame = pd.concat([result(family, [2], [3]) for family in FAMILIES]).assign(id=range(4))
    expected = [law(family, 2, 3).sf(0.5) for family in FAMILIES]
    assert_allclose(decide(con, frame, "eb_above(r, 0.5)").eb_prob, expected)


@pytest.mark.parametrize("threshold", ["'goal'", "'nan'::double", "eb_estimate > 1"])
def test_a_threshold_must_be_a_number(con, threshold):
    con.register("r", table("mean", [0], 1.0, goal=1))
    with pytest.raises(duckdb.Error, match="eb_sql: threshold must be a number"):
        con.execute(f"select count(*) from eb_above(r, {threshold})").fetchall()


def simulate(family, rng, units):
    """True values, noisy data, the call that models them, and a threshold."""
    n = rng.integers(2, 200, units)
    if family == "rate":
        truth = rng.beta(4, 16, units)
        return truth, {"x": rng.binomial(n, truth), "n": n}, "x, n", 0.22
    if family == "count":
        truth = rng.gamma(4, 0.05, units)
        return truth, {"x": rng.poisson(n * truth), "n": n}, "x, n", 0.22
    truth = rng.normal(3, 0.3, units)
    data = {"x": rng.normal(truth, n**-0.5), "n": n, "v": rng.chisquare(n - 1) / (n - 1)}
    return truth, data, "x, n, v" if family == "mean" else "x, n ** -0.5", 3.1


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("size", [30, 2000])
def test_qvalues_control_false_discoveries(con, family, size):
    truth, data, inputs, threshold = simulate(family, np.random.default_rng(3), 30_000)
    con.register("data", pd.DataFrame({"truth": truth, "study": np.arange(30_000) // size, **data}))
    con.execute(f"create temp table fit as from eb_{family}(data, {inputs}, per := study)")
    for side, false in [("above", "<="), ("below", ">=")]:
        found, share = con.execute(
            f"""select count(*), avg((truth {false} {threshold})::int)
            from eb_{side}(fit, {threshold}, per := study) where eb_qvalue <= 0.05"""
        ).fetchall()[0]
        assert found > 5000
        assert 0.03 < share <= 0.06
