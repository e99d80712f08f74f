"""Whether to believe a result, and which model to use."""

from typing import Any, Literal, Unpack

from eb_sql import options
from eb_sql.function import Function
from eb_sql.options import Columns, Condition


class Backtest(options.Segments, options.Level, total=False):
    fit_where: Condition | Any | None
    on_invalid: Literal["error", "null"]
    covariates: Columns | None
    categorical: Columns | None
    volume: bool
    parent: Columns | None
    seed: int


class RateBacktest(Backtest, total=False):
    later_successes: str
    later_trials: str


class CountBacktest(Backtest, total=False):
    later_events: str
    later_exposure: str


class MeanBacktest(Backtest, options.Variances, total=False):
    later_mean: str
    later_n: str
    later_variance: str


class EffectBacktest(Backtest, total=False):
    later_estimate: str
    later_se: str


@Function
def check(result: Any, size: str, **options: Unpack[options.Segments]) -> None:
    """Say whether a result has enough units, ignores volume, or has a prior of the wrong shape."""


@Function
def rate_backtest(
    source: Any, successes: str, trials: str, **options: Unpack[RateBacktest]
) -> None:
    """Compare raw rates and each model on held-out trials, or on a later period."""


@Function
def count_backtest(
    source: Any, events: str, exposure: str, **options: Unpack[CountBacktest]
) -> None:
    """Compare raw event rates and each model on held-out exposure, or on a later period."""


@Function
def mean_backtest(
    source: Any, mean: str, n: str, variance: str, **options: Unpack[MeanBacktest]
) -> None:
    """Compare raw means and each model on held-out measurements, or on a later period."""


@Function
def effect_backtest(source: Any, estimate: str, se: str, **options: Unpack[EffectBacktest]) -> None:
    """Compare raw estimates and each model on a split of their precision, or on a later period."""
