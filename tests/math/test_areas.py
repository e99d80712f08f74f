import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special

from tests.math.reference import AREAS
from tests.math.stages import log_uniform, run


def points(family, a, b):
    """Points from one far tail to the other."""
    p = special.ndtr(np.random.default_rng(0).uniform(-8, 8, len(a)))
    return special.betaincinv(a, b, p) if family == "beta" else special.gammaincinv(a, p) / b


def test_beta_matches_scipy_in_both_tails(con):
    a, b = log_uniform(1, -3, 4, 20000)
    x = points("beta", a, b)
    x = np.where(x < 1e-290, 1e-290, x)
    found = run(con, "beta_tails", x=x, a=a, b=b)
    assert_allclose(found.below, special.betainc(a, b, x), rtol=1e-9, atol=1e-280)
    assert_allclose(found.above, special.betaincc(a, b, x), rtol=1e-9, atol=1e-280)


def test_gamma_matches_scipy_in_both_tails(con):
    a, b = log_uniform(2, -3, 4, 20000)
    x = np.maximum(points("gamma", a, b), 1e-290)
    found = run(con, "gamma_tails", x=x, a=a, b=b)
    assert_allclose(found.below, special.gammainc(a, x * b), rtol=1e-9, atol=1e-280)
    assert_allclose(found.above, special.gammaincc(a, x * b), rtol=1e-9, atol=1e-280)


@pytest.mark.parametrize("family", AREAS)
def test_large_shapes_match_mpmath(con, family):
    a, b = log_uniform(3, 3, 10, 15)
    for row in run(con, f"{family}_tails", x=points(family, a, b), a=a, b=b).itertuples():
        expected = [float(area) for area in AREAS[family](row.x, row.a, row.b)]
        assert_allclose([row.below, row.above], expected, rtol=1e-9)


@pytest.mark.parametrize("family", AREAS)
def test_any_input_gives_areas_that_sum_to_one_and_rise(con, family):
    shapes = [1e-300, 1e-30, 1e-9, 0.5, 40, 1e15, 1e30, 1e300]
    spots = [-np.inf, -1, 0, 1e-300, 1e-100, 1e-9, 0.3, 0.5, 1 - 1e-16, 1, 40, 1e300, np.inf]
    a, b, x = np.transpose(list(itertools.product(shapes, shapes, spots)))
    found = run(con, f"{family}_tails", x=x, a=a, b=b)
    assert_allclose(found.below + found.above, 1)
    below = found.below.to_numpy().reshape(-1, len(spots))
    assert (np.diff(below) > -1e-13).all()
    assert (below[:, :3] == 0).all()
    assert (below[:, -1] == 1).all()


@pytest.mark.parametrize("family", [*AREAS, "normal"])
def test_null_gives_null(con, family):
    found = run(con, f"{family}_tails", x=[None, 0, 0.5], a=[2, None, 2], b=[3, 3, None])
    assert list(found) == ["row", "x", "a", "b", "below", "above"]
    assert found[["below", "above"]].isna().all(axis=None)


def test_normal_tails(con):
    z = np.linspace(-45, 45, 20001)
    found = run(con, "normal_tails", x=2 * z, a=0, b=2)
    assert_allclose(found.below, special.ndtr(z), rtol=1e-12, atol=1e-305)
    assert_allclose(found.above, special.ndtr(-z), rtol=1e-12, atol=1e-305)


def test_normal_deviate(con):
    near_median = 0.5 + np.geomspace(1e-16, 0.1, 100)
    p = np.r_[np.exp(-np.geomspace(1e-15, 700, 100000)), near_median, 0.5]
    assert_allclose(run(con, "normal_deviate", p=p).z, special.ndtri(p), rtol=1e-12)
