import duckdb
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import eb_sql
from eb_sql.templates import Macros, tidy
from tests.models.test_nested_coverage import nested, tree
from tests.shared import dataset
from tests.simulate import FAMILIES, INPUTS, call

NUMBERS = ["eb_estimate", "eb_low", "eb_high", "eb_sd", "eb_weight", "eb_prior_mean"]


def assert_same(ours, theirs, rtol=1e-8):
    assert_allclose(ours[NUMBERS], theirs[NUMBERS], rtol=rtol, atol=1e-11, equal_nan=False)


def test_lecturers_within_departments_agree_with_lme4(con):
    lecturers = dataset("insteval").groupby(["d", "dept"]).y.agg(y="mean", n="count", v="var")
    options = "plug_in := true, variances := 'pooled'"
    result = nested(con, "mean", lecturers.reset_index(), "dept", options)
    lme4 = dataset("insteval_nested_lme4_blups", "ref").query("method == 'REML'").set_index("level")
    department = lme4.intercept_plus_ranef[result.dept.astype(str)].to_numpy()
    lecturer = lme4.ranef[result.d.astype(str) + ":" + result.dept.astype(str)].to_numpy()
    assert_allclose(result.eb_estimate, department + lecturer, atol=0.01, rtol=0)
    assert_allclose(result.eb_prior_mean, department, atol=0.01, rtol=0)


def test_nesting_headlines_in_their_test_predicts_held_out_clicks(con):
    table = dataset("upworthy_packages")
    table["n"] = table.impressions // 2
    misses = table.impressions - table.clicks
    table["x"] = np.random.default_rng(0).hypergeometric(table.clicks, misses, table.n)
    later = table.impressions - table.n
    ours, flat = (
        np.average((result.eb_estimate - (table.clicks - table.x) / later) ** 2, weights=later)
        for result in (nested(con, "rate", table, "test_id"), call(con, "rate", table))
    )
    assert ours < 0.9 * flat


def test_two_passes_give_the_joint_normal_posterior(con):
    """Rows with no data reveal the spreads; dense algebra then gives the exact posterior."""
    data = tree("effect", 120, (2, 2, 3), between=2)
    empty = pd.DataFrame({"p1": [-1, -1], "p2": [-1, -1], "p3": [-1, -1], "y": np.nan, "se": 1.0})
    table = pd.concat([data, empty], ignore_index=True)
    result = nested(con, "effect", table, "(p1, p2, p3)", "plug_in := true")
    ours, stranger = result[:120], result.iloc[-1]
    keys = [np.arange(120), *data[["p1", "p2", "p3"]].to_numpy().T]
    shares = np.array([np.equal.outer(key, key) for key in keys], dtype=float)
    # estimate - mean = K z, where z = (y - estimate) / se^2 and K is linear in the four spreads
    z = (data.y - ours.eb_estimate) / data.se**2
    spreads = np.linalg.lstsq((shares @ z.to_numpy()).T, ours.eb_estimate - stranger.eb_estimate)[0]
    prior = np.tensordot(spreads, shares, 1)
    gain = prior @ np.linalg.inv(prior + np.diag(data.se**2))
    assert (spreads > 0).all()
    assert spreads.sum() == pytest.approx(stranger.eb_sd**2)
    assert z.sum() == pytest.approx(0, abs=1e-9)
    assert_allclose(ours.eb_estimate, stranger.eb_estimate + gain @ (data.y - stranger.eb_estimate))
    assert_allclose(ours.eb_sd**2, np.diag(prior - gain @ prior))


@pytest.mark.parametrize("family", FAMILIES)
def test_output_is_the_usual_weighted_average(con, family):
    table = tree(family, 200, (4, 5))
    result = nested(con, family, table, "(p1, p2)")
    assert list(result) == list(call(con, family, table))
    weight = result.eb_weight
    assert_allclose(
        result.eb_estimate, weight * result.eb_raw + (1 - weight) * result.eb_prior_mean
    )
    assert (result.groupby("p1").eb_prior_mean.nunique() == 1).all()
    assert (result.eb_low < result.eb_estimate).all()
    assert (result.eb_estimate < result.eb_high).all()


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("parent", [["p1"], ["p1", "p2", "p3"]])
def test_template_and_stored_macro_agree(con, family, parent):
    table = tree(family, 60, (3, 2, 3), segments=2)
    stored = nested(con, family, table, f"[{', '.join(parent)}]", "per := g, level := 0.8")
    render = getattr(Macros("duckdb"), f"{family}_nested")
    query = tidy(render("t", *INPUTS[family].split(", "), parent, per="g", level=0.8))
    assert_same(con.execute(f"from ({query}) order by id").df(), stored)


def test_python_function(con):
    table = tree("rate", 60, (3, 3))
    result = eb_sql.rate_nested(table, successes="x", trials="n", parent=["p1", "p2"])
    assert_same(result, nested(con, "rate", table, "(p1, p2)"))


@pytest.mark.parametrize("family", FAMILIES)
def test_per_equals_each_segment_alone_in_any_row_order(con, family):
    table = tree(family, 60, (4, 3), segments=2).assign(p1=lambda t: t.p1 % 15)
    table["g"] = table.g.map({0: "a", 1: None})
    together = nested(con, family, table, "(p1, p2)", "per := g")
    shuffled = table[60:].sample(frac=1, random_state=0)
    assert_same(together.loc[shuffled.index], nested(con, family, shuffled, "(p1, p2)"))


def test_a_parent_is_known_by_its_ancestors_too_and_may_be_null(con):
    table = tree("count", 120, (4, 5))
    local = table.groupby("p2").p1.rank(method="dense").astype(int)
    table["brand"] = local.map(lambda k: {1: None, 2: "NULL", 3: "a, b]"}.get(k, f"'{k}"))
    names = [None, "NULL", "", "x, y", "x", "(y)"]
    table["category"] = table.p2.map(dict(enumerate(names)))
    expected = nested(con, "count", table, "(p1, p2)")
    assert_same(nested(con, "count", table, "(brand, category)"), expected)
    assert_same(nested(con, "count", table, "[brand, category]"), expected)


@pytest.mark.parametrize("family", FAMILIES)
def test_rows_that_do_not_fit_or_are_invalid_change_no_other_row(con, family):
    table = tree(family, 100, (5,))
    table.loc[80:, INPUTS[family][0]] *= 2
    table.loc[99, INPUTS[family].split(", ")[1]] = -1
    result = nested(con, family, table, options="fit_where := id < 80, on_invalid := 'null'")
    assert_same(result[:80], nested(con, family, table[:80]))
    assert result.eb_estimate.isna().tolist() == [False] * 99 + [True]
    assert result.eb_status[99] == "invalid"


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("parent", ["id", "1"])
def test_a_tree_that_says_nothing_is_nearly_the_flat_model(con, family, parent):
    table = tree(family, 200, (1,), between=0)
    ours, flat = nested(con, family, table, parent), call(con, family, table)
    assert (abs(ours.eb_estimate - flat.eb_estimate) < 0.1 * flat.eb_sd).all()
    assert_allclose(ours.eb_sd, flat.eb_sd, rtol=0.03)


def test_a_level_of_only_children_is_skipped(con):
    table = tree("effect", 100, (10,), between=3)
    assert_same(nested(con, "effect", table, "(id, p1)"), nested(con, "effect", table))


def test_swapping_successes_and_failures_mirrors(con):
    table = tree("rate", 100, (4, 4), between=3)
    result = nested(con, "rate", table, "(p1, p2)")
    mirrored = nested(con, "rate", table.assign(x=table.n - table.x), "(p1, p2)")
    assert_allclose(1 - mirrored.eb_estimate, result.eb_estimate)
    assert_allclose(1 - mirrored.eb_high, result.eb_low)


@pytest.mark.parametrize(("shift", "factor"), [(0, 1e-12), (0, 1e12), (1e9, 0.01)])
def test_effects_move_with_their_units(con, shift, factor):
    table = tree("effect", 60, (4, 3))
    result = nested(con, "effect", table, "(p1, p2)")
    moved = table.assign(y=shift + factor * table.y, se=factor * table.se)
    moved = nested(con, "effect", moved, "(p1, p2)")
    assert_allclose((moved.eb_estimate - shift) / factor, result.eb_estimate, atol=1e-3)
    assert_allclose(moved.eb_sd / factor, result.eb_sd, rtol=1e-3)


@pytest.mark.parametrize("factor", [1e-12, 1e12])
def test_counts_scale_with_their_exposure(con, factor):
    table = tree("count", 60, (4, 3))
    result = nested(con, "count", table, "(p1, p2)")
    scaled = nested(con, "count", table.assign(n=table.n / factor), "(p1, p2)")
    assert_allclose(scaled.eb_high / factor, result.eb_high)


COUNTS = {
    "no_events": [(0, 10)] * 10,
    "one_unit": [(3, 10)],
    "two units": [(3, 10), (9, 10)],
    "equal": [(1, 10), (2, 20), (3, 30)],
    "less than noise": [(49, 100), (50, 100), (51, 100), (50, 100)],
    "one giant": [(1e5, 1e6), (3, 10), (0, 5), (40, 900)],
    "huge": [(1e11, 1e12), (2e11, 1e12), (3e11, 1e12), (3e11, 1e12)],
    "rare": [(900, 1e12), (1100, 1e12), (0, 1e9), (5, 1e9)],
    "fractional": [(0.2, 0.5), (1.5, 2.5), (0.1, 7.25), (0, 0.1)],
    "a barren parent": [(0, 100), (0, 100), (30, 100), (50, 100), (0, 0), (1, 3)],
}
AWKWARD = {
    "count": COUNTS,
    "rate": COUNTS
    | {
        "no_failures": [(10, 10)] * 4,
        "single_trials": [(1, 1), (1, 1), (0, 1), (0, 1), (0, 1), (1, 1)],
        "all_or_nothing": [(0, 9), (0, 9), (9, 9), (9, 9)],
    },
    "effect": {
        "one_unit": [(1, 1)],
        "constant": [(1, 0)] * 4,
        "some exact": [(1, 0), (2, 0), (3, 1), (4, 1), (7, np.inf)],
        "exact twins": [(1, 0), (1, 0), (3, 0), (3, 0), (4, 1)],
        "identical": [(2, 1)] * 5,
    },
    "mean": {
        "one_unit": [(3, 4, 1)],
        "constant": [(3, 4, 0)] * 4,
        "no_variance": [(3, 1, None), (4, 1, None), (9, 1, None), (8, 1, None)],
        "mixed": [(3, 4, 1), (4, 1, None), (None, 0, None), (9, 1e12, 2)],
    },
}


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("plug_in", [False, True])
def test_awkward_tables_get_finite_answers(con, family, plug_in):
    columns = INPUTS[family].split(", ")
    table = pd.concat(
        pd.DataFrame(rows, columns=columns, dtype=float).assign(
            kind=kind,
            siblings=siblings,
            fitted=fitted,
            p1=np.arange(len(rows)) // siblings,
            wanted=np.arange(len(rows)) < fitted,
        )
        for kind, rows in AWKWARD[family].items()
        for siblings in (1, 2, 99)
        for fitted in (0, 1, 3, 99)
    )
    options = f"per := (kind, siblings, fitted), fit_where := wanted, plug_in := {plug_in}"
    result = nested(con, family, table, "(p1, p1 // 2)", options)
    assert len(result) == len(table)
    # A single measurement, alone in the fit, leaves the noise unknown
    result = result[(result.eb_status != "no_variance") | (result.fitted > 1)]
    assert np.isfinite(result[NUMBERS].to_numpy(float)).all()
    assert (result.eb_low <= result.eb_high).all()
    if family in ("rate", "count"):
        assert result.eb_low.min() >= 0
        assert family == "count" or result.eb_high.max() <= 1
        assert plug_in or (result.eb_low < result.eb_high).all()
    if family == "effect":
        exact = result[result.se == 0]
        assert (exact.eb_estimate == exact.y).all()
    weak = result[result.kind.str.contains("_|constant") & (result.fitted == 99)]
    assert (weak.eb_status == weak.kind).all()


def test_an_empty_table_gives_no_rows(con):
    assert nested(con, "rate", tree("rate", 10, (2,))[:0]).empty


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("(p1, p1, p1, p1)", "one to three columns, nearest first, not 4"),
        ("'p1'", "is text, not a column"),
        ("('p1', 'p2')", "is text, not a column"),
        pytest.param(
            "(p1, 'p2')",
            "is text, not a column",
            marks=pytest.mark.xfail(
                duckdb.__version__ < "2", reason="DuckDB 1.5 optimises the tuple's text away"
            ),
        ),
        ("p1, method := 'mle'", "method must be moments, not mle"),
        ("p1, level := 95", "level must lie between"),
    ],
)
def test_bad_calls_are_refused(con, arguments, message):
    con.register("t", tree("rate", 10, (2,)))
    with pytest.raises(duckdb.Error, match=message):
        con.execute(f"select count(*) from eb_rate_nested(t, x, n, {arguments})").fetchall()


def test_invalid_rows_stop_the_query(con):
    con.register("t", tree("rate", 10, (2,)))
    with pytest.raises(duckdb.Error, match="successes exceed trials"):
        con.execute("select count(*) from eb_rate_nested(t, n + 1, n, p1)").fetchall()


@pytest.mark.parametrize("parent", [None, ["a", "b", "c", "d"]])
def test_the_template_counts_its_parents(parent):
    with pytest.raises(ValueError, match="one to three columns"):
        Macros("duckdb").rate_nested("t", "x", "n", parent)


def test_columns_may_share_our_names_and_the_result_feeds_decisions(con):
    table = tree("rate", 60, (4, 3))
    expected = nested(con, "rate", table, "(p1, p2)")
    names = {"x": "trials", "n": "root", "p1": "parent", "p2": "unit", "g": "segment"}
    con.register("named", table.rename(columns=names))
    result = con.execute(
        """with scored as (from eb_rate_nested(named, trials, root, (parent, unit), per := segment))
        from eb_above(scored, 0.15) order by id"""
    ).df()
    assert_same(result, expected)
    assert (result.eb_prob[result.eb_low > 0.15] > 0.975).all()
    assert result.eb_prob.between(0, 1).all()
