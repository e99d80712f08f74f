"""The same macros give the same numbers, to 1e-8, as on DuckDB."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from tests.engines.tables import INPUTS, arrow, assert_same, everything, ordinary
from tests.models.test_bad_input import NAMES
from tests.simulate import FAMILIES, LIKELIHOOD

LENIENT = {"per": "g", "fit_where": "fit", "on_invalid": "null"}
VAST = ["rare", "huge", "huge and close", "huge and equal"]


@pytest.fixture
def compare(duck):
    def compare(engine, macro, *tables, order="id", loose=None, **arguments):
        names = [f"table{number}" for number in range(len(tables))]
        results = []
        for each in (duck, engine):
            for name, table in zip(names, tables, strict=True):
                each.load(name, table if isinstance(table, pa.Table) else arrow(table))
            # A subquery, like an ephemeral model, has no row type of its own on PostgreSQL.
            sources = [f"(select * from {name})" for name in names]
            results.append(each.fetch(each.sql(macro, *sources, **arguments)))
        if loose:  # the segments that cannot meet 1e-8, each with the tolerance that it does meet
            for segment, rtol in loose.items():
                assert_same(*(t[t.g == segment] for t in results[::-1]), order, rtol)
            results = [t[~t.g.isin(loose)] for t in results]
        assert_same(results[1], results[0], order)
        return results[1]

    return compare


@pytest.mark.parametrize("family", FAMILIES)
def test_moments(compare, engine, family):
    got = compare(engine, family, everything(family), **INPUTS[family], **LENIENT)
    assert {"ok", "invalid", "no_data", "one_unit", "no_fit_rows"} <= set(got.eb_status)


@pytest.mark.parametrize("plug_in", [False, True])
@pytest.mark.parametrize("family", FAMILIES)
def test_likelihood(compare, postgres, family, plug_in):
    options = {"method": LIKELIHOOD[family], "plug_in": plug_in}
    # With a billion trials the slope is a difference of vast terms, so rounding moves the peak.
    loose = dict.fromkeys(VAST, 1e-2) if family == "rate" else None
    compare(
        postgres, family, everything(family), **INPUTS[family], **LENIENT, **options, loose=loose
    )


@pytest.mark.parametrize(
    ("family", "options"),
    [
        ("rate", {"plug_in": True, "level": 0.999}),
        ("count", {"alpha": 0.01, "beta": 3, "level": 0.5, "fit_where": "true"}),
        ("mean", {"method": "naive"}),
        ("effect", {"plug_in": True}),
    ],
)
def test_options(compare, engine, family, options):
    compare(engine, family, everything(family), **INPUTS[family], **LENIENT | options)


@pytest.mark.parametrize(
    ("macro", "inputs"),
    [
        ("rate_by", {"outcome": "x > 1"}),
        ("count_by", {"events": "x", "exposure": "y"}),
        ("mean_by", {"value": "y"}),
    ],
)
def test_raw_rows_with_keys_of_several_columns(compare, engine, macro, inputs):
    rng = np.random.default_rng(1)
    unit = rng.integers(0, 30, 600)
    table = pd.DataFrame(
        {
            "u": pd.Series(unit // 3, dtype="Int64").replace(4, None),
            "My v": np.array(["a", "b", None])[unit % 3],
            "g": np.array(["p", None])[unit % 2],
            "h": unit < 20,
            "x": rng.poisson(0.5 + unit % 5) * np.where(unit == 7, -1, 1.0),
            "y": np.where(rng.random(600) < 0.1, np.nan, rng.gamma(2 + unit % 4)),
            "fit": rng.random(600) < 0.8,
        }
    )
    table.loc[0, "y"] = np.inf
    options = LENIENT | {"unit": ["u", '"My v"'], "per": ["g", "h"]}
    got = compare(engine, macro, table, **inputs, **options, order=["u", "My v"])
    assert len(got) == 30


@pytest.mark.parametrize("family", FAMILIES)
def test_a_prior_moves_between_engines(compare, engine, family):
    table = ordinary(family, segments=3).eval("h = shop > 4").assign(k=7.0)
    options = {**INPUTS[family], "per": ["g", "h", "k"]}
    priors = compare(engine, f"{family}_prior", table[:80], **options, order="eb_segment")
    got = compare(engine, f"{family}_apply", table.assign(k=7), priors, **options)
    assert set(got.eb_status[got.g == "new"]) == {"new_segment"}
    assert "new_segment" not in set(got.eb_status[got.g != "new"])


@pytest.mark.parametrize("family", FAMILIES)
def test_regression(compare, postgres, family):
    options = {**INPUTS[family], "covariates": ["z", "town = 1"], **LENIENT}
    compare(postgres, f"{family}_regression", ordinary(family), **options)


@pytest.mark.parametrize("family", ["rate", "mean"])
def test_a_regression_moves_between_engines(compare, postgres, engine, family):
    table = ordinary(family, segments=3)
    options = {**INPUTS[family], "covariates": ["z", "ln(n)"], "per": "g"}
    postgres.load("fitting", arrow(table[:80]))
    priors = postgres.fetch(postgres.sql(f"{family}_regression_prior", "fitting", **options))
    got = compare(engine, f"{family}_regression_apply", table, priors, **options)
    assert got.eb_prior_mean.nunique() == len(table)


@pytest.mark.parametrize(
    ("family", "parent"),
    [("rate", "shop"), ("count", "shop"), ("mean", "town"), ("effect", ["shop", "town"])],
)
def test_nesting(compare, engine, family, parent):
    table = everything(family)
    table = table.assign(shop=table.index // 4, town=table.index // 12)
    table = pd.concat([ordinary(family).assign(g="tree"), table], ignore_index=True)
    options = {**INPUTS[family], "parent": parent, **LENIENT}
    compare(engine, f"{family}_nested", table, **options)


@pytest.mark.parametrize(("macro", "threshold"), [("above", "cut"), ("below", 0.25)])
def test_thresholds(compare, duck, engine, macro, threshold):
    results = []
    for family in FAMILIES:
        duck.load("units", arrow(everything(family)))
        results.append(duck.fetch(duck.sql(family, "units", **INPUTS[family], **LENIENT)))
    table = pd.concat(results, ignore_index=True).eval("cut = eb_estimate + 0.7 * eb_sd * sin(id)")
    got = compare(engine, macro, table, threshold=threshold, per=["g", "eb_family"])
    assert got.eb_prob.between(0.01, 0.99).any()


def test_awkward_names_and_types(compare, engine):
    others = {name: [1, 2, 3] for name in [*NAMES, "back`tick", "back\\slash", "a.b", "{x}", "5%"]}
    table = pa.table(
        others
        | {
            "id": [0, 1, 2],
            "it's": [Decimal("1.50"), Decimal("70000.00"), Decimal("3.25")],
            "back\\slash": pa.array([1 << 30, 1 << 20, 9], pa.int32()),
            "trials": pa.array([0.1, 2.7, 33.3], pa.float32()),
            "select": [" 4", "2.5e1", "many"],
            'a"b': ["x", "x", "x"],
        }
    )
    compare(engine, "rate", table, successes='"it\'s"', trials='"back\\slash"', per='"a""b"')
    got = compare(engine, "effect", table, estimate='"select"', se="trials", on_invalid="null")
    assert got.eb_status.tolist().count("invalid") == 1


def test_an_empty_table(compare, engine):
    empty = arrow(ordinary("rate")).slice(0, 0)
    assert compare(engine, "rate", empty, **INPUTS["rate"]).empty
