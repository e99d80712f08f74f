"""Read and write tables as people save them, for the functions and the command line alike."""

import shlex
from dataclasses import KW_ONLY, dataclass
from os import PathLike
from typing import Literal

from eb_sql.errors import Error

Format = Literal["csv", "tsv", "parquet", "json", "jsonl", "excel", "duckdb"]

FORMATS: dict[str, Format] = {
    ".csv": "csv",
    ".txt": "csv",
    ".tsv": "tsv",
    ".tab": "tsv",
    ".parquet": "parquet",
    ".pq": "parquet",
    ".json": "json",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".xlsx": "excel",
    ".xlsm": "excel",
    ".xls": "excel",
    ".ods": "excel",
    ".duckdb": "duckdb",
    ".ddb": "duckdb",
    ".db": "duckdb",
}


@dataclass(frozen=True)
class File:
    """A file, with what cannot be told from its contents. A bare path is `File(path)`.

    Attributes:
        format: By default from the name's ending, or else CSV.
        encoding: Of delimited text. Default: UTF-8.
        delimiter: By default whichever of , ; | and tab finds the columns asked for.
        decimal: The decimal mark in numbers written as text. Default: a point.
        thousands: The mark between thousands in numbers written as text. Default: none.
        missing: A word that means "no value" in a number column, besides NA, N/A and NULL.
        totals: Whether to drop or keep a last row labelled Total, which is otherwise refused.
        sheet: Of a workbook, if several have the columns asked for.
        table: Of a DuckDB file, if it has several.
        as_text: Leave the other columns of delimited text as text, even those that are numbers.
    """

    path: str | PathLike[str]
    _: KW_ONLY
    format: Format | None = None
    encoding: str | None = None
    delimiter: str | None = None
    decimal: Literal[".", ","] | None = None
    thousands: str | None = None
    missing: str | None = None
    totals: Literal["drop", "keep"] | None = None
    sheet: str | None = None
    table: str | None = None
    as_text: bool = False

    def __post_init__(self) -> None:
        for name, allowed in [("decimal", (".", ",")), ("totals", ("drop", "keep"))]:
            if (value := getattr(self, name)) not in (None, *allowed):
                raise Error(f"{name} must be {allowed[0]!r} or {allowed[1]!r}, not {value!r}.")
        if self.delimiter is not None and not (
            len(self.delimiter) == 1 and self.delimiter.isascii()
        ):
            raise Error(f"delimiter must be one ASCII character, not {self.delimiter!r}.")
        if self.thousands is not None and (len(self.thousands) != 1 or self.thousands.isalnum()):
            raise Error(f"thousands must be one mark, such as ',', not {self.thousands!r}.")
        if self.thousands is not None and self.thousands == self.decimal:
            raise Error(f"{self.decimal!r} cannot mark both decimals and thousands.")
        try:
            "".encode(self.encoding or "utf-8")
        except LookupError:
            raise Error(f"there is no encoding {self.encoding!r}. Try cp1252 or utf-16.") from None


def setting(name: str, value: str) -> str:
    """How to give one of `File`'s settings, for a message."""
    return f"--{name} {shlex.quote(value)} (in Python, File(path, {name}={value!r}))"
