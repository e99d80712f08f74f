import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats

from tests.math.reference import is_quantile
from tests.math.stages import intervals, log_uniform, query, set_level

FAMILIES = ["beta", "gamma"]
TAILS = [1e-10, 1e-5, 0.005, 0.025, 0.25, 0.5]
EXTREMES = [5e-324, 1e-300, 1e-40, 1e-17, 1e-9, 1e-3, 1, 30, 1e15, 1e30, 1e100, 1.7e308]


@pytest.mark.parametrize("tail", TAILS)
def test_beta_matches_scipy_on_moderate_shapes(con, tail):
    a, b = log_uniform(1, -1.4, 4, 5000)
    found = intervals(con, "beta", a, b, tail)
    assert_allclose(found.low, special.betaincinv(a, b, tail), rtol=1e-9, atol=1e-300)
    assert_allclose(found.high, special.betainccinv(a, b, tail), rtol=1e-9)


@pytest.mark.parametrize("tail", TAILS)
def test_gamma_matches_scipy_on_moderate_shapes(con, tail):
    a, b = log_uniform(2, -3, 4, 5000)
    found = intervals(con, "gamma", a, b, tail)
    assert_allclose(found.low * b, special.gammaincinv(a, tail), rtol=1e-9, atol=1e-300)
    assert_allclose(found.high * b, special.gammainccinv(a, tail), rtol=1e-9, atol=1e-300)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("tail", [1e-10, 0.025])
def test_matches_mpmath_over_the_whole_range(con, family, tail):
    for row in intervals(con, family, *log_uniform(3, -3, 12, 8), tail).itertuples():
        assert is_quantile(family, row.low, tail, row.a, row.b, upper=False)
        assert is_quantile(family, row.high, tail, row.a, row.b, upper=True)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("tail", [2**-54, 1e-9, 0.025, 0.5])
def test_any_positive_shapes_give_an_ordered_interval(con, family, tail):
    corners = np.transpose(list(itertools.product(EXTREMES, repeat=2)))
    a, b = np.hstack([corners, log_uniform(4, -60, 60, 3000), log_uniform(5, -22, 3, 9000)])
    found = intervals(con, family, a, b, tail)
    assert ((found.low >= 0) & (found.low <= found.high)).all()
    assert (found.high <= (1 if family == "beta" else 1e305)).all()


def test_vanishing_shapes_put_all_the_mass_at_the_ends(con):
    a, b = [1e-9, 1e-9, 5, 1e-200, 1e-150, 1e-200], [1e-9, 5, 1e-9, 1e-150, 1e-200, 3e-200]
    found = intervals(con, "beta", a, b, 0.025)
    assert list(found.low) == [0, 0, 1, 0, 1, 0]
    assert list(found.high) == [1, 0, 1, 0, 1, 1]


def test_huge_shapes_reach_their_limits(con):
    normal = intervals(con, "beta", [1e15], [3e15], 0.025)
    assert_allclose(
        normal.high - 0.25, special.ndtri(0.975) * np.sqrt(0.25 * 0.75 / 4e15), rtol=1e-5
    )
    scaled = intervals(con, "beta", [2.0, 2.0], [1e18, 1e200], 0.025)
    assert_allclose(scaled.high * scaled.b, stats.gamma.isf(0.025, 2), rtol=1e-9)
    assert_allclose(intervals(con, "gamma", [1e200], [1e199], 0.025).low, 10)


@pytest.mark.parametrize("family", FAMILIES)
def test_columns_pass_through_and_null_gives_null(con, family):
    set_level(con, 0.025)
    con.execute("""
        create temp table numbered as
        select {'low': 'kept'} as payload, a::double as a, b::double as b
        from (values (2, 3), (null, 3), (2, null), (null, null)) shapes(a, b)
    """)
    found = con.execute(f"from ({query(f'{family}_interval')}) order by a + b").df()
    grid = ["tail", "place"] if family == "gamma" else []
    assert list(found) == ["payload", "a", "b", *grid, "low", "high"]
    assert list(found.payload) == [{"low": "kept"}] * 4
    assert list(found.low.isna()) == list(found.high.isna()) == [False, True, True, True]
    con.execute("delete from numbered")
    assert con.execute(query(f"{family}_interval")).fetchall() == []
