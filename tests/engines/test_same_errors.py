"""Bad input stops every engine with the same words."""

import re

import numpy as np
import pyarrow as pa
import pytest

from eb_sql.templates import Macros
from tests.engines.tables import INPUTS

TABLE = {"x": [3.0, 5, 9], "n": [10.0, 20, 12], "g": ["a", "a", "b"]}
RATE, EFFECT = INPUTS["rate"], {"estimate": "x", "se": "n"}
PRIOR = {"eb_format": [1], "eb_segment": ["[a]"], "family": ["effect"], "units": [3]}
RESULT = {"eb_family": ["rate"] * 3, "eb_estimate": [0.1, 0.2, 0.3], "eb_sd": [0.1] * 3}

# words, macro, arguments, changed columns, stored priors
CASES = [
    ("in 2 rows, successes exceed", "rate", RATE, {"x": [11.0, 5, 13]}, None),
    ("NaN", "count_prior", INPUTS["count"], {"x": [np.nan, 5, 9]}, None),
    ("x = NULL", "rate_prior", RATE, {"x": [None, 5.0, 9]}, None),
    ("not a number.*it's", "effect", EFFECT, {"x": ["it's", "5", "9"]}, None),
    ("infinite", "mean_by", {"unit": "g", "value": "x"}, {"x": [np.inf, 5, 9]}, None),
    ("level must lie", "effect", EFFECT | {"level": 95}, {}, None),
    ("on_invalid must be", "effect_prior", EFFECT | {"on_invalid": "skip"}, {}, None),
    ("needs both", "rate_prior", RATE | {"alpha": 1}, {}, None),
    ("method must be", "rate", RATE | {"method": "reml"}, {}, None),
    ("column named eb_Raw", "effect", EFFECT, {"eb_Raw": [None, 1, 2]}, None),
    ("not a prior table", "effect_apply", EFFECT, {}, {"a": [1]}),
    ("of family effect", "rate_apply", RATE, {}, PRIOR),
    ("fitted with per", "effect_apply", EFFECT, {}, PRIOR),
    ("threshold must be a number", "above", {"threshold": "g"}, RESULT | {"g": ["a"] * 3}, None),
    ("no posterior", "below", {"threshold": 0.5}, RESULT | {"eb_sd": [0.1, 0.1, -1]}, None),
]


def refusal(engine, macro, arguments, tables):
    """Our part of the message, with numbers spelt one way."""
    for name, table in tables.items():
        engine.load(name, pa.table(table))
    with pytest.raises(Exception, match="eb_sql: ") as raised:
        engine.fetch(f"select count(*) from ({engine.sql(macro, *tables, **arguments)}) as t")
    words = re.search(r'eb_sql: (.*?)("$| SQLSTATE|$)', str(raised.value), re.MULTILINE)[1]
    return re.sub(r"\.0\b", "", words).replace("= NaN", "= nan").replace("Infinity", "inf")


@pytest.mark.parametrize(("words", "macro", "arguments", "changed", "priors"), CASES)
def test_refusals(duck, engine, words, macro, arguments, changed, priors):
    tables = {"given": TABLE | changed} | ({"stored": priors} if priors else {})
    expected = refusal(duck, macro, arguments, tables)
    assert re.search(words, expected)
    assert refusal(engine, macro, arguments, tables) == expected


@pytest.mark.parametrize(
    ("name", "macro", "arguments", "alternative"),
    [
        ("spark", "rate", RATE | {"method": "mle"}, "Use method moments"),
        ("spark", "effect_prior", EFFECT | {"method": "reml"}, "the Python function"),
        ("spark", "rate_regression", RATE | {"covariates": "n"}, "use _apply"),
        ("spark", "rate_nested", RATE | {"parent": "g"}, "Make it a table"),
        ("spark", "rank", {}, "only on DuckDB"),
        ("postgres", "versus", {"control": "g = 'a'"}, "only on DuckDB"),
        ("postgres", "check", {"size": "n"}, "only on DuckDB"),
        ("postgres", "rate_backtest", RATE, "only on DuckDB"),
    ],
)
def test_what_an_engine_cannot_do_fails_to_compile(name, macro, arguments, alternative):
    with pytest.raises(ValueError, match=alternative):
        getattr(Macros(name), macro)("given", **arguments)
