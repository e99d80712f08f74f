"""Present each kind of source (frame, file, relation or table name) to DuckDB."""

import os
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa

from eb_sql import udf
from eb_sql.errors import Error
from eb_sql.files import FORMATS, File, reading
from eb_sql.frames import ArrowFrame, Frame, frame_of, to_arrow
from eb_sql.names import literal, position, quote
from eb_sql.options import Role
from eb_sql.scope import Scope

SOURCE, PRIORS = "eb_sql_source", "eb_sql_priors"
ROW, MASK = "__row", "__fit_where"


@dataclass(frozen=True)
class Source:
    """An open source. Without `con` it is the user's own relation, and results stay lazy."""

    scope: Scope
    quantile: str = "auto"
    con: duckdb.DuckDBPyConnection | None = None
    frame: Frame | None = None
    # Where in the frame each column that DuckDB has came from.
    origins: Mapping[str, int] = field(default_factory=dict)
    typed: reading.KeyTyper = lambda table, _: table


def identify(source: Any, con: duckdb.DuckDBPyConnection | None) -> Any:
    """Resolve a string or a path to a `File` or a relation; leave other sources as they are."""
    if isinstance(source, str) and con is not None and not _is_file(source):
        try:
            return con.sql(f"select * from query_table({literal(source)})")
        except (duckdb.CatalogException, duckdb.ParserException, duckdb.BinderException) as error:
            raise Error(" ".join(str(error).split("\n\n")[0].split()[2:])) from None
    return File(source) if isinstance(source, str | os.PathLike) else source


def _is_file(name: str) -> bool:
    return bool(FORMATS.keys() & Path(name.lower()).suffixes) and Path(name).is_file()


def name_in_sql(source: Any, placeholder: str, con: duckdb.DuckDBPyConnection | None) -> str:
    """What printed SQL calls a source: its path or table name, if it has one."""
    if isinstance(file := identify(source, con), File):
        return literal(os.fspath(file.path))
    if isinstance(source, str):
        return source if '"' in source else ".".join(map(quote, source.split(".")))
    return placeholder


@contextmanager
def private_connection() -> Iterator[duckdb.DuckDBPyConnection]:
    """A connection for one call. Each has its own temporary objects, so threads do not meet."""
    with _private_database(os.getpid()).cursor() as con:
        con.execute("set enable_progress_bar = false")
        yield con


@cache
def _private_database(process: int) -> duckdb.DuckDBPyConnection:
    spill = Path(tempfile.gettempdir()) / f"eb_sql-{process}-{os.urandom(8).hex()}"
    database = duckdb.connect(config={"temp_directory": str(spill)})
    udf.register(database)
    return database


@contextmanager
def opened(
    source: Any, con: duckdb.DuckDBPyConnection, uses: Mapping[str, Role], mask: Any, *, rows: bool
) -> Iterator[Source]:
    """Open an identified source. `rows` says whether the result will carry its every row."""
    if isinstance(source, duckdb.DuckDBPyRelation):
        if mask is not None:
            raise Error("the rows of a relation have no order, so fit_where must name a column.")
        [(route,)] = over(source, "select getvariable('eb_sql_quantile')").fetchall()
        yield Source(Scope(source), route or "sql")
    elif not isinstance(source, File):
        yield _register(frame_of(source), con, uses, mask, rows=rows)
    elif rows or mask is not None:
        yield _register(ArrowFrame(reading.read(source, uses)), con, uses, mask, rows=rows)
    else:
        with reading.scanned(source, uses, con, SOURCE) as (reader, typed):
            route = "auto" if reader is con else "sql"
            yield Source(Scope(reader.table(SOURCE)), route, reader, typed=typed)


def _register(
    frame: Frame, con: duckdb.DuckDBPyConnection, uses: Mapping[str, Role], mask: Any, *, rows: bool
) -> Source:
    """Send DuckDB only the columns in use, and any earlier results, which the macros look at."""
    names = frame.names
    used = {name: position(name, names) for name in sorted(uses, key=lambda n: uses[n] != "key")}
    earlier = [index for index, name in enumerate(names) if rows and name.lower().startswith("eb_")]
    sent: dict[int, str] = {}
    for index in dict.fromkeys([*used.values(), *earlier]):
        name = names[index]
        while not name or name.lower() in [ROW, MASK, *map(str.lower, sent.values())]:
            name += "_"  # DuckDB cannot tell n from N
        sent[index] = name
    columns = {name: frame.column(index) for index, name in sent.items()}
    if rows:
        columns[ROW] = pa.array(np.arange(len(frame.data)))
    if mask is not None:
        columns[MASK] = frame.mask(mask)
    # DuckDB gives each batch to one thread.
    table = pa.table(columns)
    con.register(SOURCE, pa.Table.from_batches(table.to_batches(122_880), table.schema))

    categories = frozenset(f.name for f in table.schema if pa.types.is_dictionary(f.type))
    aliases = {name: sent[index] for name, index in used.items()}
    scope = Scope(con.table(SOURCE), aliases, categories)
    return Source(scope, con=con, frame=frame, origins={name: i for i, name in sent.items()})


def open_priors(priors: Any, con: duckdb.DuckDBPyConnection) -> duckdb.DuckDBPyRelation:
    """Read an identified prior table, which is small, into the private connection."""
    return con.from_arrow(
        reading.read_priors(priors) if isinstance(priors, File) else to_arrow(priors)
    )


def lazily(
    relation: duckdb.DuckDBPyRelation, query: str, priors: duckdb.DuckDBPyRelation | None
) -> duckdb.DuckDBPyRelation:
    """`query` over the user's relation. Priors travel in its text, so nothing is registered."""
    if priors is not None:
        types = zip(priors.columns, priors.types, strict=True)
        fields = ", ".join(f"{quote(name)} {kind}" for name, kind in types).replace('"NULL"', "int")
        packed = priors.set_alias("eb__prior").aggregate("to_json(list(eb__prior))::varchar")
        [(rows,)] = packed.fetchall()
        unpacked = f"select unnest({literal(rows or '[]')}::json::struct({fields})[]) as prior"
        query = f"with {PRIORS} as (select prior.* from ({unpacked})) select * from (\n{query}\n)"
    result: duckdb.DuckDBPyRelation = over(relation, query)
    return result


def over(eb_sql_source: Any, query: str) -> Any:
    """A lazy relation for `query`, in which SOURCE stands for the given relation."""
    if not duckdb.__version__.startswith("1."):
        return eb_sql_source.query(SOURCE, query)
    # DuckDB 1 leaves a view behind, which the next call would replace under this result. So let
    # it find the relation as a Python variable, which it keeps with the result, and drop the view.
    try:
        return eb_sql_source.query("eb_sql_unused", query)
    finally:
        eb_sql_source.query("eb_sql_unused", "drop view temp.eb_sql_unused")
