"""Two ways in which few labels can speak for many rows.

A sheet's plan chooses the bound, and no count does. A row without its label counts as the worst
that it could be.

A gate. The gain is 0 on every row where both give one answer, so labels on all the other rows give
the ordinary bound. With a budget, the true gain is the share of rows that differ, times the mean
gain among those. Given which rows differ, the labelled ones are independent draws from such rows,
and get the Dirichlet bound at 0.9 of the level. The share gets the binomial bound at 0.1 of it, on
whichever side is unfavourable. Only one side can make the product fail, since the sign of the true
mean gain is fixed.

A judge. The unmarked rows are dealt evenly, at random, to those that people marked. A block gives
``y - trust (j - mean j)``, from the people's loss ``y`` and the judge's ``j`` on its marked row,
and the judge's mean on the block. The last term has a mean of 0. So the blocks are independent,
have the people's mean whatever the judge does, and lie within ``trust (1 - 1/k)`` of [0,1] for
blocks of at most ``k`` rows. They get the Dirichlet bound on that wider range, and so do their
differences. The trust is 0.6 for marks and 0.4 for ratings. Choosing it by the marks would void the
bound.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from occamkit.numerics.arrays import Bools, Floats, Ints, floats


@dataclass(frozen=True)
class Differing:
    """Two candidates differ on so many rows, and tie on the rest. A random few are ``labelled``."""

    count: int
    labelled: Ints


@dataclass(frozen=True)
class Judged:
    """A judge marked all rows, and people a random few, which are ``marked``.

    Those have the people's ``losses``, of which a part may be ``unknown``. Each is in a ``block``
    with its even share of the other rows. A block's value is the people's loss on its marked row,
    less ``trust`` times the amount by which the judge finds that row worse than the whole block.
    The judge's part has a mean of 0, whatever the judge does, and takes out some of the noise.
    """

    marked: Ints
    losses: Floats
    unknown: Bools
    block: Ints
    trust: float

    @cached_property
    def _sizes(self) -> Ints:
        return np.bincount(self.block)

    @property
    def reach(self) -> float:
        """How far below 0, or above 1, a block's value can be."""
        return self.trust * (1 - 1 / int(self._sizes.max()))

    def of_blocks(self, by_judge: Bools | Floats) -> tuple[Floats, Floats | None]:
        """The blocks' values, moved into the range from 0 to 1, and their unknown parts."""
        starts = self._sizes.cumsum() - self._sizes
        in_order = by_judge[np.argsort(self.block, kind="stable")]
        means = np.add.reduceat(in_order, starts, dtype=np.float64) / self._sizes[:, None]
        values = self.losses - self.trust * (by_judge[self.marked] - means)
        width = 1 + 2 * self.reach
        unknown = floats(self.unknown) / width if self.unknown.any() else None
        return np.clip((values + self.reach) / width, 0, 1), unknown
