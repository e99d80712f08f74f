"""The one exception that bad input raises."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

import duckdb


class Error(ValueError):
    """The data, a file or an argument cannot be used. The message says why and what to do."""


@contextmanager
def plain_errors() -> Iterator[None]:
    """Turn a refusal raised in SQL or in a template into an `Error` with only our own words."""
    try:
        yield
    except (duckdb.Error, ValueError) as error:
        ours = re.search(r"eb_sql: (.*)", str(error).split("\n\nLINE ")[0], flags=re.DOTALL)
        if ours is None or isinstance(error, Error):
            raise
        raise Error(ours[1].strip()) from None


def listed(names: Iterable[object], most: int = 12) -> str:
    """The first few names, quoted, for a message."""
    shown = [repr(name) for name in names]
    rest = f" and {len(shown) - most} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + rest


def suggestion(name: str, choices: Iterable[str]) -> str:
    """A sentence that offers the nearest of `choices`, or else lists them."""
    by_folded = {choice.casefold(): choice for choice in choices}
    if nearest := get_close_matches(name.casefold(), by_folded, n=1):
        return f"Did you mean {by_folded[nearest[0]]!r}?"
    return f"Choose from {listed(by_folded.values())}." if by_folded else "There are none."
