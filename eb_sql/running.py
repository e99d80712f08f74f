"""Run a call: on a private connection for frames and files, or lazily on the user's own."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import duckdb
import pyarrow as pa

from eb_sql import covariates, sources
from eb_sql.call import Call, macro_call, steps
from eb_sql.errors import Error, plain_errors
from eb_sql.files import File
from eb_sql.frames import to_pandas, with_durations
from eb_sql.names import quote
from eb_sql.sources import PRIORS, ROW, SOURCE, Source

_LARGE = 200_000  # rows


def run(call: Call) -> Any:
    """The result, as the same kind of table as the source; a file gives pandas."""
    if _on_spark(call):
        from eb_sql import spark

        return spark.run(call)
    result = run_to_arrow(call)
    is_file = isinstance(sources.identify(call.source, call.con), File)
    return to_pandas(result) if is_file else result


def run_to_arrow(call: Call) -> Any:
    """As `run`, except that a file gives an Arrow table."""
    with _opened(call) as (source, priors, arguments):
        tables = [SOURCE] if priors is None else [SOURCE, PRIORS]
        query = _steps(call, tables, arguments, source.quantile)
        if source.con is None:
            return sources.lazily(source.scope.relation, query, priors)
        if priors is not None:
            source.con.register(PRIORS, priors.to_arrow_table())
        if call.summarises:
            return _summary(call, source, _fetch(source.con, query, large=False))
        return _extended(source, query)


def _on_spark(call: Call) -> bool:
    return type(call.source).__module__.startswith("pyspark.sql")


def written_out(call: Call) -> str:
    if _on_spark(call):
        from eb_sql import spark

        return spark.written_out(call)
    with _opened(call) as (_, _, arguments):
        return _steps(call, _table_names(call), arguments, "sql")


def in_one_line(call: Call, positional: list[str]) -> str:
    with _opened(call) as (_, _, arguments):
        return macro_call(call.name, _table_names(call), arguments, positional)


@contextmanager
def _opened(call: Call) -> Iterator[tuple[Source, duckdb.DuckDBPyRelation | None, dict[str, Any]]]:
    """The call's source, its stored priors if it has any, and the macro's other arguments."""
    tables = {role: sources.identify(table, call.con) for role, table in _tables(call).items()}
    if call.con is not None and not any(isinstance(t, str) for t in _tables(call).values()):
        raise Error("con is for looking up table names, and this call has none. Leave it out.")
    mask = call.given.get("fit_where")
    if isinstance(mask, str | Mapping):
        mask = None

    with plain_errors(), sources.private_connection() as con:
        uses, priors, terms = call.uses(), None, {}
        if "priors" in tables:
            priors = sources.open_priors(tables["priors"], con)
            if "regression" in call.name:
                terms = covariates.stored_uses(priors, call.given)
                uses = terms | {name: role for name, role in uses.items() if role != "covariate"}
        with (
            covariates.explaining_terms(terms),
            sources.opened(tables["source"], con, uses, mask, rows=not call.summarises) as source,
        ):
            if mask is not None:
                call = replace(call, given={**call.given, "fit_where": sources.MASK})
            yield source, priors, call.arguments(source.scope, priors)


def _tables(call: Call) -> dict[str, Any]:
    return {"source": call.source} | {k: v for k, v in call.given.items() if k == "priors"}


def _table_names(call: Call) -> list[str]:
    return [sources.name_in_sql(table, role, call.con) for role, table in _tables(call).items()]


def _steps(call: Call, tables: list[str], arguments: dict[str, Any], quantile: str) -> str:
    query = steps(call.name, tables, arguments, quantile)
    if call.name.endswith("_regression_prior"):
        return covariates.with_baselines(query, arguments["covariates"])
    return query


def _summary(call: Call, source: Source, result: pa.Table) -> Any:
    """Finish a table of totals or priors, with its keys as the source had them."""
    columns = [] if call.judges else call.columns("unit") + call.columns("per")
    named = [source.scope.name(name) for name in columns]
    # A key that is called like one of the macro's own columns comes back as name_1.
    renamed = set(result.column_names) - set(named)
    keys = {f"{name}_1" if f"{name}_1" in renamed else name: name for name in named}
    table = source.typed(result, list(keys))
    if call.name.endswith("_by"):
        assert source.con is not None
        order = ", ".join(f"{quote(key)} asc nulls last" for key in keys)
        table = source.con.from_arrow(table).order(order).to_arrow_table()
    if source.frame is None:
        return table
    origins = {key: source.origins[name] for key, name in keys.items()}
    return source.frame.summary(with_durations(table, source.frame, origins), origins)


def _extended(source: Source, query: str) -> Any:
    """Fetch only the new columns, and put them in the order of the source's rows."""
    assert source.con is not None
    assert source.frame is not None
    sent = ", ".join(quote(name) for name in source.scope.relation.columns if name != ROW)
    size = len(source.frame.data)
    query = f"select * exclude ({sent}) from (\n{query}\n)" if sent else query
    result = _fetch(source.con, query, large=size > _LARGE)
    if len(result) != size:
        raise RuntimeError(f"{size} rows went in, and {len(result)} came out")
    return source.frame.extended(result.drop_columns(ROW), result[ROW].to_numpy())


def _fetch(con: duckdb.DuckDBPyConnection, query: str, *, large: bool) -> pa.Table:
    """A relation binds its query twice, and a table copies its rows: pay whichever is less."""
    if not large:
        con.execute(f"create temporary table eb_sql_result as {query}")
    return con.sql(query if large else "from eb_sql_result").to_arrow_table()
