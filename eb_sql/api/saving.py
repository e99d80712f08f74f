"""Save a result or a prior."""

from os import PathLike
from typing import Any


def write(table: Any, path: str | PathLike[str]) -> None:
    """Write a frame or a relation, whole or not at all. A named pandas index is kept.

    The name's ending gives the format: .csv, .tsv, .parquet, .json, .jsonl or .xlsx.
    """
    from eb_sql import frames
    from eb_sql.files import writing

    writing.write(frames.to_arrow(table), path)
