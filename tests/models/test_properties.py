"""What must hold for any table, checked on seeded random ones."""

import duckdb
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, stats

import eb_sql
from tests.simulate import FAMILIES, FITS, INPUTS, call, simulate

NUMBERS = ["eb_estimate", "eb_low", "eb_high", "eb_sd", "eb_weight", "eb_prior_mean"]


def varied(family):
    """Many segments, from 1 to 60 units, from nearly all noise to nearly none."""
    parts = [
        simulate(family, units, weight=weight, segments=8, skew=2).assign(
            g=lambda part, prefix=f"{units} {weight} ": prefix + part.g.astype(str)
        )
        for units in (1, 2, 3, 7, 60)
        for weight in (0.02, 0.5, 0.98)
    ]
    return pd.concat(parts, ignore_index=True)


def same(left, right, rtol=1e-8):
    assert_allclose(left[NUMBERS], right[NUMBERS], rtol=rtol, atol=1e-12)


@pytest.mark.parametrize("plug_in", [False, True])
@pytest.mark.parametrize(("family", "method"), FITS)
def test_results_are_coherent(con, family, method, plug_in):
    table = varied(family)
    got = call(con, family, table, f"per := g, method := '{method}', plug_in := {plug_in}")
    assert len(got) == len(table)
    assert "not_converged" not in set(got.eb_status)
    got = got[~((got.eb_status == "no_variance") & got.eb_sd.isna())]
    assert np.isfinite(got[NUMBERS]).all(axis=None)
    assert got.eb_weight.between(0, 1).all()
    assert ((got.eb_estimate - got.eb_raw) * (got.eb_estimate - got.eb_prior_mean) <= 0).all()
    assert_allclose(
        got.eb_estimate,
        got.eb_weight * got.eb_raw + (1 - got.eb_weight) * got.eb_prior_mean,
        atol=1e-13,
    )
    assert (got.eb_low <= got.eb_high if plug_in else got.eb_low < got.eb_high).all()
    if family in ("rate", "count"):
        assert got.eb_low.min() >= 0
        assert family == "count" or got.eb_high.max() <= 1
        got = got[got.eb_sd > 0]
        a, b = got.eb_alpha, got.eb_beta
        posterior = stats.beta(a, b) if family == "rate" else stats.gamma(a, scale=1 / b)
        assert_allclose([got.eb_estimate, got.eb_sd], [posterior.mean(), posterior.std()], 1e-9)
        assert_allclose(got.eb_high, posterior.ppf(0.975), rtol=1e-8)


@pytest.mark.parametrize(("family", "method"), FITS)
def test_row_order_does_not_matter(con, family, method):
    table, options = varied(family), f"per := g, method := '{method}'"
    shuffled = table.sample(frac=1, random_state=1)
    same(
        call(con, family, table, options).loc[shuffled.index], call(con, family, shuffled, options)
    )


def test_thread_count_does_not_matter():
    con = duckdb.connect()
    eb_sql.install(con)
    for family, method in FITS:
        table, priors = simulate(family, 130_000), []
        for threads in (1, 4):
            con.execute(f"set threads = {threads}")
            prior = call(con, family, table, f"method := '{method}'", "_prior")
            priors.append(prior[["prior_mean", "prior_sd", "mean_se", "spread_se"]])
        assert_allclose(*priors, rtol=1e-9)


@pytest.mark.parametrize("method", ["moments", "mle", "naive"])
def test_swapping_successes_and_failures_mirrors(con, method):
    table, options = varied("rate"), f"per := g, method := '{method}'"
    got = call(con, "rate", table, options)
    mirror = call(con, "rate", table.assign(x=table.n - table.x), options)
    assert_allclose(
        got[["eb_estimate", "eb_low", "eb_high"]],
        1 - mirror[["eb_estimate", "eb_high", "eb_low"]],
        atol=1e-8,
    )


@pytest.mark.parametrize(("family", "method"), FITS)
def test_per_equals_fitting_each_segment_alone(con, family, method):
    table = varied(family)
    table.loc[table.g == "7 0.5 1", "g"] = None
    together = call(con, family, table, f"per := g, method := '{method}'")
    for rows in (table.g.isna(), table.g == "2 0.02 0", table.g == "60 0.98 3"):
        same(together[rows], call(con, family, table[rows], f"method := '{method}'"))


@pytest.mark.parametrize(
    ("family", "by", "totals"),
    [
        ("rate", "z > 0", "sum((z > 0)::int) x, count(z) n"),
        ("count", "k, e", "sum(k) x, sum(e) filter (k is not null) n"),
        ("mean", "z", "avg(z) y, count(z) n, var_samp(z) v"),
    ],
)
def test_by_equals_aggregating_first(con, family, by, totals):
    rng = np.random.default_rng(3)
    unit = rng.zipf(1.4, 3000) % 90
    missing = rng.random(3000) < 0.1
    raw = pd.DataFrame(
        {
            "u": unit,
            "g": unit % 2,
            "z": np.where(missing, np.nan, rng.normal(np.sin(unit))),
            "k": np.where(missing, np.nan, rng.poisson(1 + unit % 3)),
            "e": rng.uniform(0.5, 2, 3000),
            "early": np.arange(3000) < 1500,
        }
    )
    con.register("raw", raw)
    inputs = INPUTS[family]
    units = f"""with t as (select u, g, {totals} from raw group by all),
        early as (select g, {totals} from raw where early group by u, g),
        p as (from eb_{family}_prior(early, {inputs}, per := g))"""
    for options, expected in [
        ("", f"eb_{family}(t, {inputs}, per := g)"),
        (", fit_where := early", f"eb_{family}_apply(t, p, {inputs}, per := g)"),
    ]:
        got = con.execute(f"from eb_{family}_by(raw, u, {by}, per := g{options}) order by u").df()
        assert list(got.columns[:3]) == ["u", "g", "eb_n"]
        assert got.eb_n.sum() == (~missing).sum()
        same(got, con.execute(f"{units} from {expected} order by u").df())


@pytest.mark.parametrize("family", FAMILIES)
def test_fit_where_fits_on_some_rows_and_scores_all(con, family):
    table = simulate(family, 60)
    got = call(con, family, table, "fit_where := id < 30")
    assert got.eb_estimate.notna().sum() == 60
    same(got[:30], call(con, family, table[:30]))


@pytest.mark.parametrize("family", FAMILIES)
def test_level_sets_the_tails(con, family):
    got = call(con, family, simulate(family, 20), "level := 0.5")
    if family == "rate":
        posterior = stats.beta(got.eb_alpha, got.eb_beta)
    elif family == "count":
        posterior = stats.gamma(got.eb_alpha, scale=1 / got.eb_beta)
    else:
        posterior = stats.norm(got.eb_estimate, got.eb_sd)
    assert_allclose([got.eb_low, got.eb_high], [posterior.ppf(0.25), posterior.ppf(0.75)], 1e-8)


def test_given_priors_are_used_exactly(con):
    counts, effects = simulate("count", 5), simulate("effect", 5)
    got = call(con, "count", counts, "alpha := 2, beta := 3")
    assert_allclose([got.eb_alpha, got.eb_beta], [counts.x + 2, counts.n + 3], rtol=1e-13)
    got = call(con, "effect", effects, "prior_mean := 1, prior_sd := (select 2)")
    precision = 1 / 4 + 1 / effects.se**2
    assert_allclose(got.eb_estimate, (1 / 4 + effects.y / effects.se**2) / precision, rtol=1e-13)
    assert_allclose(got.eb_sd, precision**-0.5, rtol=1e-13)


def test_moderation_recovers_how_much_variances_differ(con):
    # True variances are 18 / chi-squared(20): their mean is 1, and it is worth 18 measurements.
    table = simulate("mean", 40_000)
    prior = call(con, "mean", table, variant="_prior").iloc[0]
    assert (prior.within_variance, prior.variance_df) == pytest.approx((1, 18), rel=0.06)
    assert call(con, "mean", table, "variances := 'pooled'", "_prior").variance_df.isna().all()


def test_reml_finds_the_highest_peak(con):
    table = varied("effect").query("not g.str.startswith('1 ')")
    priors = call(con, "effect", table, "per := g, method := 'reml', plug_in := true", "_prior")
    for segment, found in zip(priors.g, priors.prior_sd, strict=True):
        y, se = table.loc[table.g == segment, ["y", "se"]].to_numpy().T
        w = 1 / (np.append(np.geomspace(1e-4, 1e3, 600), [0, found])[:, None] ** 2 + se**2)
        residual = y - (w @ y / w.sum(1))[:, None]
        height = (np.log(w) - w * residual**2).sum(1) - np.log(w.sum(1))
        assert height[-1] >= height.max() - 1e-3, segment


def test_mle_is_not_beaten_by_scipy(con):
    table = varied("rate").query("g.str.startswith('7 ') or g.str.startswith('3 ')")
    priors = call(con, "rate", table, "per := g, method := 'mle', plug_in := true", "_prior")
    for prior in priors[priors.status.isin(["ok", "no_spread"])].itertuples():
        x, n = table.loc[table.g == prior.g, ["x", "n"]].to_numpy().T
        ours = (
            stats.betabinom(n, prior.alpha, prior.beta)
            if prior.prior_sd
            else stats.binom(n, prior.prior_mean)
        )
        best = optimize.minimize(
            lambda p, x=x, n=n: -stats.betabinom.logpmf(x, n, *np.exp(p)).sum(),
            [0, 1],
            bounds=[(-10, 12)] * 2,
        )
        assert ours.logpmf(x).sum() >= -best.fun - 1e-4, prior.g
