"""Binomial coefficients and Beta functions, as natural logarithms.

Differences of ``lgamma`` lose six digits at a billion rows. So each function here is written as
Stirling's formula, whose large terms cancel on paper, plus that formula's small error.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from occamkit.numerics.arrays import Floats, floats

LN2 = math.log(2)
_LN_TAU = math.log(math.tau)
_SERIES_FROM = 16.0
_FEW = 100  # Among so few values, looking for repeats takes longer than it saves.


def xlogy(x: ArrayLike, y: ArrayLike) -> Floats:
    """``x ln y``, and zero where ``x`` is zero."""
    x = floats(x)
    with np.errstate(divide="ignore"):
        return floats(x * np.log(np.where(x == 0, 1.0, y)))


def log_likelihood(k: ArrayLike, m: ArrayLike, p: ArrayLike) -> Floats:
    """``ln(p^k (1-p)^(m-k))``."""
    rest = floats(m) - floats(k)
    with np.errstate(divide="ignore"):
        return floats(xlogy(k, p) + rest * np.log1p(-np.where(rest == 0, 0.0, p)))


def log_sum_exp(logs: ArrayLike) -> Floats:
    """``ln sum exp`` along the last axis."""
    logs = floats(logs)
    top = logs.max(axis=-1, keepdims=True, initial=-np.inf)
    top = np.where(np.isfinite(top), top, 0.0)
    with np.errstate(divide="ignore"):
        return floats(np.log(np.exp(logs - top).sum(axis=-1)) + top[..., 0])


def stirling_error(x: ArrayLike) -> Floats:
    """``ln x!`` less Stirling's approximation to it, for ``x > 0``."""
    x = floats(x)
    inverse = 1 / np.maximum(x, _SERIES_FROM)
    u = inverse * inverse
    error = np.array(
        inverse * (1 / 12 - u * (1 / 360 - u * (1 / 1260 - u * (1 / 1680 - u / 1188))))
    )
    small = x < _SERIES_FROM
    if np.count_nonzero(small) > _FEW:
        z, position = np.unique(x[small], return_inverse=True)
        error[small] = _direct_stirling_error(z)[position]
    elif small.any():
        error[small] = _direct_stirling_error(x[small])
    return error


def _direct_stirling_error(x: Floats) -> Floats:
    # math.lgamma spares the command line SciPy's import, a third of its start-up time.
    log_factorial = np.array([math.lgamma(value + 1) for value in x.tolist()])
    return floats(log_factorial - (x + 0.5) * np.log(x) + x - _LN_TAU / 2)


def deviance(count: Floats, expected: Floats) -> Floats:
    """``count ln(count/expected) + expected - count``, without cancellation near the mean."""
    ratio = expected / np.where(count == 0, 1.0, count)
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(count == 0, expected, count * (ratio - 1 - np.log(ratio)))


def _log_prefactor(a: Floats, b: Floats) -> Floats:
    """``ln((a/n)^a (b/n)^b / B(a,b))`` with ``n = a + b``."""
    n = a + b
    of_n, of_a, of_b = stirling_error([n, a, b])
    errors = of_n - of_a - of_b
    return floats(errors + (np.log(a * b / n) - _LN_TAU) / 2)


def log_beta(a: ArrayLike, b: ArrayLike) -> Floats:
    """``ln B(a,b)`` for positive arguments."""
    a, b = floats(a), floats(b)
    low = np.minimum(a, b)
    n = a + b
    return log_likelihood(low, n, low / n) - _log_prefactor(low, np.maximum(a, b))


def log_choose(m: ArrayLike, k: ArrayLike) -> Floats:
    """``ln C(m,k)``: exactly symmetric in ``k`` and ``m-k``, and exactly zero at both ends."""
    m, k = floats(m), floats(k)
    low = np.minimum(k, m - k)
    a, b = np.where(low > 0, low, 1.0), np.where(low > 0, m - low, 1.0)
    return np.where(low > 0, np.log((a + b) / (a * b)) - log_beta(a, b), 0.0)


def log_beta_front(a: Floats, b: Floats, x: Floats, y: Floats) -> Floats:
    """``ln(x^a y^b / B(a,b))``. The caller gives ``y = 1 - x``, so that neither loses digits."""
    n = a + b
    return _log_prefactor(a, b) - deviance(a, n * x) - deviance(b, n * y)
