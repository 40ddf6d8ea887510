"""The sign test that one classifier is truly better than another, and the rows that tests need.

A test passes at the level ``exp(-nats)``: it does so at most that often when the claim is false.
"""

import math
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike

from occamkit.numerics.arrays import Bools, floats
from occamkit.numerics.tails import log_binomial_cdf

_MARGIN_NATS = 1e-9  # Far above the rounding error, so that rounding never passes a test.
POWER = 0.8


def sign_test(wins: ArrayLike, defeats: ArrayLike, nats: ArrayLike) -> Bools:
    """The exact one-sided sign test on the rows where two classifiers differ."""
    log_p = log_binomial_cdf(defeats, floats(wins) + floats(defeats), 0.5)
    return np.asarray(-log_p >= floats(nats) * (1 + 1e-12) + _MARGIN_NATS)


def rows_for_power(mean: float, square: float, nats: float, *, exact: bool) -> int | None:
    """About how many rows show a gain above 0 four times in five, if it has this mean and square.

    This is a normal approximation, and it takes the observed gains at face value.
    """
    if mean <= 1e-12:
        return None
    nats += 0.1 if exact else 1.3  # What the nuisance costs, or sharing wealth among the bettors.
    threshold = math.sqrt(2 * nats)
    if exact and nats < 700:
        threshold = max(-NormalDist().inv_cdf(math.exp(-nats)), 0)
    spread = math.sqrt(max(square - mean**2, 0.0))
    normal = ((threshold * math.sqrt(square) + NormalDist().inv_cdf(POWER) * spread) / mean) ** 2
    # Counts are discrete, and even a run of wins must be long enough.
    return math.ceil(max(normal + 2 / mean, nats / math.log1p(mean) + 1))
