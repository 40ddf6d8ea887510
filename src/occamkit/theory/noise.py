"""Priors on the noise rate theta.

Each answers four questions about ``theta^k (1-theta)^(m-k)``: its integral under the prior, its
peak when weighted by the prior, the same when theta is stated only as precisely as pays, and the
posterior mean of theta.
"""

import math
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from occamkit.errors import OccamError, quoted
from occamkit.numerics.arrays import Floats, floats
from occamkit.numerics.special import LN2, log_beta
from occamkit.numerics.tails import beta_tail
from occamkit.theory.likelihood import chance_error, log2_likelihood
from occamkit.theory.rational import Rational


class Noise(Protocol):
    """A prior on the rate at which labels differ from a classifier's answers."""

    @property
    def ceiling(self) -> float:
        """Chance level, for a prior that stops there; else 1."""

    def log2_marginal(self, mistakes: ArrayLike, rows: int) -> Floats: ...

    def log2_peak(self, mistakes: ArrayLike, rows: int) -> Floats: ...

    def log2_stated(self, mistakes: ArrayLike, rows: int) -> Floats: ...

    def posterior_mean(self, mistakes: ArrayLike, rows: int) -> Floats: ...


def wallace_freeman(noise: Noise, mistakes: ArrayLike, rows: int) -> Floats:
    """A density states theta to a width of ``sqrt(12 theta (1-theta) / rows)``, for half a nat.

    In theta, that width is half a mistake and half a success more.
    """
    return noise.log2_peak(floats(mistakes) + 0.5, rows + 1) + math.log2(12 / rows / math.e) / 2


@dataclass(frozen=True)
class Beta:
    """A density proportional to ``theta^(a-1) (1-theta)^(b-1)``. Beta(1,1) is uniform."""

    a: float = 1.0
    b: float = 1.0
    ceiling = 1.0

    def log2_marginal(self, mistakes: ArrayLike, rows: int) -> Floats:
        k = floats(mistakes)
        return (log_beta(k + self.a, rows - k + self.b) - log_beta(self.a, self.b)) / LN2

    def log2_peak(self, mistakes: ArrayLike, rows: int) -> Floats:
        """Infinite where the posterior density has a pole, at 0 or 1."""
        wrong, right = floats(mistakes) + (self.a - 1), rows - floats(mistakes) + (self.b - 1)
        fewer = np.minimum(wrong, right)
        low = np.maximum(fewer, 0)
        total = np.where(low > 0, wrong + right, 1.0)
        peak = log2_likelihood(low, total, low / total) - log_beta(self.a, self.b) / LN2
        return np.where(fewer < 0, np.inf, peak)

    def log2_stated(self, mistakes: ArrayLike, rows: int) -> Floats:
        return wallace_freeman(self, mistakes, rows)

    def posterior_mean(self, mistakes: ArrayLike, rows: int) -> Floats:
        return (floats(mistakes) + self.a) / (rows + self.a + self.b)


@dataclass(frozen=True)
class Half:
    """Uniform below chance, equation 10: a classifier that is mostly wrong earns no credit."""

    ceiling: float = 0.5

    def log2_marginal(self, mistakes: ArrayLike, rows: int) -> Floats:
        a, b = floats(mistakes) + 1, rows - floats(mistakes) + 1
        tail = beta_tail(a, b, self.ceiling, 1 - self.ceiling)
        return (log_beta(a, b) + tail.log_mass) / LN2 - math.log2(self.ceiling)

    def log2_peak(self, mistakes: ArrayLike, rows: int) -> Floats:
        theta = np.minimum(floats(mistakes) / rows, self.ceiling)
        return log2_likelihood(mistakes, rows, theta) - math.log2(self.ceiling)

    def log2_stated(self, mistakes: ArrayLike, rows: int) -> Floats:
        return wallace_freeman(self, mistakes, rows)

    def posterior_mean(self, mistakes: ArrayLike, rows: int) -> Floats:
        a, b = floats(mistakes) + 1, rows - floats(mistakes) + 1
        # By parts: the mean of the whole Beta, less a term from the cut at the ceiling.
        return (a - beta_tail(a, b, self.ceiling, 1 - self.ceiling).slope) / (rows + 2)


@dataclass(frozen=True)
class Fixed:
    """All mass on one rate (section 5.1)."""

    theta: float
    ceiling = 1.0

    def log2_marginal(self, mistakes: ArrayLike, rows: int) -> Floats:
        return log2_likelihood(mistakes, rows, self.theta)

    def log2_peak(self, mistakes: ArrayLike, rows: int) -> Floats:
        return self.log2_marginal(mistakes, rows)

    def log2_stated(self, mistakes: ArrayLike, rows: int) -> Floats:
        return self.log2_marginal(mistakes, rows)

    def posterior_mean(self, mistakes: ArrayLike, rows: int) -> Floats:
        return np.full(np.shape(mistakes), self.theta)


def parse_noise(text: str, classes: int = 2) -> Noise:
    """The prior that ``--noise`` names."""
    name, _, argument = str(text).strip().lower().partition(":")
    try:
        numbers = [float(part) for part in argument.split(",")] if argument else []
    except ValueError:
        numbers = [math.nan]
    match name, numbers:
        case "half", []:
            return Half(chance_error(classes))
        case "uniform", []:
            return Beta()
        case "rational", []:
            return Rational(classes)
        case "beta", [a, b] if 1e-9 <= a <= 1e9 and 1e-9 <= b <= 1e9:
            return Beta(a, b)
        case "fixed", [theta] if 0 < theta < 1:
            return Fixed(theta)
    raise OccamError(
        f"Cannot use the noise prior {quoted(text)}. Choose half, uniform, rational, "
        "beta:A,B with A and B from 1e-9 to 1e9, or fixed:THETA with THETA strictly between "
        "0 and 1."
    )
