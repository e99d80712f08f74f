"""Read CSV and its relatives as text, a block at a time."""

import csv
import io
from collections.abc import Collection, Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from eb_sql.errors import Error
from eb_sql.files import File
from eb_sql.files.grids import HEADER_WITHIN, Block, find_header


def blocks(file: File, wanted: Collection[str]) -> Iterator[Block]:
    """The rows of a CSV or similar file, all as text."""
    encoding = file.encoding or "utf-8"
    with _text(file) as text:
        lines = list(islice(text, HEADER_WITHIN))
    candidates = {
        mark: list(csv.reader(lines, delimiter=mark)) for mark in file.delimiter or ",;\t|"
    }
    delimiter = max(candidates, key=lambda mark: find_header(candidates[mark], wanted))
    header = find_header(candidates[delimiter], wanted)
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
    if not "".join(lines[reader.line_num :]) and len(lines) < HEADER_WITHIN:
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
