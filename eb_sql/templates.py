"""Run the macros in `sql/` as dbt would, without dbt."""

import re
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NoReturn

import jinja2

# The wheel carries `sql/` inside the package; a checkout has it beside the package.
_PACKAGE = Path(__file__).parent
SQL_ROOT = _PACKAGE / "sql" if (_PACKAGE / "sql").is_dir() else _PACKAGE.parent / "sql"

# Where `adapter.dispatch` looks, in order. "stored" is DuckDB, inside CREATE MACRO.
_PREFIXES = {
    "stored": ("stored", "duckdb", "default"),
    "duckdb": ("duckdb", "default"),
    "postgres": ("postgres", "default"),
    "spark": ("spark", "default"),
}


class _Return(Exception):
    """Carries the value of dbt's `return()` out of a macro."""


def _return(value: object) -> NoReturn:
    raise _Return(value)


def _refuse(message: str) -> NoReturn:
    raise ValueError(message)


@cache
def _macro_files() -> dict[str, str]:
    """Map each macro to its file, so that only the files in use are compiled."""
    return {
        name: path.relative_to(SQL_ROOT).as_posix()
        for path in sorted(SQL_ROOT.rglob("*.sql"))
        for name in re.findall(r"{%-?\s*macro\s+(\w+)", path.read_text(encoding="utf-8"))
    }


class Macros:
    """The `eb_sql` namespace of the templates, for one engine.

    `variables` stands in for a dbt project's `vars`.
    """

    def __init__(self, engine: str, variables: Mapping[str, object] | None = None) -> None:
        self._prefixes = _PREFIXES[engine]
        self._environment = jinja2.Environment(
            loader=jinja2.FileSystemLoader(SQL_ROOT),
            bytecode_cache=jinja2.FileSystemBytecodeCache(pattern="eb_sql_%s.cache"),
            extensions=["jinja2.ext.do"],
            undefined=jinja2.StrictUndefined,
            auto_reload=False,
        )
        self._environment.globals.update(
            {
                "eb_sql": self,
                "return": _return,
                "var": dict(variables or {}).get,
                "adapter": SimpleNamespace(dispatch=self._dispatch),
                "exceptions": SimpleNamespace(raise_compiler_error=_refuse),
            }
        )

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name not in _macro_files():
            raise AttributeError(name)
        macro = getattr(self._environment.get_template(_macro_files()[name]).module, name)

        def call(*args: object, **kwargs: object) -> Any:
            try:
                return macro(*args, **kwargs)
            except _Return as returned:
                return returned.args[0]

        setattr(self, name, call)
        return call

    def _dispatch(self, name: str, _package: str) -> Callable[..., Any]:
        candidates = (f"{prefix}__{name}" for prefix in self._prefixes)
        return self.__getattr__(next(found for found in candidates if found in _macro_files()))


def tidy(sql: str) -> str:
    """Drop the blank lines that template tags leave behind, outside quoted text."""
    quoted_or_blank = r"""(--.*|'[^']*'|"[^"]*")|[ \t]*\n(?:[ \t]*\n)*"""
    return re.sub(quoted_or_blank, lambda match: match[1] or "\n", sql).strip()


def stored_macros(quantile: str) -> dict[str, str]:
    """Each DuckDB macro's `(parameters) as body`, by name, callees before their callers.

    For a `quantile` other than "sql", only the macros that it changes.
    """
    definitions: dict[str, str] = {}
    macros = Macros("stored", {"eb_sql_quantile": quantile, "eb_sql_definitions": definitions})
    define = macros.define_all if quantile == "sql" else macros.define_intervals
    define()
    return {name: tidy(definition) for name, definition in definitions.items()}
