"""The classifiers and their bits.

Bad classifiers are counted from 1, skipping the good one. Such an *ordinal* can have a million
digits, so it is always held as its ``log2``; infinity stands for "no such classifier".
"""

import math
from dataclasses import dataclass
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from occamkit.errors import OccamError
from occamkit.numerics.arrays import Floats
from occamkit.numerics.special import LN2
from occamkit.spelling import option
from occamkit.theory.priors import Power, Prior, Uniform, parse_count, parse_prior

# Below 2 to this power, a logarithm still tells which integer it stands for.
EXACT_BITS = 36


@dataclass(frozen=True)
class Family:
    """The classifiers of a problem, with their prior.

    ``size`` counts the good classifier too. A finite family keeps the prior's first masses.
    """

    prior: Prior
    size: int | None = None
    good_prior: float | None = None
    log2_good_index: float = 0.0

    @property
    def good_bits(self) -> float:
        if self.good_prior is None:
            return float(self.prior.bits(self.log2_good_index))
        return -math.log2(self.good_prior)

    @property
    def extra_bits(self) -> float:
        """What each bad classifier pays for the mass that ``good_prior`` moves to the good one."""
        if self.good_prior is None:
            return 0.0
        rest = -math.expm1(-LN2 * float(self.prior.bits(self.log2_good_index)))
        return math.log2(max(rest, 1e-300) / (1 - self.good_prior))

    @property
    def degree(self) -> float:
        """Bits per doubling of the index, far out."""
        return self.prior.degree if isinstance(self.prior, Power) else 1.0

    def within(self, log2_ordinal: Floats) -> Floats:
        """The ordinals, with those past the family's end removed."""
        if self.size is None:
            return log2_ordinal
        last = math.log2(2 * self.size - 1) - 1  # Halfway past the last bad classifier.
        return np.where(log2_ordinal < last, log2_ordinal, np.inf)

    def log2_index(self, log2_ordinal: Floats) -> Floats:
        return advanced(log2_ordinal, log2_ordinal >= self.log2_good_index)

    def bad_bits(self, log2_ordinal: Floats) -> Floats:
        """The bits at each ordinal. Where there is no classifier, the result is meaningless."""
        index = self.log2_index(np.where(np.isfinite(log2_ordinal), log2_ordinal, 0.0))
        return self.prior.bits(index) + self.extra_bits


def advanced(log2_count: Floats, by: ArrayLike) -> Floats:
    """``log2(count + by)`` for a small ``by``: exact for small counts, and lost on the others."""
    moved = np.array(log2_count, float)
    small = moved < EXACT_BITS
    moved[small] = np.log2(np.rint(np.exp2(moved[small])) + np.broadcast_to(by, moved.shape)[small])
    return moved


def make_family(prior: str, classifiers: float | str | None, good_prior: float | None) -> Family:
    size = None if classifiers is None else parse_count(classifiers, "classifiers", 10**7)
    if size is not None and size < 2:
        raise OccamError(f"classifiers must be at least 2, one good and one bad, but is {size}.")
    chosen = parse_prior(prior, size or 1)
    if isinstance(chosen, Uniform) and size is None:
        raise OccamError(f"The uniform prior needs a finite family: give {option('classifiers')}.")
    if good_prior is not None and not (isinstance(good_prior, Real) and 0 < good_prior < 1):
        raise OccamError(f"good-prior must lie strictly between 0 and 1, but is {good_prior!r}.")
    return Family(chosen, size, good_prior)
