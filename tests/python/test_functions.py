"""Each function against the macro that it wraps, and what is particular to Python."""

import inspect
from concurrent.futures import ThreadPoolExecutor

import duckdb
import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import eb_sql
from eb_sql.function import FUNCTIONS

INPUTS = {
    "rate": ("hits", "tries"),
    "count": ("hits", "tries"),
    "mean": ("score", "tries", "spread"),
    "effect": ("score", "spread"),
}


def same_numbers(ours, theirs, by="id"):
    columns = [name for name in theirs.select_dtypes("number") if name.startswith("eb_")]
    assert columns
    ours, theirs = (frame.sort_values(by)[columns].astype(float) for frame in (ours, theirs))
    np.testing.assert_allclose(ours, theirs, rtol=1e-7, atol=1e-12)


@pytest.fixture
def sql(con, units):
    con.register("source", units)
    return lambda query: con.sql(query).df()


def test_every_table_macro_has_a_function_with_its_arguments(con):
    macros = con.execute(
        "select function_name[4:], parameters from duckdb_functions() where function_type ="
        " 'table_macro' and regexp_matches(function_name, '^eb_(rate|count|mean|effect)')"
    ).fetchall()
    assert len(macros) >= 31
    for name, parameters in macros:
        assert set(parameters) <= set(inspect.signature(getattr(eb_sql, name)).parameters), name
    assert set(FUNCTIONS) <= set(eb_sql.__all__)


@pytest.mark.parametrize("family", INPUTS)
@pytest.mark.parametrize(
    ("model", "arguments", "in_sql"),
    [
        ("", {"per": ["region", "kind"], "level": 0.8}, "per := (region, kind), level := 0.8"),
        ("_nested", {"parent": "team"}, "team"),
        ("_regression", {"covariates": ["age", "kind"]}, "(age, kind = 'b', kind = 'c')"),
    ],
)
def test_python_gives_the_numbers_of_sql(units, sql, family, model, arguments, in_sql):
    function, inputs = getattr(eb_sql, family + model), INPUTS[family]
    expected = sql(f"from eb_{family}{model}(source, {', '.join(inputs)}, {in_sql})")
    same_numbers(function(units, *inputs, **arguments), expected)
    if family == "rate":
        same_numbers(sql(function.macro_call(units, *inputs, **arguments)), expected)
        bare = duckdb.connect().register("source", units)
        same_numbers(bare.sql(function.sql(units, *inputs, **arguments)).df(), expected)


@pytest.mark.parametrize(
    ("function", "arguments", "in_sql"),
    [
        (eb_sql.rate_by, [{"kind": "a"}], "kind = 'a'"),
        (eb_sql.mean_by, ["score"], "score"),
        (eb_sql.count_by, ["hits", "tries"], "hits, tries"),
    ],
)
def test_raw_rows_come_back_sorted_by_unit(units, sql, function, arguments, in_sql):
    result = function(units, "team", *arguments)
    assert list(result.team) == sorted(set(units.team))
    assert not any(result.dtypes == "object")
    same_numbers(result, sql(f"from eb_{function.name}(source, team, {in_sql})"), by="team")


@pytest.mark.parametrize(
    ("function", "arguments", "in_sql"),
    [
        (eb_sql.above, {"threshold": 0.3}, "0.3"),
        (eb_sql.below, {"threshold": "eb_prior_mean"}, "eb_prior_mean"),
        (eb_sql.rank, {"top": 3, "per": "region"}, "top := 3, per := region"),
        (eb_sql.versus, {"control": {"id": "u07"}}, "id = 'u07'"),
    ],
)
def test_decisions(units, sql, con, function, arguments, in_sql):
    result = eb_sql.rate(units, "hits", "tries")
    con.register("scored", result)
    same_numbers(function(result, **arguments), sql(f"from eb_{function.name}(scored, {in_sql})"))


@pytest.mark.parametrize("family", INPUTS)
@pytest.mark.parametrize("model", ["", "_regression"])
def test_a_stored_prior_gives_the_one_call_result(units, family, model):
    options = {"per": "region"} | ({"covariates": "kind", "volume": True} if model else {})
    fit, apply = (getattr(eb_sql, f"{family}{model}_{step}") for step in ("prior", "apply"))
    expected = getattr(eb_sql, family + model)(units, *INPUTS[family], **options)
    priors = fit(units, *INPUTS[family], **options)
    same_numbers(apply(units, priors, *INPUTS[family], per="region"), expected)


@pytest.mark.parametrize("suffix", [".csv", ".parquet", ".json", ".xlsx"])
@pytest.mark.parametrize("per", [None, "region"])
def test_a_prior_survives_a_file(units, tmp_path, suffix, per):
    path = tmp_path / f"prior{suffix}"
    eb_sql.write(eb_sql.rate_prior(units, "hits", "tries", per=per), path)
    applied = eb_sql.rate_apply(duckdb.from_df(units), path, "hits", "tries", per=per).df()
    same_numbers(applied, eb_sql.rate(units, "hits", "tries", per=per))


def test_volume_is_the_logarithm_of_the_data(units, sql):
    same_numbers(
        eb_sql.effect_regression(units, "score", "spread", volume=True),
        sql("from eb_effect_regression(source, score, spread, [ln(1 / spread ^ 2)])"),
    )


def test_an_unseen_category_is_never_the_baseline(units, tmp_path):
    priors = eb_sql.rate_regression_prior(units, "hits", "tries", ["kind"])
    assert list(priors.term) == ["intercept", "kind=b", "kind=c"]
    priors.to_csv(tmp_path / "prior.csv", index=False)
    new = pd.DataFrame({"kind": ["a", "z"], "hits": 1, "tries": 10})
    with pytest.raises(eb_sql.Error, match="'kind' has 'z'"):
        eb_sql.rate_regression_apply(new, tmp_path / "prior.csv", "hits", "tries")
    kept = eb_sql.rate_regression_apply(new, priors, "hits", "tries", on_invalid="null")
    assert list(kept.eb_estimate.isna()) == [False, True]
    with pytest.raises(eb_sql.Error, match="'kind' has 'c'"):
        eb_sql.rate_regression(units, "hits", "tries", "kind", fit_where=units.kind != "c")


def test_numbers_can_be_categories(units):
    priors = eb_sql.rate_regression_prior(units, "hits", "tries", categorical="team")
    assert list(priors.term[1:]) == [f"team={team}" for team in range(1, 8)]


def test_ways_to_say_which_rows_fit(units, sql):
    expected = sql("from eb_rate(source, hits, tries, fit_where := region = 'north')")
    north = units.region == "north"
    data = units.assign(flag=north, bit=north.astype(int))
    for condition in ["flag", "bit", north, north.to_numpy(), list(north), {"region": "north"}]:
        same_numbers(eb_sql.rate(data, "hits", "tries", fit_where=condition), expected)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"trials": "trys"}, "no column 'trys'. Did you mean 'tries'"),
        ({"trials": "tries + 1"}, "no column 'tries \\+ 1'"),
        ({"trials": 100}, "trials must be a column name"),
        ({"trials": None}, "needs trials"),
        ({"method": "reml"}, "method must be 'moments' or 'mle' or 'naive'"),
        ({"level": "0.9"}, "level must be a finite number"),
        ({"level": 95}, "^level"),
        ({"fit_where": "team"}, "true and false"),
        ({"fit_where": {"region": "North"}}, "Did you mean 'north'"),
        ({"fit_where": [True, False]}, "each of the 60 rows"),
        ({"fit_where": pd.Series(True, index=range(1, 61))}, "different index"),
        ({"con": duckdb.connect()}, "con is for looking up table names"),
    ],
)
def test_mistakes(units, arguments, message):
    with pytest.raises(eb_sql.Error, match=message):
        eb_sql.rate(units, **{"successes": "hits", "trials": "tries"} | arguments)


def test_a_refusal_in_sql_has_only_our_words(units):
    with pytest.raises(ValueError, match="tries") as caught:
        eb_sql.rate(units, "tries", "hits")
    assert type(caught.value) is eb_sql.Error
    assert "Error:" not in str(caught.value)
    with pytest.raises(eb_sql.Error, match="eb_family"):
        eb_sql.above(units, 0.3)
    with pytest.raises(eb_sql.Error, match="eb_"):
        eb_sql.rate(eb_sql.rate(units, "hits", "tries"), "hits", "tries")


def test_an_unknown_option_is_a_type_error(units):
    with pytest.raises(TypeError, match="Did you mean 'level'"):
        eb_sql.rate(units, "hits", "tries", levle=0.9)


def test_threads_do_not_meet(units):
    parts = [units.iloc[start:] for start in range(4)]
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda part: eb_sql.rate(part, "hits", "tries"), parts))
    for part, result in zip(parts, results, strict=True):
        assert_frame_equal(result, eb_sql.rate(part, "hits", "tries"))
