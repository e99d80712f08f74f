"""Find the table in delimited text or a spreadsheet, below any title and above any total."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from eb_sql.errors import Error
from eb_sql.files import File, setting
from eb_sql.names import folded

HEADER_WITHIN = 100  # rows


@dataclass(frozen=True)
class Block:
    """Some rows of a file, with the number that a spreadsheet would show beside each."""

    table: pa.Table
    rows: np.ndarray[Any, Any]


@dataclass(frozen=True, order=True)
class Header:
    matches: int  # how many of the wanted names it has
    width: int
    index: int


def find_header(rows: Sequence[Sequence[object]], wanted: Collection[str]) -> Header:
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
        return Header(0, 0, 0)
    return Header(len(names.intersection(filled[index])), len(filled[index]), index)


def cleaned(blocks: Iterable[Block], file: File) -> Iterator[Block]:
    """Without stray spaces, blank rows or a row of totals. An empty cell becomes NULL."""
    held = None  # the latest block with rows, which may turn out to be the last
    for block in blocks:
        columns = [trimmed(column) for column in block.table.columns]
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


def trimmed(column: pa.ChunkedArray) -> pa.ChunkedArray:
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
