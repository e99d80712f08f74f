"""Tail areas to about 25 digits, by a route that shares nothing with the SQL."""

import mpmath

mp = mpmath.mp.clone()
mp.dps = 60


def _integral(log_density, start, slope, curvature):
    """The area of a log-concave density from `start` on, in the direction in which it falls."""
    step = (-1 if slope > 0 else 1) / (abs(slope) + mp.sqrt(curvature))
    step = max(-1, min(step, 1))
    top, cuts = log_density(start), [0, step]
    while log_density(start + cuts[-1]) > top - 70:
        cuts.append(2 * cuts[-1])
    with mpmath.workdps(28):
        area = mpmath.quad(
            lambda h: mp.exp(log_density(start + h) - top), cuts, method="gauss-legendre"
        )
    return abs(mp.mpf(area)) * mp.exp(top)


def beta_areas(x, a, b):
    x, a, b = mp.mpf(x), mp.mpf(a), mp.mpf(b)
    if not 0 < x < 1:
        return (0, 1) if x <= 0 else (1, 0)
    norm, slope = mp.log(mp.beta(a, b)), a - (a + b) * x
    near = _integral(
        lambda y: a * y - (a + b) * mp.log1p(mp.exp(y)) - norm,
        mp.log(x / (1 - x)),
        slope,
        (a + b) * x * (1 - x),
    )
    return (near, 1 - near) if slope > 0 else (1 - near, near)


def gamma_areas(x, shape, rate):
    x, shape = mp.mpf(x) * rate, mp.mpf(shape)
    if x <= 0:
        return 0, 1
    norm = mp.loggamma(shape)
    near = _integral(lambda y: shape * y - mp.exp(y) - norm, mp.log(x), shape - x, x)
    return (near, 1 - near) if shape > x else (1 - near, near)


AREAS = {"beta": beta_areas, "gamma": gamma_areas}


def is_quantile(family, x, tail, a, b, *, upper, error=1e-9):
    """Whether the point with area `tail` beyond it is within a relative `error` of x."""
    x = mp.mpf(x)
    ends = (x * (1 - error), x * (1 + error)) if x > 1e-307 else (0, 1e-307)
    first, second = (AREAS[family](end, a, b)[upper] for end in ends)
    return min(first, second) <= tail <= max(first, second)
