"""Flat priors by marginal likelihood."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from numpy.testing import assert_allclose

from benchmarks import data, fits
from benchmarks.harness import Baseline, Case, database, materialise
from tests.shared import DATA

BATTING, LECTURES = DATA / "csv/batting_career.csv", DATA / "csv/insteval.csv"


def same_priors(ours, theirs) -> None:
    """The default spread is a little wider than the maximum, which is `fitted_sd`."""
    ours = ours.df()
    ours = ours.sort_values("g") if "g" in ours else ours
    mean = ours.prior_mean
    size = mean * (1 - mean) / ours.fitted_sd**2 - 1
    assert_allclose(np.c_[np.log(mean / (1 - mean)), size], np.atleast_2d(theirs), rtol=1e-5)


def same_players(ours, theirs) -> None:
    """R treats the prior as known, which moves the fourth decimal."""
    ours = ours.df().sort_values("id")[["eb_estimate", "eb_low", "eb_high"]]
    assert_allclose(ours.to_numpy().T.ravel(), theirs, atol=2e-4)


def same_lecturers(ours, theirs) -> None:
    assert_allclose(ours.df().sort_values("d").eb_estimate, theirs, atol=2e-3)


def players():
    return database(t=pd.read_csv(BATTING).reset_index(names="id"))


def each_segment(table):
    return [fits.beta_binomial(rows.x, rows.n) for _, rows in table.groupby("g")]


def cases(scale: float) -> Iterator[Case]:
    units = int(1e6 * scale)
    for trials, target in [("long-tailed", 30), ("uniform", 3)]:
        table = data.rates(units, long_tailed=trials == "long-tailed")
        yield Case(
            f"`'mle'` prior, {units:,} units, {trials} trials",
            materialise(database(t=table), "from eb_rate_prior(t, x, n, method := 'mle')"),
            {"A": Baseline(partial(fits.beta_binomial, table.x, table.n), target, same_priors)},
        )

    table = data.rates(units).assign(g=np.arange(units) // 1000)
    yield Case(
        f"`'mle'` prior, {units:,} units in {units // 1000:,} segments",
        materialise(database(t=table), "from eb_rate_prior(t, x, n, per := g, method := 'mle')"),
        {"a loop of A": Baseline(partial(each_segment, table), 10, same_priors)},
    )

    if DATA.is_dir() and fits.has_r():
        yield Case(
            "batting_career by MLE",
            materialise(players(), "from eb_rate(t, H, AB, method := 'mle')"),
            {"C": fits.batting_in_r(BATTING, "1", 5, same_players)},
        )
        job = """fit <- lmer(y ~ 1 + (1 | d), d)
            fixef(fit) + as.data.frame(ranef(fit, condVar = TRUE))$condval"""
        yield Case(
            "insteval by REML",
            materialise(
                database(t=pd.read_csv(LECTURES)),
                "from eb_mean_by(t, d, y, method := 'reml', variances := 'pooled')",
            ),
            {"C": fits.in_r("lme4", LECTURES, job, 5, same_lecturers)},
        )
