"""Bounds on the mean of values in [0,1] that use their spread, by betting against each mean.

A bettor stakes a fixed share ``s`` of their wealth on every unit, at odds that are fair if the mean
is ``g``. A value ``y`` of weight ``c`` multiplies their wealth by ``1 + s c (y/g - 1)``. If the
true weighted mean is at most ``g``, the product has an expectation of at most 1: the units are
independent, and a geometric mean is at most the arithmetic one. So by Markov's inequality the
bettors' mean wealth seldom grows ``exp(nats)``-fold. It falls as ``g`` rises.

The stakes depend only on the number of units and the level. Counting a missing cell against the
claim only lowers ``y``. Each value is shared between its neighbours on a grid, which can only lower
the product, since its logarithm is concave.
"""

import math
from typing import NamedTuple

import numpy as np

from occamkit.numerics.arrays import Bools, Floats, floats
from occamkit.numerics.special import log_sum_exp

GRID = 256
_PRECISION = 1e-3  # As a share of the margin.
_BOLDEST = 0.97
_STEP = 0.8  # Between stakes, in log odds.
_MARGIN_NATS = 1e-9  # Far above the rounding error, so that rounding never passes a test.


class WeightedCounts(NamedTuple):
    """How many units have each value and weight. No weight is above 1."""

    values: Floats
    counts: Floats
    weights: Floats

    @classmethod
    def of(cls, values: Floats, weights: Floats | None = None) -> "WeightedCounts":
        """Each value is shared between its neighbours on a grid, so that its mean is kept.

        Log wealth is concave in a value, so this can only lower it.
        """
        levels = np.ones(1)
        level = np.zeros(1, np.intp)
        if weights is not None:
            levels, level = np.unique(weights, return_inverse=True)
        scaled = np.clip(values, 0, 1) * GRID
        below = np.minimum(scaled.astype(np.intp), GRID - 1)
        place, above, size = level * (GRID + 1) + below, scaled - below, len(levels) * (GRID + 1)
        counts = np.bincount(place, 1 - above, size) + np.bincount(place + 1, above, size)
        used = np.flatnonzero(counts)
        return cls(used % (GRID + 1) / GRID, floats(counts[used]), levels[used // (GRID + 1)])

    def plus(self, other: "WeightedCounts") -> "WeightedCounts":
        values, counts, weights = map(np.concatenate, zip(self, other, strict=True))
        pairs, place = np.unique(values + 1j * weights, return_inverse=True)
        return WeightedCounts(
            floats(pairs.real), floats(np.bincount(place, counts)), floats(pairs.imag)
        )

    def turned(self) -> "WeightedCounts":
        """The same for one less each value."""
        return self._replace(values=1 - self.values)

    @property
    def size(self) -> float:
        """The sum of the squared weights, which is the number of units where all count alike."""
        return float(np.round(self.counts @ self.weights**2, 3))

    @property
    def mean(self) -> float:
        return float(np.average(self.values, weights=self.counts * self.weights))


def stakes(size: float, nats: float) -> Floats:
    """Shares of wealth that are fixed before the data, from the best for coin flips upward."""
    least = min(math.sqrt(max(nats, 0.1) / size), 0.5)
    low, high = (math.log(share / (1 - share)) for share in (least, _BOLDEST))
    return floats(1 / (1 + np.exp(-np.linspace(low, high, round((high - low) / _STEP) + 1))))


def log_wealth(returns: Floats, shares: Floats) -> Floats:
    """Each bettor's, along a last axis, from ``c (y/g - 1)`` in each row. It adds up over rows."""
    return np.stack([np.log1p(s * returns).sum(axis=0) for s in shares], axis=-1)


def is_rich(wealth: Floats, nats: Floats | float, units: float) -> Bools:
    mean = log_sum_exp(wealth) - math.log(wealth.shape[-1])
    return np.asarray(mean >= nats + _MARGIN_NATS + units * 1e-13)


def mean_at_least(sample: WeightedCounts, nats: float) -> float:
    """The largest mean that the bettors reject, rounded down. It fails with ``exp(-nats)``."""
    values, counts, weights = sample
    bets = stakes(sample.size, nats)[:, None] * weights
    units = float(counts.sum())
    rejected, kept, observed = 0.0, sample.mean, sample.mean
    while kept - rejected > _PRECISION * (observed - rejected) + 1e-12:
        middle = (rejected + kept) / 2
        if is_rich(np.log1p(bets * (values / middle - 1)) @ counts, nats, units):
            rejected = middle
        else:
            kept = middle
    return rejected
