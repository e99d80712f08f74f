import duckdb
import numpy as np
import pytest

import eb_sql
from tests.models.test_properties import same
from tests.simulate import FAMILIES, FITS, INPUTS, call, simulate

SEGMENTS = ["01001", "1001", "", None, "null", "a, 'b']"]


def segmented(family):
    table = simulate(family, 12, segments=6).drop(index=range(1, 12)).reset_index(drop=True)
    return table.assign(h=table.g % 2, g=[SEGMENTS[g] for g in table.g])


def apply(con, family, priors, options=""):
    arguments = ", ".join(filter(None, ["t", priors, INPUTS[family], options]))
    return con.execute(f"from eb_{family}_apply({arguments}) order by id").df()


@pytest.mark.parametrize("per", ["", "per := g", "per := (g, h)"])
@pytest.mark.parametrize(("family", "method"), [*FITS[1::2], ("mean", "naive")])
def test_a_prior_survives_any_file(con, tmp_path, family, method, per):
    options = ", ".join(filter(None, [f"method := '{method}'", per]))
    expected = call(con, family, segmented(family), options)
    con.execute(f"create temp table p as from eb_{family}_prior(t, {INPUTS[family]}, {options})")
    assert con.execute("select count(*), max(eb_format) from p").fetchall() == [
        (6 if per else 1, 1)
    ]
    for extension in ("parquet", "csv", "json"):
        file = f"'{tmp_path}/prior.{extension}'"
        con.execute(f"copy p to {file}")
        got = apply(con, family, file, per)
        same(got, expected, rtol=1e-11)
        assert got.eb_status.tolist() == expected.eb_status.tolist()


@pytest.mark.parametrize("stored", [False, True])
@pytest.mark.parametrize("family", FAMILIES)
def test_plug_in_is_as_stored_unless_given(con, family, stored):
    table = simulate(family, 9)
    results = {mode: call(con, family, table, f"plug_in := {mode}") for mode in (False, True)}
    con.execute(
        f"create temp view p as from eb_{family}_prior(t, {INPUTS[family]}, plug_in := {stored})"
    )
    same(apply(con, family, "p"), results[stored])
    same(apply(con, family, "p", f"plug_in := {not stored}"), results[not stored])


@pytest.mark.parametrize("family", FAMILIES)
def test_a_new_segment_gets_the_overall_prior(con, family):
    table = simulate(family, 200, segments=3)
    priors = call(con, family, table[table.g < 2], "per := g", "_prior")
    con.register("p", priors)
    con.register("t", table.astype({"g": float}))
    got = apply(con, family, "p", "per := g")
    assert got.eb_status.tolist() == ["ok"] * 400 + ["new_segment"] * 200
    assert got.eb_prior_mean.iloc[-1] == pytest.approx(priors.prior_mean.mean())
    assert np.isfinite(got.eb_low).all()


def test_a_segment_column_named_like_ours_is_kept_apart(con):
    table = simulate("rate", 50, segments=2).rename(columns={"g": "status"})
    con.register("p", priors := call(con, "rate", table, "per := status", "_prior"))
    assert (priors.status.tolist(), priors.status_1.tolist()) == (["ok", "ok"], [0, 1])
    same(apply(con, "rate", "p", "per := status"), call(con, "rate", table, "per := status"))


@pytest.mark.parametrize(
    ("priors", "message"),
    [
        ("from eb_effect_prior(t, x, n)", "of family effect, not rate"),
        ("select * replace (2 as eb_format) from eb_rate_prior(t, x, n)", "format 2, newer"),
        ("from t", "not a prior table"),
        ("from eb_rate_prior(t, x, n) limit 0", "empty"),
        ("from eb_rate_prior(t, x, n, per := g)", "fitted with per"),
        ("select p.* from eb_rate_prior(t, x, n) p, range(2)", "2 rows for 1 segments"),
    ],
)
def test_unusable_priors_are_refused(con, priors, message):
    con.register("t", segmented("rate"))
    with pytest.raises(duckdb.Error, match=message):
        con.execute(f"with p as ({priors}) select count(*) from eb_rate_apply(t, p, x, n)").df()


@pytest.mark.parametrize(("kind", "inputs"), [("rate", "x, n"), ("rate_regression", "x, n, id")])
def test_per_must_have_the_fitted_parts_in_order(con, kind, inputs):
    table = segmented("rate").assign(**{"My h": lambda t: t.h})
    con.register("t", table)
    fit = f"create or replace temp table p as from eb_{kind}_prior(t, {inputs}, per := {{}})"
    score = f"select eb_status from eb_{kind}_apply(t, p, {inputs}, per := {{}})"
    con.execute(fit.format('(g, "My h")'))
    assert "new_segment" not in set(con.execute(score.format("(g, h)")).df().eb_status)
    for per in ['("my h", G)', "g", "(g, h, h)"]:
        with pytest.raises(duckdb.Error, match=r"fitted with per \(g, My h\), but this call has"):
            con.execute(score.format(per))
    with pytest.raises(eb_sql.Error, match=r"this call has per \(My h, g\)"):
        getattr(eb_sql, f"{kind}_apply")(table, con.table("p"), "x", "n", per=["My h", "g"])
    con.execute(fit.format("null"))
    with pytest.raises(duckdb.Error, match=r"fitted without per, but this call has per \(g\)"):
        con.execute(score.format("g"))


@pytest.mark.parametrize("per", ["day", "(day, g)"])
def test_a_date_matches_its_midnight(con, per):
    con.register("u", simulate("rate", 20, segments=2))
    con.execute("create temp table d as select *, date '2024-02-28' + g::int as day from u")
    con.execute(f"create temp table p as from eb_rate_prior(d, x, n, per := {per})")
    table = con.table("d").df()
    con.register("t", table)
    same(apply(con, "rate", "p", f"per := {per}"), call(con, "rate", table, f"per := {per}"))


# Priors that version 0.1.0 wrote, and the estimate and interval that it gave one new unit.
FORMAT_1 = {
    "rate": (
        """prior_mean, prior_sd, alpha, beta, fitted_sd, honest_sd, mean_se, spread_se
        0.394545476, 0.237682463, 1.27378232, 1.95469803, 0.22363422, 0.237682463, 0.161267723, \
        0.189670051""",
        [0.314558829, 0.040495334, 0.70954243],
    ),
    "mean": (
        """prior_mean, prior_sd, within_variance, variance_df, within_df, fitted_sd, honest_sd, \
        mean_se, spread_se
        3.54183011, 0.823390048, 1.30738255, 76.211852, 149, 0.763991357, 0.823390048, \
        0.561678531, 0.562915829""",
        [4.51930873, 3.39030925, 5.64830821],
    ),
}


@pytest.mark.parametrize("family", FORMAT_1)
def test_a_prior_from_the_first_release_scores_as_it_did(con, tmp_path, family):
    text, expected = FORMAT_1[family]
    names, values = text.replace(" ", "").splitlines()
    (tmp_path / "prior.csv").write_text(
        f"eb_format,eb_segment,eb_per,family,method,plug_in,units,status,converged,iterations,{names}\n"
        f"1,all,,{family},moments,false,6,ok,true,0,{values}\n"
    )
    [scores] = con.execute(
        f"""with t(x, n, y, v) as (values (1, 4, 5, 2))
        select eb_estimate, eb_low, eb_high
        from eb_{family}_apply(t, '{tmp_path}/prior.csv', {INPUTS[family]})"""
    ).fetchall()
    assert scores == pytest.approx(expected, rel=1e-7)
