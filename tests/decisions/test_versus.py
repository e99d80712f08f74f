import duckdb
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats

from tests.decisions.posteriors import (
    FAMILIES,
    chance_below,
    decide,
    expected_loss,
    law,
    result,
    table,
)

# SciPy's own quantiles give up in tails far beyond what the references need.
pytestmark = pytest.mark.filterwarnings("ignore:Error in function boost")

ANSWERS = ["eb_prob_better", "eb_diff", "eb_diff_low", "eb_diff_high", "eb_expected_loss"]


def compare(con, family, a, b, level=0.95):
    """The answers for each odd row, against the row before it."""
    call = f"eb_versus(r, id % 2 = 0, per := id // 2, level := {level})"
    return decide(con, result(family, np.ravel(a), np.ravel(b)), call)[1::2]


def assert_integrates(row, unit, control, level=0.95):
    """Within 1e-4, and for the interval and the loss also within 1e-4 of the spread."""
    slack = 1e-4 * min(1, np.hypot(unit.std(), control.std()))
    assert row.eb_prob_better == pytest.approx(1 - chance_below(unit, control, 0), abs=1e-4)
    assert row.eb_diff == pytest.approx(unit.mean() - control.mean())
    assert row.eb_expected_loss == pytest.approx(expected_loss(unit, control), abs=slack)
    for end, chance in [(row.eb_diff_low, (1 - level) / 2), (row.eb_diff_high, (1 + level) / 2)]:
        assert chance_below(unit, control, end - slack) < chance
        assert chance_below(unit, control, end + slack) > chance


@pytest.mark.parametrize("family", ["rate", "count"])
@pytest.mark.parametrize(
    ("unit", "control"),
    [
        ((0.02, 30), (0.02, 30)),
        ((0.02, 30), (3, 40)),
        ((0.5, 0.5), (0.7, 0.6)),
        ((1, 1), (40_000, 60_000)),
        ((0.02, 30), (500, 1e6)),
        ((3e8, 7e8), (2, 3)),
        ((2, 1e10), (5, 2e10)),
        ((30, 0.6), (9, 8)),
        ((200, 3000), (2, 900)),
        ((400, 0.7), (350, 0.6)),
    ],
)
def test_hard_pairs(con, family, unit, control):
    a, b = np.array([control, unit, unit, control]).T
    forward, backward = compare(con, family, a, b).itertuples()
    assert_integrates(forward, law(family, *unit), law(family, *control))
    assert_integrates(backward, law(family, *control), law(family, *unit))


@pytest.mark.parametrize("family", ["rate", "count"])
@pytest.mark.parametrize("level", [0.5, 0.95, 0.999])
def test_random_overlapping_pairs(con, family, level):
    rng = np.random.default_rng(int(1000 * level))
    a = np.exp(rng.uniform(-2, 7, (25, 2)))
    odds = np.exp(rng.uniform(-1, 5, (25, 1)) + rng.normal(size=a.shape) / np.sqrt(1 + a))
    b = np.maximum(a * odds, 0.6)
    for i, row in enumerate(compare(con, family, a, b, level).itertuples()):
        assert_integrates(row, law(family, a[i, 1], b[i, 1]), law(family, a[i, 0], b[i, 0]), level)


def test_shapes_whose_mass_lies_beyond_floating_point(con):
    """Beta(a, 1) is a power of a uniform, and the odds of two gammas are a beta."""
    a = np.array([[0.001, 0.003], [1e-6, 0.02], [0.02, 0.03]])
    ones, share = np.ones_like(a), a[:, 1] / a.sum(axis=1)
    assert_allclose(compare(con, "rate", a, ones).eb_prob_better, share, atol=1e-6)
    assert_allclose(compare(con, "rate", ones, a).eb_prob_better, 1 - share, atol=1e-6)
    gammas = compare(con, "count", a, ones * [9, 1]).eb_prob_better
    assert_allclose(gammas, special.betainc(a[:, 0], a[:, 1], 0.9), atol=1e-6)


@pytest.mark.parametrize("family", ["mean", "effect"])
def test_normals_are_exact(con, family):
    gap = stats.norm(2, 5)
    loss = gap.expect(lambda x: -x, ub=0)
    out = compare(con, family, [1, 3], [3, 4], level=0.9)
    assert_allclose(out[ANSWERS], [[gap.sf(0), 2, *gap.interval(0.9), loss]])


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("point", [0, 0.1, 1])
def test_against_a_point_mass(con, family, point):
    unit = law(family, 0.4, 3)
    frame = table(family, [point, unit.mean()], [0, unit.std()])
    loss = unit.expect(lambda x: point - x, ub=point) if unit.cdf(point) else 0
    low, high = np.array(unit.interval(0.95)) - point
    diff = unit.mean() - point
    forward = decide(con, frame, "eb_versus(r, id = 0)").loc[1, ANSWERS].astype(float)
    assert_allclose(forward, [unit.sf(point), diff, low, high, loss], atol=1e-5)
    backward = decide(con, frame, "eb_versus(r, id = 1)").loc[0, ANSWERS].astype(float)
    assert_allclose(backward, [unit.cdf(point), -diff, -high, -low, loss + diff], atol=1e-5)


@pytest.mark.parametrize("family", FAMILIES)
def test_two_point_masses_and_the_control_itself(con, family):
    out = decide(con, table(family, [0.5, 0.25, 0.5, 1], 0.0), "eb_versus(r, id = 0)")
    expected = [[np.nan] * 5, [0, -0.25, -0.25, -0.25, 0.25], [0] * 5, [1, 0.5, 0.5, 0.5, 0]]
    assert_allclose(out[ANSWERS], expected)


def test_a_control_without_a_posterior(con):
    out = decide(con, table("rate", [np.nan, 0.2], [np.nan, 0.1]), "eb_versus(r, id = 0)")
    assert out[ANSWERS].isna().all(axis=None)


@pytest.mark.parametrize("family", ["rate", "count"])
def test_answers_are_coherent_for_any_shapes(con, family):
    a, b = np.exp(np.random.default_rng(7).uniform(-9, 20, (2, 2000)))
    out = compare(con, family, a, b)
    assert np.isfinite(out[ANSWERS]).all(axis=None)
    assert out.eb_prob_better.between(0, 1).all()
    assert (out.eb_diff_low <= out.eb_diff_high).all()
    assert (out.eb_expected_loss >= np.maximum(0, -out.eb_diff)).all()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("id = 9", "control is true for 0 rows"),
        ("id < 2", "control is true for 2 rows"),
        ("id = 0, per := shop", "control is true for 0 rows of segment south"),
        ("'id'", "control must be a condition"),
        ("id = 0, level := 95", "level must be .* not 95"),
        ("id = 0, level := null", "level must be .* not NULL"),
    ],
)
def test_bad_arguments(con, arguments, message):
    con.register("r", result("rate", [1, 2, 3], [4, 5, 6], shop=["north", "north", "south"]))
    with pytest.raises(duckdb.Error, match=f"eb_sql: {message}"):
        con.execute(f"select count(*) from eb_versus(r, {arguments})").fetchall()


@pytest.mark.parametrize(
    ("unit", "control"), [((0.05, 0.03), (0.1, 0.08)), ((23, 0.03), (390, 0.06))]
)
def test_mass_piled_against_one(con, unit, control):
    """The reference averages over quantiles, each measured from the nearer end of the range."""
    row = compare(con, "rate", *np.array([control, unit]).T).iloc[0]
    levels = (np.arange(30_000) + 0.5) / 30_000
    x, rest = special.betaincinv(*control, levels), special.betaincinv(*control[::-1], 1 - levels)

    def beyond(gap):
        from_zero = special.betaincc(*unit, np.clip(x + gap, 0, 1))
        from_one = special.betainc(*unit[::-1], np.clip(rest - gap, 0, 1))
        return np.where(x < 0.5, from_zero, from_one).mean()

    assert row.eb_prob_better == pytest.approx(beyond(0), abs=1e-4)
    for end, chance in [(row.eb_diff_low, 0.975), (row.eb_diff_high, 0.025)]:
        assert beyond(end + 1e-4) < chance < beyond(end - 1e-4)


def test_siblings_get_the_documented_conservative_interval(con):
    rng = np.random.default_rng(0)
    truth = np.repeat(rng.normal(0, 5, 600), 2) + rng.normal(0, 0.5, 1200)
    [(width,)] = con.execute(
        """with arms as (select unnest(?) as y, unnest(range(1200)) as id),
        result as (from eb_effect_nested(arms, y, 1, id // 2))
        select avg(eb_diff_high - eb_diff_low)
        from eb_versus(result, id % 2 = 0, per := id // 2)""",
        [rng.normal(truth, 1).tolist()],
    ).fetchall()
    assert width == pytest.approx(4.3, abs=0.15)
