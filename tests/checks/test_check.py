import duckdb
import numpy as np
import pandas as pd
import pytest

import eb_sql
from tests.shared import dataset
from tests.simulate import FAMILIES, INPUTS, simulate


def check(con, family, table, per="", variant="", extra=""):
    con.register("source", table)
    per, size = per and f", per := {per}", "se" if family == "effect" else "n"
    model = f"from eb_{family}{variant}(source, {INPUTS[family]}{extra}{per})"
    rows = con.execute(f"with r as ({model}) from eb_check(r, {size}{per})").df()
    return rows.set_index("test")


def failed(rows):
    return set(rows.index[~rows["passed"].astype("boolean").fillna(True)])


def mend(con, family, remedy):
    """Run a remedy's call, whose unknown arguments are named for their roles."""
    call = remedy.split(": ")[1]
    for role, column in {"successes": "x", "events": "x", "variance": "v"}.items():
        call = call.replace(f" {role}", f" {column}")
    return con.execute("from " + call.replace(" mean,", " y,").replace(" estimate,", " y,")).df()


def batting(name):
    return dataset(name).rename(columns={"H": "x", "AB": "n"})


def test_baseball(con):
    assert "volume" in failed(check(con, "rate", batting("batting_career")))
    assert "shape" in failed(check(con, "rate", batting("batting_nl_with_pitchers")))


@pytest.mark.parametrize("family", FAMILIES)
def test_volume_is_flagged_and_its_remedy_mends_it(con, family):
    table = simulate(family, 3000)
    size = "se" if family == "effect" else "n"
    volume = np.log(table[size]) * (-1 if family == "effect" else 1)
    alike = (table["truth"] > table["truth"].median()) == (volume > volume.median())
    table = table[alike | (table["id"] % 2 == 0)]
    rows = check(con, family, table)
    assert "volume" in failed(rows)
    assert "higher" in rows["finding"]["volume"]
    mended = mend(con, family, rows["remedy"]["volume"])
    assert "volume" not in failed(eb_sql.check(mended, size).set_index("test"))


@pytest.mark.parametrize("family", FAMILIES)
def test_two_kinds_are_flagged_and_per_parts_them(con, family):
    table = simulate(family, 3000, weight=0.6).assign(kind=lambda t: t["id"] % 4 == 0)
    if "x" in table:
        high = (
            table["n"] - table["x"] if family == "rate" else (table["x"] + 9 * table["n"]).round()
        )
        table["x"] = high.where(table["kind"], table["x"])
    else:
        table["y"] += 12 * table["kind"]
    rows = check(con, family, table)
    assert "shape" in failed(rows)
    assert rows["remedy"]["shape"].endswith("per := kind)")
    assert mend(con, family, rows["remedy"]["shape"])["eb_prior_mean"].nunique() == 2


def test_thin_segments_are_counted_and_named(con):
    table = simulate("rate", 40, segments=3)[:84]
    rows = check(con, "rate", table, per="g")
    assert failed(rows) == {"units"}
    assert "1 of 3 segments, most of all where g is 2" in rows["finding"]["units"]
    assert len(mend(con, "rate", rows["remedy"]["units"])) == 84


def sparse(family, units, segments):
    """A skewed prior, and so little data that most units have no events."""
    rng = np.random.default_rng(units)
    n = np.ceil(rng.lognormal(1.5, 1.2, units * segments)).astype(int)
    truth = rng.beta(0.5, 4, len(n)) if family == "rate" else rng.gamma(0.5, 0.2, len(n))
    x = rng.binomial(n, truth) if family == "rate" else rng.poisson(n * truth)
    return pd.DataFrame({"x": x, "n": n, "g": np.arange(len(n)) // units})


@pytest.mark.parametrize("family", FAMILIES)
def test_quiet_on_well_specified_data(con, family):
    tables = [
        simulate(family, units, weight=0.7, seed=seed) for seed in range(2) for units in (25, 500)
    ]
    tables += [simulate(family, 20_000, weight=0.1)]
    tables += [sparse(family, units, 1) for units in (100, 5000) if "x" in tables[0]]
    assert [failed(check(con, family, table)) for table in tables] == [set()] * len(tables)
    assert check(con, family, simulate(family, 40, segments=200), per="g")["passed"].all()


def test_units_that_made_their_parents_mean_are_not_called_a_misfit(con):
    table = simulate("effect", 3, segments=500)
    table["y"] += np.random.default_rng(0).normal(0, 2, 500).repeat(3)
    rows = check(con, "effect", table, variant="_nested", extra=", g")
    assert not failed(rows)
    assert "too few siblings" in rows["finding"]["shape"]


def test_an_empty_table_does_not_pass(con):
    assert failed(check(con, "rate", simulate("rate", 5)[:0])) == {"units"}


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("eb_check(t, n)", "pass the output of a macro"),
        ("eb_check(r, 'n')", "is text, not a column"),
        ("eb_check(r, n - n)", "pass the trials, exposure, n or se"),
    ],
)
def test_refusals(con, query, message):
    con.register("t", simulate("rate", 20))
    with pytest.raises(duckdb.Error, match=message):
        con.execute(f"with r as (from eb_rate(t, x, n)) select count(*) from {query}").fetchall()
