"""Agreement with the tutorials, and with VGAM, glmmTMB, MASS, metafor and lme4."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.shared import dataset, reference

TEXTBOOK_MLE = "method := 'mle', plug_in := true"
TEXTBOOK_REML = "method := 'reml', plug_in := true"


def run(con, name, query):
    con.register("t", dataset(name))
    return con.execute(query).df()


def test_doctor_who_recipe(con):
    expected = dataset("drwho_tutorial_recipe", "ref").set_index("writer")
    got = run(con, "drwho_episodes", "from eb_mean_by(t, writer, rating, method := 'naive')")
    got = got.set_index("writer").loc[expected.index]
    assert len(got) == 40
    assert_allclose(got.eb_weight, expected.shrinkage, rtol=1e-12)
    assert_allclose(got.eb_estimate, expected.rating_shrunk, rtol=1e-12)


def test_default_estimates_and_shrinks_every_writer(con):
    got = run(con, "drwho_episodes", "from eb_mean_by(t, writer, rating)")
    assert len(got) == 40
    assert got.eb_weight.between(0.01, 0.99).all()
    assert (got.eb_low < got.eb_high).all()


def test_ecommerce_recipe(con):
    expected = dataset("ecomm_tutorial_recipe", "ref").set_index("customer")
    got = run(
        con,
        "ecomm_customers",
        """from eb_rate(t, ecomm, ecomm + brick_mortar,
                        alpha := 0.850939343634336, beta := 1.4553354599535102)""",
    )
    got = got.set_index("customer").loc[expected.index]
    assert_allclose(
        got[["eb_estimate", "eb_low", "eb_high"]], expected[["emp_bayes", "low", "high"]], rtol=1e-9
    )


def test_batting_moments(con):
    prior = run(con, "batting_career", "from eb_rate_prior(t, H, AB)").iloc[0]
    assert (prior.alpha, prior.beta) == pytest.approx((71, 213), rel=0.01)


def test_shrinking_predicts_the_rest_of_1970(con):
    got = run(con, "efron_morris", "from eb_rate(t, hits, at_bats)")
    error = ((got.eb_estimate - got.rest_avg) ** 2).sum()
    assert error < 0.4 * ((got.eb_raw - got.rest_avg) ** 2).sum()


def season(year):
    return f"""select sum(H) x, sum(AB) n from t
        where yearID = {year} and is_pitcher = 0 group by playerID"""


def clicks(policy, campaign):
    return f"select clicks x, impressions n from t where (policy, campaign) = {policy, campaign}"


BATTING = "select H x, AB n from t where "
BROWN = "select H1 x, AB1 n from t where AB1 > 10"
SHOP = "select ecomm x, ecomm + brick_mortar n from t"
UPWORTHY = "select clicks x, impressions n from t"
KIDNEY = "select {} x, {} n from t"
FITS = {
    "batting_career": {
        "all": BATTING + "true",
        "AB_ge_500": BATTING + "AB >= 500",
        "book": BATTING + "games_pitched = 0 and AB > 500",
        "ebbr_post": BATTING + "bats is not null and AB >= 500",
    },
    "batting_career_2013": {"all": BATTING + "true", "AB_ge_500": BATTING + "AB >= 500"},
    "batting_nl_with_pitchers": {"all": BATTING + "true"},
    "batting_seasons": {"y2013": season(2013), "y2014": season(2014)},
    "brown_2005": {"all": BROWN, "nonpitchers": BROWN + " and is_pitcher = 0"},
    "ecomm_customers": {
        "all": SHOP,
        "tutorial_filter": SHOP + " where ecomm > 0 and brick_mortar > 0",
    },
    "efron_morris": {"all": "select hits x, at_bats n from t"},
    "obd_item_clicks": {
        f"{policy}_{campaign}": clicks(policy, campaign)
        for policy in ("bts", "random")
        for campaign in ("men", "women")
    },
    "rat_tumours": {"all": "select tumours x, rats n from t"},
    "surgical": {"all": "select deaths x, operations n from t"},
    "upworthy_packages": {
        "all": UPWORTHY,
        "not_suspect": UPWORTHY + " where suspect_randomisation = 0",
    },
    "kidney_cancer": {
        "p1980": KIDNEY.format("deaths_1980_84", "pop_1980_84"),
        "p1985": KIDNEY.format("deaths_1985_89", "pop_1985_89"),
        "both": KIDNEY.format("deaths_1980_84 + deaths_1985_89", "pop_1980_84 + pop_1985_89"),
    },
    "scotland_lip": {"all": "select observed x, expected n from t"},
}


@pytest.mark.parametrize(("name", "fit"), [(name, fit) for name in FITS for fit in FITS[name]])
def test_maximum_likelihood(con, name, fit):
    fits = reference(name)
    family, model = (
        ("rate", "beta_binomial") if "beta_binomial" in fits else ("count", "gamma_poisson")
    )
    expected = fits[model][fit]
    units = f"with u as (select *, row_number() over () id from ({FITS[name][fit]}))"
    prior = run(con, name, f"{units} from eb_{family}_prior(u, x, n, {TEXTBOOK_MLE})").iloc[0]
    assert prior.converged
    assert prior.prior_mean == pytest.approx(expected["mean"], rel=1e-6)
    if expected.get("boundary"):
        assert (prior.status, prior.prior_sd) == ("no_spread", 0)
        return
    names = ("alpha", "beta") if family == "rate" else ("shape", "rate")
    assert_allclose([prior.alpha, prior.beta], [expected[key] for key in names], rtol=1e-6)
    if "posterior" in expected:
        got = con.execute(f"{units} from eb_{family}(u, x, n, {TEXTBOOK_MLE}) order by id").df()
        for ours, theirs in [("eb_estimate", "mean"), ("eb_low", "low95"), ("eb_high", "high95")]:
            assert_allclose(got[ours], expected["posterior"][theirs], rtol=1e-6)


@pytest.mark.parametrize(
    ("name", "unit", "value", "blups"),
    [
        ("drwho_episodes", "writer", "rating", "drwho"),
        ("radon_mn", "county", "log_radon", "radon"),
        ("insteval", "d", "y", "insteval"),
    ],
)
def test_lme4(con, name, unit, value, blups):
    expected = reference(name)["lme4"]["REML"]
    options = f"{TEXTBOOK_REML}, variances := 'pooled'"
    prior = run(
        con,
        name,
        f"""with u as (select avg({value}) y, count(*) n, var_samp({value}) v
            from t group by {unit})
        from eb_mean_prior(u, y, n, v, {options})""",
    ).iloc[0]
    assert_allclose(
        [prior.prior_mean, prior.prior_sd**2, prior.within_variance],
        [expected["fixef"]["(Intercept)"], *(expected["variance"][k] for k in (unit, "Residual"))],
        rtol=1e-5,
    )
    each = dataset(f"{blups}_lme4_blups", "ref").query("method == 'REML'")
    got = con.execute(f"from eb_mean_by(t, {unit}, {value}, {options})").df().set_index(unit)
    assert len(got) == len(each)
    assert_allclose(got.eb_estimate[each.level], each.intercept_plus_ranef, rtol=1e-5)
    assert_allclose(got.eb_sd[each.level], each.cond_sd, rtol=1e-5)


@pytest.mark.parametrize(
    ("name", "units"),
    [
        ("eight_schools", "select effect y, se from t"),
        (
            "brown_2005",
            """select asin(sqrt((H1 + 0.25) / (AB1 + 0.5))) y, 0.5 / sqrt(AB1) se
            from t where AB1 > 10""",
        ),
    ],
)
def test_metafor(con, name, units):
    expected = reference(name)["metafor"]
    query = f"with u as ({units}) from eb_effect_prior(u, y, se, {{}})"
    prior = run(con, name, query.format(TEXTBOOK_REML)).iloc[0]
    assert_allclose(
        [prior.prior_mean, prior.prior_sd**2],
        [expected["REML"]["mu"], expected["REML"]["tau2"]],
        rtol=1e-6,
    )
    # Reweighting without end would give Paule and Mandel's estimate; three rounds come close.
    moments = con.execute(query.format("plug_in := true")).df().iloc[0]
    assert moments.prior_sd == pytest.approx(np.sqrt(expected["PM"]["tau2"]), rel=0.02)
