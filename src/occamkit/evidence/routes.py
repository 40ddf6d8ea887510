"""A route: a cheap model answers from a threshold on its confidence, and another does below it.

``Condition`` shows how rows without an answer are left out of a mean, and how a stretch of
thresholds is tested at once. ``share_kept`` shows why its limits, each with a hundredth of delta,
hold for all thresholds.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from occamkit.evidence.budget import Budget
from occamkit.evidence.design import Design
from occamkit.evidence.limits import limits, upper_limits
from occamkit.evidence.measures import ACCURACY
from occamkit.evidence.sample import InMemory
from occamkit.evidence.table import Table
from occamkit.evidence.terms import Terms, terms
from occamkit.numerics.arrays import Bools, Floats, floats
from occamkit.theory.fixed_sequence import lowest_passing

_SHARES = 100  # The limits on the share that is kept are whole percents.


class Share(NamedTuple):
    """A share as ``observed``, and its limits."""

    observed: float
    at_least: float
    at_most: float


@dataclass(frozen=True)
class Condition:
    """That the mean loss is within a ``limit``, where each row has its ``cheap`` or ``other`` loss.

    With ``paired``, it is the excess over the other's loss. NaN is a row that does not count, as
    when it gets no answer. Such a row is given the limit as its loss: the mean of all rows is then
    within the limit just when that of the rows that count is.
    """

    design: Design
    cheap: Floats
    other: Floats
    limit: float
    paired: bool = False

    @cached_property
    def _filled(self) -> tuple[Floats, Floats]:
        return np.nan_to_num(self.cheap, nan=self.limit), np.nan_to_num(self.other, nan=self.limit)

    def passes(self, surely: Bools, maybe: Bools, budget: Budget) -> bool:
        """Whether it is shown for each route that keeps the first rows, and any of the second.

        The bounds rise with every loss, so it is enough to test the worse loss of each row.
        """
        cheap, other = self._filled
        own = np.where(surely | (maybe & (cheap > other)), cheap, other)
        if not self.paired and own.min() >= self.limit:
            return False
        worst = _terms(self.design, own, other if self.paired else None)
        if worst.observed()[0] >= self.limit:  # This saves the time of the bound.
            return False
        return bool(upper_limits(worst, budget)[0] <= self.limit)

    def observed(self, kept: Bools) -> float | None:
        """The route's own mean loss, on the rows that count, if any do."""
        own = np.where(kept, self.cheap, self.other)
        counts = mean_of(self.design, ~np.isnan(own))
        return mean_of(self.design, np.nan_to_num(own)) / counts if counts else None


def certified_threshold(
    confidence: Floats, conditions: Sequence[Condition], starts: Sequence[float], budget: Budget
) -> float | None:
    """The lowest at which all conditions are certified. A confidence of NaN is never kept."""
    negated, step = np.unique(-confidence, return_inverse=True)  # NaN comes last.
    each = budget.among(len(conditions))

    def passes(first: int, last: int, share: float) -> bool:
        return all(one.passes(step < first, step < last, each.part(share)) for one in conditions)

    return lowest_passing(-negated[~np.isnan(negated)], starts, passes)


def share_kept(design: Design, kept: Bools, budget: Budget) -> Share:
    """With limits that hold for every threshold at once, and so for one that was chosen.

    The share only falls as the threshold rises. So a limit of so many whole percent is wrong at
    some threshold only if it is wrong at the one where the true share crosses it.
    """
    found = limits(_terms(design, kept), budget.among(_SHARES))
    low, high = math.floor(found.lower[0] * _SHARES), math.ceil(found.upper[0] * _SHARES)
    return Share(float(found.observed[0]), low / _SHARES, high / _SHARES)


def mean_of(design: Design, values: Bools | Floats) -> float:
    """In which each group, and each slice, counts equally."""
    return float(_terms(design, values).observed()[0])


def _terms(design: Design, own: Bools | Floats, other: Floats | None = None) -> Terms:
    """No losses are declared right or wrong: the exact bound on a gain need not rise with each."""
    if other is None:
        return terms(Table(InMemory(own[:, None]), design), ACCURACY, 0)
    return terms(Table(InMemory(floats(np.column_stack([own, other]))), design), ACCURACY, 0, 1)
