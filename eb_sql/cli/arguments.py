"""The command line's grammar. Each Python function becomes a subcommand with the same options."""

import argparse
import csv
import inspect
import re
from typing import Any, Literal, NoReturn, get_args, get_origin

from eb_sql.call import Call
from eb_sql.errors import suggestion
from eb_sql.files import Format
from eb_sql.function import FUNCTIONS, Function
from eb_sql.installing import VERSION
from eb_sql.options import ARGUMENTS

DECISIONS = ("above", "below", "rank", "versus")

# The modules of eb_sql.api, as --help lists them.
_ORDER = ("flat", "regression", "nested", "decisions", "checks")

# The settings of `File`.
READING: dict[str, dict[str, Any]] = {
    "format": {"choices": get_args(Format), "help": "Default: from the name's ending, else csv."},
    "encoding": {"metavar": "NAME", "help": "Such as cp1252 or utf-16. Default: utf-8."},
    "delimiter": {
        "metavar": "MARK",
        "type": lambda mark: "\t" if mark in ("tab", r"\t") else mark,
        "help": "Default: whichever of , ; | and tab finds the columns.",
    },
    "decimal": {"metavar": "MARK", "help": "A point (the default) or a comma."},
    "thousands": {"metavar": "MARK", "help": "The mark between thousands. Default: none."},
    "missing": {"metavar": "WORD", "help": "Means no value, as NA, N/A and NULL do."},
    "totals": {"choices": ("drop", "keep"), "help": "What to do with a last row labelled Total."},
    "sheet": {"metavar": "NAME", "help": "Which sheet of a workbook."},
    "table": {"metavar": "NAME", "help": "Which table of a DuckDB file."},
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        if wrong := re.match(r"argument COMMAND: invalid choice: '(.*?)' \(", message):
            commands = [name.replace("_", "-") for name in [*FUNCTIONS, "demo", "install", "sql"]]
            message = f"there is no command {wrong[1]!r}. {suggestion(wrong[1], commands)}"
        self.exit(2, f"eb-sql: {message}\nSee `{self.prog} --help`.\n")


class _Columns(argparse.Action):
    """Collects names given as `--per a b`, `--per a,b` or `--per a --per b`."""

    def __call__(self, _parser: Any, namespace: Any, values: Any, _flag: Any = None) -> None:
        names = [name for row in csv.reader(values, skipinitialspace=True) for name in row]
        setattr(namespace, self.dest, (getattr(namespace, self.dest) or []) + names)


def parser() -> argparse.ArgumentParser:
    root = _Parser(
        prog="eb-sql",
        description="Shrink rates and averages toward what similar units suggest.",
        epilog="Example: eb-sql rate players.csv --successes hits --trials at_bats",
    )
    root.add_argument("--version", action="version", version=f"eb-sql {VERSION}")
    commands = root.add_subparsers(dest="command", metavar="COMMAND", required=True)

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)

    command("demo", "See it work on a simulated shop whose true rates are known.")
    install = command("install", "Store the macros in a DuckDB file, for any client to use.")
    install.add_argument("file", help="The database, which is created if need be.")
    install.add_argument("--downgrade", action="store_true", help="Replace a newer install.")
    uninstall = command("uninstall", "Take the macros out of a DuckDB file.")
    uninstall.add_argument("file", help="The database.")
    command("sql", "Print the macros, for `.read` in any DuckDB client.")
    for function in sorted(
        FUNCTIONS.values(), key=lambda f: _ORDER.index(f.__module__.split(".")[-1])
    ):
        _add_function(command(function.name.replace("_", "-"), function.summary), function)
    return root


def _add_function(command: argparse.ArgumentParser, function: Function[...]) -> None:
    command.add_argument(
        "file",
        help="CSV, TSV, Parquet, JSON, Excel or DuckDB; - is standard input.",
        nargs="?",
        default="-",
    )
    for name, parameter in function.parameters.items():
        if name != "con":
            command.add_argument(
                f"--{name.replace('_', '-')}",
                required=parameter.default is inspect.Parameter.empty,
                help=ARGUMENTS[name].help,
                **_value(name, parameter.annotation),
            )
    output = command.add_argument_group("output (a terminal gets a table, and a pipe gets CSV)")
    output.add_argument(
        "-o", "--output", metavar="FILE", help="Write .csv, .tsv, .parquet, .json, .jsonl or .xlsx."
    )
    output.add_argument("--show-sql", action="store_true", help="Print the query instead.")
    if Call(function.name, None, {}).estimates:
        output.add_argument(
            "--report", metavar="FILE", help="Write an .html page with checks, plots and the SQL."
        )
        group = command.add_argument_group("decisions (within each --per segment)")
        side = group.add_mutually_exclusive_group()
        for name in ("above", "below"):
            side.add_argument(f"--{name}", help=FUNCTIONS[name].summary, **_value("threshold"))
        group.add_argument("--top", help=FUNCTIONS["rank"].summary, **_value("top", int))
        group.add_argument(
            "--ascending", help="With --top, rank the lowest first.", **_value("ascending", bool)
        )
        group.add_argument("--control", help=FUNCTIONS["versus"].summary, **_value("control"))
    reading = command.add_argument_group("reading the file")
    for name, settings in READING.items():
        reading.add_argument(f"--{name}", **settings)


def _value(name: str, annotation: Any = None) -> dict[str, Any]:
    """How argparse is to read an argument's value."""
    role = ARGUMENTS[name].role
    if annotation is bool:
        return {
            "action": argparse.BooleanOptionalAction if name == "plug_in" else "store_true",
            "default": None,
        }
    if annotation in (int, float):
        return {"type": annotation, "metavar": "NUMBER"}
    if get_origin(annotation) is Literal:
        return {"choices": get_args(annotation)}
    if name == "threshold":
        return {"type": _number_or_column, "metavar": "NUMBER|COLUMN"}
    if role == "flag":
        return {"type": _condition, "metavar": "COLUMN[=VALUE]"}
    if role in ("key", "covariate"):
        return {"action": _Columns, "nargs": "+", "metavar": "COLUMN"}
    return {"metavar": "COLUMN" if role else "FILE"}


def _number_or_column(word: str) -> float | str:
    try:
        return float(word)
    except ValueError:
        return word


def _condition(word: str) -> str | dict[str, str | None]:
    column, equals, value = word.partition("=")
    return {column.strip(): value.strip() or None} if equals else word
