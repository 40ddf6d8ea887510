"""The Beta and binomial tails, as natural logarithms that do not underflow."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from occamkit.numerics.arrays import Floats, flat_floats, floats
from occamkit.numerics.special import log_beta_front

_CONVERGED = 2e-15
_FEW_TERMS = 50_000
_LONGEST_SUM = 1000  # Or the memory that a bound takes would grow with the rows.
_UNDERFLOW = -750.0


class BetaTail(NamedTuple):
    """``ln I``, where ``I = Pr[Beta(a,b) <= x]``, and ``x y d(ln I)/dx``."""

    log_mass: Floats
    slope: Floats


def beta_tail(a: ArrayLike, b: ArrayLike, x: ArrayLike, y: ArrayLike) -> BetaTail:
    """The lower tail of Beta(a,b) at ``x``, with ``y = 1 - x``."""
    shape, (a, b, x, y) = flat_floats(a, b, x, y)
    front = log_beta_front(a, b, x, y)
    log_mass, slope = np.zeros_like(front), np.zeros_like(front)

    # It converges fast below the mean. Above it, take one less the other tail.
    low = a * y >= b * x
    slope[low] = _front_over_tail(a[low], b[low], x[low], y[low])
    log_mass[low] = front[low] - np.log(slope[low])

    high = ~low & (front > _UNDERFLOW)
    if high.any():
        density = np.exp(front[high])
        other = density / _front_over_tail(b[high], a[high], y[high], x[high])
        log_mass[high] = np.log1p(-other)
        slope[high] = density / (1 - other)
    return BetaTail(log_mass.reshape(shape), slope.reshape(shape))


def _front_over_tail(a: Floats, b: Floats, x: Floats, y: Floats) -> Floats:
    """``x^a y^b / (B(a,b) I)``, below the mean.

    For a whole ``b``, the tail is a sum of binomial terms, and those past ``terms`` are below
    1e-18 of it. A few such sums take far fewer calls of NumPy than the fraction does.
    """
    terms = int(9.5 * np.sqrt(np.minimum(a, b).max(initial=0))) + 45
    if terms > min(_LONGEST_SUM, _FEW_TERMS / max(len(a), 1)) or (b % 1).any():
        return _fraction(a, b, x, y)
    j = np.arange(1, terms)
    ratios = np.maximum(b[:, None] - j, 0) / (a[:, None] + j) * (x / y)[:, None]
    return floats(a * y / (1 + ratios.cumprod(axis=1).sum(axis=1)))


def _fraction(a: Floats, b: Floats, x: Floats, y: Floats) -> Floats:
    """The same by the even part of the tail's continued fraction, with Lentz's method.

    In this form ``x`` meets 1 only through ``y``, so it stays accurate when ``x`` is near 1.
    """
    gap = a * y - b * x + 1
    value = a * gap / (a + 1)
    result = value.copy()
    upper = value
    lower = np.zeros_like(value)
    live = np.arange(len(value))
    n = 0
    while len(live):
        n += 1
        odd = a + (2 * n - 1)
        shared = n * (b - n) * x / odd
        numerator = shared * (a + (n - 1)) * (a + b + (n - 1)) * x / odd
        denominator = n + shared + (a + n) * (gap + n * (1 + y)) / (odd + 2)
        lower = 1 / (denominator + numerator * lower)
        upper = denominator + numerator / upper
        step = upper * lower
        value = value * step
        if n % 4 == 0:
            result[live] = value
            going = np.abs(step - 1) > _CONVERGED
            live = live[going]
            a, b, x, y, gap, value, upper, lower = (
                part[going] for part in (a, b, x, y, gap, value, upper, lower)
            )
    return result


def log_binomial_cdf(k: ArrayLike, m: ArrayLike, p: ArrayLike) -> Floats:
    """``ln Pr[Bin(m,p) <= k]`` for ``k >= 0``."""
    k, m, p = floats(k), floats(m), floats(p)
    tail = beta_tail(np.maximum(m - k, 1), k + 1, 1 - p, p)
    return np.where(k >= m, 0.0, tail.log_mass)
