"""Derives the two tables of sql/macros/math/expansions.sql. Run this file to print them."""

from math import factorial

from sympy import QQ, ring
from sympy.polys.ring_series import rs_log, rs_nth_root, rs_subs

ORDER = 10
_, s, d, z = ring("s, d, z", QQ)


def deviance_over_square():
    """2 D / z^2 at u = s z. The derivatives of D are the cumulants of a Bernoulli variable."""
    total, cumulant = 0, d**0
    for n in range(ORDER):
        total += 2 * cumulant * (s * z) ** n / factorial(n + 2)
        cumulant = d * cumulant - (1 - d**2) / 2 * cumulant.diff(d)
    return total


def quantile():
    """t = u / s in terms of z, order by order from ln(dt/dz) = D - z^2 / 2 + constant."""
    deviance, t = deviance_over_square() * z**2 / 2, z
    for k in range(1, ORDER):
        residual = rs_subs(deviance, {z: t}, s, k + 1) - rs_log(t.diff(z), s, k + 1)
        residual = residual.coeff_wrt(s, k)
        for power in range(k + 2, 0, -1):
            correction = -residual.coeff_wrt(z, power) * z ** (power - 1)
            residual += z * correction - correction.diff(z)
            t += s**k * correction
    return t


def deviate(t):
    """z in terms of the signed root of 2 D, by reverting that root's series in z."""
    root = rs_subs(z * rs_nth_root(deviance_over_square(), 2, s, ORDER), {z: t}, s, ORDER)
    inverse = z
    for k in range(2, ORDER + 1):
        inverse = z - rs_subs(root - z, {z: inverse}, s, k)
    return inverse


def table(series, parity):
    """Coefficients of the odd or even orders, by order, then power of d, then power of z."""
    orders = []
    for k in range(parity, ORDER, 2):
        rows = []
        for j in range(parity, k + 1, 2):
            row = series.coeff_wrt(s, k).coeff_wrt(d, j)
            powers = range(1 - parity, row.degree(z) + 1, 2)
            rows.append([float(f"{float(row.coeff(z**i)):.{16 - k}g}") for i in powers])
        orders.append(rows)
    return orders


def tables():
    t = quantile()
    return [[table(series, 0), table(series, 1)] for series in (t, deviate(t))]


if __name__ == "__main__":
    print(*tables(), sep="\n")
