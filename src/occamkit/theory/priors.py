"""Priors on classifiers, as code lengths in bits.

Classifier ``c_j`` has the index ``n = j + 1``. A prior takes ``log2 n``, so ``n`` may be far
larger than any integer type holds. No prior here gives a later index fewer bits.
"""

import contextlib
import math
from dataclasses import dataclass
from decimal import Decimal
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from occamkit.errors import OccamError, quoted
from occamkit.numerics.arrays import Floats, floats
from occamkit.numerics.special import LN2, log_sum_exp

# The sum of 2^-logstar(n) over all n. The often quoted 2.865064 is too small to make a prior.
RISSANEN_CONSTANT = 2.865108415839907
_KRAFT_SLACK_BITS = 1e-9


class Prior(Protocol):
    """A prior on classifiers, which are known by their place in a list."""

    def bits(self, log2_index: ArrayLike) -> Floats:
        """``-log2 P(c)`` for the classifier at each index."""


@dataclass(frozen=True)
class Uniform:
    """Equal mass on each of ``size`` classifiers."""

    size: int

    def bits(self, log2_index: ArrayLike) -> Floats:
        return np.full(np.shape(log2_index), math.log2(self.size))


@dataclass(frozen=True)
class Rissanen:
    """The universal prior for the integers: ``log2 n + log2 log2 n + ...``, while positive."""

    def bits(self, log2_index: ArrayLike) -> Floats:
        term = floats(log2_index)
        total = term + math.log2(RISSANEN_CONSTANT)
        while (term > 1).any():
            term = np.log2(np.maximum(term, 1))
            total = total + term
        return total


@dataclass(frozen=True)
class Dyadic:
    """Block ``a`` holds ``2^a`` classifiers, which share the mass ``1/((a+1)(a+2))``.

    Section 3 gives block ``a`` the mass ``1/(a(a+1))``, which is undefined for the first block.
    """

    def bits(self, log2_index: ArrayLike) -> Floats:
        block = np.floor(floats(log2_index))
        return floats(block + np.log2((block + 1) * (block + 2)))


@dataclass(frozen=True)
class Power:
    """``P(n) = n^-degree / zeta(degree)``, equation 41."""

    degree: float

    def bits(self, log2_index: ArrayLike) -> Floats:
        from scipy.special import zeta

        return self.degree * floats(log2_index) + math.log2(zeta(self.degree))


def first_bits(prior: Prior, count: int) -> Floats:
    """The bits of the first ``count`` classifiers."""
    return prior.bits(np.log2(np.arange(1, count + 1)))


def parse_prior(text: str, size: int, others: str = "") -> Prior:
    """The prior that ``--prior`` names. ``others`` are further names that the caller offers."""
    name, _, argument = str(text).strip().lower().partition(":")
    plain: dict[str, Prior] = {"uniform": Uniform(size), "rissanen": Rissanen(), "dyadic": Dyadic()}
    if name in plain and not argument:
        return plain[name]
    if name != "power":
        raise OccamError(
            f"Unknown prior {quoted(text)}. Choose uniform, {others}rissanen, dyadic or power:D."
        )
    try:
        degree = float(argument)
    except ValueError:
        degree = math.nan
    if not 1 < degree <= 1000:
        raise OccamError(
            f"The prior {quoted(text)} needs a degree above 1 and at most 1000, as in power:2."
        )
    return Power(degree)


def parse_count(given: float | str, name: str, most_bits: int) -> int:
    """A number of classifiers, up to ``2^most_bits``.

    >>> parse_count("1e3", "tried", 100), parse_count("2^10", "tried", 100)
    (1000, 1024)
    """
    if isinstance(given, int) and given.bit_length() <= most_bits:
        return given
    base, _, exponent = ("" if isinstance(given, int) else str(given)).partition("^")
    with contextlib.suppress(ArithmeticError, ValueError):
        number = Decimal(base)
        power = int(exponent or 1)
        size = float(abs(number).max(1).log10()) * power * math.log2(10)
        if number == number.to_integral() and power >= 0 and size <= most_bits:
            return int(int(number) ** power)
    raise OccamError(
        f"{name} must be a whole number up to 2^{most_bits}, written like 500, 1e30 or 2^100."
    )


def checked_bits(bits: ArrayLike) -> Floats:
    """A user's code lengths, if they satisfy Kraft's inequality ``sum 2^-bits <= 1``.

    A sum that exceeds 1 only by rounding is mended by lengthening every code.
    """
    bits = floats(bits)
    excess = float(log_sum_exp(-bits * LN2)) / LN2
    if excess > _KRAFT_SLACK_BITS:
        raise OccamError(
            "The bits break Kraft's inequality: 2^-bits must sum to at most 1 over the "
            f"candidates, but sums to {2**excess:.10g}. Add {math.ceil(excess * 1e4) / 1e4:g} "
            "to every candidate's bits."
        )
    return bits + max(excess, 0.0)
