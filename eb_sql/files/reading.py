"""Read a file for a call, which says what it needs each column for."""

import csv
import glob
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from difflib import get_close_matches
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from eb_sql.errors import Error, listed, suggestion
from eb_sql.files import FORMATS, File, Format, delimited, grids, setting, workbooks
from eb_sql.files.cells import ColumnReader, lossless, warn_of_lookalikes
from eb_sql.files.grids import Block
from eb_sql.names import literal, position, quote
from eb_sql.options import Role

_TEXT_SETTINGS = {"decimal", "thousands", "missing"}
_SETTINGS: dict[Format, set[str]] = {
    "csv": _TEXT_SETTINGS | {"encoding", "delimiter", "totals"},
    "tsv": _TEXT_SETTINGS | {"encoding", "delimiter", "totals"},
    "excel": _TEXT_SETTINGS | {"sheet", "totals"},
    "json": _TEXT_SETTINGS,
    "jsonl": _TEXT_SETTINGS,
    "parquet": set(),
    "duckdb": {"table"},
}
_LABELS = ("eb_family", "eb_status", "eb_segment", "eb_per")

# Gives the unit and segment columns of a summary their types.
KeyTyper = Callable[[pa.Table, list[str]], pa.Table]


def read(file: File, uses: Mapping[str, Role]) -> pa.Table:
    """The whole table. Columns in `uses` must exist, and must hold what their role needs."""
    with _reading(file) as kind:
        if kind in ("parquet", "duckdb"):
            return _stored_table(file, kind)
        blocks = list(_blocks(file, kind, uses))
        table = pa.concat_tables(block.table for block in blocks)
        rows = np.concatenate([block.rows for block in blocks])
        readers = _readers(table, file, uses)
        columns, names = [], []
        for index, (name, column) in enumerate(zip(table.column_names, table.columns, strict=True)):
            if not name and column.null_count == len(column):
                continue  # what a separator at the end of each line leaves
            if index in readers and pa.types.is_string(column.type):
                text = grids.trimmed(column) if kind in ("json", "jsonl") else column
                column = readers[index].read(text, rows)
                readers[index].finish()
                warn_of_lookalikes(name, column)
            if kind in ("csv", "tsv") and pa.types.is_string(column.type):
                column = _inferred(column, readers.get(index), file)
            columns.append(column)
            names.append(name or f"column{index + 1}")
        return pa.table(columns, names=names)


def _inferred(text: pa.ChunkedArray, reader: ColumnReader | None, file: File) -> pa.ChunkedArray:
    if reader is not None:
        return lossless(text, whole_only=True)
    return text if file.as_text else lossless(text)


def read_priors(file: File) -> pa.Table:
    """A stored prior table. Its keys must not be trimmed, and the macros cast its numbers."""
    with _reading(file) as kind:
        if kind in ("parquet", "duckdb"):
            return _stored_table(file, kind)
        blocks = list(_blocks(file, kind, {"eb_format": "number"}, clean=False))
        table = pa.concat_tables(block.table for block in blocks)
        return pa.table([grids.without_empty(c) for c in table.columns], names=table.column_names)


@contextmanager
def scanned(
    file: File, uses: Mapping[str, Role], con: duckdb.DuckDBPyConnection, name: str
) -> Iterator[tuple[duckdb.DuckDBPyConnection, KeyTyper]]:
    """A connection (`con`, if it will do) on which the file is the view `name`.

    This is for results that summarise, so raw rows are never all in memory.
    """
    with ExitStack() as stack:
        with _reading(file) as kind:
            streams = kind in ("csv", "tsv") and "covariate" not in uses.values()
            if kind == "duckdb":
                con = stack.enter_context(duckdb.connect(str(file.path), read_only=True))
                con.execute(f"create temporary view {name} as from {_table_name(file, con)}")
            elif kind == "parquet" or streams:
                path = Path(file.path)
                if streams:
                    path = Path(stack.enter_context(TemporaryDirectory())) / "rows.parquet"
                    _spill(file, kind, uses, path)
                scan = f"read_parquet({_exactly(path)}, hive_partitioning = false)"
                con.execute(f"create temporary view {name} as from {scan}")
        if not (streams or kind in ("parquet", "duckdb")):
            con.register(name, read(file, uses))
        yield con, _whole_keys if streams else lambda table, _: table


def _whole_keys(table: pa.Table, keys: list[str]) -> pa.Table:
    for key in keys:
        warn_of_lookalikes(key, table[key])
        index = table.column_names.index(key)
        table = table.set_column(index, key, lossless(table[key], whole_only=True))
    return table


def _spill(file: File, kind: Format, uses: Mapping[str, Role], path: Path) -> None:
    """Copy the columns in use to a Parquet file, a block at a time."""
    with ExitStack() as stack:
        writer = None
        readers: dict[int, ColumnReader] = {}
        for block in _blocks(file, kind, uses):
            readers = readers or _readers(block.table, file, uses, results=False)
            columns = {}
            for index, reader in readers.items():
                column = reader.read(block.table.column(index), block.rows)
                is_text = pa.types.is_string(column.type)
                columns[block.table.column_names[index]] = (
                    column if is_text else column.cast(pa.float64(), safe=False)
                )
            table = pa.table(columns)
            writer = writer or stack.enter_context(
                pq.ParquetWriter(path, table.schema, use_dictionary=False, write_statistics=False)
            )
            writer.write_table(table)
        for reader in readers.values():
            reader.finish()


def _readers(
    table: pa.Table, file: File, uses: Mapping[str, Role], *, results: bool = True
) -> dict[int, ColumnReader]:
    """A reader for each column in use, and with `results` for the numbers of an earlier result."""
    names = table.column_names
    roles: dict[int, Role] = {
        index: "number"
        for index, name in enumerate(names)
        if results and name.startswith("eb_") and name not in _LABELS and "eb_estimate" in names
    }
    roles |= {position(name, names): role for name, role in uses.items()}
    delimiter = (table.schema.metadata or {}).get(b"delimiter", b"").decode()
    return {i: ColumnReader(names[i], role, file, delimiter) for i, role in roles.items()}


def _blocks(
    file: File, kind: Format, uses: Mapping[str, Role], *, clean: bool = True
) -> Iterator[Block]:
    if kind in ("json", "jsonl"):
        table = _json(Path(file.path))
        return iter([Block(table, np.arange(len(table)) + 1)])
    blocks = (workbooks if kind == "excel" else delimited).blocks(file, uses)
    return grids.cleaned(blocks, file) if clean else blocks


def _json(path: Path) -> pa.Table:
    """Records, in an array or one to a line. Text stays text, whatever it looks like."""
    with duckdb.connect() as con:
        found = con.sql(f"from read_json({_exactly(path)}, records = true, sample_size = -1)")
        kept = ("bigint", "double", "boolean", "list", "struct", "map")
        types = {
            name: str(kind) if kind.id in kept else "varchar"
            for name, kind in zip(found.columns, found.types, strict=True)
        }
        # Whole numbers too long for an integer are identifiers, which a double would round.
        for name in [name for name in types if types[name] == "DOUBLE"]:
            test = f"bool_and({quote(name)} % 1 = 0) and max(abs({quote(name)})) >= 2 ^ 63"
            if found.aggregate(test).fetchall() == [(True,)]:
                types[name] = "varchar"
        columns = ", ".join(f"{quote(name)}: {literal(kind)}" for name, kind in types.items())
        return con.sql(
            f"from read_json({_exactly(path)}, columns = {{{columns}}})"
        ).to_arrow_table()


def _stored_table(file: File, kind: Format) -> pa.Table:
    if kind == "parquet":
        return pq.ParquetFile(file.path).read().replace_schema_metadata()
    with duckdb.connect(str(file.path), read_only=True) as con:
        return con.sql(f"from {_table_name(file, con)}").to_arrow_table()


def _table_name(file: File, con: duckdb.DuckDBPyConnection) -> str:
    found = con.execute("select table_schema, table_name from information_schema.tables").fetchall()
    tables = {f"{s}.{t}".removeprefix("main."): f"{quote(s)}.{quote(t)}" for s, t in sorted(found)}
    if not tables:
        raise Error("the database has no tables.")
    if file.table is None and len(tables) > 1:
        first = next(iter(tables))
        raise Error(f"it has the tables {listed(tables)}. Choose: {setting('table', first)}.")
    wanted = (file.table or next(iter(tables))).removeprefix("main.")
    for name, quoted in tables.items():
        if name.lower() == wanted.lower():
            return quoted
    raise Error(f"there is no table {wanted!r}. {suggestion(wanted, tables)}")


def _exactly(path: Path) -> str:
    """A path as a SQL string that DuckDB will not take for a pattern."""
    return literal(glob.escape(str(path.absolute())))


@contextmanager
def _reading(file: File) -> Iterator[Format]:
    """The file's format. Whatever goes wrong inside becomes an `Error` that names the file."""
    path = Path(file.path)
    if not path.is_file():
        beside = [p.name for p in path.parent.glob("*") if p.suffix.lower() in FORMATS]
        nearest = get_close_matches(path.name, beside, n=1)
        hint = f" Did you mean {str(path.with_name(nearest[0]))!r}?" if nearest else ""
        raise Error(f"there is no file {str(path)!r}.{hint}")
    try:
        yield _checked_format(file)
    except Error as error:
        raise Error(f"{path.name}: {error}") from None
    except (UnicodeError, OSError, csv.Error, pa.ArrowException, duckdb.Error) as error:
        if isinstance(error, UnicodeError) or "invalid UTF8" in str(error):
            raise Error(
                f"{path.name}: this is not {file.encoding or 'UTF-8'} text. Give its encoding, "
                f"often cp1252 or utf-16: {setting('encoding', 'cp1252')}."
            ) from None
        if isinstance(error, duckdb.InterruptException):
            raise
        raise Error(f"{path.name} cannot be read: {str(error).splitlines()[0]}") from None


def _checked_format(file: File) -> Format:
    """The format, having made sure that each setting is valid and applies to it."""
    suffixes = reversed(Path(file.path).suffixes[-2:])
    kind = file.format or next(
        (FORMATS[s.lower()] for s in suffixes if s.lower() in FORMATS), "csv"
    )
    if kind not in _SETTINGS:
        raise Error(f"there is no format {kind!r}. {suggestion(kind, _SETTINGS)}")
    for name in sorted(set.union(*_SETTINGS.values()) - _SETTINGS[kind]):
        if getattr(file, name) is not None:
            raise Error(f"{name} does not apply to {kind} files.")
    return kind
