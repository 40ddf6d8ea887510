"""Which candidates are certified to meet the requirements.

The requirements do not share delta. A candidate that is truly unfit qualifies only by passing the
very test, in the very slice, that it ought to fail.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from occamkit.evidence.budget import Budget
from occamkit.evidence.requirements import Requirement
from occamkit.evidence.shares import MOST_BETS, Shares
from occamkit.numerics.arrays import Bools, Floats, Ints, floats
from occamkit.numerics.special import deviance


class Exam(NamedTuple):
    """Losses by requirement and candidate: as ``observed``, and their ``upper`` bounds.

    For a requirement on each slice, they are those of the ``slice`` with the worst bound. The
    bounds decide. Those that are ``shown`` are the same, unless a threshold was tuned.
    """

    observed: Floats
    upper: Floats
    slice: Ints
    limits: Floats
    shown: Floats

    @classmethod
    def of(
        cls,
        requirements: Sequence[Requirement],
        shares: Sequence[Shares],
        budgets: Sequence[Budget],
    ) -> "Exam":
        observed, upper, slices = map(
            np.array, zip(*map(_examined, requirements, shares, budgets), strict=True)
        )
        limits = np.broadcast_to([[each.limit] for each in requirements], upper.shape)
        return cls(observed, upper, slices, limits, upper.copy())

    def at(self, columns: Ints) -> "Exam":
        """Only some candidates."""
        return Exam(*(np.take(each, columns, axis=1) for each in self))  # type: ignore[arg-type]

    @property
    def met(self) -> Bools:
        return np.asarray(self.upper <= self.limits)

    @property
    def qualified(self) -> Bools:
        return np.asarray(self.met.all(axis=0))

    def nearest(self) -> Bools:
        """Those whose worst miss is least, among any that more rows could help."""
        shortfall = (self.upper - self.limits).max(axis=0)
        hopeful = (self.met | (self.observed < self.limits)).all(axis=0)
        shortfall = np.where(hopeful | ~hopeful.any(), shortfall, np.inf)
        return np.asarray(shortfall <= shortfall.min() + 1e-12)

    def growth(self, column: int) -> float | None:
        """About how many times these rows would qualify a candidate, if it went on as observed."""
        unmet = ~self.met[:, column]
        seen, upper, limit = (
            each[unmet, column] for each in (self.observed, self.upper, self.limits)
        )
        if not (unmet.any() and (seen < limit - 1e-12).all()):
            return None
        now, then = (
            deviance(seen, loss) + deviance(1 - seen, 1 - loss)
            for loss in (np.minimum(upper, 1 - 1e-9), limit)
        )
        return float((now / then).max())


def _examined(wanted: Requirement, shares: Shares, budget: Budget) -> tuple[Floats, Floats, Ints]:
    width, budget = len(shares), budget.plus(np.zeros(len(shares)))
    if wanted.each:
        budget = replace(budget, bits=np.tile(budget.bits, len(shares.lost)))
        shares = shares.by_slice()
    upper = shares.upper(budget)
    if shares.spreads is not None:  # Betting is slow, so it goes to those that it could help.
        open_ = np.flatnonzero((upper > wanted.limit) & (shares.observed < wanted.limit))
        upper = shares.upper(budget, open_[np.argsort(upper[open_], kind="stable")[:MOST_BETS]])
    worst = upper.reshape(-1, width).argmax(axis=0)
    at = worst * width + np.arange(width)
    return floats(shares.observed[at]), floats(upper[at]), worst
