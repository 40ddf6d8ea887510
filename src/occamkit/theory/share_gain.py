"""A paired test for a share, such as precision, whose denominator differs by candidate.

Each row is a hit, a miss or neither for each of two candidates, and a share is the hits among hits
and misses. Let the second's true share be ``g``, and the first's at most ``g + gain``. Then

    hit_1 - (g + gain) counted_1 - (hit_2 - g counted_2)

has a mean of at most 0, and a bettor on it seldom grows rich. ``g`` is unknown, so it is confined
to its exact interval, whose own chance of failure is added. Log wealth is concave in ``g``, so each
bettor is poorest at one end.
"""

import math
from typing import NamedTuple

import numpy as np

from occamkit.numerics.arrays import Bools, Floats, floats
from occamkit.numerics.inversion import invert_binomial
from occamkit.theory.betting import is_rich, stakes

_HIT, _COUNTED = floats([0, 1, 0]), floats([0, 1, 1])
_NUISANCE_SHARE = 0.1
_TYPICAL_NATS = 5.0  # The stakes must not depend on which other candidates there are.
_HALVINGS = 20


class PairedShares(NamedTuple):
    """Pairs of candidates. ``joint[pair, first, second]`` counts rows: neither, hit or miss.

    ``low`` and ``high`` confine the second's true share, and ``nats`` is what that leaves.
    """

    joint: Floats
    low: Floats
    high: Floats
    nats: Floats

    @classmethod
    def of(cls, joint: Floats, nats: Floats) -> "PairedShares":
        _, hits, misses = joint.sum(axis=1).T
        unknown, both = hits + misses == 0, nats - math.log(_NUISANCE_SHARE / 2)
        high, low = invert_binomial(
            [hits + unknown, misses + unknown], hits + misses + unknown, both
        )
        return cls(joint, 1 - low, high, floats(nats - math.log(1 - _NUISANCE_SHARE)))

    def exceeds(self, gain: float) -> Bools:
        """Whether the first's true share is shown to exceed the second's by more than this."""
        rows = float(self.joint[0].sum())
        shares = stakes(rows, _TYPICAL_NATS)
        # No share is below 0, so a smaller g cannot be behind by so much.
        g = np.maximum(floats([self.low, self.high]), -gain)[..., None, None]
        returns = (_HIT[:, None] - (g + gain) * _COUNTED[:, None]) - (_HIT - g * _COUNTED)
        wealth = np.full((len(self.joint), len(shares)), -np.inf)
        for n in np.flatnonzero(shares * (1 + gain) < 1):  # The others could lose more than all.
            wealth[:, n] = (np.log1p(shares[n] * returns) * self.joint).sum(axis=(2, 3)).min(axis=0)
        return is_rich(wealth, self.nats, rows)

    def gain_at_least(self) -> float:
        """For the only pair. Wealth falls as the gain rises, so it can be bisected."""
        rejected, kept = (0.0, 1.0) if self.exceeds(0.0)[0] else (-float(self.high[0]), 0.0)
        for _ in range(_HALVINGS):
            middle = (rejected + kept) / 2
            rejected, kept = (middle, kept) if self.exceeds(middle)[0] else (rejected, middle)
        return rejected
