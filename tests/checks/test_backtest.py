import numpy as np
import pandas as pd
import pytest
from scipy import stats

import eb_sql
from tests.shared import dataset
from tests.simulate import FAMILIES, INPUTS, LIKELIHOOD, simulate


def backtest(family, table, **options):
    function = getattr(eb_sql, f"{family}_backtest")
    return function(table, *INPUTS[family].split(", "), **options).set_index("model")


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
def test_a_right_model_is_chosen_and_covers(family):
    rows = backtest(family, simulate(family, 2000, segments=2), per="g", level=0.9)
    assert list(rows.index) == ["raw", "overall", "moments", LIKELIHOOD[family], "volume"]
    assert chosen(rows) == "moments"
    assert rows["verdict"]["raw"] == rows["verdict"]["overall"] == "worse"
    assert rows["coverage"]["moments"] == pytest.approx(0.9, abs=0.015)
    assert 0.25 < rows["relative_error"]["moments"] < 0.55


def test_a_later_period_is_scored_as_numpy_would():
    table = simulate("effect", 4000)
    table["y2"] = np.random.default_rng(1).normal(table["truth"], 0.5)
    rows = backtest("effect", table.assign(se2=0.5), later_estimate="y2", later_se="se2")
    fit = eb_sql.effect(table, "y", "se")
    misses = {"raw": fit["y"], "overall": fit["eb_prior_mean"], "moments": fit["eb_estimate"]}
    for model, guess in misses.items():
        assert rows["error"][model] == pytest.approx(((guess - fit["y2"]) ** 2).mean() ** 0.5)
        true = ((guess - fit["truth"]) ** 2).mean() / ((fit["y"] - fit["truth"]) ** 2).mean()
        assert rows["relative_error"][model] == pytest.approx(true, abs=0.03)
    inside = abs(fit["y2"] - fit["eb_estimate"]) < 1.959964 * np.hypot(fit["eb_sd"], 0.5)
    assert rows["coverage"]["moments"] == pytest.approx(inside.mean())


def test_only_the_seed_changes_the_split():
    table = simulate("effect", 300).round(1).query("se > 0")  # with equal rows
    first = backtest("effect", table)
    pd.testing.assert_frame_equal(first, backtest("effect", table.sample(frac=1, random_state=0)))
    assert backtest("effect", table, seed=1)["error"]["raw"] != first["error"]["raw"]


def test_context_is_chosen_where_it_matters_in_python_and_sql(con):
    table = simulate("effect", 10, segments=200)
    table = table.assign(z=table["id"] % 2, top=table["g"] // 20)
    shifts = np.random.default_rng(0).normal(0, 3, 200)[table["g"]]
    assert chosen(backtest("effect", table.assign(y=table["y"] + shifts), parent="g")) == "nested"

    table["y"] += 5 * table["z"]
    rows = backtest("effect", table, covariates="z", parent=["g", "top"])
    assert chosen(rows) == "covariates"
    # A row with no data may have a covariate that cannot be computed.
    con.register("t", pd.concat([table, table[:1].assign(y=np.nan, z=-1)]))
    query = "from eb_effect_backtest(t, y, se, covariates := ln(z + 1), parent := (g, top))"
    pd.testing.assert_frame_equal(rows, con.execute(query).df().set_index("model"), rtol=1e-4)


def test_volume_wins_on_browns_second_half():
    players = dataset("brown_2005").query("AB1 > 10 and AB2 > 10")
    later = {"later_successes": "H2", "later_trials": "AB2"}
    rows = eb_sql.rate_backtest(players, "H1", "AB1", **later).set_index("model")
    assert chosen(rows) == "volume"
    assert rows["relative_error"]["volume"] < 0.5 < rows["relative_error"]["moments"]


def test_invalid_rows_are_refused_or_left_out():
    table = simulate("effect", 50).assign(y2=1.0, se2=4.0)
    table.loc[0, "se2"] = table.loc[1, "se"] = -1
    later = {"later_estimate": "y2", "later_se": "se2"}
    with pytest.raises(eb_sql.Error, match="se2 = -1"):
        backtest("effect", table.drop(1), **later)
    assert set(backtest("effect", table, **later, on_invalid="null")["units"]) == {48}


def test_half_a_later_period_is_refused():
    with pytest.raises(eb_sql.Error, match="needs all of later_estimate, later_se"):
        backtest("effect", simulate("effect", 20), later_estimate="y")


def test_a_standard_error_made_from_the_estimate_does_not_win(con):
    rng = np.random.default_rng(0)
    n = rng.integers(200, 400, 1000)
    y = rng.binomial(n, rng.beta(20, 380, 1000)) / n
    table = pd.DataFrame({"y": y, "se": np.sqrt(y * (1 - y) / n)})
    rows = eb_sql.effect_backtest(table, "y", "se").set_index("model")
    assert rows["error"].idxmin() == "volume"
    assert chosen(rows) == "moments"
    checks = eb_sql.check(eb_sql.effect(table, "y", "se"), "se").set_index("test")
    assert "use eb_rate" in checks["remedy"]["volume"]
