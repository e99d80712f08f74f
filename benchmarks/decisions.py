"""The decision macros beside NumPy and SciPy, on results that both sides already hold."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import duckdb
import numpy as np
import pandas as pd
from scipy import optimize, special, stats

from benchmarks import data
from benchmarks.harness import Baseline, Case, database, materialise, round_trip

Decision = Callable[[pd.DataFrame], pd.DataFrame]


def is_normal(result: pd.DataFrame) -> bool:
    return "eb_alpha" not in result


def threshold(result: pd.DataFrame, x: float, *, above: bool) -> pd.DataFrame:
    if is_normal(result):
        under = special.ndtr((x - result.eb_estimate.to_numpy()) / result.eb_sd.to_numpy())
    else:
        under = special.betainc(result.eb_alpha.to_numpy(), result.eb_beta.to_numpy(), x)
    doubt = under if above else 1 - under
    levels, where, copies = np.unique(doubt, return_inverse=True, return_counts=True)
    qvalues = np.cumsum(levels * copies) / np.cumsum(copies)
    return result.assign(eb_prob=1 - doubt, eb_qvalue=qvalues[where])


def distinct(result: pd.DataFrame) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The parameters of each distinct posterior, as columns, and where each row finds its own."""
    a, b = ("eb_estimate", "eb_sd") if is_normal(result) else ("eb_alpha", "eb_beta")
    where, pairs = pd.factorize(result[a].to_numpy() + 1j * result[b].to_numpy())
    return pairs.real[:, None], pairs.imag[:, None], where


def compare_betas(result: pd.DataFrame, control: int) -> np.ndarray:
    """Gauss-Hermite quadrature over the narrower quantile function, once per distinct posterior."""
    a, b, where = distinct(result)
    unit, base = stats.beta(a, b), stats.beta(a[where[control]], b[where[control]])
    z, weights = special.roots_hermitenorm(40)
    weights /= weights.sum()
    sign = np.where(unit.std() >= base.std(), 1, -1)
    nodes = np.where(sign > 0, base.ppf(special.ndtr(z)), unit.ppf(special.ndtr(z)))
    a, b = np.where(sign > 0, a, base.args[0]), np.where(sign > 0, b, base.args[1])

    def below(gap: Any) -> Any:
        area = special.betainc(a, b, np.clip(nodes + sign * gap, 0, 1)) @ weights
        return (1 - sign) / 2 + sign * area[:, None]

    diff, spread = unit.mean() - base.mean(), np.hypot(unit.std(), base.std())
    ends = []
    for deviate in special.ndtri([0.025, 0.975]):
        gap = diff + deviate * spread
        for _ in range(3):
            reached = special.ndtri(below(gap))
            slope = stats.beta.pdf(nodes + sign * gap, a, b) @ weights
            gap = gap - (reached - deviate) * stats.norm.pdf(reached) / slope[:, None]
        ends.append(gap)
    short = nodes * special.betainc(a, b, nodes) - a / (a + b) * special.betainc(a + 1, b, nodes)
    loss = (short @ weights)[:, None] - (sign < 0) * diff
    return np.hstack([1 - below(0), diff, *ends, loss])[where].T


def versus(result: pd.DataFrame, control: int) -> pd.DataFrame:
    if is_normal(result):
        mean, sd = result.eb_estimate.to_numpy(), result.eb_sd.to_numpy()
        diff, spread = mean - mean[control], np.hypot(sd, sd[control])
        z, reach = diff / spread, special.ndtri(0.975) * spread
        better = special.ndtr(z)
        loss = spread * np.exp(-z * z / 2) / np.sqrt(2 * np.pi) - diff * (1 - better)
        answers = np.array([better, diff, diff - reach, diff + reach, loss])
    else:
        answers = compare_betas(result, control)
    answers[:, control] = np.nan
    names = ["eb_prob_better", "eb_diff", "eb_diff_low", "eb_diff_high", "eb_expected_loss"]
    return result.assign(**dict(zip(names, answers, strict=True)))


def rank(result: pd.DataFrame, top: int) -> pd.DataFrame:
    """Cells at quantiles of all the posteriors, and a normal count of the units above each."""
    a, b, where = distinct(result)
    a, b, copies = a.ravel(), b.ravel(), np.bincount(where)
    law = stats.norm(a, b) if is_normal(result) else stats.beta(a, b)

    def exceeds(x: float) -> np.ndarray:
        return special.ndtr((a - x) / b) if is_normal(result) else special.betainc(b, a, 1 - x)

    def point_with(count: float) -> float:
        return float(optimize.brentq(lambda x: copies @ exceeds(x) - count, *ends, xtol=1e-5))

    sample = law.mean()[where] + law.std()[where] * np.random.default_rng(0).normal(size=len(where))
    ends = sample.min(), (law.mean() + 10 * law.std()).max()
    ends = ends if is_normal(result) else np.clip(ends, 0, 1)
    near_top = np.linspace(point_with(top + 6 * top**0.5), point_with(top / 10), 32)
    edges = np.union1d(np.quantile(sample, np.arange(1, 80) / 80), near_top)

    expected, chance, before = np.full(len(a), 0.5), np.zeros(len(a)), np.ones(len(a))
    for edge in [*edges, None]:
        after = np.zeros(len(a)) if edge is None else exceeds(edge)
        share, middle = before - after, (before + after) / 2
        ahead, variance = copies @ middle, copies @ (middle * (1 - middle))
        expected += share * ahead
        if ahead < top + 6 * top**0.5:
            others = np.sqrt(variance - middle * (1 - middle) + 1e-9)
            chance += share * special.ndtr((top - 0.5 - ahead + middle) / others)
        before = after
    return result.assign(
        eb_rank=result.eb_estimate.rank(method="min", ascending=False),
        eb_expected_rank=expected[where],
        eb_prob_top=chance[where],
    )


def agrees(ours: duckdb.DuckDBPyRelation, theirs: pd.DataFrame, *, atol: float) -> None:
    out = ours.order("id").df()
    assert list(out) == list(theirs)
    for name in out.loc[:, "eb_status":].columns[1:]:
        allowed = len(out) / 100 if name == "eb_expected_rank" else atol
        np.testing.assert_allclose(out[name], theirs[name], atol=allowed, err_msg=name)


def cases(scale: float) -> Iterator[Case]:
    units = int(1_000_000 * scale)
    # Each call's baseline, its target, and how closely the two must agree.
    calls: dict[str, tuple[Decision, float | None, float]] = {
        "eb_above(fit, 0.12)": (partial(threshold, x=0.12, above=True), 3, 1e-8),
        "eb_below(fit, 0.12)": (partial(threshold, x=0.12, above=False), 3, 1e-8),
        "eb_versus(fit, id = 0)": (partial(versus, control=0), 3, 1e-4),
        "eb_rank(fit)": (partial(rank, top=10), None, 0.04),
    }
    above, _, *others = calls
    workloads = [
        ("long-tailed rates", data.rates, "eb_rate(units, x, n)", list(calls)),
        ("distinct rates", partial(data.rates, long_tailed=False), "eb_rate(units, x, n)", [above]),
        ("effects", data.effects, "eb_effect(units, y, se)", [above, *others]),
    ]
    for label, make, model, chosen in workloads:
        con = database(units=make(units))
        con.execute(f"create table fit as from {model} order by id")
        fit = con.table("fit").df()
        for call in chosen:
            job, target, atol = calls[call]
            in_memory = Baseline(partial(job, fit), target, partial(agrees, atol=atol))
            baselines = {"NumPy + SciPy": in_memory}
            if target:
                baselines["The same, table to table"] = Baseline(
                    partial(round_trip, con, job, "fit")
                )
            name = f"{call.split('(')[0]}, {units:,} {label}"
            yield Case(name, materialise(con, f"from {call}"), baselines)
