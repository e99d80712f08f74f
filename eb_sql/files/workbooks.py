"""Read a sheet of an Excel or OpenDocument workbook."""

from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv
from python_calamine import CalamineError, CalamineWorkbook, CellError

from eb_sql.errors import Error, listed, suggestion
from eb_sql.files import File, setting
from eb_sql.files.grids import HEADER_WITHIN, Block, find_header


def blocks(file: File, wanted: Collection[str]) -> Iterator[Block]:
    """The rows of a workbook's sheet. A column keeps its type if all its cells agree."""
    has_merges = Path(file.path).suffix.lower() != ".ods"  # the reader cannot see them there
    try:
        with Path(file.path).open("rb") as stream:
            book = CalamineWorkbook.from_filelike(stream)
        if file.sheet is not None and file.sheet not in book.sheet_names:
            raise Error(
                f"there is no sheet {file.sheet!r}. {suggestion(file.sheet, book.sheet_names)}"
            )
        names = book.sheet_names if file.sheet is None else [file.sheet]
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=has_merges) for name in names
        }
    except CalamineError as error:
        raise Error(f"this is not a workbook that can be read ({error}).") from None
    headers = {
        name: find_header(sheet.to_python(skip_empty_area=False, nrows=HEADER_WITHIN), wanted)
        for name, sheet in sheets.items()
    }
    best = max(headers, key=headers.__getitem__)
    if not headers[best].width:
        raise Error("the sheet is empty.")
    rivals = [name for name, h in headers.items() if h.width and h.matches == headers[best].matches]
    if len(rivals) > 1:
        raise Error(f"the sheets {listed(rivals)} fit equally. Choose: {setting('sheet', best)}.")
    index = headers[best].index
    cells: list[list[Any]] = sheets[best].to_python(skip_empty_area=False, preserve_errors=True)
    # A label merged down several rows belongs to each of them.
    for (top, left), (bottom, _) in sheets[best].merged_cell_ranges if has_merges else []:
        for row in cells[top + 1 : bottom + 1]:
            row[left : left + 1] = cells[top][left : left + 1]
    header, *rows = cells[index:]
    columns = [_typed([row[i] for row in rows]) for i in range(len(header))]
    table = pa.table(columns, names=[str(_value(name)).strip() for name in header])
    yield Block(table, np.arange(len(rows)) + index + 2)


def _value(cell: object) -> object:
    if isinstance(cell, CellError):
        return cell.value
    return (
        int(cell) if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53 else cell
    )


def _typed(cells: list[Any]) -> pa.Array:
    values = [None if cell == "" else _value(cell) for cell in cells]
    kinds = set(map(type, values)) - {type(None)}
    if len(kinds) == 1 or kinds == {int, float}:
        return pa.array(values)
    return pa.array([None if value is None else str(value) for value in values], pa.string())
