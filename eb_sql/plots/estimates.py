"""What shrinking did to the units."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from eb_sql.plots import canvas
from eb_sql.plots.canvas import BLUE, INK, ORANGE, PLAIN
from eb_sql.plots.units import Floats, Units

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def shrinkage(units: Units, ax: Axes | None, movers: int = 5) -> Axes:
    assert units.size is not None
    ax = canvas.prepared(ax, units.family, "xy")
    raw, estimate, size = map(units.numbers, ("eb_raw", "eb_estimate", units.size))
    rows = np.flatnonzero(np.isfinite(raw + estimate + size))
    if not len(rows):
        return canvas.empty(ax)
    raw, estimate, size = raw[rows], estimate[rows], size[rows]
    _dots(units, ax, raw, estimate, size)

    middle = float(np.median(estimate))
    ax.axline((middle, middle), slope=1, color=INK, lw=1, ls="--", label="Unchanged")
    pad = 0.12 * max(np.ptp(estimate), 0.1 * np.ptp(raw)) or 0.05 * (abs(middle) or 1)
    ax.set_ylim(estimate.min() - pad, estimate.max() + pad)
    canvas.legend(ax)

    across = (raw - raw.min()) / (np.ptp(raw) or 1)
    up = (estimate - estimate.min() + pad) / (np.ptp(estimate) + 2 * pad)
    move = np.abs(raw - estimate)
    move[move < move.max() / 3] = 0
    taken: list[tuple[float, float, float]] = []
    # Pass over a unit whose label would cover that of a larger mover.
    while len(taken) < movers and move.max() > 0:
        best = int(move.argmax())
        move[(abs(across - across[best]) < 0.03) & (abs(up - up[best]) < 0.03)] = 0
        label = canvas.short(units.labels(rows[[best]])[0], 20)
        half = 0.012 * len(label) + 0.01
        centre = across[best] + (-half if across[best] > 0.5 else half)
        if all(abs(centre - x) > half + h or abs(up[best] - y) > 0.085 for x, y, h in taken):
            taken.append((centre, up[best], half))
            _annotate(ax, label, raw[best], estimate[best], leftward=across[best] > 0.5)
    ax.set(xlabel=f"Raw {canvas.noun(units.family)}", ylabel="Estimate after shrinking")
    return ax


def _dots(units: Units, ax: Axes, raw: Floats, estimate: Floats, size: Floats) -> None:
    """The more data, the larger and darker the dot."""
    from matplotlib import colormaps

    positive = size[size > 0] if size.any() else np.ones(1)
    least, most = positive.min(), positive.max()

    def look(sizes: Floats) -> tuple[Floats, Floats]:
        amount = np.log(np.maximum(sizes, least) / least) / (np.log(most / least) or 1)
        amount = 1 - amount if units.family == "effect" else amount
        scale = 1 if len(raw) > 500 else 2.5
        return scale * (7 + 38 * amount**2), colormaps["Blues"](0.4 + 0.6 * amount)

    shown = canvas.thinned(raw, estimate)
    shown = shown[np.argsort(look(size[shown])[0], kind="stable")]
    areas, colours = look(size[shown])
    ax.scatter(raw[shown], estimate[shown], areas, colours, alpha=0.7, lw=0, rasterized=True)
    keys = np.array([float(f"{value:.2g}") for value in np.geomspace(least, most, 3)])
    keys = np.unique(keys.round() if (size == size.round()).all() else keys)
    for key, area, colour in zip(keys, *look(keys), strict=True):
        # A label that starts with an underscore would be left out of the legend.
        name = f" {canvas.short(units.size or '', 14)} =" if key == keys[0] else ""
        ax.scatter([], [], area, color=colour, lw=0, label=f"{name} {canvas.compact(key)}")


def _annotate(ax: Axes, label: str, x: float, y: float, *, leftward: bool) -> None:
    ax.scatter([x], [y], s=42, facecolors="none", edgecolors=ORANGE, lw=1.4)
    ax.annotate(
        label,
        (x, y),
        xytext=(2 if leftward else -2, 7),
        textcoords="offset points",
        ha="right" if leftward else "left",
        fontsize="small",
        bbox={"fc": "white", "ec": "none", "alpha": 0.75, "pad": 1},
        **PLAIN,
    )


def intervals(units: Units, ax: Axes | None, top: int = 15, *, ascending: bool = False) -> Axes:
    ax = canvas.prepared(ax, units.family, "x")
    rows = units.extremes(top, ascending=ascending)
    if not len(rows):
        return canvas.empty(ax)
    raw, estimate, low, high, prior = (
        units.numbers(f"eb_{name}")[rows]
        for name in ("raw", "estimate", "low", "high", "prior_mean")
    )
    places = np.arange(len(rows))
    ax.hlines(places, low, high, color=BLUE, lw=2.5, alpha=0.45, label="Interval")
    ax.scatter(estimate, places, s=32, color=BLUE, zorder=3, label="Estimate")
    ax.scatter(raw, places, s=28, facecolors="none", edgecolors=ORANGE, zorder=4, label="Raw")
    ax.scatter(prior, places, s=70, marker="|", color=INK, lw=1, label="Prior mean")
    ax.set_yticks(places, [canvas.short(label) for label in units.labels(rows)], **PLAIN)
    ax.set_ylim(len(rows) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0, labelsize="small")
    ax.set_xlabel(canvas.noun(units.family).capitalize())
    canvas.legend(ax)
    return ax
