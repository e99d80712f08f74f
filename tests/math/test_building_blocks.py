import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from eb_sql.templates import Macros
from tests.math import expansions
from tests.math.reference import mp

SMALL = np.geomspace(1e-300, 0.99, 400)


def evaluate(con, expression, x):
    con.register("points", pd.DataFrame({"x": x}))
    return con.execute(f"select {expression} as y from points").df().y


def test_log1p(con):
    x = np.r_[SMALL, -SMALL, 0, 1, 30, 690]
    assert_allclose(evaluate(con, Macros("duckdb").log1p("x"), x), np.log1p(x), rtol=2e-15)


def test_safe_exp(con):
    found = evaluate(con, Macros("duckdb").safe_exp("x"), [-1e300, 1, 1e300, None])
    assert_allclose(found, [0, np.e, np.exp(700), np.nan])


@pytest.mark.parametrize("engine", ["duckdb", "postgres"])
def test_stirling_remainder_with_and_without_lgamma(con, engine):
    x = np.r_[np.geomspace(1e-9, 1e15, 200), 7.999, 8]
    expected = [
        mp.loggamma(z) - (z - 0.5) * mp.log(z) + z - mp.log(2 * mp.pi) / 2 for z in map(mp.mpf, x)
    ]
    found = evaluate(con, Macros(engine).stirling_remainder("x"), x)
    assert_allclose(found, np.array(expected, dtype=float), rtol=0, atol=1e-14)


def test_the_expansion_tables_are_the_derived_ones():
    (even, odd), deviate = expansions.tables()
    assert Macros("duckdb").quantile_table() == [even, odd[:-1]]
    assert Macros("duckdb").deviate_table() == deviate
