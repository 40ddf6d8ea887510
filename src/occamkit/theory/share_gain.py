"""A paired test for a share, such as precision, whose denominator differs by candidate.

A unit may count for either of two candidates, or for both, and then gives each a hit from 0 to 1. A
share is the mean hit among the units that count. Let the second's true share be ``g``, and the
first's at most ``g + gain``. Then

    counted_1 (hit_1 - g - gain) - counted_2 (hit_2 - g)

has a mean of at most 0, and a bettor on it seldom grows rich. ``g`` is unknown, so it is confined
to an interval, whose own chance of failure is added. Log wealth is concave in ``g``, so each
bettor is poorest at one end.
"""

from typing import NamedTuple

import numpy as np

from occamkit.numerics.arrays import Bools, Floats, floats
from occamkit.theory.betting import is_rich, stakes

NUISANCE_SHARE = 0.1  # Of the chance of failure, for the interval.
_TYPICAL_NATS = 5.0  # The stakes must not depend on which other candidates there are.
_HALVINGS = 20


class PairedShares(NamedTuple):
    """Pairs of candidates, each with a row of the hits that occur together, and their ``counts``.

    A hit is NaN where the unit does not count. The table has so many ``units`` in all. ``low`` and
    ``high`` confine the second's true share, and ``nats`` is what that leaves.
    """

    first: Floats
    second: Floats
    counts: Floats
    units: int
    low: Floats
    high: Floats
    nats: Floats

    def exceeds(self, gain: float) -> Bools:
        """Whether the first's true share is shown to exceed the second's by more than this."""
        shares = stakes(self.units, _TYPICAL_NATS)
        # No share is below 0, so a smaller g cannot be behind by so much.
        g = np.maximum(floats([self.low, self.high]), -gain)[..., None]
        returns = np.nan_to_num(self.first - g - gain) - np.nan_to_num(self.second - g)
        wealth = np.full((len(self.counts), len(shares)), -np.inf)
        for n in np.flatnonzero(shares * (1 + gain) < 1):  # The others could lose more than all.
            wealth[:, n] = (np.log1p(shares[n] * returns) * self.counts).sum(axis=2).min(axis=0)
        return is_rich(wealth, self.nats, self.units)

    def gain_at_least(self) -> float:
        """For the only pair. Wealth falls as the gain rises, so it can be bisected."""
        rejected, kept = (0.0, 1.0) if self.exceeds(0.0)[0] else (-float(self.high[0]), 0.0)
        for _ in range(_HALVINGS):
            middle = (rejected + kept) / 2
            rejected, kept = (middle, kept) if self.exceeds(middle)[0] else (rejected, middle)
        return rejected
