"""Which candidates are shown to be truly worse than which others.

A paired test is used where one has a proof. Otherwise one candidate beats another if its worst case
is better than the other's best. Those limits all hold together, so no pair then needs a budget.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from occamkit.evidence.budget import Budget
from occamkit.evidence.limits import leads, lower_limits, theorem_for, upper_limits
from occamkit.evidence.measures import Measure
from occamkit.evidence.table import Table
from occamkit.evidence.terms import Terms, terms
from occamkit.numerics.arrays import Bools, Floats, Ints

MOST_PAIRED = 1000  # Among more candidates, ranks come from their limits.
_MOST_DETAILED = 100  # Among more, ranks come from the quickest of the paired tests.
_MOST_WORK = 10**10
_GRADED_WORK = 20  # For a row that is not simply right or wrong.


@dataclass(frozen=True)
class Rivals:
    """A table's candidates under a measure. ``each`` is the budget of each one's own limits."""

    table: Table
    measure: Measure
    each: Budget

    def contenders(self, for_pairs: Callable[[int], Budget]) -> Ints:
        """Those that the leader does not beat, best first. ``for_pairs`` gives its budgets."""
        order = np.argsort(terms(self.table, self.measure).observed(), kind="stable")
        if len(order) == 1:
            return order
        leader = int(order[0])
        beaten = self._beaten(self._pairs(leader), for_pairs(leader))
        return np.asarray(order[~beaten[order]])

    def ranks(self, for_pairs: Callable[[int], Budget]) -> Ints:
        """Each candidate's best and worst possible rank."""
        count = self.table.candidates
        losses = self.table.losses(self.measure)
        is_quick = losses.binary and self.measure.is_mean and self._pairs(0).depth == 1
        work = count**2 * self.table.design.units * (1 if is_quick else _GRADED_WORK)
        if count > MOST_PAIRED or work > _MOST_WORK or theorem_for(self._pairs(0)).leads is None:
            upper, lower = self._limits
            better = np.sort(upper).searchsorted(lower)
            return np.column_stack([1 + better, np.sort(lower).searchsorted(upper, "right")])
        beats = np.empty((count, count), bool)
        for first in range(count):
            pairs = self._pairs(first)
            if count > _MOST_DETAILED:
                pairs = pairs.detailed_for()
            beats[first] = self._beaten(pairs, for_pairs(first))
        return np.column_stack([1 + beats.sum(axis=0), count - beats.sum(axis=1)])

    def _pairs(self, first: int) -> Terms:
        return terms(self.table, self.measure, first, np.arange(self.table.candidates))

    def _beaten(self, pairs: Terms, budget: Budget) -> Bools:
        if (ahead := leads(pairs, budget)) is not None:
            return ahead
        upper, lower = self._limits
        return np.asarray(upper[pairs.of] < lower)

    @cached_property
    def _limits(self) -> tuple[Floats, Floats]:
        all_ = terms(self.table, self.measure).detailed_for()
        each_side = self.each.among(2)
        return upper_limits(all_, each_side), lower_limits(all_, each_side)
