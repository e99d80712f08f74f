"""Gather what a report says: the checks, the backtest and the SQL of one call."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pyarrow as pa

from eb_sql import running, sources
from eb_sql.call import Call
from eb_sql.errors import Error
from eb_sql.files import File
from eb_sql.function import FUNCTIONS
from eb_sql.names import position, quote
from eb_sql.plots.units import Units

# Each family's inputs, the second of which is a unit's size, and where `_by` puts them.
_INPUTS = {
    "rate": {"successes": "eb_successes", "trials": "eb_n"},
    "count": {"events": "eb_events", "exposure": "eb_exposure"},
    "mean": {"mean": "eb_mean", "n": "eb_n", "variance": "eb_variance"},
    "effect": {"estimate": "", "se": ""},
}
_GUARDED = re.compile(
    r'case when try_cast\(("[^"]*") as double\) > 0 then try_cast\(\1 as double\) end'
)
_READ_BY_DUCKDB = (".csv", ".tsv", ".parquet", ".json", ".jsonl", ".ndjson", ".gz")


class Study:
    """A call and its result. `table` is the result, with the totals of `_by` plainly named."""

    def __init__(self, call: Call, result: pa.Table, decisions: Sequence[Call]) -> None:
        self.call, self.decisions = call, decisions
        self.family = call.name.split("_")[0]
        self.per, unit = call.columns("per"), call.columns("unit")
        self.inputs: dict[str, str] = {}
        for name, total in _INPUTS[self.family].items():
            column: str = name if unit else call.given[name]
            while unit and column in map(str.lower, result.column_names):
                column += "_"
            if unit:
                result = result.append_column(column, result[total])
            self.inputs[name] = result.column_names[position(column, result.column_names)]
        self.table = result
        self.size = list(self.inputs.values())[1]
        levels = getattr(getattr(call.source, "index", None), "names", [])  # of a pandas frame
        label = unit or [str(name) for name in levels if name is not None]
        self.units = Units(result, self.size, self.per, label)
        self.ascending = any(step.given.get("ascending") for step in decisions)

    @property
    def fitted(self) -> bool:
        """Whether the prior was learned from this table."""
        return not {"priors", "alpha", "prior_mean"} & self.call.given.keys()

    @property
    def model(self) -> str | None:
        """What the backtest calls the model in use, if it tries it."""
        given = self.call.given
        if not self.fitted or given.get("method") == "naive":
            return None
        if "parent" in given:
            return "nested"
        if "regression" in self.call.name:
            return "covariates" if self._context else "volume"
        return str(given.get("method", "moments"))

    @property
    def _context(self) -> dict[str, Any]:
        """The covariates, if there are any besides volume."""
        context = self._options("covariates", "categorical")
        return context | self._options("volume") if context and self.fitted else {}

    def _options(self, *names: str) -> dict[str, Any]:
        return {name: self.call.given[name] for name in names if name in self.call.given}

    @property
    def _shared(self) -> dict[str, Any]:
        """The inputs and options that any model of the units would take."""
        # The fit_where of `_by` is about raw rows, which the totals no longer have.
        fit_where = [] if self.call.summarises else ["fit_where"]
        return self.inputs | self._options("per", "level", "on_invalid", "variances", *fit_where)

    @cached_property
    def checks(self) -> list[dict[str, Any]]:
        rows = FUNCTIONS["check"](self.table, self.size, per=self.per).to_pylist()
        # A prior from elsewhere needs no units here.
        return [self._mended(row) for row in rows if self.fitted or row["test"] != "units"]

    def _mended(self, row: dict[str, Any]) -> dict[str, Any]:
        """A check, with its remedy as advice and a call in the user's own names."""
        advice, _, call = (row["remedy"] or "").partition(": ")
        if call and row["test"] == "volume":
            call = self._on_units("_regression", self._context | {"volume": True})
        elif call and not self.fitted:
            advice, call = "Fit the prior to this table", self._on_units("", {})
        elif call:
            inputs = ", ".join(map(quote, self.inputs.values()))
            name = call.partition("(")[0]
            if name.endswith("_nested"):
                call = self._on_units("_nested", {"parent": self.per[:3], "per": self.per[3:]})
            elif name.endswith("_apply"):
                call = self._with_source(f"FROM {name}(source, priors, {inputs})")
            else:
                per = f"({', '.join(map(quote, self.per))}, kind)" if self.per else "kind"
                call = self._with_source(f"FROM {name}(source, {inputs}, per := {per})")
        return row | {"advice": advice, "call": call}

    @cached_property
    def backtest(self) -> list[dict[str, Any]] | str:
        """Its rows, or else why there are none."""
        options = self._shared | self._context | self._options("parent")
        try:
            return list(FUNCTIONS[f"{self.family}_backtest"](self._bare, **options).to_pylist())
        except Error as error:
            return str(error)

    def call_for(self, model: str) -> str | None:
        """The query that fits one of the backtest's models."""
        variants: dict[str, tuple[str, dict[str, Any]]] = {
            "moments": ("", {}),
            "mle": ("", {"method": "mle"}),
            "reml": ("", {"method": "reml"}),
            "volume": ("_regression", {"volume": True}),
        }
        return self._on_units(*variants[model]) if model in variants else None

    @property
    def _bare(self) -> pa.Table:
        names = self.table.column_names
        return self.table.select([i for i, name in enumerate(names) if not name.startswith("eb_")])

    def _on_units(self, variant: str, options: dict[str, Any]) -> str:
        query = FUNCTIONS[self.family + variant].macro_call(self._bare, **(self._shared | options))
        return self._with_source(query)

    def _with_source(self, query: str) -> str:
        """A query about one row per unit, with what it takes to get those rows."""
        if not self.call.summarises:
            return _reading(query, self._source_in_sql)
        keys = dict.fromkeys(self.call.columns("unit") + self.per)
        columns = [quote(key) for key in keys]
        columns += [f"{_INPUTS[self.family][k]} AS {quote(v)}" for k, v in self.inputs.items()]
        totals = f"WITH totals AS (\n  SELECT {', '.join(columns)}\n  {self._own_query}\n)\n"
        return totals + _reading(query, "totals")

    @cached_property
    def _own_query(self) -> str:
        call = self.call if self.call.summarises else replace(self.call, source=self._bare)
        if not isinstance(call.source, str) and not isinstance(call.given.get("priors"), str):
            call = replace(call, con=None)
        query = running.in_one_line(call, FUNCTIONS[call.name].positional)
        written = sources.name_in_sql(call.source, "source", call.con)
        return _reading(query, self._source_in_sql, written)

    @cached_property
    def sql(self) -> str:
        """The query that gives the result."""
        steps, query = [], self._own_query
        for number, decision in enumerate(self.decisions, start=1):
            steps.append(f"step{number} AS ({query})")
            positional = FUNCTIONS[decision.name].positional
            query = running.in_one_line(replace(decision, source=self.table), positional)
            query = _reading(query, f"step{number}")
        return ("WITH " + ",\n  ".join(steps) + "\n" if steps else "") + query + ";"

    @property
    def source_name(self) -> str | None:
        """The name of the file or the table, if there is one."""
        source = sources.identify(self.call.source, self.call.con)
        if isinstance(source, File):
            return Path(source.path).name
        return self.call.source if isinstance(self.call.source, str) else None

    @property
    def needs_loading(self) -> bool:
        """Whether the SQL names a table, my_data, that the reader has to make."""
        source = sources.identify(self.call.source, self.call.con)
        if isinstance(source, File):
            plain = source == File(source.path, as_text=source.as_text)
            return not plain or Path(source.path).suffix.lower() not in _READ_BY_DUCKDB
        return self.source_name is None

    @property
    def _source_in_sql(self) -> str:
        if self.needs_loading:
            return "my_data"
        return sources.name_in_sql(self.call.source, "", self.call.con)


def _reading(query: str, table: str, written: str = "source") -> str:
    """A macro call, with `table` for its first argument."""
    name, _, arguments = query.partition("(")
    # The macros keep a row whose covariate is ln(0), so a reader can be spared the guard.
    arguments = _GUARDED.sub(r"\1", arguments.removeprefix(written))
    return f"{name}({table}{arguments}"
