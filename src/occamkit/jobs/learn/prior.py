"""The bits of a family's first classifiers, and the prior mass that is left for the others."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from occamkit.errors import OccamError, check_count, raised
from occamkit.numerics.arrays import Floats, floats
from occamkit.spelling import option
from occamkit.theory.priors import Power, Uniform, checked_bits, first_bits, parse_prior

MOST_CLASSIFIERS = 10**7
_MOST_BITS = 1e15
_ROUNDING = 1e-12


@dataclass(frozen=True, eq=False)
class IndexPrior:
    """The ``bits`` of the classifiers that may be tried, which never fall.

    All later ones together have a mass of at most ``2^-beyond_bits``.
    """

    name: str
    bits: Floats
    beyond_bits: float

    @classmethod
    def of(cls, prior: str | Callable[[int], float], most: int, size: int | None) -> "IndexPrior":
        """For the first ``most`` of ``size`` classifiers, or of infinitely many."""
        check_count(most, option("most"))
        if most > MOST_CLASSIFIERS:
            raise OccamError(f"{option('most')} may be at most {MOST_CLASSIFIERS:,}.")
        count = min(int(most), size or most)
        if callable(prior):
            name = "your own"
            bits = _own_bits(prior, count)
            ended = len(bits) < count
            beyond = _bits_of_the_rest(bits)
        else:
            chosen = parse_prior(prior, size or count)
            name = str(prior).strip().lower()
            bits = first_bits(chosen, count)
            ended = isinstance(chosen, Uniform) and not size
            beyond = _bits_of_the_rest(bits)
            if isinstance(chosen, Power):  # Rounding hides so light a tail. Its integral does not.
                beyond = max(beyond, bits[-1] - math.log2(count / (chosen.degree - 1)))
        return cls(name, bits, math.inf if ended or count == size else float(beyond))

    def __len__(self) -> int:
        return len(self.bits)

    @property
    def is_whole(self) -> bool:
        """Whether these are all the classifiers that have any mass."""
        return self.beyond_bits == math.inf

    def least_from(self, index: int) -> float:
        """The fewest bits that this classifier, or any later one, can have."""
        if index < len(self):
            return float(self.bits[index])
        return max(float(self.bits[-1]), self.beyond_bits)

    def log2_masses_from(self, power: float) -> Floats:
        """For each index up to the length, a bound on the sum of ``P(c)^power`` from there on."""
        beyond = -math.inf if self.is_whole else math.inf
        if power >= 1 and not self.is_whole:
            beyond = -self.beyond_bits - (power - 1) * self.least_from(len(self))
        return floats(np.logaddexp2.accumulate(np.r_[beyond, -power * self.bits[::-1]])[::-1])


def _bits_of_the_rest(bits: Floats) -> float:
    return -math.log2(max(1 - float(np.exp2(-bits).sum()), 0) + _ROUNDING)


def _own_bits(prior: Callable[[int], float], count: int) -> Floats:
    """All are checked before any row is seen, so the rows cannot decide which prior passes."""
    given: list[float] = []
    for index in range(count):
        try:
            bits = float(prior(index))
        except Exception as error:
            raise raised(
                f"The prior, asked for the bits of classifier {index:,},", error
            ) from error
        if not (0 <= bits <= _MOST_BITS or bits == math.inf):
            raise OccamError(
                f"The prior gives classifier {index:,} {bits:g} bits. Bits are -log2 of a "
                "probability, so they lie from 0 to 1e15, or are infinite."
            )
        if given and bits < given[-1] * (1 - _ROUNDING):
            raise OccamError(
                f"The prior falls at index {index:,}, from {given[-1]:.10g} to {bits:.10g} bits. "
                "It must give bits, not probabilities, and the family must be in order of them."
            )
        given.append(max(bits, given[-1]) if given else bits)
    bits_of_all = floats(given)
    if np.isinf(bits_of_all[0]):
        raise OccamError("The prior gives classifier 0 infinitely many bits, so none is left.")
    try:
        return checked_bits(bits_of_all[np.isfinite(bits_of_all)])
    except OccamError:
        sums = np.exp2(-bits_of_all).cumsum()
        index = int((sums > 1 + 1e-10).argmax())
        raise OccamError(
            f"The prior breaks Kraft's inequality at index {index:,}: 2^-bits must sum to at most "
            f"1, but has reached {sums[index]:.10g}. Give more bits, or end the family there "
            "with infinitely many."
        ) from None
