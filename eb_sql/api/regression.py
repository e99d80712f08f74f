"""Priors whose mean depends on covariates."""

from typing import Any, Unpack

from eb_sql import options
from eb_sql.function import Function
from eb_sql.options import Columns


@Function
def rate_regression(
    source: Any,
    successes: str,
    trials: str,
    covariates: Columns | None = None,
    **options: Unpack[options.CountingRegression],
) -> None:
    """Shrink rates toward a prior that depends on covariates."""


@Function
def count_regression(
    source: Any,
    events: str,
    exposure: str,
    covariates: Columns | None = None,
    **options: Unpack[options.CountingRegression],
) -> None:
    """Shrink event rates toward a prior that depends on covariates."""


@Function
def mean_regression(
    source: Any,
    mean: str,
    n: str,
    variance: str,
    covariates: Columns | None = None,
    **options: Unpack[options.MeanRegression],
) -> None:
    """Shrink means toward a prior that depends on covariates."""


@Function
def effect_regression(
    source: Any,
    estimate: str,
    se: str,
    covariates: Columns | None = None,
    **options: Unpack[options.EffectRegression],
) -> None:
    """Shrink effects toward a prior that depends on covariates."""


@Function
def rate_regression_prior(
    source: Any,
    successes: str,
    trials: str,
    covariates: Columns | None = None,
    **options: Unpack[options.CountingRegressionPrior],
) -> None:
    """Fit a regression prior for rates: one row per segment and term."""


@Function
def count_regression_prior(
    source: Any,
    events: str,
    exposure: str,
    covariates: Columns | None = None,
    **options: Unpack[options.CountingRegressionPrior],
) -> None:
    """Fit a regression prior for event rates: one row per segment and term."""


@Function
def mean_regression_prior(
    source: Any,
    mean: str,
    n: str,
    variance: str,
    covariates: Columns | None = None,
    **options: Unpack[options.MeanRegressionPrior],
) -> None:
    """Fit a regression prior for means: one row per segment and term."""


@Function
def effect_regression_prior(
    source: Any,
    estimate: str,
    se: str,
    covariates: Columns | None = None,
    **options: Unpack[options.EffectRegressionPrior],
) -> None:
    """Fit a regression prior for effects: one row per segment and term."""


@Function
def rate_regression_apply(
    source: Any,
    priors: Any,
    successes: str,
    trials: str,
    covariates: Columns | None = None,
    **options: Unpack[options.Applying],
) -> None:
    """Shrink rates toward a stored regression prior."""


@Function
def count_regression_apply(
    source: Any,
    priors: Any,
    events: str,
    exposure: str,
    covariates: Columns | None = None,
    **options: Unpack[options.Applying],
) -> None:
    """Shrink event rates toward a stored regression prior."""


@Function
def mean_regression_apply(
    source: Any,
    priors: Any,
    mean: str,
    n: str,
    variance: str,
    covariates: Columns | None = None,
    **options: Unpack[options.Applying],
) -> None:
    """Shrink means toward a stored regression prior."""


@Function
def effect_regression_apply(
    source: Any,
    priors: Any,
    estimate: str,
    se: str,
    covariates: Columns | None = None,
    **options: Unpack[options.Applying],
) -> None:
    """Shrink effects toward a stored regression prior."""
