"""Degenerate tables, bad covariates and the ways of writing them."""

import duckdb
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from tests.models.regressions import call, simulate
from tests.models.test_awkward import awkward
from tests.simulate import FAMILIES

NUMBERS = ["eb_estimate", "eb_low", "eb_high", "eb_sd", "eb_weight", "eb_prior_mean"]
WEAK = ["no_events", "no_failures", "one_unit", "single_trials", "all_or_nothing"]


@pytest.mark.parametrize("family", FAMILIES)
def test_awkward_segments_are_finite_and_change_no_other(con, family):
    ordinary, odd = simulate(family, 40).assign(g="ordinary"), awkward(family)
    odd = odd.assign(size=np.sin(np.arange(len(odd))), flag=np.arange(len(odd)) % 2 == 0)
    got = call(con, family, pd.concat([ordinary, odd]), "(size, flag), per := g")
    assert np.isfinite(got[NUMBERS]).all(axis=None)
    assert (got.eb_low < got.eb_high).all()
    assert "not_converged" not in set(got.eb_status)
    weak = got[got.expected.isin(WEAK)]
    assert weak.eb_status.tolist() == weak.expected.tolist()
    assert_allclose(got[:40][NUMBERS], call(con, family, ordinary)[NUMBERS], rtol=1e-9)


def test_exact_and_useless_effects(con):
    se = [0, 0, 1, 1, 1, np.inf]
    table = pd.DataFrame({"y": [1, 2, 3, 4, 9, 99], "se": se, "c": [1, 3, 2, 5, 4, 6]})
    got = call(con, "effect", table, "c")
    assert got.eb_estimate[:2].tolist() == got.eb_low[:2].tolist() == [1, 2]
    assert (got.eb_estimate[5], got.eb_status[5]) == (got.eb_prior_mean[5], "no_data")


def test_means_without_a_variance(con):
    table = pd.DataFrame({"g": [0, 1, 1, 1, 1], "y": [5, 1, 2, 6, 4], "n": 1, "v": np.nan})
    got = call(con, "mean", table, "id, per := g")
    assert set(got.eb_status) == {"no_variance"}
    assert got.eb_estimate[0] == 5
    assert got.eb_low.isna().tolist() == [True, False, False, False, False]


@pytest.mark.parametrize("family", ["rate", "count"])
def test_a_category_with_no_events_gets_about_half_of_one(con, family):
    table = simulate(family, 100, segments=2).assign(kind=np.arange(200) % 4)
    empty = table.kind == table.g  # the baseline in one segment, and not in the other
    table.loc[empty, "x"] = 0
    got = call(con, family, table, "(size, kind = 1, kind = 2, kind = 3), per := g")
    assert np.isfinite(got[NUMBERS]).all(axis=None)
    assert got.eb_status.tolist() == np.where(empty, "few_events", "ok").tolist()
    expected_events = (got.eb_prior_mean * got.n)[empty].groupby(got.g).sum()
    assert expected_events.between(0.3, 3).all()  # spread makes large units count for less


def test_dropped_covariates_are_reported(con):
    table = simulate("count", 50, extra=1)
    table = pd.concat([table, table[:3].assign(g=1)])
    covariates = "{'a': size, 'one': 0.1, 'twice': 2 * size + 7, 'b': c0}"
    got = call(con, "count", table, f"{covariates}, per := g", "_prior")
    whole, short = got[got.g == 0], got[got.g == 1]
    assert whole.term_status.tolist() == ["ok", "ok", "constant", "collinear", "ok"]
    assert short.term_status.tolist() == ["ok", "ok", "constant", "collinear", "too_little_data"]
    assert set(whole.status) == {"dropped_covariate"}
    dropped = got[got.term_status != "ok"]
    assert (dropped.coefficient == 0).all()
    assert dropped.se.isna().all()
    without = call(con, "count", table[:50], "(size, c0)", "_prior")
    assert_allclose(whole.query("term_status == 'ok'").coefficient, without.coefficient)


def test_unusable_covariates(con):
    table = simulate("rate", 40)
    table.loc[:1, "size"] = [np.nan, np.inf]
    table.loc[2:3, ["x", "n"]] = 0
    with pytest.raises(duckdb.Error, match=r"in 2 rows, a covariate is .*size is NULL"):
        call(con, "rate", table, "(flag, size)")
    got = call(con, "rate", table, "(size, ln(n + (id = 3)::int)), on_invalid := 'null'")
    assert got.eb_status[:4].tolist() == ["invalid", "invalid", "no_data", "no_data"]
    assert got.eb_estimate[:3].isna().all()
    assert got.eb_low[3] < got.eb_estimate[3] == got.eb_prior_mean[3] < got.eb_high[3]
    assert_allclose(got[4:][NUMBERS], call(con, "rate", table[4:], "(size, ln(n))")[NUMBERS])


def test_log_of_no_trials_needs_no_option(con):
    table = simulate("rate", 20)
    table.loc[0, ["x", "n"]] = 0
    got = call(con, "rate", table, "[ln(n)]")
    assert (len(got), got.eb_status[0]) == (20, "no_data")


@pytest.mark.parametrize(
    ("covariates", "terms"),
    [
        ('("a, (b)", coalesce(y, 0) * 2)', ["a, (b)", "COALESCE(y, 0) * 2"]),
        ("(size, tag in ('a,b', 'it''s)'))", ["size", "tag IN ('a,b', 'it''s)')"]),
        ("""{'a "b", c': size, 'eb': flag}""", ['a "b", c', "eb"]),
        ("pair", ["pair[1]", "pair[2]"]),
    ],
)
def test_terms_are_named_after_the_argument(con, covariates, terms):
    table = simulate("effect", 20)
    table = table.assign(tag="a,b", pair=table[["size", "se"]].to_numpy().tolist())
    got = call(con, "effect", table.assign(**{"a, (b)": table["size"]}), covariates, "_prior")
    assert got.term.tolist() == ["intercept", *terms]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (f"[{', '.join(f'size + {j}' for j in range(101))}]", "at most 100 covariates, not 101"),
        ("[]", "at least one covariate"),
        ("[size, size]", "two terms named size"),
        ("(size, 'a' || id)", "not a number .*write a category as one condition"),
        ("['size']", "'size' is text, not a column"),
        ("size, method := 'moments'", "method must be reml, not moments"),
    ],
    ids=["too many", "none", "twice", "text", "quoted", "method"],
)
def test_refusals(con, arguments, message):
    con.register("t", simulate("effect", 20))
    with pytest.raises(duckdb.Error, match=message):
        con.execute(f"select count(*) from eb_effect_regression(t, y, se, {arguments})").fetchall()


@pytest.mark.skipif(duckdb.__version__ < "2", reason="try() refuses windows and subqueries")
def test_covariates_may_use_other_rows(con):
    table = simulate("effect", 20)
    got = call(con, "effect", table, "(size - avg(size) over (), flag::int + (select 1))")
    assert_allclose(got[NUMBERS], call(con, "effect", table)[NUMBERS])


def test_an_outlying_covariate_does_no_harm(con):
    table = simulate("rate", 40, segments=2)
    table.loc[[0, 40], ["size", "x", "n"]] = [[1e5, 50, 50], [-1e5, 0, 50]]
    got = call(con, "rate", table, "(size, flag), per := g, plug_in := true")
    others = call(con, "rate", table.drop([0, 40]), "(size, flag), per := g, plug_in := true")
    assert_allclose(got.drop([0, 40])[NUMBERS], others[NUMBERS], rtol=1e-6)
    assert set(got.eb_status[[0, 40]]) == {"extrapolated"}
    assert_allclose(got.eb_estimate[[0, 40]], [1, 0], atol=0.01)


def test_an_empty_table_gives_an_empty_result(con):
    assert call(con, "count", simulate("count", 5)[:0]).empty


@pytest.mark.parametrize("value", ["date '2024-01-01' + id::int", "'a'::enum('a', 'b')"])
def test_a_covariate_of_another_type_is_not_just_called_null(con, value):
    with pytest.raises(duckdb.Error, match=r"odd is NULL or not numeric.*date.*category"):
        call(con, "rate", simulate("rate", 10), f"{{'odd': {value}}}")


@pytest.mark.parametrize("flipped", [False, True])
def test_a_thin_empty_category_stays_near_a_rare_rate(con, flipped):
    table = pd.DataFrame({"x": [1, 0, 0] * 20 + [0], "n": [200] * 60 + [5], "new": [0] * 60 + [1]})
    got = call(con, "rate", table.assign(x=table.n - table.x) if flipped else table, "new")
    assert abs(got.eb_estimate[60] - flipped) == pytest.approx(1 / 600, rel=0.2)
