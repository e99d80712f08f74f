"""Result tables with known posteriors, and SciPy's view of them."""

import numpy as np
import pandas as pd
from scipy import integrate, special, stats

FAMILIES = ["rate", "count", "mean", "effect"]


def law(family, a, b):
    """Beta shapes, gamma shape and rate, or normal mean and deviation."""
    a, b = np.asarray(a, float), np.asarray(b, float)
    if family == "rate":
        return stats.beta(a, b)
    return stats.gamma(a, scale=1 / b) if family == "count" else stats.norm(a, b)


def result(family, a, b, **columns):
    posterior = law(family, a, b)
    return table(family, posterior.mean(), posterior.std(), **columns)


def table(family, estimate, sd, **columns):
    return pd.DataFrame(
        {
            "id": range(len(estimate)),
            **columns,
            "eb_estimate": estimate,
            "eb_sd": sd,
            "eb_family": family,
        }
    )


def decide(con, frame, call):
    """Run `call` on `frame`, known to it as `r`."""
    con.register("r", frame)
    return con.execute(f"from {call} order by id").df()


def chance_below(unit, control, gap):
    """P(unit - control <= gap), integrating over the quantiles of the narrower one."""
    if unit.std() < control.std():
        return 1 - chance_below(control, unit, -gap)
    kinks = control.cdf(np.array([0, 1, *unit.ppf([1e-3, 0.5, 1 - 1e-3])]) - gap)
    edges = np.unique([0, *kinks, *special.expit(np.arange(-12, 13, 4)), 1])
    pieces = integrate.tanhsinh(
        lambda p: unit.cdf(control.ppf(p) + gap), edges[:-1], edges[1:], atol=1e-10, maxlevel=5
    )
    return np.nansum(pieces.integral)


def expected_loss(unit, control):
    """E max(control - unit, 0), as the integral of P(unit < x < control)."""
    levels = special.expit(np.arange(-28, 29, 4))
    edges = np.unique([*unit.ppf(levels), *control.ppf(levels)])
    pieces = integrate.tanhsinh(
        lambda x: unit.cdf(x) * control.sf(x), edges[:-1], edges[1:], atol=1e-14, maxlevel=5
    )
    return np.nansum(pieces.integral)
