"""One prior for all units, or for each segment."""

from typing import Any, Unpack

from eb_sql import options
from eb_sql.function import Function
from eb_sql.options import Columns, Condition


@Function
def rate(source: Any, successes: str, trials: str, **options: Unpack[options.Counting]) -> None:
    """Shrink rates of successes out of trials, one row per unit (beta-binomial)."""


@Function
def count(source: Any, events: str, exposure: str, **options: Unpack[options.Counting]) -> None:
    """Shrink events per exposure, one row per unit (gamma-Poisson)."""


@Function
def mean(source: Any, mean: str, n: str, variance: str, **options: Unpack[options.Mean]) -> None:
    """Shrink means of ratings or measurements, one row per unit (normal-normal)."""


@Function
def effect(source: Any, estimate: str, se: str, **options: Unpack[options.Effect]) -> None:
    """Shrink estimates that have standard errors, one row per unit (normal-normal)."""


@Function
def rate_by(
    source: Any, unit: Columns, outcome: Condition, **options: Unpack[options.Counting]
) -> None:
    """Count each unit's successes in raw rows, and shrink its rate."""


@Function
def count_by(
    source: Any, unit: Columns, events: str, exposure: str, **options: Unpack[options.Counting]
) -> None:
    """Total each unit's events and exposure in raw rows, and shrink their ratio."""


@Function
def mean_by(source: Any, unit: Columns, value: str, **options: Unpack[options.Mean]) -> None:
    """Average each unit's values in raw rows, and shrink its mean."""


@Function
def rate_prior(
    source: Any, successes: str, trials: str, **options: Unpack[options.CountingPrior]
) -> None:
    """Fit the prior for rates: one row per segment, to store and apply later."""


@Function
def count_prior(
    source: Any, events: str, exposure: str, **options: Unpack[options.CountingPrior]
) -> None:
    """Fit the prior for event rates: one row per segment, to store and apply later."""


@Function
def mean_prior(
    source: Any, mean: str, n: str, variance: str, **options: Unpack[options.MeanPrior]
) -> None:
    """Fit the prior for means: one row per segment, to store and apply later."""


@Function
def effect_prior(
    source: Any, estimate: str, se: str, **options: Unpack[options.EffectPrior]
) -> None:
    """Fit the prior for effects: one row per segment, to store and apply later."""


@Function
def rate_apply(
    source: Any, priors: Any, successes: str, trials: str, **options: Unpack[options.Applying]
) -> None:
    """Shrink rates toward a stored prior."""


@Function
def count_apply(
    source: Any, priors: Any, events: str, exposure: str, **options: Unpack[options.Applying]
) -> None:
    """Shrink event rates toward a stored prior."""


@Function
def mean_apply(
    source: Any, priors: Any, mean: str, n: str, variance: str, **options: Unpack[options.Applying]
) -> None:
    """Shrink means toward a stored prior."""


@Function
def effect_apply(
    source: Any, priors: Any, estimate: str, se: str, **options: Unpack[options.Applying]
) -> None:
    """Shrink effects toward a stored prior."""
