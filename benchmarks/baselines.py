"""The default method of docs/methods.md, written independently as an analyst would write it.

A is vectorised pandas and SciPy. B adds Polars, and scores each distinct pair once.
"""

import numpy as np
import pandas as pd
import polars as pl
from scipy import special

Z = special.ndtri(0.975)


def floor(r, variance):
    damping = variance / (variance + max(r, 0) ** 2 / 5)
    return (r + np.sqrt(r * r + 2 * variance * damping)) / 2


def fit(family, raw, noise, copies=None, within_df=np.inf):
    """The prior's mean and spread, and the variance of each."""
    c, counts = family == "rate", family in ("rate", "count")
    k = len(raw) if copies is None else copies.sum()
    e = 1 - noise if c else np.ones(len(raw))
    spread = k / (1 / noise if copies is None else copies / noise).sum()
    spread /= 1 + c * spread
    mean = np.average(raw, weights=1 / noise if copies is None else copies / noise)
    rarity = max(1 / (mean * (1 - c * mean)) - 6 * c, 0) / 2 if counts else 0
    for _ in range(3):
        used = spread
        w = 1 / (spread + (1 - c * spread) * noise)
        cw = w if copies is None else copies * w
        total, cww = cw.sum(), cw * w
        mean = cw @ raw / total
        v = mean * (1 - c * mean) if counts else 1
        damped = cw / (1 + rarity * noise * (1 - spread * w) ** 2) if counts else cw
        free = damped * (1 - w / total)
        per_spread = free @ e
        typical_noise = free @ noise / per_spread
        excess = damped @ (raw - mean) ** 2 / v / per_spread - typical_noise
        spread = max(excess, 0)
    error = 2 * (free / w) @ e / per_spread**2
    if counts:
        squared_weight = used**2 * (damped * w) @ e / ((damped / w) @ e)
        error *= 1 + 3 * squared_weight * spread * (1 - 2 * c * mean) ** 2 / v
    error += 2 * typical_noise**2 / within_df
    spread = floor(excess, error) - (floor(excess - 1, error) if c else 0)
    inflation = 1 + 10 * spread / (spread + typical_noise) / k
    mean_variance = inflation * v * (spread * (cww @ e) + cww @ noise) / total**2
    return mean, spread, mean_variance, inflation / (1 / error + (spread * (1 - c * spread)) ** -2)


def score(family, raw, noise, prior, inflation=1.0):
    mean, spread, mean_variance, spread_variance = prior
    c = family == "rate"
    total = spread + (1 - c * spread) * noise
    weight = spread / total
    estimate = mean + weight * (raw - mean)
    t = weight * noise
    if inflation != 1:
        t *= 1 + (inflation - 1) * weight
    lever = (raw - mean) / total
    added = (1 - weight) ** 2 * (mean_variance + spread_variance / (1 - c * spread) ** 2 * lever**2)
    if family in ("rate", "count"):
        rest = 1 - c * estimate
        t += added / (estimate * rest) * (1 + c * t) ** 2
        a, b = estimate / t, rest / t
        sd = np.sqrt(estimate * rest * t / (1 + c * t))
        low, high = (
            special.betaincinv(a, b, p) if c else special.gammaincinv(a, p) / b
            for p in (0.025, 0.975)
        )
        shapes = {"eb_alpha": a, "eb_beta": b}
    else:
        sd = np.sqrt(t + added)
        low, high, shapes = estimate - Z * sd, estimate + Z * sd, {}
    return {
        "eb_raw": raw,
        "eb_estimate": estimate,
        "eb_low": low,
        "eb_high": high,
        "eb_sd": sd,
        "eb_weight": weight,
        "eb_prior_mean": np.full(len(raw), mean),
        **shapes,
    }


def finish(table, family, columns):
    return table.assign(**columns, eb_family=family, eb_status="ok")


def counting(family: str, table: pd.DataFrame, volume: str) -> pd.DataFrame:
    x, n = table.x.to_numpy(float), table[volume].to_numpy(float)
    assert (x >= 0).all()
    assert (n > 0).all()
    raw, noise = x / n, 1 / n
    return finish(table, family, score(family, raw, noise, fit(family, raw, noise)))


def effect(table: pd.DataFrame) -> pd.DataFrame:
    raw, se = table.y.to_numpy(), table.se.to_numpy()
    assert np.isfinite(raw).all()
    assert (se > 0).all()
    noise = se * se
    return finish(table, "effect", score("effect", raw, noise, fit("effect", raw, noise)))


def mean(table: pd.DataFrame) -> pd.DataFrame:
    raw, n, variance = table.y.to_numpy(), table.n.to_numpy(float), table.v.fillna(0).to_numpy()
    assert np.isfinite(raw).all()
    assert (variance >= 0).all()
    df = n - 1
    repeated, squares, h = df > 0, df * variance, np.minimum(df, 3)
    share, total = h / np.maximum(df, 1), h.sum()
    pooled, between = h @ variance / total, 2 * (share.sum() - share @ h / total)
    variation = (h @ variance**2 / pooled**2 - total - between) / (total - h @ h / total + between)
    evenness = min(((h + share / 4) @ np.sqrt(variance) / total) ** 2 / pooled, 0.8)
    total *= total / (share @ h)
    correlation = np.corrcoef(raw[repeated], np.sqrt(variance[repeated]))[0, 1]
    weight = (2 + 2 / max(variation, 0.01)) * evenness / (1 - evenness) / 4
    own = variance / n
    chance = max(1 / repeated.sum(), min(variance @ own / variance.sum() / own.sum(), 0.2))
    weight += 300 * max(correlation**2 - 2 * chance, 0)
    noise = (weight * pooled + squares) / (weight + df) / n
    prior = fit("mean", raw, pooled / n if weight > 30 else noise, within_df=total)
    return finish(table, "mean", score("mean", raw, noise, prior, 1 + 2.4 / total))


def expert_rate(table: pl.DataFrame) -> pl.DataFrame:
    pairs = table.group_by("x", "n").len()
    x, n, copies = (pairs[name].to_numpy().astype(float) for name in ("x", "n", "len"))
    assert ((x >= 0) & (x <= n)).all()
    raw, noise = x / n, 1 / n
    columns = score("rate", raw, noise, fit("rate", raw, noise, copies))
    scored = pairs.drop("len").with_columns(**columns)
    return table.join(scored, on=["x", "n"], maintain_order="left").with_columns(
        eb_family=pl.lit("rate"), eb_status=pl.lit("ok")
    )
