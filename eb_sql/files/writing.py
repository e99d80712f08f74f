"""Write a table to a file, whole or not at all."""

import csv
import datetime
import io
import math
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from decimal import Decimal
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

from eb_sql.errors import Error
from eb_sql.files import FORMATS
from eb_sql.names import literal

_DELIMITERS = {".csv": ",", ".tsv": "\t"}
_JSON = {
    ".json": "format json, array true",
    ".jsonl": "format json",
    ".ndjson": "format json",
}
SUFFIXES = [*_DELIMITERS, *_JSON, ".parquet", ".xlsx"]

_EXCEL_ROWS, _EXCEL_COLUMNS, _EXCEL_CHARACTERS, _EXCEL_DIGITS = 1_048_575, 16_384, 32_767, 15


def check_destination(
    path: str | PathLike[str], inputs: Iterable[str | PathLike[str]], suffixes: list[str]
) -> None:
    """Refuse a destination that cannot or must not be written, before any work is done."""
    path = Path(path)
    if path.exists() and any(Path(other).exists() and path.samefile(other) for other in inputs):
        raise Error(f"{str(path)!r} is an input, and is never overwritten. Choose another name.")
    if path.suffix.lower() not in suffixes:
        raise Error(f"cannot write {str(path)!r}: its name must end in {', '.join(suffixes)}.")
    if not path.parent.is_dir():
        raise Error(f"cannot write {str(path)!r}: there is no folder {str(path.parent)!r}.")
    if path.exists() and not path.is_file():
        raise Error(f"cannot write {str(path)!r}: it is not an ordinary file.")


@contextmanager
def whole(path: str | PathLike[str]) -> Iterator[Path]:
    """A draft to write, which takes the place of `path` only if nothing goes wrong."""
    target = Path(path).resolve()
    try:
        with TemporaryDirectory(dir=target.parent, prefix=".eb-sql-") as folder:
            draft = Path(folder) / target.name
            yield draft
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
    except (OSError, duckdb.IOException) as error:
        reason = getattr(error, "strerror", None) or str(error).splitlines()[0]
        raise Error(f"cannot write {str(path)!r}: {reason}") from None


def write(table: pa.Table, path: str | PathLike[str]) -> None:
    """Write `table` in the format that the name's ending gives."""
    check_destination(path, [], SUFFIXES)
    suffix = Path(path).suffix.lower()
    with whole(path) as draft:
        if FORMATS[suffix] == "parquet":
            pq.write_table(_distinct_names(table), draft, use_dictionary=_text_columns(table))
        elif FORMATS[suffix] == "excel":
            _write_excel(table, draft)
        else:
            with duckdb.connect() as con:
                con.execute("set enable_progress_bar = false")
                con.register("result", _distinct_names(table))
                options = _JSON.get(suffix) or _delimited(table, _DELIMITERS[suffix])
                con.execute(f"copy result to {literal(str(draft))} ({options})")


def _delimited(table: pa.Table, delimiter: str) -> str:
    """Options for COPY, with our own header: DuckDB's would rename N if there is also an n."""
    header = io.StringIO()
    csv.writer(header, delimiter=delimiter, lineterminator="\n").writerow(table.column_names)
    prefix = header.getvalue() if len(table) else header.getvalue()[:-1]  # the suffix ends a line
    return (
        f"format csv, delimiter {literal(delimiter)}, header false, "
        f"prefix {literal(prefix)}, suffix '\n'"
    )


def _text_columns(table: pa.Table) -> list[str]:
    return [field.name for field in table.schema if not pa.types.is_floating(field.type)]


def _distinct_names(table: pa.Table) -> pa.Table:
    names: list[str] = []
    for name in table.column_names:
        while name in names:
            name += "_"
        names.append(name)
    return table.rename_columns(names)


def _write_excel(table: pa.Table, path: Path) -> None:
    import xlsxwriter

    if table.num_rows > _EXCEL_ROWS or table.num_columns > _EXCEL_COLUMNS:
        raise Error(
            f"a sheet holds {_EXCEL_ROWS:,} rows of {_EXCEL_COLUMNS:,} columns, and the result has "
            f"{table.num_rows:,} of {table.num_columns:,}. Write CSV or Parquet instead."
        )
    options = {"constant_memory": True, "remove_timezone": True, "tmpdir": str(path.parent)}
    with xlsxwriter.Workbook(path, options) as book:
        sheet = book.add_worksheet("eb_sql")
        sheet.freeze_panes(1, 0)
        formats: dict[type, Any] = {
            datetime.date: book.add_format({"num_format": "yyyy-mm-dd"}),
            datetime.datetime: book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"}),
        }
        for column, name in enumerate(table.column_names):
            sheet.set_column(column, column, min(max(len(name) + 2, 12), 40))
            _write_cell(sheet, 0, column, name, formats)
        rows = (
            values
            for batch in table.to_batches(10_000)
            for values in zip(*(column.to_pylist() for column in batch.columns), strict=True)
        )
        for row, values in enumerate(rows, start=1):
            for column, value in enumerate(values):
                if value is not None:
                    _write_cell(sheet, row, column, value, formats)


def _write_cell(sheet: Any, row: int, column: int, value: object, formats: dict[type, Any]) -> None:
    """Text never becomes a formula, nor a long integer a rounded one."""
    if isinstance(value, bool):
        sheet.write_boolean(row, column, value)
    elif (isinstance(value, float) and math.isfinite(value)) or (
        isinstance(value, int | Decimal) and abs(value) < 10**_EXCEL_DIGITS
    ):
        sheet.write_number(row, column, value)
    elif isinstance(value, datetime.date) and value.year >= 1900:
        kind = datetime.datetime if isinstance(value, datetime.datetime) else datetime.date
        sheet.write_datetime(row, column, value, formats[kind])
    elif len(text := str(value)) > _EXCEL_CHARACTERS:
        raise Error(f"row {row:,} has more text than a cell holds. Write CSV or Parquet instead.")
    elif text.startswith("<r>"):  # XlsxWriter would take this for its own markup
        sheet.write_rich_string(row, column, text[0], text[1], text[2:])
    else:
        sheet.write_string(row, column, text)
