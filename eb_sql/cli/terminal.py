"""What a person at a terminal sees: a table that fits, and signs of life during a long run."""

import shutil
import sys
import threading
import time
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any, Self

import pyarrow as pa

from eb_sql.names import folded
from eb_sql.options import Role

_ROWS, _CELL = 40, 24
# Most wanted first; the rest are shown as far as there is room.
_MAIN = ["eb_estimate", "eb_prob", "eb_rank", "eb_prob_top", "eb_prob_better", "eb_diff"]
_MAIN += ["term", "coefficient", "se", "prior_mean", "prior_sd", "status"]
_MAIN += ["eb_low", "eb_high", "eb_raw", "eb_qvalue", "eb_n"]


def table(columns: Mapping[str, Sequence[object]]) -> str:
    """Aligned text: words to the left, numbers to the right."""
    cells = [_column(name, values) for name, values in columns.items()]
    return "\n".join("  ".join(row).rstrip() for row in zip(*cells, strict=True))


def overview(result: pa.Table, uses: Mapping[str, Role]) -> str:
    """The rows and columns of a result that fit on a screen, and a note of what was left out."""
    names = result.column_names
    ranked = "eb_rank" in names
    columns = (result.sort_by("eb_rank") if ranked else result).slice(0, _ROWS).to_pydict()
    troubled = "eb_status" in names and result["eb_status"].unique().to_pylist() != ["ok"]
    roles = {folded(name): role for name, role in uses.items()}
    inputs = [name for name in names if folded(name) in roles]
    keys = [name for name in inputs if roles[folded(name)] == "key"]
    labels = [name for name in names if not name.startswith("eb_") and name not in _MAIN]
    wanted = [
        *labels[:1],
        *keys,
        *_MAIN,
        *(["eb_status"] if troubled else []),
        *inputs,
        "eb_weight",
    ]
    room, shown = shutil.get_terminal_size().columns + 2, set()
    for name in dict.fromkeys(wanted + labels + names):
        width = _width(_column(name, columns[name])[0]) + 2 if name in columns else room + 1
        if width <= room or (name == "eb_status" and troubled):
            shown.add(name)
            room -= width
    text = table({name: values for name, values in columns.items() if name in shown})
    if len(shown) == len(names) and len(result) <= _ROWS:
        return text
    return (
        f"{text}\n\n{min(_ROWS, len(result))} of {len(result):,} rows"
        f"{' by rank' if ranked else ''}, {len(shown)} of {len(names)} columns. "
        "Use -o FILE or a pipe for all."
    )


def findings(checks: pa.Table) -> str:
    """The rows of `check`, whose sentences are too long for a table."""
    marks = {True: "passed", False: "PROBLEM", None: "not run"}
    lines = []
    for row in checks.to_pylist():
        lines += [f"{row['test']}: {marks[row['passed']]}. {row['finding']}"]
        lines += [f"    {row['remedy']}"] if row["remedy"] else []
    return "\n".join("".join(c if c.isprintable() else " " for c in line) for line in lines)


def _column(name: str, values: Sequence[object]) -> list[str]:
    decimals = _decimals([value for value in values if isinstance(value, float)])
    cells = [_cell(value, decimals) for value in [name, *values]]
    width = max(map(_width, cells))
    gaps = [" " * (width - _width(cell)) for cell in cells]
    is_text = any(isinstance(value, str) for value in values)
    return [cell + gap if is_text else gap + cell for cell, gap in zip(cells, gaps, strict=True)]


def _decimals(values: list[float]) -> str:
    """One format for a column, with three or four significant digits in its largest value."""
    largest = max((abs(value) for value in values if abs(value) < float("inf")), default=0)
    if largest >= 1e15 or 0 < largest < 1e-3:
        return ".3g"
    if all(value.is_integer() for value in values):
        return ".0f"
    return ".2f" if largest >= 10 else ".3f" if largest >= 0.1 else ".5f"


def _cell(value: Any, decimals: str) -> str:
    if isinstance(value, float):
        return format(value, decimals)
    # Control characters in a user's text must not reach the terminal.
    text = "".join(c if c.isprintable() else " " for c in ("" if value is None else str(value)))
    return text if len(text) <= _CELL else text[: _CELL - 3] + "..."


def _width(text: str) -> int:
    wide = sum(unicodedata.east_asian_width(c) in "WF" for c in text)
    return len(text) + wide - sum(bool(unicodedata.combining(c)) for c in text)


class Progress:
    """Shows `doing` and the time so far on standard error, if that is a terminal."""

    def __init__(self, doing: str) -> None:
        self.doing = doing
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._show, daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        self._thread.join()

    def _show(self) -> None:
        start, line = time.monotonic(), ""
        while sys.stderr.isatty() and not self._done.wait(1):
            line = f"{self.doing}: {time.monotonic() - start:.0f} s".ljust(len(line))
            print(f"\r{line}", end="", file=sys.stderr, flush=True)
        if line:
            print(f"\r{' ' * len(line)}\r", end="", file=sys.stderr, flush=True)
