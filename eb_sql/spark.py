"""Run a call on a Spark DataFrame. The result is lazy, and the rows stay on the cluster."""

import re
import uuid
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import Any

import duckdb
import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession

from eb_sql import covariates, sources
from eb_sql.call import Call
from eb_sql.errors import Error, plain_errors
from eb_sql.names import position
from eb_sql.scope import Scope
from eb_sql.templates import Macros, tidy

MOST_SUMMARY_ROWS = 5_000_000

_SPELLING = Macros("spark")
_TYPES = {"long": "bigint", "short": "smallint", "byte": "tinyint"}


@dataclass(frozen=True)
class SparkScope(Scope):
    """The columns of a DataFrame."""

    relation: Any

    def column(self, name: str) -> str:
        return str(_SPELLING.identifier(self.name(name)))

    def literal(self, text: str) -> str:
        return str(_SPELLING.literal(text))

    def type(self, name: str) -> str:
        kind = self.relation.schema[position(name, self.relation.columns)].dataType.typeName()
        return str(_TYPES.get(kind, kind))

    def has_row(self, where: str) -> bool:
        return not self.relation.filter(where).isEmpty()

    def values(self, column: str, where: str = "true", most: int = 1000) -> list[str]:
        rows = self.relation.filter(f"{column} is not null and ({where})")
        lowest = rows.selectExpr(f"{column} as value").distinct().orderBy("value").limit(most)
        return [value for (value,) in lowest.selectExpr("cast(value as string)").collect()]


@dataclass
class _Fit:
    """Stands in for the stage that Spark cannot run: a fit by likelihood."""

    marker: str = field(default_factory=lambda: f"eb_sql_{uuid.uuid4().hex}")
    stage: tuple[str, list[str], list[str]] | None = None

    def __call__(self, name: str, tables: list[str], settings: list[str]) -> str:
        self.stage = name, tables, settings
        return self.marker


def run(call: Call) -> DataFrame:
    session = call.source.sparkSession
    with _opened(call) as (con, priors, arguments), ExitStack() as views:
        tables = [call.source]
        if priors is not None:  # as text, which the macros accept, since Spark lacks some types
            as_text = priors.project("cast(columns(*) as varchar)")
            tables.append(session.createDataFrame(as_text.to_arrow_table()))

        def keep(query: str) -> str:
            kept = session.createDataFrame(_collected(_sql(session, query)))
            return views.enter_context(_view(kept))

        names, fit = [views.enter_context(_view(table)) for table in tables], _Fit()
        query = _query(call, names, arguments, eb_sql_fit=fit, eb_sql_keep=keep)
        if fit.stage:
            fitted = views.enter_context(_view(_fitted(session, con, query, fit)))
            query = query.replace(fit.marker, f"select * from {fitted}")
        if call.name.endswith("_regression_prior"):
            query = covariates.with_baselines(query, arguments["covariates"], _SPELLING.literal)
        return _sql(session, query)


def written_out(call: Call) -> str:
    with _opened(call) as (_, priors, arguments):
        return _query(call, ["source"] if priors is None else ["source", "priors"], arguments)


@contextmanager
def _opened(
    call: Call,
) -> Iterator[tuple[duckdb.DuckDBPyConnection, duckdb.DuckDBPyRelation | None, dict[str, Any]]]:
    """A connection on the driver, the call's stored priors, and the macro's other arguments."""
    if type(call.source).__module__.startswith("pyspark.sql.connect"):
        raise Error("Spark Connect is not supported. Use a classic session, or the dbt package.")
    if call.con is not None:
        raise Error("con is for DuckDB's tables, and this is a Spark DataFrame. Leave it out.")
    if not isinstance(call.given.get("fit_where", ""), str | Mapping):
        raise Error("the rows of a Spark DataFrame have no order, so fit_where must name a column.")
    with plain_errors(), sources.private_connection() as con:
        priors = call.given.get("priors")
        if priors is not None:
            priors = _collected(priors) if isinstance(priors, DataFrame) else priors
            priors = sources.open_priors(sources.identify(priors, None), con)
        yield con, priors, call.arguments(SparkScope(call.source), priors)


def _query(call: Call, tables: list[str], arguments: dict[str, Any], **variables: object) -> str:
    return tidy(getattr(Macros("spark", variables), call.name)(*tables, **arguments))


def _fitted(
    session: SparkSession, con: duckdb.DuckDBPyConnection, query: str, fit: _Fit
) -> DataFrame:
    """Run the stage in DuckDB, on the summaries that the earlier steps of `query` define."""
    assert fit.stage
    name, tables, settings = fit.stage
    earlier = query.partition(fit.marker)[0] + "select 1)"
    summaries = {t: _collected(_sql(session, f"{earlier} select * from {t}")) for t in tables}
    for table, summary in summaries.items():
        con.register(f"spark_{table}", summary)
    steps = {table: f"from spark_{table}" for table in tables}
    if "eb__cells" in tables:  # Spark knows a cell by its covariates, and DuckDB by a number
        con.execute(
            "create temp table cells as"
            " select *, row_number() over () as number from spark_eb__cells"
        )
        steps["eb__cells"] = "select * exclude (number) replace (number as cell) from cells"
        steps["eb__units"] = (
            "select units.* replace (number as segment) from spark_eb__units as units"
            " join cells on units.segment is not distinct from cell"
        )
    defined = ", ".join(f"{table} as ({step})" for table, step in steps.items())
    fitted = con.sql(f"with {defined} {Macros('duckdb').stage(name, tables, settings)}")
    return session.createDataFrame(fitted.to_arrow_table())


def _collected(summary: DataFrame) -> pa.Table:
    try:
        table = summary.limit(MOST_SUMMARY_ROWS + 1).toArrow()
    except Exception as error:
        if ours := re.search(r"eb_sql: (.*?)(?: SQLSTATE|$)", str(error), flags=re.MULTILINE):
            raise Error(ours[1]) from None
        raise
    if len(table) > MOST_SUMMARY_ROWS:
        raise Error(
            f"this would bring over {MOST_SUMMARY_ROWS:,} distinct units, parents or priors to the "
            "driver. Use method 'moments', or fit the prior on a sample and apply it."
        )
    return table


@contextmanager
def _view(frame: DataFrame) -> Iterator[str]:
    name = f"eb_sql_{uuid.uuid4().hex}"
    frame.createTempView(name)
    try:
        yield name
    finally:
        frame.limit(0).createOrReplaceTempView(name)  # dropping it as it is would uncache `frame`
        frame.sparkSession.catalog.dropTempView(name)


def _sql(session: SparkSession, query: str) -> DataFrame:
    """Spark resolves a query when it is made, so the setting is needed only for that long."""
    key, value = _SPELLING.spark_setting()
    before = session.conf.get(key)
    session.conf.set(key, value)
    try:
        return session.sql(query)
    finally:
        session.conf.set(key, str(before))
