"""Regression priors."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from numpy.testing import assert_allclose
from scipy import special

from benchmarks import data, fits
from benchmarks.harness import Baseline, Case, database, materialise
from benchmarks.likelihood import BATTING, players, same_players
from tests.shared import DATA


def products(units: int) -> pd.DataFrame:
    """Rates that rise with volume, and differ between five kinds."""
    rng = np.random.default_rng(6)
    n, kind = data.long_tailed_trials(rng, units), rng.integers(0, 5, units)
    mean = special.expit(-2.6 + 0.1 * np.log(n) + np.array([0, 0.2, -0.3, 0.5, 0.1])[kind])
    x = rng.binomial(n, rng.beta(60 * mean, 60 * (1 - mean)))
    return pd.DataFrame({"x": x, "n": n, "kind": kind})


def scipy_fit(table: pd.DataFrame) -> np.ndarray:
    covariates = np.column_stack([np.log(table.n), *(table.kind == k for k in range(1, 5))])
    return fits.beta_binomial(table.x, table.n, covariates)


def same_coefficients(ours, theirs) -> None:
    assert_allclose(ours.df().sort_values("term_number").coefficient, theirs[:-1], atol=1e-5)


def cases(scale: float) -> Iterator[Case]:
    units = int(1e6 * scale)
    table = products(units)
    covariates = "(ln(n), kind = 1, kind = 2, kind = 3, kind = 4)"
    yield Case(
        f"regression prior, {units:,} long-tailed units, volume and five kinds",
        materialise(database(t=table), f"from eb_rate_regression_prior(t, x, n, {covariates})"),
        {"A": Baseline(partial(scipy_fit, table), 3, same_coefficients)},
    )
    if DATA.is_dir() and fits.has_r():
        yield Case(
            "batting_career on `ln(AB)`",
            materialise(players(), "from eb_rate_regression(t, H, AB, [ln(AB)])"),
            {"C": fits.batting_in_r(BATTING, "log(AB)", 3, same_players)},
        )
