"""Make a typed function out of a signature: its body is the macro of the same name."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from functools import update_wrapper
from os import PathLike
from typing import (
    TYPE_CHECKING,
    Any,
    Concatenate,
    Generic,
    ParamSpec,
    TypeVar,
    get_args,
    overload,
)

from eb_sql.call import Call, checked
from eb_sql.errors import Error, suggestion
from eb_sql.files import File
from eb_sql.options import ARGUMENTS

if TYPE_CHECKING:
    import pandas as pd

P = ParamSpec("P")
Table = TypeVar("Table")

FUNCTIONS: dict[str, Function[...]] = {}


class Function(Generic[P]):
    """A table macro, called from Python. The result is the same kind of table as the source."""

    def __init__(self, declaration: Callable[Concatenate[Any, P], None]) -> None:
        update_wrapper(self, declaration)
        self.name = declaration.__name__
        self.summary = inspect.getdoc(declaration) or ""
        # Spell out the keyword options, so that help() and notebooks show them.
        *leading, options = inspect.signature(declaration).parameters.values()
        keywords = get_args(options.annotation)[0].__annotations__
        self.parameters = {parameter.name: parameter for parameter in leading[1:]} | {
            name: inspect.Parameter(
                name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=keywords[name]
            )
            for name in ARGUMENTS
            if name in keywords
        }
        self.__signature__ = inspect.Signature([leading[0], *self.parameters.values()])
        described = (f"    {name}: {ARGUMENTS[name].help}" for name in self.parameters)
        self.__doc__ = "\n".join([self.summary, "", "Arguments:", *described])
        FUNCTIONS[self.name] = self

    @overload
    def __call__(
        self, source: PathLike[str] | File, *args: P.args, **kwargs: P.kwargs
    ) -> pd.DataFrame: ...
    @overload
    def __call__(self, source: str, *args: P.args, **kwargs: P.kwargs) -> Any: ...
    @overload
    def __call__(self, source: Table, *args: P.args, **kwargs: P.kwargs) -> Table: ...
    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        from eb_sql import running  # NumPy and Arrow load on first use

        return running.run(self.bind(*args, **kwargs))

    def sql(self, source: Any, *args: P.args, **kwargs: P.kwargs) -> str:
        """The query behind this call, as named steps that run on any DuckDB connection."""
        from eb_sql import running

        return running.written_out(self.bind(source, *args, **kwargs))

    def macro_call(self, source: Any, *args: P.args, **kwargs: P.kwargs) -> str:
        """The query behind this call in one line, for a connection that has the macros."""
        from eb_sql import running

        return running.in_one_line(self.bind(source, *args, **kwargs), self.positional)

    def report(
        self, path: str | PathLike[str], source: Any, *args: P.args, **kwargs: P.kwargs
    ) -> None:
        """Write an HTML page about this call's result: summary, checks, backtest, plots and SQL."""
        from eb_sql import reporting

        reporting.run(self.bind(source, *args, **kwargs), path)

    @property
    def positional(self) -> list[str]:
        return [key for key, p in self.parameters.items() if p.kind != p.KEYWORD_ONLY]

    def bind(self, *args: Any, **kwargs: Any) -> Call:
        """Check a call's arguments without running it."""
        names = self.__signature__.parameters
        if unknown := [name for name in kwargs if name not in names]:
            raise TypeError(
                f"{self.name}() has no argument {unknown[0]!r}. {suggestion(unknown[0], names)}"
            )
        (_, source), *rest = self.__signature__.bind(*args, **kwargs).arguments.items()
        given = {}
        for name, value in rest:
            parameter = self.parameters[name]
            if value is not None:
                value = checked(name, value, parameter.annotation)
            if value is not None and not (isinstance(value, list) and not value):
                given[name] = value
            elif parameter.default is parameter.empty:
                raise Error(f"{self.name} needs {name}.")
        con = given.pop("con", None)
        return Call(self.name, source, given, con)

    def __repr__(self) -> str:
        return f"<function eb_sql.{self.name}>"

    def __reduce__(self) -> str:
        return self.name
