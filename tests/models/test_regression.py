"""Regression priors against R, SciPy, held-out data and known true values."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, special, stats

from eb_sql.templates import Macros, tidy
from tests.models.regressions import call, simulate
from tests.shared import dataset, reference
from tests.simulate import FAMILIES, INPUTS
from tests.simulate import call as flat_call

INTERVAL = ["eb_estimate", "eb_low", "eb_high"]


@pytest.mark.parametrize(
    ("model", "covariates", "terms"),
    [
        ("logAB", "[ln(n)]", ["ln(n)"]),
        ("logAB_bats", "(ln(n), bats = 'B', bats = 'L')", ["ln(n)", "bats = 'B'", "bats = 'L'"]),
    ],
)
def test_batting_matches_glmmtmb(con, model, covariates, terms):
    expected = reference("batting_career")["beta_binomial_regression"][model]
    table = dataset("batting_career").rename(columns={"H": "x", "AB": "n"})
    got = call(con, "rate", table, f"{covariates}, plug_in := true, on_invalid := 'null'", "_prior")
    assert got.term.tolist() == ["intercept", *terms]
    assert set(got.units) == {expected["groups"]}
    assert_allclose(got.coefficient, list(expected["coef_logit"].values()), rtol=1e-6)
    assert_allclose(got.se, expected["se_coef_then_log_precision"][:-1], rtol=1e-6)
    assert_allclose(got.alpha + got.beta, expected["alpha_plus_beta"], rtol=1e-6)


def test_lip_cancer_matches_mass(con):
    expected = reference("scotland_lip")["gamma_poisson"]["aff"]
    table = dataset("scotland_lip").rename(columns={"observed": "x", "expected": "n"})
    prior = call(con, "count", table, "aff, plug_in := true", "_prior")
    assert_allclose(prior.coefficient, list(expected["coef_log"].values()), rtol=1e-6)
    assert_allclose(prior.alpha, expected["shape"], rtol=1e-6)
    got = call(con, "count", table, "aff, plug_in := true")
    posterior = [expected["posterior"][name] for name in ("mean", "low95", "high95")]
    assert_allclose(got[INTERVAL].T, posterior, rtol=1e-6)


def test_radon_matches_lme4(con):
    expected = reference("radon_mn")["lme4_uranium"]["REML"]
    counties = dataset("radon_mn").groupby("county")
    table = counties.log_radon.agg(y="mean", n="count", v="var")
    table["u"] = counties.county_uranium_ppm.first()
    arguments = "ln(u), plug_in := true, variances := 'pooled'"
    prior = call(con, "mean", table, arguments, "_prior")
    assert_allclose(prior.coefficient, list(expected["fixef"].values()), rtol=1e-5)
    assert_allclose(prior.se, expected["se_fixef"], rtol=1e-5)
    assert_allclose(prior.prior_sd**2, expected["variance"]["county"], rtol=1e-5)
    assert_allclose(prior.within_variance, expected["variance"]["Residual"], rtol=1e-5)
    got = call(con, "mean", table, arguments)
    blups = dataset("radon_uranium_lme4_blups", "ref").query("method == 'REML'").set_index("level")
    blups = blups.loc[table.index]
    assert_allclose(got.eb_estimate - got.eb_prior_mean, blups.ranef, rtol=1e-5)
    assert_allclose(got.eb_sd, blups.cond_sd, rtol=1e-5)


@pytest.mark.parametrize(("covariates", "most"), [("ln(n)", 0.4), ("(ln(n), is_pitcher)", 0.22)])
def test_context_predicts_the_second_half_of_a_season(con, covariates, most):
    table = dataset("brown_2005").rename(columns={"H1": "x", "AB1": "n"})
    got = call(con, "rate", table, f"{covariates}, fit_where := n > 10").query("n > 10 & AB2 > 10")
    later = got.H2 / got.AB2
    noise = later * (1 - later) / (got.AB2 - 1)
    ours, raw = (((later - got[name]) ** 2 - noise).sum() for name in ("eb_estimate", "eb_raw"))
    assert 0 < ours / raw <= most


def test_effects_match_a_direct_reml_fit(con):
    table = simulate("effect", 25, segments=8)
    got = call(con, "effect", table, "(size, flag), per := g, plug_in := true", "_prior")
    for g, rows in table.groupby("g"):
        x = np.c_[np.ones(len(rows)), rows["size"], rows.flag]

        def fit(variance, x=x, rows=rows):
            w = 1 / (variance + rows.se.to_numpy() ** 2)
            information = x.T * w @ x
            beta = np.linalg.solve(information, x.T * w @ rows.y)
            loss = (
                w @ (rows.y - x @ beta) ** 2 - np.log(w).sum() + np.linalg.slogdet(information)[1]
            )
            return loss, beta, np.sqrt(np.diag(np.linalg.inv(information)))

        best = optimize.minimize_scalar(
            lambda v: fit(v)[0], bounds=(0, 20), options={"xatol": 1e-10}
        ).x
        ours = got[got.g == g]
        assert_allclose(ours.prior_sd**2, best, atol=1e-6)
        assert_allclose([ours.coefficient, ours.se], fit(best)[1:], atol=1e-5)


def test_many_badly_scaled_covariates_reach_the_maximum(con):
    table = simulate("rate", 400, extra=23)
    table = table.assign(c0=2000 + table.c0, c1=1e9 * np.exp(2 * table.c1), c2=1e-12 * table.c2)
    table["c3"] += 1.7e9
    names = ["size", *(f"c{j}" for j in range(23))]
    got = call(con, "rate", table, f"[{', '.join(names)}], plug_in := true", "_prior")
    assert set(got.status) == set(got.term_status) == {"ok"}
    x = table[names] - table[names].mean()
    z = np.c_[np.ones(len(x)), x / x.std()]
    size = (got.alpha + got.beta)[0]
    eta = special.logit(got.prior_mean[0]) + x.to_numpy() @ got.coefficient[1:]

    def loglik(step):
        mean, scaled = special.expit(eta + z @ step[1:]), size * np.exp(step[0])
        return stats.betabinom.logpmf(table.x, table.n, mean * scaled, (1 - mean) * scaled).sum()

    slopes = [(loglik(step) - loglik(-step)) / 2e-5 for step in 1e-5 * np.eye(len(names) + 2)]
    assert_allclose(slopes, 0, atol=1e-3)


@pytest.mark.parametrize("family", FAMILIES)
def test_coverage(con, family):
    table = pd.concat(
        simulate(family, units, weight=weight, segments=segments).assign(k=units, w=weight)
        for units, segments in [(30, 120), (200, 25)]
        for weight in (0.2, 0.5, 0.85)
    )
    got = call(con, family, table, "(size, flag), per := (k, w, g)")
    assert set(got.eb_status) == {"ok", "no_spread"}
    covered = got.truth.between(got.eb_low, got.eb_high).groupby([got.k, got.w]).mean()
    assert covered.between(0.92, 0.98).all(), covered
    weight = got.eb_weight
    assert_allclose(got.eb_estimate, weight * got.eb_raw + (1 - weight) * got.eb_prior_mean)


@pytest.mark.parametrize(("family", "method"), [("rate", "mle"), ("mean", "reml")])
def test_a_useless_covariate_leaves_the_flat_fit(con, family, method):
    table = simulate(family, 60)
    got = call(con, family, table, "[7], plug_in := true, level := 0.8")
    flat = flat_call(con, family, table, f"method := '{method}', plug_in := true, level := 0.8")
    assert set(got.eb_status) == {"dropped_covariate"}
    assert_allclose(got[INTERVAL], flat[INTERVAL], rtol=1e-7)


def test_swapping_successes_and_failures_mirrors_the_result(con):
    table = simulate("rate", 40)
    both = pd.concat([table, table.assign(x=table.n - table.x, g=1)[::-1]])
    got = call(con, "rate", both, "(size, flag), per := g")
    mirrored = 1 - got[got.g == 1][["eb_estimate", "eb_high", "eb_low"]][::-1]
    assert_allclose(got[got.g == 0][INTERVAL], mirrored, rtol=1e-6)


@pytest.mark.parametrize("family", ["count", "effect"])
def test_written_out_query_agrees_with_the_macro(con, family):
    table = simulate(family, 40)
    stored = call(con, family, table, "{'volume': ln(exp(size)), 'flag': flag}")
    query = getattr(Macros("duckdb"), f"{family}_regression")(
        "t", *INPUTS[family].split(", "), {"volume": "ln(exp(size))", "flag": "flag"}
    )
    got = con.execute(f"from ({tidy(query)}) order by id").df()
    pd.testing.assert_frame_equal(got, stored)
