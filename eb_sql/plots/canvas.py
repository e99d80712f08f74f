"""What the plots share: their Axes, their colours, and ways to keep them legible."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from eb_sql.errors import Error
from eb_sql.plots.units import Floats, Rows

if TYPE_CHECKING:
    from matplotlib.axes import Axes

BLUE, ORANGE, GREY, INK = "#2563a8", "#d9650b", "#b9c2cc", "#1f2933"
# For any text that holds a user's words, in which $ is a dollar sign.
PLAIN: dict[str, Any] = {"parse_math": False, "usetex": False}

_NOUNS = {"rate": "rate", "count": "event rate", "mean": "mean"}
_POINTS, _CELLS = 5000, 120


def require_matplotlib() -> None:
    try:
        import matplotlib  # noqa: F401
    except ImportError:
        raise Error("plots and reports need matplotlib: pip install matplotlib") from None


def prepared(ax: Axes | None, family: str, values_on: str) -> Axes:
    """`ax`, or a new one. The axes named in `values_on`, "x" or "y", show rates as percentages."""
    require_matplotlib()
    from matplotlib.ticker import FuncFormatter

    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(figsize=(7, 4.4), layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    scale, sign = (100, "%") if family == "rate" else (1, "")
    for axis in values_on:
        formatter = FuncFormatter(lambda value, _: f"{_decimal(scale * value)}{sign}")
        getattr(ax, f"{axis}axis").set_major_formatter(formatter)
        ax.locator_params(axis=axis, nbins=5)  # type: ignore[arg-type]
    return ax


def _decimal(value: float) -> str:
    return f"{value:.10f}".rstrip("0") if 1e-7 < abs(value) < 1e-3 else f"{value:,.10g}"


def compact(value: float) -> str:
    """A round volume in a few characters."""
    for step, letter in [(1e9, "bn"), (1e6, "M"), (1e3, "k")]:
        if value >= step:
            return f"{value / step:g}{letter}"
    return _decimal(value)


def empty(ax: Axes) -> Axes:
    ax.text(0.5, 0.5, "No units with data to draw", ha="center", transform=ax.transAxes)
    ax.set(xticks=[], yticks=[])
    return ax


def legend(ax: Axes) -> None:
    spacing = {"borderaxespad": 0.3, "columnspacing": 1.2, "handletextpad": 0.4}
    box = ax.legend(
        loc="lower right",
        bbox_to_anchor=(1, 1),
        ncols=4,
        frameon=False,
        fontsize="small",
        **spacing,
    )
    for text in box.get_texts():
        text.set(**PLAIN)


def noun(family: str) -> str:
    return _NOUNS.get(family, "effect")


def short(text: str, most: int = 28) -> str:
    """One line of printable text."""
    text = "".join(c if c.isprintable() else " " for c in text)
    return text if len(text) <= most else text[: most - 1] + "…"


def span(values: Floats) -> tuple[float, float]:
    """A range for all but the wildest of `values`, whose ends no value lies on."""
    low, high = np.quantile(values, [0.005, 0.995] if len(values) > 200 else [0, 1])
    if low == high:
        low, high = values.min(), values.max()
    margin = 1.234e-6 * (high - low) or 0.0517 * (abs(low) or 1)
    return float(low - margin), float(high + 1.7 * margin)


def thinned(x: Floats, y: Floats) -> Rows:
    """Points enough to look like all of them: a sample, and one from every place that has any."""
    if len(x) <= _POINTS:
        return np.arange(len(x))
    across, up = (((v - v.min()) / (np.ptp(v) or 1) * _CELLS).astype(int) for v in (x, y))
    cells = np.full((_CELLS + 1) ** 2, -1)
    cells[across * (_CELLS + 1) + up] = np.arange(len(x))
    sample = np.random.default_rng(0).choice(len(x), _POINTS, replace=False)
    return np.union1d(sample, cells[cells >= 0])
