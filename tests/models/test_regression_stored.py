"""Fit a regression once, and apply it later."""

import duckdb
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import special

from tests.models.regressions import call, simulate
from tests.simulate import call as flat_call


def store(con, table):
    con.register("priors", table)
    return table


@pytest.mark.parametrize(
    ("family", "suffix"),
    [("rate", "csv"), ("count", "json"), ("mean", "csv"), ("effect", "parquet")],
)
def test_a_stored_prior_gives_the_same_numbers(con, tmp_path, family, suffix):
    table = simulate(family, 30, segments=3)[:61].assign(size=lambda t: t["size"] + 2020)
    if "x" in table:
        table.loc[table.flag & (table.g == 0), "x"] = 0
    con.register("fitted", call(con, family, table, "(size, flag), per := g", "_prior"))
    con.execute(f"copy (from fitted order by term_number desc) to '{tmp_path}/p.{suffix}'")
    con.execute(f"create temp view priors as from '{tmp_path}/p.{suffix}'")
    pd.testing.assert_frame_equal(
        call(con, family, table, "(flag, size), per := g, level := 0.9", "_apply"),
        call(con, family, table, "(size, flag), per := g, level := 0.9"),
        rtol=1e-9,
    )


def test_a_new_unit_gets_a_prior_from_its_attributes(con):
    prior = store(con, call(con, "rate", simulate("rate", 200), variant="_prior"))
    new = pd.DataFrame({"x": 0, "n": 0, "size": [0, 8, 1e30, -1e30], "flag": True})
    got = call(con, "rate", new, variant="_apply")
    assert set(got.eb_status) == {"no_data"}
    eta = np.c_[[1, 1], [0, 8], [1, 1]] @ prior.coefficient
    assert_allclose(got.eb_estimate[:2], special.expit(eta))
    assert got[["eb_low", "eb_estimate", "eb_high"]].stack().between(0, 1).all()
    textbook = call(con, "rate", new, "(size, flag), plug_in := true", "_apply")
    near, far = (got.eb_sd / textbook.eb_sd)[:2]
    assert 1 < near < 1.1 < far


def test_a_new_segment_gets_the_average_slopes(con):
    table = simulate("effect", 100, segments=3)
    prior = store(con, call(con, "effect", table, "(size, flag), per := g", "_prior"))
    new = pd.DataFrame({"g": [9, 9, None], "y": 3, "se": 1, "size": [0, 1, 0], "flag": False})
    got = call(con, "effect", new, "(size, flag), per := g", "_apply")
    assert set(got.eb_status) == {"new_segment"}
    slope = prior.query("term == 'size'").coefficient.mean()
    assert got.eb_prior_mean[1] - got.eb_prior_mean[0] == pytest.approx(slope)
    assert got.eb_prior_mean[2] == pytest.approx(3, abs=0.3)


def test_mismatches_are_refused(con):
    table = simulate("effect", 30)
    prior = call(con, "effect", table, variant="_prior")
    for stored, covariates, message in [
        (prior, "(size, se)", "covariates of the prior table are size, flag, not size, se"),
        (prior, "size", "are size, flag, not size[.]"),
        (prior[1:], "(size, flag)", "Pass all of its rows|is empty"),
        (pd.concat([prior, prior]), "(size, flag)", "twice in a segment|2 rows for 1 segments"),
        (prior.assign(family="mean"), "(size, flag)", "of family mean"),
        (prior.assign(eb_format=2), "(size, flag)", "format 2"),
        (table, "(size, flag)", "not a prior table"),
        (flat_call(con, "effect", table, variant="_prior"), "size", "holds no regression"),
    ]:
        store(con, stored)
        with pytest.raises(duckdb.Error, match=message):
            call(con, "effect", table, covariates, "_apply")
    store(con, prior)
    with pytest.raises(duckdb.Error, match="holds a regression"):
        con.execute("from eb_effect_apply(t, priors, y, se)").fetchall()


@pytest.mark.parametrize("plug_in", [False, True])
@pytest.mark.parametrize("family", ["rate", "count", "mean", "effect"])
def test_far_outside_the_data_a_row_keeps_its_own_value(con, family, plug_in):
    store(con, call(con, family, simulate(family, 60), variant="_prior"))
    new = pd.DataFrame({"size": [3, 99999, -99999], "flag": True, "x": 5, "n": 100})
    new = new.assign(y=0.05, v=0.05, se=0.02)
    got = call(con, family, new, f"(size, flag), plug_in := {plug_in}", "_apply")
    assert got.eb_status.tolist() == ["ok", "extrapolated", "extrapolated"]
    assert_allclose(got.eb_estimate[1:], 0.05, atol=0.006)
    assert (got.eb_low[1:] < 0.04).all()
    assert got.eb_high[1:].between(0.06, 0.3).all()
