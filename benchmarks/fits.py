"""Baselines for the likelihood fits: SciPy with analytic gradients (A), and R's packages (C)."""

import shutil
import subprocess
from functools import cache, partial

import numpy as np
from scipy import optimize, special

from benchmarks.harness import Baseline


def beta_binomial(x, n, covariates=None):
    """The coefficients of logit(mean), intercept first, and alpha + beta, by L-BFGS."""
    x, n = np.asarray(x, float), np.asarray(n, float)
    failures = n - x
    if covariates is not None:
        centre, scale = covariates.mean(0), covariates.std(0)
        z = (covariates - centre) / scale

    def loss(parameters):
        size = np.exp(parameters[-1])
        mean = special.expit(parameters[0] + (0 if covariates is None else z @ parameters[1:-1]))
        value, slopes = 0.0, []
        for sign, shape, steps in [(1, mean, x), (1, 1 - mean, failures), (-1, 1, n)]:
            a = shape * size
            end = a + steps
            value += sign * (special.gammaln(end) - special.gammaln(a)).sum()
            slopes.append(sign * a * (special.digamma(end) - special.digamma(a)))
        by_eta = slopes[0] * (1 - mean) - slopes[1] * mean
        by_slope = [] if covariates is None else by_eta @ z
        gradient = np.array([by_eta.sum(), *by_slope, sum(slope.sum() for slope in slopes)])
        return -value / len(x), -gradient / len(x)

    pooled = x.sum() / n.sum()
    excess = ((x - pooled * n) ** 2 / n).sum() / (pooled * (1 - pooled)) - len(x)
    start = np.zeros(2 if covariates is None else 2 + covariates.shape[1])
    start[0], start[-1] = special.logit(pooled), np.log((n - 1).sum() / max(excess, 1))
    options = {"gtol": 1e-8, "ftol": 0, "maxls": 5}
    best = optimize.minimize(loss, start, jac=True, method="L-BFGS-B", options=options).x
    slopes = np.empty(0) if covariates is None else best[1:-1] / scale
    intercept = best[0] - (0 if covariates is None else slopes @ centre)
    return np.array([intercept, *slopes, np.exp(best[-1])])


def _rscript(code):
    return subprocess.run(["Rscript", "-e", code], capture_output=True, text=True, check=False)


@cache
def has_r():
    return (
        bool(shutil.which("Rscript")) and not _rscript("library(glmmTMB); library(lme4)").returncode
    )


def _timed_in_r(package, path, job):
    """The best time of three, then the numbers that `job` makes of the data frame `d`."""
    done = _rscript(
        f"""library({package}); d <- read.csv("{path}")
        job <- function() {{ {job} }}
        times <- sapply(1:3, function(i) system.time(out <<- job())[["elapsed"]])
        cat(format(c(min(times), out), digits = 15))"""
    )
    done.check_returncode()
    return np.array(done.stdout.split(), float)


def in_r(package, path, job, target, agrees):
    """Baseline C. R times itself, so starting it and reading the file do not count."""
    return Baseline(
        partial(_timed_in_r, package, path, job),
        target,
        lambda ours, theirs: agrees(ours, theirs[1:]),
        lambda result: result[0],
    )


def batting_in_r(path, formula, target, agrees):
    """The prior by glmmTMB, then each player's estimate and interval."""
    job = f"""fit <- glmmTMB(cbind(H, AB - H) ~ {formula}, d, family = betabinomial)
        m <- plogis(as.vector(model.matrix(fit) %*% fixef(fit)$cond))
        a <- m * sigma(fit) + d$H; b <- (1 - m) * sigma(fit) + d$AB - d$H
        c(a / (a + b), qbeta(0.025, a, b), qbeta(0.975, a, b))"""
    return in_r("glmmTMB", path, job, target, agrees)
