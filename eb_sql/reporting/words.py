"""Put a study into plain words and formatted tables. The template escapes all of it."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow.compute as pc

from eb_sql.plots import canvas
from eb_sql.plots.units import Floats
from eb_sql.reporting.study import Study
from eb_sql.sources import MASK

Format = Callable[[float], str]

_MODELS = {
    "raw": "The raw values",
    "overall": "The overall mean",
    "moments": "One prior, fitted by moments",
    "mle": "One prior, fitted by likelihood",
    "reml": "One prior, fitted by likelihood",
    "volume": "A prior that depends on volume",
    "covariates": "A prior that depends on the covariates",
    "nested": "A prior for each parent",
}
_TESTS = {"units": "Enough units", "volume": "Volume", "shape": "Shape of the prior"}
_VERDICTS = {"use": "Use this", "close": "As good", "worse": "Worse"}
_CHANCES = {"eb_prob_top": "Chance of top {top}", "eb_prob_better": "Chance beats control"}


def contents(study: Study) -> dict[str, Any]:
    """The variables of page.html."""
    units, show = study.units, _format(study)
    measured = int(np.count_nonzero(~np.isnan(units.numbers("eb_raw"))))
    listed = min(10, (measured + 1) // 2 if measured > 10 else measured)
    tables = {"Highest estimates": _table(study, show, listed, ascending=False)}
    if measured > 10:
        tables["Lowest estimates"] = _table(study, show, min(10, measured // 2), ascending=True)
    backtest = [] if isinstance(study.backtest, str) else study.backtest
    advice, better = _advice(study, backtest)
    checks = [check | {"title": _TESTS[check["test"]]} for check in study.checks]
    return {
        "title": _title(study),
        "source": study.source_name,
        "units": f"{len(study.table):,} unit{'s' * (len(study.table) != 1)}",
        "per": _names(study.per),
        "level": f"{100 * study.call.given.get('level', 0.95):g}%",
        "side": "lowest" if study.ascending else "highest",
        "summary": [*_summary(study, show), *_gaps(study), *_decisions(study)],
        "advice": advice,
        "better": better,
        "checks": checks,
        "doubts": [check for check in checks if check["passed"] is False],
        "backtest": [_backtest_row(study, row, show) for row in backtest],
        "backtest_units": f"{backtest[0]['units']:,}" if backtest else "",
        "no_backtest": study.backtest if isinstance(study.backtest, str) else "",
        "fits_all_rows": study.call.summarises and "fit_where" in study.call.given,
        "tables": {title: table for title, table in tables.items() if table["rows"]},
        "sql": study.sql,
        "has_mask": MASK in study.sql,
        "needs_loading": study.needs_loading,
    }


def _names(names: list[str]) -> str:
    return ", ".join(canvas.short(name, 60) for name in names)


def _title(study: Study) -> str:
    given = study.call.given
    first, second, *_ = (canvas.short(name, 60) for name in study.inputs.values())
    if outcome := given.get("outcome"):
        tests = (
            [outcome] if isinstance(outcome, str) else [f"{k} = {v}" for k, v in outcome.items()]
        )
        subject = f"Rate of {_names(tests)}"
    elif "value" in given:
        subject = f"Mean {_names([given['value']])}"
    elif "events" in given:
        subject = f"{_names([given['events']])} per {_names([given['exposure']])}"
    else:
        subject = f"{first} per {second}" if study.family == "rate" else first
    return f"{subject}, by {_names(study.units.label)}" if study.units.label else subject


def _format(study: Study) -> Format:
    """One format for all values, with enough digits to tell the estimates apart."""
    scale, sign = (100, "%") if study.family == "rate" else (1, "")
    estimates, errors = (_known(study.units.numbers(name)) for name in ("eb_estimate", "eb_sd"))
    steps = [np.median(errors), np.median(abs(estimates))] if len(errors) else []
    step = scale * next((float(step) for step in steps if step > 0), 1)
    digits = max(0, 1 - math.floor(math.log10(step)))
    style = f",.{digits}f" if digits < 10 and step < 1e12 else ".4g"
    return lambda value: "" if math.isnan(value) else f"{scale * value:{style}}{sign}"


def _known(values: Floats) -> Floats:
    return values[~np.isnan(values)]


def _size(value: float) -> str:
    return f"{value:,.0f}" if value.is_integer() or abs(value) >= 100 else f"{value:.3g}"


def _chance(value: float) -> str:
    return "over 99%" if value > 0.99 else "under 1%" if value < 0.01 else f"{value:.0%}"


def _summary(study: Study, show: Format) -> list[str]:
    units, noun = study.units, canvas.noun(study.family)
    raw, estimate, weight, prior, size = map(
        units.numbers, ("eb_raw", "eb_estimate", "eb_weight", "eb_prior_mean", study.size)
    )
    rows = np.flatnonzero(~np.isnan(raw))
    if not len(rows):
        return ["No unit has any data."]
    side, sign = ("lowest", -1) if study.ascending else ("highest", 1)
    [best], lucky = units.extremes(1, ascending=study.ascending), rows[(sign * raw[rows]).argmax()]
    best_name, lucky_name = (
        f"{_names(units.label)} {name}" if name.isdigit() else canvas.short(name, 60)
        for name in units.labels(np.array([best, lucky]))
    )
    low, high = (show(units.numbers(name)[best]) for name in ("eb_low", "eb_high"))
    statuses = pc.unique(pc.take(units.column("eb_status"), rows)).to_pylist()

    lines = []
    if set(statuses) == {"no_spread"}:
        lines.append(
            "The units differ no more than chance alone would make them. Do not act on their order."
        )
    lines.append(
        f"The {side} estimate is for {best_name}: {show(estimate[best])}"
        + (f" (plausibly {low} to {high})." if low != high else ".")
    )
    if raw[lucky] != raw[best]:
        lines.append(
            f"The {side} raw {noun} is {show(raw[lucky])}, for {lucky_name}, where {study.size} is "
            f"{_size(size[lucky])}. Allowing for luck brings it to {show(estimate[lucky])}."
        )
    targets = _known(prior[rows])
    if len(targets):
        least, most = show(targets.min()), show(targets.max())
        toward = least if least == most else f"that of similar units (from {least} to {most})"
        lines.append(
            f"Each {noun} is pulled toward {toward}, the more so the less data it has. The typical "
            f"unit's estimate rests {np.median(weight[rows]):.0%} on its own data."
        )
    return lines


def _gaps(study: Study) -> list[str]:
    counts = pc.value_counts(study.units.column("eb_status").cast("string")).to_pylist()
    meanings = {
        "no_data": "Units with no data, which get the prior",
        "invalid": "Rows with impossible values, which get no estimate",
    }
    return [f"{meanings[c['values']]}: {c['counts']:,}." for c in counts if c["values"] in meanings]


def _decisions(study: Study) -> list[str]:
    return [
        f"Units that can be called {step.name} {step.given['threshold']}, with 5% of those calls "
        f"expected to be wrong: {np.count_nonzero(study.units.numbers('eb_qvalue') <= 0.05):,}."
        for step in study.decisions
        if "threshold" in step.given
    ]


def _advice(study: Study, backtest: list[dict[str, Any]]) -> tuple[str, str | None]:
    """What the backtest shows, and the query for a model that did better than the one in use."""
    if not backtest:
        return "", None
    best = next(row for row in backtest if row["verdict"] == "use")
    own = next((row for row in backtest if row["model"] == study.model), None)
    raw_is_worse = backtest[0]["verdict"] == "worse"
    if own is None:
        text = "The backtest does not try the prior used here."
    elif not raw_is_worse or own["relative_error"] is None or own["relative_error"] >= 1:
        text = "On held-out data, this model did not clearly beat the raw values."
    elif own["units"] < 200:  # too few to say by how much
        text = "On held-out data, this model beat the raw values."
    else:
        cut = min(1 - own["relative_error"], 0.99)
        text = (
            f"On held-out data, this model had about {cut:.0%} less squared error than raw values."
        )
    if own is not None and own["verdict"] != "worse":
        return f"{text} No other model did clearly better.", None
    lead = "Of those that it tries, it favours" if own is None else "It would be better to use"
    return f"{text} {lead} {_MODELS[best['model']].lower()}.", study.call_for(best["model"])


def _backtest_row(study: Study, row: dict[str, Any], show: Format) -> dict[str, Any]:
    relative, coverage = row["relative_error"], row["coverage"]
    return {
        "model": _MODELS[row["model"]],
        "own": row["model"] == study.model,
        "error": show(row["error"]),
        "relative": "" if relative is None else f"{relative:,.0%}",
        "bar": round(100 * min(relative or 0, 1.25) / 1.25),
        "coverage": "" if coverage is None else f"{coverage:.1%}",
        "verdict": _VERDICTS[row["verdict"]],
        "chosen": row["verdict"] == "use",
    }


def _table(study: Study, show: Format, count: int, *, ascending: bool) -> dict[str, Any]:
    units = study.units
    rows = units.extremes(count, ascending=ascending)

    def cells(name: str, form: Format) -> list[str]:
        return ["" if math.isnan(value) else form(value) for value in units.numbers(name)[rows]]

    texts = [(_names(units.label) or "Unit", units.labels(rows))]
    texts += [
        (_names([name]), ["(none)" if v is None else str(v) for v in values.to_pylist()])
        for name in study.per
        if name not in units.label
        for values in [pc.take(units.column(name), rows)]
    ]
    ends = zip(cells("eb_low", show), cells("eb_high", show), strict=True)
    numbers = [
        (_names([study.size]), cells(study.size, _size)),
        ("Raw", cells("eb_raw", show)),
        ("Estimate", cells("eb_estimate", show)),
        ("Interval", [f"{low} to {high}" if low else "" for low, high in ends]),
        ("Own data", cells("eb_weight", "{:.0%}".format)),
    ]
    for step in study.decisions:
        column = {"rank": "eb_prob_top", "versus": "eb_prob_better"}.get(step.name, "eb_prob")
        heading = _CHANCES.get(column, f"Chance {step.name} {{threshold}}").format(**step.given)
        numbers.append((heading, cells(column, _chance)))
    columns = [[canvas.short(cell, 60) for cell in column] for _, column in texts + numbers]
    return {
        "headings": [heading for heading, _ in texts + numbers],
        "texts": len(texts),
        "rows": list(zip(*columns, strict=True)),
    }
