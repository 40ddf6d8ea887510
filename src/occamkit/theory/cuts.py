"""The thresholds that may be chosen, with a code for them that is fixed before any data.

They are round numbers, so that the one that is printed is the one that is certified. Each decade of
the scores, or of the odds, has equally many. Rounder ones, and those in the usual decades, cost
fewer bits.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from occamkit.numerics.arrays import Floats, floats

_DECADES = 9
_ENDS = 1 / 32  # The mass of the thresholds that lie in no decade, such as 0.


class Cuts(NamedTuple):
    """Thresholds in rising order, and their bits."""

    values: Floats
    bits: Floats

    def among(self, scores: Floats) -> "Cuts":
        """One for each way of splitting these scores: the cheapest that equals none, if any does.

        Then it does not matter to these rows whether a score must reach it or exceed it.
        """
        levels = np.unique(scores)
        first, after = (self.values.searchsorted(levels, side) for side in ("left", "right"))
        price = (self.bits * 1000).astype(np.int64)
        count = len(self.values)
        price[first[first < after]] += 10**6
        starts = np.union1d(0, after[after < count])
        chosen = np.minimum.reduceat(price * count + np.arange(count), starts) % count
        return Cuts(self.values[chosen], self.bits[chosen])


@cache
def cuts_for(probabilities: bool) -> Cuts:
    """From 1e-9 to 1 - 1e-9, or on either side of 0 from 1e-4 to 1e9, in steps of at most 0.5%."""
    values, masses = [], []
    exponents = np.arange(-_DECADES, 0) if probabilities else np.arange(-4, _DECADES)
    usual = 0.5 ** np.maximum(-1 - exponents, (exponents - 1) / 2).clip(0)
    for exponent, share in zip(exponents.tolist(), usual / usual.sum(), strict=True):
        digits = np.arange(1000, 5000 if probabilities and exponent == -1 else 10_000, 5)
        finer = sum((digits % step > 0).astype(int) for step in (10, 100, 1000))
        # Whole numbers and one division give the double that is nearest to the decimal.
        unit, times = 10 ** max(3 - exponent, 0), 10 ** max(exponent - 3, 0)
        values += [digits * times / unit, (unit * probabilities - digits * times) / unit]
        masses += [(1 - _ENDS) * share / 8 / np.bincount(finer)[finer]] * 2
    values.append(floats([0.5, 0, 2] if probabilities else [0, -1e101, 1e101]))
    masses.append(_ENDS * floats([0.9, 0.05, 0.05]))
    every = np.concatenate(values)
    order = np.argsort(every)
    return Cuts(every[order], -np.log2(np.concatenate(masses)[order]) + 1e-9)
