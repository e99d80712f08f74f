"""The `eb-sql` command."""

import io
import os
import signal
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from types import FrameType

import duckdb

from eb_sql.cli.arguments import parser
from eb_sql.errors import Error


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status. A user's mistake gets a line, not a traceback."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    with _signals() as received, warnings.catch_warnings():
        warnings.showwarning = lambda message, *_: print(f"eb-sql: {message}", file=sys.stderr)
        try:
            arguments = parser().parse_args(argv)
            from eb_sql.cli import commands

            commands.run(arguments)
            sys.stdout.flush()
        except BrokenPipeError:
            # Python flushes standard output once more on its way out.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return 141
        except BaseException as error:
            if received:  # DuckDB and Arrow each turn an interruption into an error of their own
                return 128 + received[0]
            if not isinstance(error, Error | duckdb.Error | OSError | MemoryError):
                raise
            lines = str(error).splitlines() or ["out of memory"]
            print(
                f"eb-sql: {' '.join(lines) if isinstance(error, Error) else lines[0]}",
                file=sys.stderr,
            )
            return 1
    return 0


@contextmanager
def _signals() -> Iterator[list[int]]:
    """Unwind on Ctrl-C or a request to stop, so that drafts and temporary files are removed."""
    received: list[int] = []

    def stop(number: int, _frame: FrameType | None) -> None:
        received.append(number)
        raise KeyboardInterrupt

    before = {number: signal.signal(number, stop) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield received
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
