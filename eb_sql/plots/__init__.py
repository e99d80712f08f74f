"""Pictures of a result. Each takes a matplotlib Axes, or makes one, and returns it.

`result` is the output of any model: a frame, a relation or a file. `size` names its column of
trials, exposure, n or se, and `per` its segments. `label` names the units; by default it is a
named index or the most varied text column.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from eb_sql.errors import Error
from eb_sql.options import Columns
from eb_sql.plots import estimates, fit
from eb_sql.plots.units import Units

if TYPE_CHECKING:
    from matplotlib.axes import Axes

__all__ = ["cdf", "funnel", "intervals", "prior", "qq", "shrinkage"]


def prior(result: Any, size: str, *, per: Columns | None = None, ax: Axes | None = None) -> Axes:
    """The histogram of raw values, with the prior and with the prior plus sampling noise."""
    return fit.prior(Units(result, size, per), ax)


def cdf(result: Any, size: str, *, per: Columns | None = None, ax: Axes | None = None) -> Axes:
    """The share of raw values below each value, as seen and as the model expects."""
    return fit.cdf(Units(result, size, per), ax)


def qq(result: Any, size: str, *, per: Columns | None = None, ax: Axes | None = None) -> Axes:
    """Each unit's surprise under the model, against the normal quantiles of a perfect fit."""
    return fit.qq(Units(result, size, per), ax)


def funnel(result: Any, size: str, *, per: Columns | None = None, ax: Axes | None = None) -> Axes:
    """Raw value against volume, with the range in which the model expects 95% of units."""
    return fit.funnel(Units(result, size, per), ax)


def shrinkage(
    result: Any, size: str, *, label: Columns | None = None, movers: int = 5, ax: Axes | None = None
) -> Axes:
    """Raw against shrunken values, sized by volume, with the largest movers labelled."""
    if movers < 0:
        raise Error(f"movers must be 0 or more, not {movers}.")
    return estimates.shrinkage(Units(result, size, label=label), ax, movers)


def intervals(
    result: Any,
    *,
    label: Columns | None = None,
    top: int = 15,
    ascending: bool = False,
    ax: Axes | None = None,
) -> Axes:
    """The estimates and intervals of the highest units, or of the lowest if `ascending`."""
    if top < 1:
        raise Error(f"top must be 1 or more, not {top}.")
    return estimates.intervals(Units(result, label=label), ax, top, ascending=ascending)
