"""Does the model fit? What it expects, drawn over what was seen."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from scipy.special import ndtri

from eb_sql.plots import canvas
from eb_sql.plots.canvas import BLUE, GREY, INK, ORANGE, PLAIN
from eb_sql.plots.units import Floats, Rows, Units

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def prior(units: Units, ax: Axes | None) -> Axes:
    ax, raw = canvas.prepared(ax, units.family, "x"), units.priors["raw"]
    if not len(raw):
        return canvas.empty(ax)
    bins = int(np.clip(1.5 * np.sqrt(len(raw)), 6, 45))
    edges = np.linspace(*canvas.span(raw), bins + 1)
    seen = np.histogram(raw, edges)[0]
    expected = len(raw) * np.diff(units.share_under(units.sample(1000), edges))
    ax.stairs(seen, edges, fill=True, color=GREY, label="Raw values")
    ax.stairs(expected, edges, color=ORANGE, lw=1.6, baseline=None, label="Prior plus noise")

    # The prior is what the model would expect of units with endless data.
    few = units.sample(150)
    few |= {"size": np.array(1e5 * units.priors["size"].max()), "noise": np.array(0.0)}
    near = np.linspace((few["m"] - 4 * few["sd"]).min(), (few["m"] + 4 * few["sd"]).max(), 90)
    fine = np.linspace(edges[0], edges[-1], 90)
    if few["sd"].max() > 1e-3 * (edges[1] - edges[0]):
        inside = near[(near > edges[0]) & (near < edges[-1])]
        fine = np.union1d(fine[(fine < near[0]) | (fine > near[-1])], [*inside, *edges[[0, -1]]])
    height = np.diff(units.share_under(few, fine)) / np.diff(fine) * len(raw) * np.diff(edges)[0]
    ax.plot((fine[1:] + fine[:-1]) / 2, height, color=BLUE, lw=2, label="Prior (true values)")

    tallest = max(seen.max(), expected.max(), 1)
    ax.set_ylim(0, 1.05 * max(tallest, min(height.max(), 3 * tallest)))
    ax.yaxis.set_major_formatter(lambda value, _: f"{value:,.8g}")
    ax.set(xlabel=canvas.noun(units.family).capitalize(), ylabel="Units")
    canvas.legend(ax)
    return ax


def cdf(units: Units, ax: Axes | None) -> Axes:
    ax, raw = canvas.prepared(ax, units.family, "x"), np.sort(units.priors["raw"])
    if not len(raw):
        return canvas.empty(ax)
    values = np.linspace(*canvas.span(raw), 120)
    seen = np.searchsorted(raw, values) / len(raw)
    ax.plot(values, seen, color=INK, lw=2, label="Raw values")
    expected = units.share_under(units.sample(500), values)
    ax.plot(values, expected, color=ORANGE, lw=1.6, label="Prior plus noise")
    ax.yaxis.set_major_formatter(lambda share, _: f"{share:.0%}")
    ax.set(xlabel=f"Raw {canvas.noun(units.family)}", ylabel="Share of units below")
    canvas.legend(ax)
    return ax


def qq(units: Units, ax: Axes | None) -> Axes:
    ax = canvas.prepared(ax, units.family, "")
    if not len(units.priors["raw"]):
        return canvas.empty(ax)
    random = np.random.default_rng(0)
    total = len(units.priors["raw"])
    rows = random.choice(total, min(total, 50_000), replace=False)
    priors = {name: column[rows] for name, column in units.priors.items()}
    under, over = units.tails(priors, priors["raw"])
    # Counts tie, so each takes a random place among its equals (Dunn and Smyth 1996).
    percentiles = under + random.random(len(rows)) * (1 - over - under)
    seen = ndtri(np.clip(np.sort(percentiles), 1e-12, 1 - 1e-12))
    expected = ndtri((np.arange(len(rows)) + 0.5) / len(rows))
    shown = canvas.thinned(expected, seen)
    ax.axline((0, 0), slope=1, color=ORANGE, lw=1.6, label="A perfect fit")
    ax.scatter(expected[shown], seen[shown], s=12, lw=0, c=BLUE, rasterized=True, label="Units")
    ax.set(xlabel="Expected surprise (standard deviations)", ylabel="Observed surprise")
    canvas.legend(ax)
    return ax


def funnel(units: Units, ax: Axes | None) -> Axes:
    ax = canvas.prepared(ax, units.family, "y")
    raw, size, volume = (units.priors[name] for name in ("raw", "size", "volume"))
    if not len(raw):
        return canvas.empty(ax)
    shown = canvas.thinned(np.log(size), raw)
    alpha = float(np.clip(20 / np.sqrt(len(shown)), 0.25, 0.8))
    ax.scatter(size[shown], raw[shown], s=11, lw=0, c=BLUE, alpha=alpha, rasterized=True)

    volumes = np.geomspace(volume[0], volume[-1], 20)
    if volume[0] == volume[-1]:
        volumes = volumes[:2] * [0.9, 1.1]
    sizes = volumes**-0.5 if units.family == "effect" else volumes
    low, centre, high = _limits(units, volumes, sizes)
    ax.fill_between(
        sizes, low, high, color=ORANGE, alpha=0.13, lw=0, zorder=0, label="95% expected"
    )
    ax.plot(sizes, low, sizes, high, color=ORANGE, lw=0.8)
    ax.plot(sizes, centre, color=ORANGE, lw=1.8, label="Prior mean")
    if len(raw) >= 100:
        groups = np.array_split(np.arange(len(raw)), min(len(raw) // 30, 12))
        starts = np.unique(np.searchsorted(volume, [volume[group[0]] for group in groups]))
        middles = [np.median(part) for part in np.split(size, starts[1:])]
        means = [part.mean() for part in np.split(raw, starts[1:])]
        ax.plot(middles, means, "o-", color=INK, ms=3.5, lw=1.2, label="Average seen")

    # The thinnest units could have almost any value, which must not flatten the rest.
    bottom, top = min(raw.min(), np.median(low)), max(raw.max(), np.median(high))
    if top > bottom:
        ax.set_ylim(bottom - 0.04 * (top - bottom), top + 0.04 * (top - bottom))
    ax.set_xscale("log")
    ax.xaxis.set_major_formatter(lambda value, _: canvas.compact(value))
    narrow = bool(size.max() < 30 * size.min())
    ax.xaxis.set_minor_formatter(lambda v, _: canvas.compact(v) * (narrow and f"{v:e}"[0] in "235"))
    ax.xaxis.set_inverted(units.family == "effect")
    ax.set_xlabel(f"{canvas.short(units.size or '', 50)} (log scale)", **PLAIN)
    ax.set_ylabel(f"Raw {canvas.noun(units.family)}")
    canvas.legend(ax)
    return ax


def _limits(units: Units, volumes: Floats, sizes: Floats) -> tuple[Floats, Floats, Floats]:
    """The central 95% of raw values at each volume, under the priors of the units nearest it."""
    rows = np.array([_neighbours(units, volume) for volume in volumes])
    near = {name: column[rows][:, None, :] for name, column in units.priors.items()}
    near["noise"] = near["noise"] * near["volume"] / volumes[:, None, None]
    near["size"] = sizes[:, None, None]

    reach = np.sqrt(near["sd"] ** 2 + near["noise"]).max(axis=2)[:, 0]
    lowest, highest = (
        near["m"].min(axis=2)[:, 0] - 3 * reach,
        near["m"].max(axis=2)[:, 0] + 5 * reach,
    )
    if units.counts:
        lowest, highest = lowest.clip(0), highest.clip(0, 1 if units.family == "rate" else None)
    grid = np.linspace(lowest, highest, 50, axis=1)
    half = 0.5 / near["size"] if units.counts else 0  # smooths the steps of a count
    shares = units.tails(near, grid[:, :, None] + half)[0].mean(axis=2)
    limits = np.array([np.interp([0.025, 0.975], *pair) for pair in zip(shares, grid, strict=True)])
    return limits[:, 0], near["m"].mean(axis=2)[:, 0], limits[:, 1]


def _neighbours(units: Units, volume: float) -> Rows:
    """Rows whose priors stand for those of the units with about this volume."""
    volumes = units.priors["volume"]
    first, last = np.searchsorted(volumes, [volume / 1.3, volume * 1.3])
    rows = np.arange(max(first - 20, 0), min(last + 20, len(volumes)))
    rows = rows[np.argsort(units.priors["m"][rows], kind="stable")]
    return rows[(2 * np.arange(30, dtype=np.intp) + 1) * len(rows) // 60]
