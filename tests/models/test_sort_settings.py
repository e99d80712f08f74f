"""DuckDB lets a session change what a bare ORDER BY means. No answer may depend on that."""

import duckdb
import pandas as pd
import pytest

import eb_sql
from tests.models.regressions import simulate

RATES = "with r as (from eb_rate(t, x, n)) from"
QUERIES = [
    "from eb_rate(t, x, n, method := 'mle', per := g, fit_where := flag) order by id asc",
    "from eb_mean(t, size, n, 1, per := g, fit_where := flag) order by id asc",
    "from eb_count_by(t, id % 7, x, n) order by 1 asc",
    "from eb_effect_prior(t, size, 0.3, per := g)",
    "with p as (from eb_rate_prior(t, x, n)) from eb_rate_apply(t, p, x, n) order by id asc",
    "from eb_rate_regression(t, x, n, (size, flag)) order by id asc",
    "select term, coefficient, se from eb_count_regression_prior(t, x, n, (size, flag), per := g)",
    """with p as (from eb_effect_regression_prior(t, truth, 0.1, (size, flag)))
    from eb_effect_regression_apply(t, p, truth, 0.1, (flag, size)) order by id asc""",
    "from eb_rate_nested(t, x, n, (nullif(id % 5, 0), g)) order by id asc",
    f"{RATES} eb_above(r, nullif(id % 3, 0) / 10) order by id asc",
    f"{RATES} eb_below(r, 0.2) order by id asc",
    f"{RATES} eb_rank(r, top := 3) order by id asc",
    f"{RATES} eb_versus(r, id = 2) order by id asc",
    f"{RATES} eb_check(r, n)",
    "from eb_rate_backtest(t, x, n, per := g)",
]


@pytest.fixture(scope="module")
def reversed_database():
    with duckdb.connect() as database:
        eb_sql.install(database, quantile="sql")
        database.execute("set default_order = 'desc'; set default_null_order = 'nulls_first'")
        yield database


@pytest.fixture
def table():
    table = simulate("rate", 20, segments=2)
    table.loc[0, ["g", "x", "n"]] = None
    return table


@pytest.mark.parametrize("query", QUERIES)
def test_macros_ignore_the_default_order(con, reversed_database, table, query):
    expected, got = (c.register("t", table).execute(query).df() for c in (con, reversed_database))
    pd.testing.assert_frame_equal(got, expected, rtol=1e-6)


def test_the_baseline_is_still_the_lowest_value(reversed_database, table):
    relation = reversed_database.from_df(table.assign(kind=["a", "b"] * 20))
    prior = eb_sql.rate_regression_prior(relation, "x", "n", ["kind"])
    assert prior.df().term.tolist() == ["intercept", "kind=b"]
