"""Turn the arguments of a Python call into those of the macro of the same name."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache, lru_cache
from numbers import Real
from typing import Any, get_args

import duckdb

from eb_sql import covariates
from eb_sql.errors import Error, listed, suggestion
from eb_sql.names import literal
from eb_sql.options import ARGUMENTS, Role
from eb_sql.scope import Scope
from eb_sql.templates import Macros, tidy

_TERMS = ("covariates", "categorical", "volume")
_PYTHON_ONLY = (*_TERMS, "priors")
_WORDS = ("method", "on_invalid", "variances")
# What `check` and the plots read of a result.
RESULT_COLUMNS: dict[str, Role] = {
    **dict.fromkeys(("eb_family", "eb_status"), "label"),
    **dict.fromkeys(("eb_raw", "eb_prior_mean", "eb_weight", "eb_sd"), "number"),
}


@dataclass(frozen=True)
class Call:
    """One use of a macro. `given` holds only the arguments that the caller set."""

    name: str
    source: Any
    given: Mapping[str, Any]
    con: duckdb.DuckDBPyConnection | None = None
    # Columns of the source that a later call will use.
    later: Mapping[str, Role] = field(default_factory=dict)

    @property
    def summarises(self) -> bool:
        """Whether the result is a new table, rather than the source's rows with more columns."""
        return self.name.endswith(("_by", "_prior")) or self.judges

    @property
    def judges(self) -> bool:
        """Whether the result is a few rows about a model."""
        return self.name.endswith(("check", "_backtest"))

    @property
    def estimates(self) -> bool:
        """Whether the call makes estimates of units, to decide from or report on."""
        family, *variant = self.name.split("_")
        return family in ("rate", "count", "mean", "effect") and not (
            {"prior", "backtest"} & set(variant)
        )

    def columns(self, argument: str) -> list[str]:
        """The columns that an argument names."""
        value = self.given.get(argument, ())
        if isinstance(value, str):
            return [value]
        if isinstance(value, Mapping) or ARGUMENTS[argument].role in ("key", "covariate"):
            return list(value)
        return []

    def uses(self) -> dict[str, Role]:
        """Every column that the call names, with what it is used for."""
        uses: list[tuple[str, Role]] = [
            (column, "label" if isinstance(value, Mapping) else role)
            for argument, value in self.given.items()
            if (role := ARGUMENTS[argument].role)
            for column in self.columns(argument)
        ]
        uses += self.later.items()
        uses += RESULT_COLUMNS.items() if self.name == "check" else []
        return dict(sorted(uses, key=lambda use: -get_args(Role).index(use[1])))

    def arguments(self, scope: Scope, priors: duckdb.DuckDBPyRelation | None) -> dict[str, Any]:
        """The macro's arguments after its tables, with names written as SQL expressions."""
        arguments = {
            argument: self._expression(argument, scope)
            for argument in self.given
            if argument not in _PYTHON_ONLY
        }
        if "regression" in self.name or any(map(self.given.get, _TERMS)):
            named = self.columns("covariates")
            if priors is None:
                volume = self.given.get("volume", False)
                terms = covariates.for_fit(
                    scope, arguments, named, self.columns("categorical"), volume=volume
                )
            else:
                terms = covariates.for_apply(scope, arguments, named, priors)
            arguments["covariates"] = terms
        return arguments

    def _expression(self, argument: str, scope: Scope) -> Any:
        value, role = self.given[argument], ARGUMENTS[argument].role
        if role == "key":
            return [scope.column(name) for name in self.columns(argument)]
        if role == "flag" and isinstance(value, Mapping):
            return " and ".join(_equals(scope, *pair) for pair in value.items())
        if role == "flag" and argument != "outcome":  # the macros check outcomes themselves
            return _true(scope, value)
        if role and isinstance(value, str):
            return scope.column(value)
        return f"{float(value)!r}::double" if role else value


def _true(scope: Scope, name: str) -> str:
    column = scope.column(name)
    if scope.type(name) == "boolean":
        return column
    if others := scope.values(column, f"coalesce(try_cast({column} as double), -1) not in (0, 1)"):
        raise Error(
            f"column {name!r} must hold true and false, or 1 and 0, but has {listed(others, 3)}. "
            f"To choose rows by value, give the value as well: {{{name!r}: {others[0]!r}}}."
        )
    return f"(cast({column} as double) = 1)"


def _equals(scope: Scope, name: str, value: object) -> str:
    column = scope.column(name)
    if value is None:
        return f"({column} is null)"
    text, kind = str(value), scope.type(name)
    if scope.is_number(name):
        text = {"true": "1", "false": "0"}.get(text.lower(), text)
        # Casting 1.5 to the column's type could round it to a value that is there.
        kind = "double" if kind == "decimal" or ("." in text and kind != "float") else kind
    elif not kind.startswith(("date", "time")):
        kind = "string"
    test = f"(cast({column} as {kind}) = try_cast({scope.literal(text)} as {kind}))"
    # A misspelt value would otherwise give a table of zeros.
    if not scope.has_row(test) and (values := scope.values(column)):
        raise Error(f"no row has {value!r} in column {name!r}. {suggestion(str(value), values)}")
    return test


def checked(argument: str, value: Any, annotation: Any) -> Any:
    """`value` as the plain Python value that the templates expect, if it is of the right kind."""
    role = ARGUMENTS[argument].role
    if type(value).__module__ == "numpy" and value.ndim == 0:
        value = value.item()
    is_number = isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)
    if argument in _WORDS:
        right = value in get_args(annotation)
        wanted = " or ".join(map(repr, get_args(annotation)))
    elif annotation is bool:
        right, wanted = isinstance(value, bool), "True or False"
    elif annotation is float:
        right, wanted = is_number, "a finite number"
    elif annotation is int:
        right, wanted = is_number and value == int(value), "a whole number"
    elif argument == "threshold":
        right, wanted = is_number or isinstance(value, str), "a finite number or a column name"
    elif role in ("key", "covariate"):
        value = list(value) if hasattr(value, "__iter__") and not isinstance(value, str) else value
        right = isinstance(value, str | list) and all(isinstance(name, str) for name in value)
        wanted = "a column name or a list of them"
    elif role == "flag":
        right = isinstance(value, str | Mapping) and len(value) > 0
        right |= argument == "fit_where" and hasattr(value, "__len__") and len(value) > 0
        wanted = "a column name or {column: value}"
    else:
        right, wanted = role is None or isinstance(value, str), "a column name"
    if not right:
        shown = repr(value) if isinstance(value, str | Real) else f"this {type(value).__name__}"
        raise Error(f"{argument} must be {wanted}, not {shown}.")
    return annotation(value) if annotation in (int, float) else value


def steps(name: str, tables: list[str], arguments: Mapping[str, Any], quantile: str) -> str:
    """The whole query, as named steps that need no macro installed."""
    return _render(name, json.dumps([tables, arguments]), quantile)


@lru_cache(maxsize=256)
def _render(name: str, encoded: str, quantile: str) -> str:
    tables, arguments = json.loads(encoded)
    return tidy(getattr(_macros(quantile), name)(*tables, **arguments))


@cache
def _macros(quantile: str) -> Macros:
    return Macros("duckdb", {"eb_sql_quantile": quantile})


def macro_call(
    name: str, tables: list[str], arguments: Mapping[str, Any], positional: list[str]
) -> str:
    """The same query in one line, for a connection that has the macros."""

    def spelt(argument: str) -> str:
        value = arguments[argument]
        if isinstance(value, dict):
            return covariates.in_macro_call(value)
        if isinstance(value, list):
            return value[0] if len(value) == 1 else f"({', '.join(value)})"
        if argument in _WORDS:
            return literal(value)
        return value if isinstance(value, str) else json.dumps(value)

    words = [spelt(argument) for argument in positional if argument in arguments]
    words += [f"{key} := {spelt(key)}" for key in arguments if key not in positional]
    return f"FROM eb_{name}({', '.join(tables + words)})"
