"""Seeded tables of units."""

import numpy as np
import pandas as pd


def long_tailed_trials(rng: np.random.Generator, units: int) -> np.ndarray:
    """Lognormal with median 12."""
    return np.maximum(1, rng.lognormal(np.log(12), 1.5, units).round()).astype(np.int64)


def rates(units: int, *, long_tailed: bool = True, seed: int = 1) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    n = long_tailed_trials(rng, units) if long_tailed else rng.integers(10**3, 10**6, units)
    x = rng.binomial(n, rng.beta(4, 36, units))
    return pd.DataFrame({"id": np.arange(units), "x": x, "n": n})


def rare_rates(units: int, seed: int = 5) -> pd.DataFrame:
    """Clicks: about one in 300, on a median of 200 views."""
    rng = np.random.default_rng(seed)
    n = np.ceil(rng.lognormal(np.log(200), 2, units)).astype(np.int64)
    x = rng.binomial(n, rng.beta(0.8, 240, units))
    return pd.DataFrame({"id": np.arange(units), "x": x, "n": n})


def rare_counts(units: int, seed: int = 6) -> pd.DataFrame:
    """Claims: most policies have none."""
    rng = np.random.default_rng(seed)
    exposure = rng.uniform(0.01, 5, units)
    x = rng.poisson(rng.gamma(0.7, 0.2, units) * exposure)
    return pd.DataFrame({"id": np.arange(units), "x": x, "exposure": exposure})


def counts(units: int, seed: int = 2) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    exposure = rng.lognormal(1, 1, units)
    x = rng.poisson(rng.gamma(3, 0.5, units) * exposure)
    return pd.DataFrame({"id": np.arange(units), "x": x, "exposure": exposure})


def means(units: int, seed: int = 3) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    n = long_tailed_trials(rng, units)
    within = 10 / rng.chisquare(12, units)
    mean = rng.normal(4, 0.3, units) + rng.normal(0, np.sqrt(within / n))
    df = np.maximum(n - 1, 1)
    variance = np.where(n > 1, within * rng.chisquare(df) / df, np.nan)
    return pd.DataFrame({"id": np.arange(units), "y": mean, "n": n, "v": variance})


def effects(units: int, seed: int = 4) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    se = rng.lognormal(-1, 0.6, units)
    y = rng.normal(0.1, 0.3, units) + rng.normal(0, se)
    return pd.DataFrame({"id": np.arange(units), "y": y, "se": se})
