"""The Python functions, on Spark DataFrames."""

import subprocess
import sys

import pytest
from pyspark.sql import DataFrame

import eb_sql
from eb_sql import spark as on_spark
from tests.engines import servers
from tests.engines.tables import INPUTS, arrow, assert_same, ordinary


def compare(session, function, table, *priors, order="id", **arguments):
    table = arrow(table)
    result = function(session.createDataFrame(table), *priors, **arguments)
    assert isinstance(result, DataFrame)
    priors = [prior.toArrow() if isinstance(prior, DataFrame) else prior for prior in priors]
    expected = function(table, *priors, **arguments)
    assert_same(result.toArrow().to_pandas(), expected.to_pandas(), order)
    return result


@pytest.fixture
def session(spark):
    """With the analyser's own limit, as a user's session has."""
    key, value = spark.macros.spark_setting()
    spark.session.conf.unset(key)
    yield spark.session
    assert spark.session.conf.get(key) == "100"
    spark.session.conf.set(key, value)


def test_moments_start_no_job_and_leave_nothing_behind(session):
    frame = session.createDataFrame(arrow(ordinary("effect"))).cache()
    tracker, views = session.sparkContext.statusTracker(), session.catalog.listTables()
    jobs = tracker.getJobIdsForGroup()
    result = eb_sql.effect(frame, "y", "se", per="g")
    assert tracker.getJobIdsForGroup() == jobs
    assert session.catalog.listTables() == views
    assert frame.storageLevel.useMemory
    assert result.where("eb_low < eb_high").count() == 80


def test_a_view_remembers_the_setting(spark, session):
    key, value = spark.macros.spark_setting()
    query = spark.sql("rate", "range(9)", successes="id", trials="20")
    session.conf.set(key, value)
    session.sql(f"create view rates as {query}")
    session.conf.unset(key)
    assert session.table("rates").where("eb_low < eb_high").count() == 9


def test_names_and_values_stay_text(session):
    names = {"shop": "a.b `c` {d}", "g": "it's \\"}
    table = ordinary("effect").rename(columns=names).replace("it's [plain]", "\\' ${env:HOME}")
    options = {"value": "y", "fit_where": {names["g"]: "\\' ${env:HOME}"}}
    compare(session, eb_sql.mean_by, table, unit=names["shop"], order=names["shop"], **options)


@pytest.mark.parametrize(("family", "method"), [("rate", "mle"), ("effect", "reml")])
def test_likelihood(session, family, method):
    options = {**INPUTS[family], "per": ["g", "fit"], "method": method}
    compare(session, getattr(eb_sql, family), ordinary(family), **options)


def test_a_regression_with_a_category(session):
    table = ordinary("effect").assign(kind=lambda t: t.town.map("it's {}".format))
    options = {**INPUTS["effect"], "per": "g"}
    fit = {"covariates": ["z", "kind"], "volume": True, "order": ["eb_segment", "term"]}
    priors = compare(session, eb_sql.effect_regression_prior, table, **options, **fit)
    compare(session, eb_sql.effect_regression_apply, table, priors, **options)


def test_a_regression_of_rates(session):
    compare(session, eb_sql.rate_regression, ordinary("rate"), **INPUTS["rate"], covariates="z")


def test_a_prior_file_from_duckdb(session, tmp_path):
    table, path = ordinary("effect"), tmp_path / "prior.csv"
    eb_sql.write(eb_sql.effect_prior(table, "y", "se", per="g"), path)
    result = compare(session, eb_sql.effect_apply, table, path, **INPUTS["effect"], per="g")
    assert eb_sql.above(result, 3).where("eb_prob > 0.5").count() > 10


def test_nesting(session):
    compare(session, eb_sql.effect_nested, ordinary("effect"), **INPUTS["effect"], parent="shop")


def test_only_a_bounded_summary_reaches_the_driver(session, monkeypatch):
    monkeypatch.setattr(on_spark, "MOST_SUMMARY_ROWS", 10)
    rows = session.range(5000).selectExpr("id % 10 as x", "20 as n", "id")
    assert eb_sql.rate_prior(rows, "x", "n", method="mle").first().units == 5000
    with pytest.raises(eb_sql.Error, match=r"over 10 distinct units.*'moments'"):
        eb_sql.count_prior(rows, "id", "n", method="mle")
    with pytest.raises(eb_sql.Error, match=r"^in \d+ rows, successes exceed.*estimates$"):
        eb_sql.rate_prior(rows, "n", "x", method="mle")


def test_refusals(session):
    rows = session.range(3)
    with pytest.raises(eb_sql.Error, match="no column 'ids'"):
        eb_sql.rate(rows, "ids", "id")
    with pytest.raises(eb_sql.Error, match="only on DuckDB"):
        eb_sql.rank(rows)
    with pytest.raises(eb_sql.Error, match="must name a column"):
        eb_sql.rate(rows, "id", "id", fit_where=[True] * 3)


def on_two_executors():
    with servers.spark("local-cluster[2,1,1024]") as session:
        table = ordinary("rate", 300).eval("won = x > 0.15 * n")
        compare(session, eb_sql.rate_by, table, unit="shop", outcome="won", order="shop")
        assert len(session.sparkContext._jsc.sc().statusTracker().getExecutorInfos()) == 3


def test_separate_executor_processes():
    """In a process of its own, because a process can have only one Spark context."""
    code = f"from {__name__} import on_two_executors; on_two_executors()"
    subprocess.run([sys.executable, "-c", code], check=True)
