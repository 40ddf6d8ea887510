"""The paper's formulas, for people to call. They take numbers or arrays, and check them."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from occamkit.errors import OccamError, check_count
from occamkit.numerics.arrays import Floats, floats
from occamkit.theory import certificates
from occamkit.theory.density import noise_of
from occamkit.theory.likelihood import entropy_bits
from occamkit.theory.priors import Uniform, parse_prior
from occamkit.theory.rules import RULES, Profile, Settings, check_rule


def entropy(p: ArrayLike) -> Any:
    """The binary entropy H, in bits: the cost per row of listing mistakes made at the rate ``p``.

    >>> entropy(0.5), round(entropy(0.2), 4)
    (1.0, 0.7219)
    """
    return _plain(entropy_bits(_within("p", p, 0, 1)) + 0.0)


def g(mu: ArrayLike) -> Any:
    """Equation 12: up to what error Theorem 2(b) misleads full Bayes, if the best errs ``mu``.

    It is ``mu + nu``, where ``nu <= 1/2`` solves ``H(nu) = H(mu) - 2 mu``.

    >>> round(g(0.2), 4)
    0.2586
    """
    mu = _within("mu", mu, 0, 0.5)
    wanted = entropy_bits(mu) - 2 * mu
    # H(nu) >= 2 nu bounds the root, and halving that range reaches the last digit.
    low = np.zeros_like(mu)
    high = np.maximum(wanted, 0) / 2
    for _ in range(80):
        middle = (low + high) / 2
        below = entropy_bits(middle) < wanted
        low, high = np.where(below, middle, low), np.where(below, high, middle)
    return _plain(mu + low)


def prior_bits(index: ArrayLike, prior: str = "rissanen") -> Any:
    """``-log2 P(c)`` for classifier ``index``, counted from 0, under rissanen, dyadic or power:D.

    >>> prior_bits(0, "dyadic"), round(prior_bits(2**600))
    (1.0, 616)
    """
    chosen = parse_prior(prior, 1)
    if isinstance(chosen, Uniform):
        raise OccamError("The uniform prior gives log2(N) bits to each of N, at any index.")
    indices = np.asarray(index, dtype=object)  # Python's integers may exceed any float.
    for each in indices.flat:
        if not (isinstance(each, int | np.integer) and each >= 0):
            raise OccamError(f"index must be a whole number, at least 0, but is {each!r}.")
    logs = floats([_log2(int(each) + 1) for each in indices.flat]).reshape(indices.shape)
    return _plain(chosen.bits(logs))


def _log2(number: int) -> float:
    """Never rounded up to the next whole number, where the dyadic prior has a step."""
    return min(math.log2(number), math.nextafter(number.bit_length(), 0))


def score(
    rule: str,
    mistakes: ArrayLike,
    rows: int,
    bits: ArrayLike = 0.0,
    *,
    classes: int = 2,
    noise: str | Callable[[float], float] = "half",
    penalty: float = 1.0,
    delta: float = 0.05,
) -> Any:
    """What a rule minimises, for a classifier with so many mistakes and bits.

    ``noise`` is the name of a prior on the noise rate, or its density.

    >>> round(score("mdl", 200, 1000, bits=1)), round(score("mdl", 0, 1000, bits=620))
    (718, 620)
    """
    check_rule(rule)
    check_count(classes, "classes", 2)
    mistakes, bits = _checked(mistakes, rows, bits, delta, whole=True)
    settings = Settings(noise_of(noise, classes), penalty, delta)
    return _plain(RULES[rule](Profile(mistakes, bits, int(rows), int(classes)), settings))


def binomial_bound(
    mistakes: ArrayLike, rows: int, bits: ArrayLike = 0.0, delta: float = 0.05
) -> Any:
    """The largest ``p`` with ``Pr[Bin(rows, p) <= mistakes] >= delta 2^-bits``: our certificate.

    >>> binomial_bound(200, 1000, bits=1)
    0.2261...
    """
    mistakes, bits = _checked(mistakes, rows, bits, delta, whole=True)
    return _plain(certificates.binomial_bound(mistakes, rows, bits, delta))


def kl_bound(mistakes: ArrayLike, rows: int, bits: ArrayLike = 0.0, delta: float = 0.05) -> Any:
    """The largest ``p`` with ``rows kl(mistakes/rows, p) <= bits ln 2 + ln(1/delta)``.

    ``mistakes`` may be a sum of losses between 0 and 1.
    """
    mistakes, bits = _checked(mistakes, rows, bits, delta)
    return _plain(certificates.kl_bound(mistakes, rows, bits, delta))


def hoeffding_bound(
    mistakes: ArrayLike, rows: int, bits: ArrayLike = 0.0, delta: float = 0.05
) -> Any:
    """Theorem 4, the Occam's Razor bound. It may exceed 1.

    It is ``mistakes/rows + sqrt((bits ln 2 + ln(1/delta)) / (2 rows))``.
    """
    mistakes, bits = _checked(mistakes, rows, bits, delta)
    return _plain(certificates.hoeffding_bound(mistakes, rows, bits, delta))


def _checked(
    mistakes: ArrayLike, rows: int, bits: ArrayLike, delta: float, whole: bool = False
) -> tuple[Floats, Floats]:
    check_count(rows, "rows")
    certificates.check_delta(delta)
    mistakes, bits = _within("mistakes", mistakes, 0, rows), _within("bits", bits, 0, 1e15)
    if whole and (fractions := mistakes[mistakes % 1 > 0]).size:
        raise OccamError(f"mistakes must be a whole number, but is {fractions[0]:g}.")
    try:
        mistakes, bits = map(np.array, np.broadcast_arrays(mistakes, bits))
    except ValueError:
        raise OccamError(
            f"mistakes and bits must match, but have the shapes {mistakes.shape} and {bits.shape}."
        ) from None
    return floats(mistakes), floats(bits)


def _within(name: str, given: ArrayLike, low: float, high: float) -> Floats:
    try:
        values = floats(given)
    except (TypeError, ValueError, OverflowError):
        raise OccamError(f"{name} must be a number, or an array of numbers.") from None
    if (outside := values[~((low <= values) & (values <= high))]).size:
        raise OccamError(f"{name} must lie from {low:g} to {high:.15g}, but is {outside[0]:g}.")
    return values


def _plain(values: Floats) -> float | Floats:
    return values if np.ndim(values) else float(values)
