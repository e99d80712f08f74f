import gc

import duckdb
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special

from eb_sql import udf
from tests.math.reference import is_quantile
from tests.math.stages import intervals, log_uniform, query

UPPER_QUARTILE = "select eb_udf_beta_quantile(0.25, 1, 1, true)"


@pytest.fixture
def con():
    with duckdb.connect() as con:
        udf.register(con)
        yield con


@pytest.mark.parametrize("family", ["beta", "gamma"])
@pytest.mark.parametrize("tail", [1e-10, 1e-6, 0.025])
def test_the_routes_agree_even_where_scipy_is_wrong(con, family, tail):
    awkward = [[1000, 1000, 75, 1e15, np.nan, 2], [1e9, 1e12, 66334470, 1e15, 2, np.nan]]
    a, b = np.hstack([log_uniform(1, -3, 13, 600), awkward])
    ours, theirs = (intervals(con, family, a, b, tail, route) for route in ("sql", "udf"))
    assert_allclose(theirs[["low", "high"]], ours[["low", "high"]], rtol=1e-9, atol=1e-300)


def test_the_udf_route_returns_scipys_own_numbers(con):
    a, b = log_uniform(2, 0, 2, 200)
    assert (intervals(con, "beta", a, b, 0.025, "udf").low == special.betaincinv(a, b, 0.025)).all()
    found = intervals(con, "gamma", a, b, 0.025, "udf")
    assert (found.high == special.gammainccinv(a, 0.025) / b).all()


@pytest.mark.parametrize("family", ["beta", "gamma"])
def test_auto_keeps_far_tails_of_tiny_shapes_accurate(con, family):
    for row in intervals(con, family, [2e-11, 3e-9], [7, 50], 1e-10, "auto").itertuples():
        assert is_quantile(family, row.high, 1e-10, row.a, row.b, upper=True)


def test_the_sql_route_names_no_udf_and_others_are_refused():
    assert "udf" not in query("beta_interval") + query("gamma_interval")
    with pytest.raises(ValueError, match="quantile must be auto or sql or udf, not fast"):
        query("beta_interval", "fast")


def test_registering_can_be_repeated_in_any_state():
    first = duckdb.connect(":memory:udf")
    first.begin()
    udf.register(first)
    udf.register(first)
    first.rollback()
    udf.register(first)
    with duckdb.connect(":memory:udf") as second:
        udf.register(second)
        first.close()
        del first
        gc.collect()
        assert second.execute(UPPER_QUARTILE).fetchall() == [(0.75,)]
