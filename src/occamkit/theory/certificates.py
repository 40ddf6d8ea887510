"""Upper bounds on the true error that hold for every classifier at once.

Each spends ``delta 2^-bits`` of the failure probability on one classifier. Kraft's inequality
keeps the total within ``delta``, so the bound covers whichever classifier is picked afterwards.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from occamkit.errors import OccamError
from occamkit.numerics.arrays import Floats, flat_floats, floats
from occamkit.numerics.inversion import SAFETY, invert_binomial, invert_kl
from occamkit.numerics.special import LN2

MOST_ROWS = 10**15


def budget_nats(bits: ArrayLike, delta: float) -> Floats:
    """``-ln(delta 2^-bits)``: how unlikely a classifier's luck must be before we rule it out."""
    return floats(bits) * LN2 - math.log(delta)


def binomial_bound(mistakes: ArrayLike, rows: ArrayLike, bits: ArrayLike, delta: float) -> Floats:
    """The largest ``p`` with ``Pr[Bin(rows, p) <= mistakes] >= delta 2^-bits``. For 0/1 losses."""
    if np.ndim(rows):
        return invert_binomial(mistakes, rows, budget_nats(bits, delta))
    shape, (mistakes, nats) = flat_floats(mistakes, budget_nats(bits, delta))
    # Wide tables repeat the same few pairs.
    pairs, position = np.unique(mistakes + 1j * np.minimum(nats, 1e300), return_inverse=True)
    return invert_binomial(pairs.real, rows, pairs.imag)[position].reshape(shape)


def kl_bound(mistakes: ArrayLike, rows: ArrayLike, bits: ArrayLike, delta: float) -> Floats:
    """The largest ``p`` with ``rows kl(error, p) <= -ln(delta 2^-bits)``. For losses in [0,1]."""
    return invert_kl(mistakes, rows, budget_nats(bits, delta))


def hoeffding_bound(mistakes: ArrayLike, rows: int, bits: ArrayLike, delta: float) -> Floats:
    """The Occam's Razor bound of Theorem 4. It is not clipped at 1."""
    margin = np.sqrt(budget_nats(bits, delta) / (2 * float(rows)))
    return floats((floats(mistakes) / float(rows) + margin) * SAFETY)


def check_delta(delta: float) -> None:
    if not (isinstance(delta, float | np.floating) and 0 < delta < 1):
        raise OccamError(
            f"delta must be a float strictly between 0 and 1, but is {delta!r}. It is the chance "
            "that the certificate fails: 0.05 gives 95% confidence."
        )


def upper_bound(mistakes: int, rows: int, bits: float = 0.0, delta: float = 0.05) -> float:
    """Certify one classifier: with probability ``1 - delta`` its true error is at most this.

    The rows must be independent draws. ``bits`` pays for the selection and must be fixed without
    looking at them: it is ``log2(N)`` for the best of ``N`` candidates, and 0 for a classifier that
    was chosen beforehand, which gives the one-sided Clopper-Pearson bound.

    >>> upper_bound(116, 872, bits=math.log2(100))
    0.174613...
    """
    check_delta(delta)
    if not (1 <= rows <= MOST_ROWS and rows == int(rows)):
        raise OccamError(f"rows must be a whole number from 1 to 1e15, but is {rows!r}.")
    if not (0 <= mistakes <= rows and mistakes == int(mistakes)):
        raise OccamError(f"mistakes must be a whole number from 0 to {rows}, but is {mistakes!r}.")
    if not bits >= 0:
        raise OccamError(f"bits must be at least 0, but is {bits!r}.")
    return float(binomial_bound(mistakes, rows, bits, delta))
