"""What each subcommand does."""

import shutil
import sys
from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import pyarrow as pa

from eb_sql import installing, running
from eb_sql.call import Call
from eb_sql.cli import demo, terminal
from eb_sql.cli.arguments import DECISIONS, READING
from eb_sql.errors import Error
from eb_sql.files import FORMATS, File, writing
from eb_sql.function import FUNCTIONS

# The oldest DuckDB that runs the macros can then open a file that we create.
_STORAGE = {"storage_compatibility_version": "v1.5.0"}


def run(arguments: Namespace) -> None:
    if arguments.command == "demo":
        demo.run()
    elif arguments.command == "sql":
        sys.stdout.write(installing.script())
    elif arguments.command == "install":
        with _database(arguments.file, create=True) as con:
            installing.install(con, quantile="sql", downgrade=arguments.downgrade)
        print(f"Installed eb_sql {installing.VERSION} in {arguments.file}.")
    elif arguments.command == "uninstall":
        with _database(arguments.file, create=False) as con:
            installing.uninstall(con)
        print(f"{arguments.file} now has no eb_sql macros.")
    else:
        with TemporaryDirectory(prefix="eb-sql-") as scratch:
            _model(arguments, Path(scratch))


def _database(name: str, *, create: bool) -> duckdb.DuckDBPyConnection:
    path = Path(name)
    # DuckDB would open a data file as a view in memory, and so store nothing.
    if FORMATS.get(path.suffix.lower(), "duckdb") != "duckdb" or path.suffix == ".gz":
        raise Error(f"{name!r} is not a DuckDB database. Give one, such as shop.duckdb.")
    if not (path.exists() or create):
        raise Error(f"there is no file {name!r}.")
    return duckdb.connect(str(path.absolute()), config={} if path.exists() else {**_STORAGE})


def _model(arguments: Namespace, scratch: Path) -> None:
    flags = vars(arguments)
    function = FUNCTIONS[arguments.command.replace("-", "_")]
    output = arguments.output
    inputs = [name for name in (arguments.file, flags.get("priors")) if name]
    inputs += ["/dev/stdin"] if arguments.file == "-" else []
    if output is not None:
        writing.check_destination(output, inputs, writing.SUFFIXES)

    file = File(
        _rereadable(arguments.file, scratch),
        as_text=output is None or Path(output).suffix.lower() in (".csv", ".tsv"),
        **{name: flags[name] for name in READING},
    )
    call = function.bind(file, **{name: flags.get(name) for name in function.parameters})
    decisions = [] if function.name in DECISIONS else _decisions(flags)
    if report := flags.get("report"):
        from eb_sql import reporting

        reporting.prepare(call, report, inputs)
    if arguments.show_sql:
        if decisions or output or report:
            raise Error("--show-sql prints the query alone. Leave out -o, --report and decisions.")
        print(running.written_out(call))
        return
    if not call.summarises:
        later = {name: role for step in decisions for name, role in step.uses().items()}
        call = replace(call, later={k: v for k, v in later.items() if not k.startswith("eb_")})

    with terminal.Progress(f"Estimating from {Path(file.path).name}") as progress:
        result = running.run_to_arrow(call)
        for decision in decisions:
            progress.doing = f"Computing {decision.name}"
            result = running.run_to_arrow(replace(decision, source=result))
        progress.doing = "Checking and drawing"
        page = reporting.page(call, result, decisions) if report else ""
        progress.doing = "Writing"
        if output is not None or not sys.stdout.isatty():
            writing.write(result, output or scratch / "result.csv")
        if report:
            reporting.write(page, report)
    if output is None:
        _print(result, call, scratch / "result.csv")


def _decisions(flags: dict[str, object]) -> list[Call]:
    """The calls that the decision flags stand for, each still without its source."""
    if flags.get("ascending") and flags["top"] is None:
        raise Error("--ascending needs --top.")
    options = {
        "above": ("above", {"threshold": flags.get("above")}),
        "below": ("below", {"threshold": flags.get("below")}),
        "top": ("rank", {"top": flags.get("top"), "ascending": flags.get("ascending")}),
        "control": ("versus", {"control": flags.get("control"), "level": flags.get("level")}),
    }
    return [
        FUNCTIONS[name].bind(None, per=flags["per"], **given)
        for flag, (name, given) in options.items()
        if flags.get(flag) is not None
    ]


def _rereadable(name: str, scratch: Path) -> Path:
    """The input as an ordinary file: readers look at the start of one before they read it all."""
    path = Path(name)
    if name == "-" and sys.stdin.isatty():
        raise Error("name a file to read, or pipe one in.")
    if name != "-" and not path.is_fifo():
        return path
    copy = scratch / ("standard input" if name == "-" else path.name)
    with copy.open("wb") as target:
        shutil.copyfileobj(sys.stdin.buffer if name == "-" else path.open("rb"), target)
    return copy


def _print(result: pa.Table, call: Call, written: Path) -> None:
    if sys.stdout.isatty() and call.name == "check":
        print(terminal.findings(result))
        return
    if sys.stdout.isatty():
        print(terminal.overview(result, call.uses()))
        return
    sys.stdout.flush()
    with written.open("rb") as text:
        shutil.copyfileobj(text, sys.stdout.buffer)
