"""Find the table in delimited text or a spreadsheet, below any title and above any total."""

import csv
import io
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from eb_sql.errors import Error, listed, suggestion
from eb_sql.files import File, setting
from eb_sql.names import folded

_HEADER_WITHIN = 100  # rows


@dataclass(frozen=True)
class Block:
    """Some rows of a file, with the number that a spreadsheet would show beside each."""

    table: pa.Table
    rows: np.ndarray[Any, Any]


@dataclass(frozen=True, order=True)
class _Header:
    matches: int  # how many of the wanted names it has
    width: int
    index: int


def _header(rows: Sequence[Sequence[object]], wanted: Collection[str]) -> _Header:
    """The first row with most of the wanted names; failing any, the first well-filled row."""
    names = {folded(name) for name in wanted}
    filled = [[text for cell in row if (text := folded(str(cell)))] for row in rows]
    widest = max(map(len, filled), default=0)
    index = max(
        range(len(rows)),
        key=lambda i: (len(names.intersection(filled[i])), 2 * len(filled[i]) > widest),
        default=None,
    )
    if index is None:
        return _Header(0, 0, 0)
    return _Header(len(names.intersection(filled[index])), len(filled[index]), index)


def delimited(file: File, wanted: Collection[str]) -> Iterator[Block]:
    """The rows of a CSV or similar file, all as text."""
    encoding = file.encoding or "utf-8"
    with _text(file) as text:
        lines = list(islice(text, _HEADER_WITHIN))
    candidates = {
        mark: list(csv.reader(lines, delimiter=mark)) for mark in file.delimiter or ",;\t|"
    }
    delimiter = max(candidates, key=lambda mark: _header(candidates[mark], wanted))
    header = _header(candidates[delimiter], wanted)
    if not header.width:
        raise Error("the file is empty.")
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    names = [name.strip() for name in next(islice(reader, header.index, None))]
    spaced = all(name.startswith(" ") for name in candidates[delimiter][header.index][1:] or "-")
    metadata = {"delimiter": delimiter}
    ragged: list[Any] = []
    blank: list[int] = []

    def on_ragged_row(row: Any) -> str:
        if row.text.replace(delimiter, "").strip():
            ragged.append(row)
            return "error"
        blank.append(row.number)
        return "skip"

    def numbered(batches: Iterable[pa.RecordBatch]) -> Iterator[Block]:
        done = reader.line_num
        for batch in batches:
            span = np.arange(done + 1, done + 1 + len(batch) + len(blank))
            rows = np.setdiff1d(span, blank, assume_unique=True)[: len(batch)]
            done = rows[-1] if len(rows) else done
            yield Block(
                pa.table(batch).rename_columns(names).replace_schema_metadata(metadata), rows
            )

    keys = [str(index) for index in range(len(names))]
    empty = pa.RecordBatch.from_pylist([], pa.schema(dict.fromkeys(keys, pa.string())))
    yield from numbered([empty])
    if not "".join(lines[reader.line_num :]) and len(lines) < _HEADER_WITHIN:
        return
    try:
        yield from numbered(
            pyarrow.csv.open_csv(
                _unspaced(file, delimiter) if spaced else file.path,
                pyarrow.csv.ReadOptions(
                    use_threads=False,  # or else a ragged row has no number
                    block_size=1 << 22,
                    skip_rows=reader.line_num,
                    column_names=keys,
                    encoding="utf-8" if spaced else encoding,
                ),
                pyarrow.csv.ParseOptions(
                    delimiter=delimiter,
                    newlines_in_values=True,
                    ignore_empty_lines=False,
                    invalid_row_handler=on_ragged_row,
                ),
                pyarrow.csv.ConvertOptions(column_types=empty.schema),
            )
        )
    except pa.ArrowInvalid:
        if not ragged:
            raise
        row = ragged[0]
        raise Error(
            f"the header has {row.expected_columns} fields and row {row.number:,} has "
            f"{row.actual_columns}: {row.text[:60]!r}. Mend or remove that row; a value that "
            f"contains {delimiter!r} needs quotes."
        ) from None


def _text(file: File) -> io.TextIOWrapper:
    encoding = file.encoding or "utf-8"
    encoding = "utf-8-sig" if encoding.lower() in ("utf-8", "utf8") else encoding
    return io.TextIOWrapper(pa.input_stream(Path(file.path)), encoding=encoding, newline="")


def _unspaced(file: File, delimiter: str) -> io.BytesIO:
    """The file without the space after each separator, which hides quotes from Arrow."""
    out = io.StringIO()
    with _text(file) as text:
        rows = csv.reader(text, delimiter=delimiter, skipinitialspace=True)
        csv.writer(out, delimiter=delimiter).writerows(rows)
    return io.BytesIO(out.getvalue().encode())


def spreadsheet(file: File, wanted: Collection[str]) -> Iterator[Block]:
    """The rows of a workbook's sheet. A column keeps its type if all its cells agree."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with Path(file.path).open("rb") as stream:
            book = CalamineWorkbook.from_filelike(stream)
        if file.sheet is not None and file.sheet not in book.sheet_names:
            raise Error(
                f"there is no sheet {file.sheet!r}. {suggestion(file.sheet, book.sheet_names)}"
            )
        names = book.sheet_names if file.sheet is None else [file.sheet]
        sheets = {name: book.get_sheet_by_name(name) for name in names}
    except CalamineError as error:
        raise Error(f"this is not a workbook that can be read ({error}).") from None
    headers = {
        name: _header(sheet.to_python(skip_empty_area=False, nrows=_HEADER_WITHIN), wanted)
        for name, sheet in sheets.items()
    }
    best = max(headers, key=headers.__getitem__)
    if not headers[best].width:
        raise Error("the sheet is empty.")
    rivals = [name for name, h in headers.items() if h.width and h.matches == headers[best].matches]
    if len(rivals) > 1:
        raise Error(f"the sheets {listed(rivals)} fit equally. Choose: {setting('sheet', best)}.")
    index = headers[best].index
    header, *rows = sheets[best].to_python(skip_empty_area=False)[index:]
    columns = [_typed([row[i] for row in rows]) for i in range(len(header))]
    table = pa.table(columns, names=[str(_whole(name)).strip() for name in header])
    yield Block(table, np.arange(len(rows)) + index + 2)


def _whole(cell: object) -> object:
    return (
        int(cell) if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53 else cell
    )


def _typed(cells: list[Any]) -> pa.Array:
    values = [None if cell == "" else _whole(cell) for cell in cells]
    kinds = set(map(type, values)) - {type(None)}
    if len(kinds) == 1 or kinds == {int, float}:
        return pa.array(values)
    return pa.array([None if value is None else str(value) for value in values], pa.string())


def cleaned(blocks: Iterable[Block], file: File) -> Iterator[Block]:
    """Without stray spaces, blank rows or a row of totals. An empty cell becomes NULL."""
    held = None  # the latest block with rows, which may turn out to be the last
    for block in blocks:
        columns = [_trimmed(column) for column in block.table.columns]
        table = pa.table(columns, schema=block.table.schema)
        filled = reduce(pc.or_, (column.is_valid() for column in columns))
        if not pc.all(filled, min_count=0).as_py():
            block = Block(table.filter(filled), block.rows[filled.to_numpy()])
        else:
            block = Block(table, block.rows)
        if held is not None and len(held.rows) and len(block.rows):
            yield held
        if held is None or len(block.rows):
            held = block
    if held is not None:
        yield _checked_ending(held, file) if len(held.rows) else held


def _trimmed(column: pa.ChunkedArray) -> pa.ChunkedArray:
    is_text = pa.types.is_string(column.type)
    return without_empty(pc.utf8_trim_whitespace(column)) if is_text else column


def without_empty(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """The column with NULL in place of empty text."""
    if not pa.types.is_string(column.type):
        return column
    empty = pc.equal(pc.binary_length(column), 0)
    return pc.if_else(empty, None, column) if pc.any(empty).as_py() else column


def _checked_ending(block: Block, file: File) -> Block:
    table, row = block.table, block.rows[-1]
    cells = [column[-1].as_py() for column in table.columns]
    delimiter = (table.schema.metadata or {}).get(b"delimiter", b"").decode()
    lines = str(cells[-1]).splitlines()
    if delimiter and len(lines) > 1 and lines[-1].count(delimiter) == len(cells) - 1:
        raise Error(f"row {row:,} opens a quote that is never closed: {lines[0][:60]!r}.")
    for column, cell in zip(table.columns, cells, strict=True):
        is_label = isinstance(cell, str) and re.fullmatch(r"(grand )?(totals?|sum):?", cell.lower())
        if not is_label or pc.sum(pc.equal(column, cell)).as_py() > 1 or file.totals == "keep":
            continue
        if file.totals == "drop":
            return Block(table.slice(0, len(table) - 1), block.rows[:-1])
        raise Error(
            f"the last row, {row:,}, is labelled {cell!r} and would count as data. "
            f"Leave it out with {setting('totals', 'drop')}, or say 'keep'."
        )
    return block
