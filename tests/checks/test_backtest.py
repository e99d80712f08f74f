import duckdb
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import eb_sql
from tests.shared import dataset
from tests.simulate import FAMILIES, INPUTS, LIKELIHOOD, simulate


def backtest(con, family, table, options=""):
    con.register("t", table)
    query = f"from eb_{family}_backtest(t, {INPUTS[family]}{options and ', '}{options})"
    return con.execute(query).df().set_index("model")


def chosen(rows):
    [model] = rows.index[rows["verdict"] == "use"]
    return model


def split(con, family, **columns):
    table = pd.DataFrame({"id": np.arange(20_000), "seed": 3, **columns})
    con.register("units", table.astype(dict.fromkeys(columns, float)))
    return con.execute(f"from eb__{family}_split(units) order by id").df()


@pytest.mark.parametrize("events", [1, 7, 62, 63, 5000])
def test_thinning_is_binomial(con, events):
    parts = split(con, "count", events=events, exposure=2)
    assert (parts["events"] + parts["later_events"] == events).all()
    values = np.arange(events + 1)
    seen = np.searchsorted(np.sort(parts["later_events"]), values, "right") / len(parts)
    assert abs(seen - stats.binom.cdf(values, events, 0.25)).max() < 0.012


def test_held_out_successes_are_hypergeometric(con):
    parts = split(con, "rate", successes=5, trials=12)
    assert (parts["trials"] + parts["later_trials"] == 12).all()
    held = parts.loc[parts["later_trials"] == 3, "later_successes"].astype(int)
    expected = len(held) * stats.hypergeom.pmf(range(4), 12, 5, 3)
    assert stats.chisquare(np.bincount(held), expected).pvalue > 0.001


@pytest.mark.parametrize("n", [2, 3, 9, 100])
def test_split_means_are_as_if_rows_were_split(con, n):
    rows = np.random.default_rng(n).normal(5, 2, (20_000, n))
    parts = split(con, "mean", mean=rows.mean(1), n=n, variance=rows.var(1, ddof=1))
    kept, held = parts["n"][0], parts["later_n"][0]
    np.testing.assert_allclose(
        (kept * parts["mean"] + held * parts["later_mean"]) / n, rows.mean(1)
    )
    assert stats.kstest(parts["later_mean"], stats.norm(5, 2 / held**0.5).cdf).statistic < 0.012
    assert abs(parts["mean"].corr(parts["later_mean"])) < 0.025
    if kept > 1:
        assert (
            stats.kstest(parts["variance"] * (kept - 1) / 4, "chi2", [kept - 1]).statistic < 0.015
        )


def test_split_effects_are_independent(con):
    parts = split(con, "effect", estimate=np.random.default_rng(0).normal(1, 3, 20_000), se=3)
    assert abs(parts["estimate"].corr(parts["later_estimate"])) < 0.025
    np.testing.assert_allclose(
        parts[["estimate", "later_estimate"]].std(), parts[["se", "later_se"]].mean(), rtol=0.02
    )


@pytest.mark.parametrize("family", FAMILIES)
def test_a_right_model_is_chosen_and_covers(con, family):
    rows = backtest(con, family, simulate(family, 3000, segments=2), "per := g, level := 0.9")
    assert list(rows.index) == ["raw", "overall", "moments", LIKELIHOOD[family], "volume"]
    assert chosen(rows) == "moments"
    assert rows["verdict"]["raw"] == rows["verdict"]["overall"] == "worse"
    assert rows["coverage"]["moments"] == pytest.approx(0.9, abs=0.015)
    assert 0.25 < rows["relative_error"]["moments"] < 0.55


def test_a_later_period_is_scored_as_numpy_would(con):
    table = simulate("effect", 4000)
    table["y2"] = np.random.default_rng(1).normal(table["truth"], 0.5)
    rows = backtest(con, "effect", table, "later_estimate := y2, later_se := 0.5")
    fit = eb_sql.effect(table, "y", "se")
    misses = {"raw": fit["y"], "overall": fit["eb_prior_mean"], "moments": fit["eb_estimate"]}
    for model, guess in misses.items():
        assert rows["error"][model] == pytest.approx(((guess - fit["y2"]) ** 2).mean() ** 0.5)
        true = ((guess - fit["truth"]) ** 2).mean() / ((fit["y"] - fit["truth"]) ** 2).mean()
        assert rows["relative_error"][model] == pytest.approx(true, abs=0.03)
    inside = abs(fit["y2"] - fit["eb_estimate"]) < 1.959964 * np.hypot(fit["eb_sd"], 0.5)
    assert rows["coverage"]["moments"] == pytest.approx(inside.mean())


def test_only_the_seed_changes_the_split(con):
    table = simulate("rate", 500, skew=0.1)
    first = backtest(con, "rate", table)
    pd.testing.assert_frame_equal(
        first, backtest(con, "rate", table.sample(frac=1, random_state=0))
    )
    pd.testing.assert_frame_equal(first, eb_sql.rate_backtest(table, "x", "n").set_index("model"))
    assert backtest(con, "rate", table, "seed := 1")["error"]["raw"] != first["error"]["raw"]


def test_context_is_chosen_where_it_matters(con):
    table = simulate("effect", 10, segments=200).assign(
        z=lambda t: t["id"] % 2, top=lambda t: t["g"] // 20
    )
    shifts = np.random.default_rng(0).normal(0, 3, 200)[table["g"]]
    options = "covariates := [z], parent := (g, top)"
    for shift, model in [(shifts, "nested"), (5 * table["z"], "covariates")]:
        shifted = table.assign(y=table["y"] + shift)
        rows = backtest(con, "effect", shifted, options)
        assert chosen(rows) == model
    in_python = eb_sql.effect_backtest(shifted, "y", "se", covariates="z", parent=["g", "top"])
    pd.testing.assert_frame_equal(rows, in_python.set_index("model"), rtol=1e-4)


def test_volume_wins_on_browns_second_half():
    players = dataset("brown_2005").query("AB1 > 10 and AB2 > 10")
    later = {"later_successes": "H2", "later_trials": "AB2"}
    rows = eb_sql.rate_backtest(players, "H1", "AB1", **later).set_index("model")
    assert chosen(rows) == "volume"
    assert rows["relative_error"]["volume"] < 0.5 < rows["relative_error"]["moments"]


def test_invalid_rows_are_refused_or_left_out(con):
    table = simulate("rate", 50).assign(x2=1.0, n2=4.0)
    table.loc[0, "x2"] = table.loc[1, "x"] = 1e6
    later = "later_successes := x2, later_trials := n2"
    with pytest.raises(duckdb.Error, match="successes exceed trials"):
        backtest(con, "rate", table[table.index != 1], later)
    assert set(backtest(con, "rate", table, f"{later}, on_invalid := 'null'")["units"]) == {48}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("x, n, later_successes := x", "needs all of later_successes, later_trials"),
        ("id % 2, 1", "nothing to backtest"),
        ("x, n, seed := null", "seed must be"),
    ],
)
def test_refusals(con, arguments, message):
    con.register("t", simulate("rate", 20))
    with pytest.raises(duckdb.Error, match=message):
        con.execute(f"select count(*) from eb_rate_backtest(t, {arguments})").fetchall()
