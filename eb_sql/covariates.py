"""Expand covariate columns into the named numeric terms that the regression macros take.

A number is its own term. A category has a term `column=value` for each value but the lowest, the
baseline. A value that the fit never saw makes its terms NULL, so it cannot pass for the baseline.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import duckdb

from eb_sql.errors import Error, listed
from eb_sql.names import folded, is_amount, literal
from eb_sql.options import Role
from eb_sql.scope import Scope

MOST_CATEGORIES = 200

# For the argument that measures volume: its term's name, and the power of it whose log is taken.
_VOLUMES = {
    "trials": ("ln(trials)", 1),
    "exposure": ("ln(exposure)", 1),
    "n": ("ln(n)", 1),
    "se": ("ln(1/se^2)", -2),
}


class Terms(dict[str, str]):
    """SQL expressions by term name. `baselines` has the baseline of each category's terms."""

    def __init__(self) -> None:
        super().__init__()
        self.baselines: dict[str, str] = {}


def for_fit(
    scope: Scope,
    arguments: Mapping[str, Any],
    covariates: list[str],
    categorical: list[str],
    *,
    volume: bool,
) -> Terms:
    """The terms of a new regression."""
    terms = Terms()
    volume_term, volume_expression, has_data = _volume(arguments)
    if volume:
        terms[volume_term] = volume_expression
    for name in dict.fromkeys(covariates + categorical):
        if not scope.is_category(name) and name not in categorical:
            terms[name] = scope.column(name)
            continue
        if "=" in name:
            raise Error(f"the name of a category cannot contain '='. Rename column {name!r}.")
        fitted = f"{has_data} and ({arguments.get('fit_where', 'true')})"
        values = scope.values(scope.column(name), fitted, MOST_CATEGORIES + 1)
        amounts = list(filter(is_amount, values))
        declared = name in categorical or scope.name(name) in scope.categories
        if 2 * len(amounts) > len(values) and not declared:
            raise Error(
                f"covariate {name!r} has {listed(amounts[:3])}, which the currency or percent sign "
                "makes text. Remove the signs to fit a slope, or name the column as categorical."
            )
        if len(values) > MOST_CATEGORIES:
            raise Error(
                f"covariate {name!r} is a category with over {MOST_CATEGORIES} values, such as "
                f"{listed(values[:3])}. Use it as the parent of a nested model instead."
            )
        _add_category(terms, scope, arguments, name, values)
    if not terms:
        raise Error("a regression needs at least one covariate, or volume.")
    return terms


def for_apply(
    scope: Scope,
    arguments: Mapping[str, Any],
    covariates: list[str],
    priors: duckdb.DuckDBPyRelation,
) -> Terms:
    """The terms of a stored regression, rebuilt from their names."""
    terms = Terms()
    volume_term, volume_expression, _ = _volume(arguments)
    stored = _stored(priors)
    needed = stored_uses(priors, arguments)
    if covariates and {*map(folded, covariates)} != {*map(folded, needed)}:
        raise Error(
            f"the prior's covariates are {listed(needed) or 'only volume'}, not "
            f"{listed(covariates)}. Leave covariates out to use the prior's."
        )
    for name, values in stored.items():
        if values:
            _add_category(terms, scope, arguments, name, values)
        else:
            terms[name] = volume_expression if name == volume_term else scope.column(name)
    return terms


def stored_uses(priors: duckdb.DuckDBPyRelation, arguments: Mapping[str, Any]) -> dict[str, Role]:
    """The columns that a stored regression needs."""
    volume_term = _volume(arguments)[0]
    return {
        name: "key" if values else "number"
        for name, values in _stored(priors).items()
        if name != volume_term
    }


@contextmanager
def explaining_terms(terms: Iterable[str]) -> Iterator[None]:
    """Say what to do when a stored term, perhaps an expression from SQL, is not a column."""
    try:
        yield
    except Error as error:
        for term in terms:
            if not term.isidentifier() and f"there is no column {term!r}" in str(error):
                raise Error(
                    f"the prior has the term {term!r}, and there is no such column. If it is a "
                    "SQL expression, compute it into a column of exactly that name."
                ) from None
        raise


def with_baselines(query: str, terms: Terms, literal: Callable[[str], str] = literal) -> str:
    """Add to a table of coefficients the value that each category's terms are measured against."""
    if not terms.baselines:
        return query
    cases = " ".join(
        f"when {literal(term)} then {literal(baseline)}"
        for term, baseline in terms.baselines.items()
    )
    return f"select *, case term {cases} end as baseline from (\n{query}\n)"


def in_macro_call(terms: Mapping[str, str]) -> str:
    """The terms as the DuckDB macros take them."""
    return "{" + ", ".join(f"{literal(term)}: {value}" for term, value in terms.items()) + "}"


def _stored(priors: duckdb.DuckDBPyRelation) -> dict[str, list[str]]:
    """Each covariate of a stored regression, with its values (baseline first) if a category."""
    if "term" not in priors.columns:
        raise Error("these priors have no term column. Fit them with a regression_prior function.")
    baseline = "cast(baseline as varchar)" if "baseline" in priors.columns else "null"
    rows = priors.project(f"cast(term as varchar), {baseline}").fetchall()
    stored: dict[str, list[str]] = {}
    for term, against in dict.fromkeys(rows):
        if against:
            name, _, value = term.partition("=")
            stored.setdefault(name, [against.partition("=")[2]]).append(value)
        elif term != "intercept":
            stored[term] = []
    return {name: list(dict.fromkeys(values)) for name, values in stored.items()}


def _volume(arguments: Mapping[str, Any]) -> tuple[str, str, str]:
    """The volume term's name and expression, and the condition that a row has data."""
    argument = next(name for name in _VOLUMES if name in arguments)
    term, power = _VOLUMES[argument]
    size = f"try_cast({arguments[argument]} as double)"
    expression = f"{'' if power == 1 else f'{power} * '}ln(case when {size} > 0 then {size} end)"
    return term, expression, f"{size} < 'inf'::double" if argument == "se" else f"{size} > 0"


def _add_category(
    terms: Terms, scope: Scope, arguments: Mapping[str, Any], name: str, values: list[str]
) -> None:
    if not values:
        terms[name] = "cast(null as double)"
        return
    text = f"cast({scope.column(name)} as string)"

    def among(chosen: list[str]) -> str:
        others = [other for other in map(_respelt, chosen) if other not in values]
        return f"{text} in ({', '.join(map(scope.literal, chosen + others))})"

    known = among(values)
    if arguments.get("on_invalid") != "null":
        has_data = _volume(arguments)[2]
        if "estimate" in arguments:
            has_data += f" and {arguments['estimate']} is not null"
        if scope.has_row(f"{text} is null and {has_data}"):
            raise Error(
                f"covariate {name!r} has no value in some rows. Fill them in, say with 'unknown', "
                "or keep them without estimates: --on-invalid null (in Python, on_invalid='null')."
            )
        unseen = scope.values(scope.column(name), f"not {known} and {has_data}")
        if unseen:
            raise Error(
                f"column {name!r} has {listed(unseen, 3)}, which the prior was not fitted on. "
                "Fit it on rows that have every value, or set on_invalid to 'null'."
            )
    for value in values[1:] or values:  # a lone value stays, so that the prior records it
        term = f"{name}={value}"
        terms[term] = f"case when {known} then cast({among([value])} as integer) end"
        terms.baselines[term] = f"{name}={values[0]}"


def _respelt(value: str) -> str:
    """7.0 for 7, and the reverse: data frames turn integers into floats when some are missing."""
    whole = re.fullmatch(r"(-?\d+)(\.0)?", value)
    return value if not whole else whole[1] if whole[2] else f"{value}.0"
