"""Find columns by name, and write users' names and values into SQL as names and values."""

import re
import unicodedata
from collections.abc import Sequence

from eb_sql.errors import Error, listed, suggestion


def quote(name: str) -> str:
    """A SQL identifier."""
    return '"' + name.replace('"', '""') + '"'


def literal(text: str) -> str:
    """A SQL string."""
    return "'" + text.replace("'", "''") + "'"


def folded(name: str) -> str:
    """A name without its case, spacing and accent encoding, so that `At Bats` is `at_bats`."""
    return re.sub(r"[\s_]+", "_", unicodedata.normalize("NFKC", name).strip().casefold())


def is_amount(text: str) -> bool:
    """Whether the text is a number with a currency or percent sign, such as $5 or 10%."""
    bare = "".join(c for c in text if c != "%" and unicodedata.category(c) != "Sc")
    return bare != text and bool(re.fullmatch(r"[-+(\s]*[.,]?\d[\d.,'\s]*\)?", bare))


def position(name: str, columns: Sequence[str]) -> int:
    """Where the column called `name` stands: the exact spelling, or else the only one like it."""
    found = [index for index, column in enumerate(columns) if column == name] or [
        index for index, column in enumerate(columns) if folded(column) == folded(name)
    ]
    if not found:
        raise Error(f"there is no column {name!r}. {suggestion(name, columns)}")
    if len(found) > 1:
        alike = listed(columns[index] for index in found)
        raise Error(f"{name!r} could be any of the columns {alike}. Rename all but one.")
    return found[0]
