"""Every valid table gets a finite answer. Each table is one segment among the others."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from tests.models.test_properties import NUMBERS
from tests.simulate import FAMILIES, FITS, INPUTS, call, simulate

METHODS = FITS + [(family, "naive") for family in ("rate", "count", "effect")]
NAN = np.nan

# name: (successes, trials, status as a rate, status as a count). None leaves the status open.
COUNTS = {
    "none": ([0] * 10, [100] * 10, "no_events", "no_events"),
    "all": ([100] * 10, [100] * 10, "no_failures", None),
    "equal": ([1, 2, 3], [10, 20, 30], None, None),
    "close": ([49, 50, 51, 50], [100] * 4, None, None),
    "one": ([3], [10], "one_unit", "one_unit"),
    "two": ([1, 9], [10, 10], "ok", "ok"),
    "single trials": ([0, 1, 1, 0, 1], [1] * 5, "single_trials", None),
    "nearly single trials": ([0, 1, 1, 0, 1], [1, 1, 1, 1, 2], None, None),
    "all or nothing": ([0, 10, 0, 10], [10] * 4, "all_or_nothing", "ok"),
    "dominant": ([100, 20, 499_500], [500, 500, 999_000], "ok", "ok"),
    "huge": ([3e11, 3.1e11, 2e11], [1e12] * 3, "ok", "ok"),
    "huge and close": ([3e11, 3e11 + 4e5, 3e11 - 9e5], [1e12] * 3, None, None),
    "huge and equal": ([3e11] * 3, [1e12] * 3, None, None),
    "rare": ([1, 3, 0, 19], [1e9] * 4, "ok", "ok"),
    "fractional": ([0.1, 2.2, 0.7, 0], [0.5, 3.3, 1.9, 0.01], None, None),
}
NORMALS = {
    "one": ([5], [2], "one_unit"),
    "two": ([1, 9], [1, 2], "ok"),
    "identical": ([7, 7, 7], [1, 2, 1], "no_spread"),
    "close": ([49, 50, 51, 50], [5] * 4, "no_spread"),
    "dominant": ([1, 2, 9], [1, 1, 0.02], "ok"),
    "offset": ([1e9, 1e9 + 0.01, 1e9 + 0.05], [0.01] * 3, "ok"),
}


def awkward(family):
    if family in ("rate", "count"):
        parts = [
            {"g": name, "x": x, "n": n, "expected": statuses[family == "count"]}
            for name, (x, n, *statuses) in COUNTS.items()
        ]
    else:
        parts = [
            {"g": name, "y": y, "se": se, "n": 4, "v": 4 * np.square(se), "expected": status}
            for name, (y, se, status) in NORMALS.items()
        ]
    return pd.concat(map(pd.DataFrame, parts), ignore_index=True)


@pytest.mark.parametrize(("family", "method"), METHODS)
def test_awkward_segments(con, family, method):
    got = call(con, family, awkward(family), f"per := g, method := '{method}'")
    assert np.isfinite(got[NUMBERS]).all(axis=None)
    assert (got.eb_low <= got.eb_high).all()
    if method != "naive":
        assert (got.eb_low < got.eb_estimate).all()
        assert (got.eb_estimate < got.eb_high).all()
        assert "not_converged" not in set(got.eb_status)
        known = got[got.expected.notna()]
        assert known.eb_status.tolist() == known.expected.tolist()


@pytest.mark.parametrize(("family", "method"), FITS)
def test_textbook_on_awkward_segments(con, family, method):
    got = call(con, family, awkward(family), f"per := g, method := '{method}', plug_in := true")
    assert np.isfinite(got[NUMBERS]).all(axis=None)
    flat = got[got.g == "close"]
    assert set(flat.eb_status) == {"no_spread"}
    assert (flat.eb_low == flat.eb_high).all()
    assert_allclose(flat.eb_estimate, flat.eb_raw.mean())


@pytest.mark.parametrize("method", ["moments", "mle", "naive"])
@pytest.mark.parametrize("failures", [0, 1])
def test_a_mean_that_rounds_to_one(con, method, failures):
    table = pd.DataFrame({"x": [1e15 - failures] + [1e15] * 200, "n": 1e15})
    assert np.isfinite(call(con, "rate", table, f"method := '{method}'")[NUMBERS]).all(axis=None)


def test_one_unit_gets_the_classical_interval(con):
    got = call(con, "effect", pd.DataFrame({"y": [5], "se": [2]})).iloc[0]
    assert (got.eb_estimate, got.eb_sd) == pytest.approx((5, 2))


@pytest.mark.parametrize("method", ["moments", "reml"])
def test_means_without_a_variance(con, method):
    table = pd.DataFrame(
        {
            "g": ["alone", "singles", "singles", "singles", "same", "same", "same"],
            "y": [5, 1, 2, 6, 0.1, 0.1, 0.1],
            "n": [1, 1, 1, 1, 3, 2, 1],
            "v": [NAN, NAN, NAN, NAN, 0, 0, NAN],
        }
    )
    got = call(con, "mean", table, f"per := g, method := '{method}'")
    assert got.eb_status.tolist() == ["no_variance"] * 4 + ["constant"] * 3
    assert got.eb_estimate[0] == 5
    assert got.loc[0, ["eb_low", "eb_high"]].isna().all()
    assert (got.eb_low[1:4] < got.eb_high[1:4]).all()
    assert (got.loc[4:, ["eb_estimate", "eb_low", "eb_high"]] == 0.1).all(axis=None)


@pytest.mark.parametrize("method", ["moments", "reml", "naive"])
def test_exact_and_useless_effects(con, method):
    table = pd.DataFrame({"y": [1, 2, 3, 4, 99], "se": [0, 0, 1, 1, np.inf]})
    got = call(con, "effect", table, f"method := '{method}'")
    assert got.eb_estimate[:2].tolist() == got.eb_low[:2].tolist() == [1, 2]
    assert got.eb_weight[2:4].between(0.01, 0.99).all()
    last = got.iloc[4]
    assert (last.eb_estimate, last.eb_weight, last.eb_status) == (last.eb_prior_mean, 0, "no_data")


@pytest.mark.parametrize(("family", "method"), FITS[2:])
@pytest.mark.parametrize("factor", [1e-12, 1e12])
def test_results_scale_with_the_data(con, family, method, factor):
    table, options = simulate(family, 12, segments=6), f"per := g, method := '{method}'"
    powers = {"count": {"n": -1}, "mean": {"y": 1, "v": 2}, "effect": {"y": 1, "se": 1}}[family]
    scaled = table.assign(**{name: table[name] * factor**power for name, power in powers.items()})
    columns = ["eb_estimate", "eb_low", "eb_high"]
    assert_allclose(
        call(con, family, scaled, options)[columns] / factor,
        call(con, family, table, options)[columns],
        rtol=1e-7,
    )


@pytest.mark.parametrize(("family", "method"), FITS[4:])
def test_a_large_offset_costs_no_accuracy(con, family, method):
    table = simulate(family, 30).eval("y = y / 100").assign(se=0.01, v=1e-4)
    near, far = (
        call(con, family, table.assign(y=table.y + offset), f"method := '{method}'")
        for offset in (0, 1e9)
    )
    assert_allclose(far.eb_estimate - 1e9, near.eb_estimate, atol=1e-6)
    assert_allclose(far.eb_sd, near.eb_sd, rtol=1e-4)


@pytest.mark.parametrize("kind", ["integer", "decimal(18, 3)", "float", "hugeint", "ubigint"])
@pytest.mark.parametrize("family", FAMILIES)
def test_column_types(con, family, kind):
    inputs = {"mean": "x, n, x", "effect": "n, x"}.get(family, INPUTS[family])
    query = """with t as (
        select x::{0} x, n::{0} n from (values (5, 1 << 30), (70000, 1 << 20), (3, 9)) v(x, n))
        select eb_estimate, eb_low from eb_{1}(t, {2}) order by x"""
    assert_allclose(
        *(con.execute(query.format(k, family, inputs)).df() for k in (kind, "double")), rtol=1e-12
    )


@pytest.mark.parametrize("family", FAMILIES)
def test_a_segment_with_nothing_to_fit(con, family):
    got = call(con, family, simulate(family, 8, segments=2), "per := g, fit_where := g = 0")
    assert set(got.eb_status[got.g == 1]) == {"no_fit_rows"}
    assert np.isfinite(got[NUMBERS]).all(axis=None)


def test_reml_converges_where_the_likelihood_is_flat(con):
    table = pd.DataFrame({"y": [0, 0, -1], "se": [0.001, 30, 1]})
    assert call(con, "effect", table, "method := 'reml'", "_prior").converged.all()
