"""Each kind of table comes back as its own kind, in its own order, with nothing changed."""

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pandas.testing import assert_frame_equal

import eb_sql


def test_pandas_keeps_its_index_order_and_dtypes(units):
    data = units.sample(frac=1, random_state=1).set_index(["region", "kind"])
    data["tries"] = data.tries.astype("UInt16")
    data["when"] = pd.period_range("2020-01", periods=60, freq="M")
    data["things"] = [{"a": 1}, object()] * 30
    data["band"] = pd.cut(data.age, 2)
    data[7] = np.float32(1)
    before = data.copy()
    result = eb_sql.rate(data, "hits", "tries", per=["band", "region"])
    assert_frame_equal(result.iloc[:, : data.shape[1]], before)
    np.testing.assert_allclose(result.eb_raw, data.hits / data.tries)
    result.iloc[0, result.columns.get_loc("eb_estimate")] = 0
    result.iloc[0, result.columns.get_loc("hits")] = -1
    assert_frame_equal(data, before)


def test_many_rows_keep_their_order():
    random = np.random.default_rng(0)
    tries = random.integers(1, 30, 300_000)
    data = pd.DataFrame({"x": random.binomial(tries, 0.3), "n": tries, "g": tries % 3})
    np.testing.assert_allclose(eb_sql.rate(data, "x", "n", per="g").eb_raw, data.x / data.n)


def test_nan_in_pandas_is_null():
    data = pd.DataFrame({"x": [1, 5, 2, np.nan], "n": [10, 10, 10, np.nan]})
    assert eb_sql.rate(data, "x", "n").eb_status[3] == "no_data"


@pytest.mark.parametrize(
    "unit",
    [
        pd.Categorical(["b", "a", None], categories=["b", "a"]),
        pd.array([2**60 + 1, 2**60, None], dtype="Int64"),
        pd.period_range("2020", periods=3, freq="Y"),
        pd.date_range("2020", periods=3, tz="Asia/Tokyo"),
        pd.cut([1, 2, 3], 3),
        np.array([1, "b", 2.5], dtype=object),
    ],
    ids=lambda unit: str(unit.dtype),
)
def test_units_keep_their_dtype(unit):
    data = pd.DataFrame({"unit": unit, "value": [1.0, 2.0, 3.0]})
    result = eb_sql.mean_by(pd.concat([data, data]), "unit", "value")
    pd.testing.assert_series_equal(result.sort_values("eb_raw", ignore_index=True).unit, data.unit)


@pytest.mark.parametrize("make", [pa.table, pl.DataFrame, lambda data: pl.DataFrame(data).lazy()])
def test_arrow_and_polars(units, make):
    data = make(units)
    for function, arguments in [
        (eb_sql.rate, ["hits", "tries"]),
        (eb_sql.mean_by, ["kind", "age"]),
    ]:
        result = function(data, *arguments)
        assert type(result) is type(data)
        result = result.collect() if isinstance(result, pl.LazyFrame) else result
        np.testing.assert_allclose(result["eb_low"], function(units, *arguments).eb_low)


def test_awkward_names():
    names = ['a "b"', "n", "N", "select", "__row", "source", "é'"]
    data = pd.DataFrame([["g", 1, 10, 0, 0, 0, 0], ["g", 6, 12, 0, 0, 0, 0]], columns=names)
    result = eb_sql.rate(data, "n", "N", per=[names[0], *names[3:]])
    assert list(result.eb_raw) == [0.1, 0.5]


def test_no_rows(units):
    result = eb_sql.rate(units.iloc[:0], "hits", "tries")
    assert len(result) == 0
    assert list(result) == list(eb_sql.rate(units, "hits", "tries"))


def test_relations_stay_lazy_and_leave_nothing_behind(units):
    con = duckdb.connect()
    con.from_df(units).create("units")
    con.execute('alter table units rename to "my units"')
    by_name = eb_sql.rate("my units", "hits", "tries", con=con)
    chained = eb_sql.above(eb_sql.rate(con.sql('from "my units"'), "hits", "tries"), 0.3)
    con.execute("""delete from "my units" where region = 'north'""")
    expected = eb_sql.rate(units[units.region != "north"], "hits", "tries")
    for relation in (by_name, chained):
        np.testing.assert_allclose(relation.order("id").df().eb_high, expected.eb_high)
    assert con.execute("select table_name from information_schema.tables").fetchall() == [
        ("my units",)
    ]
    with pytest.raises(eb_sql.Error, match="nits"):
        eb_sql.rate("unit", "hits", "tries", con=con)


@pytest.mark.parametrize("suffix", [".csv", ".parquet", ".jsonl", ".xlsx", ".duckdb"])
def test_a_file_gives_pandas(units, tmp_path, suffix):
    path = tmp_path / f"units{suffix}"
    if suffix == ".duckdb":
        with duckdb.connect(path) as con:
            con.from_df(units).create("units")
    else:
        eb_sql.write(units, path)
    assert_frame_equal(eb_sql.rate(path, "hits", "tries"), eb_sql.rate(units, "hits", "tries"))
    assert_frame_equal(
        eb_sql.mean_by(str(path), "team", "score"), eb_sql.mean_by(units, "team", "score")
    )


@pytest.mark.parametrize("kind", [pd.DataFrame, pl.DataFrame, pa.table])
def test_durations_as_keys(units, kind):
    waits = pd.to_timedelta(units.team.where(units.team > 0) % 3 * 1000.5, unit="h")
    source = kind(units[["hits", "tries"]].assign(wait=waits))
    expected = sorted(waits.dropna().unique())
    for result in (
        eb_sql.count_by(source, "wait", "hits", "tries"),
        eb_sql.rate_prior(source, "hits", "tries", per="wait"),
    ):
        assert sorted(pa.table(result)["wait"].drop_null().to_pylist()) == expected
    assert len(eb_sql.rate(source, "hits", "tries", per="wait")) == len(units)
