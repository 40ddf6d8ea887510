"""Bounds on a mean that hold at all numbers of rows at once, so that one may stop at will.

They bet as in ``betting``, with stakes that do not depend on the rows so far. At the true mean, the
bettors' wealth is then a martingale. By Ville's inequality it seldom ever grows ``exp(nats)``-fold.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from occamkit.numerics.arrays import Bools, Floats, flat_floats, floats
from occamkit.theory.betting import WeightedCounts, is_rich, stakes

AT_THE_PLAN = 0.8  # The share of delta for exact bounds at the planned row. Betting has the rest.
_POINTS, _ROUNDS, _HALVINGS = 15, 5, 24


class Purse(NamedTuple):
    """A ``share`` of the first wealth, which is bet on some of the values."""

    sample: WeightedCounts
    share: float = 1.0


def planned_stakes(planned: int) -> Floats:
    """They suit any number of rows, up to several times the plan."""
    return stakes(8.0 * planned, 5.0)


def rejects(purses: Sequence[Purse], planned: int, means: Floats, nats: float) -> Bools:
    """Whether the true mean is shown to be above each of these, which are positive."""
    shares = planned_stakes(planned)[:, None]
    wealth = [
        np.log1p(shares * (sample.values / means[:, None, None] - 1)) @ sample.counts
        + math.log(share * len(purses))
        for sample, share in purses
    ]
    return is_rich(np.hstack(wealth), nats, float(purses[0].sample.counts.sum()))


def ever_at_least(purses: Sequence[Purse], planned: int, nats: float) -> float:
    """The largest mean that is rejected, rounded down. It ever fails with ``exp(-nats)``."""
    rejected, step = 0.0, 1.0
    for _ in range(_ROUNDS):
        step /= _POINTS + 1
        means = rejected + step * np.arange(1, _POINTS + 1)
        rejected = float(means[rejects(purses, planned, means, nats)].max(initial=rejected))
    return rejected


def ever_at_most(totals: ArrayLike, rows: ArrayLike, planned: int, nats: ArrayLike) -> Floats:
    """Upper bounds on mean losses in [0,1], from their totals: coin flips earn a bettor least."""
    shape, (totals, rows, nats) = flat_floats(totals, rows, nats)
    shares = planned_stakes(planned)
    rejected = np.zeros(len(totals))
    lost = totals[:, None] * np.log1p(-shares)
    won = (rows - totals)[:, None]
    for halving in range(1, _HALVINGS + 1):
        middle = rejected + 0.5**halving
        wealth = lost + won * np.log1p(shares * (1 / middle[:, None] - 1))
        rejected = np.where(is_rich(wealth, nats, float(rows.max())), middle, rejected)
    return floats(1 - rejected).reshape(shape)
