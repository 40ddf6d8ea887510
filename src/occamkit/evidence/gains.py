"""What one candidate gains over another on the same units: the other's loss less its own.

In every claim of a gain, a missing cell counts against the claim: as a mistake of the first
candidate, and as no mistake of the other.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from occamkit.evidence.budget import Budget
from occamkit.evidence.issue import SEQUENTIAL, by_betting
from occamkit.evidence.sample import InMemory, Sample
from occamkit.numerics.arrays import Floats, floats
from occamkit.theory.betting import Spread, means_at_least
from occamkit.theory.exact_gain import least_gain, product_bound
from occamkit.theory.paired import rows_for_power

# The exact bound's work grows with the root of the rows. Past this much, the product stands in.
_MOST_WORK = 2000
FOR_POWER = 1.8  # The rows at which a test passes four times in five, over those for half.


@dataclass(frozen=True)
class Gains:
    """The gains on each unit, as the spread of ``(1 + gain)/2``. ``exact`` ones are -1, 0 or 1."""

    spread: Spread
    exact: bool

    @classmethod
    def of(cls, sample: Sample, first: int, other: int, gaps: str | None = None) -> "Gains":
        """``gaps`` reads the missing cells as the option of that name would."""
        blocks = (block.with_gaps(gaps) for block in sample.blocks(np.array([first, other])))
        return cls(reduce(Spread.plus, map(_spread, blocks)), sample.binary)

    def turned(self) -> "Gains":
        """The other's gains, with the missing cells still filled in against the first."""
        if not self.exact:
            return Gains(self.spread.turned(), False)
        return Gains(self.spread._replace(counts=self.spread.counts[::-1]), True)

    def method(self, budget: Budget) -> str:
        return SEQUENTIAL if budget.ongoing else "exact" if self.exact else "betting"

    @property
    def mean(self) -> float:
        values, counts, weights = self.spread
        return float(np.average(2 * values - 1, weights=counts * weights))

    def at_least(self, budget: Budget) -> float:
        return least([self], budget)

    def growth(self, beyond: float, budget: Budget) -> float | None:
        """About how many times these units would show a gain above ``beyond``, if any would."""
        values, counts, weights = self.spread
        square = float(np.average((2 * values - 1 - beyond) ** 2, weights=counts * weights))
        nats = float(budget.sequential_nats if budget.ongoing else budget.nats)
        exact = self.exact and not budget.ongoing
        needed = rows_for_power(self.mean - beyond, square, nats, exact=exact)
        return None if needed is None else needed * self.spread.size / float(counts @ weights) ** 2


@dataclass(frozen=True)
class WeightedGains:
    """The weighted mean of the gains in some parts, each bounded at its share of the budget.

    So the parts may depend on each other, as folds do.
    """

    parts: Sequence[Gains]
    weights: Sequence[float]

    def turned(self) -> "WeightedGains":
        return WeightedGains([part.turned() for part in self.parts], self.weights)

    def method(self, budget: Budget) -> str:
        return self.parts[0].method(budget)

    def at_least(self, budget: Budget) -> float:
        each = budget.among(len(self.parts))
        return float(np.dot(self.weights, [part.at_least(each) for part in self.parts]))

    def growth(self, beyond: float, budget: Budget) -> float | None:
        """The margin falls with the root of the rows."""
        mean = float(np.dot(self.weights, [part.mean for part in self.parts]))
        if mean <= beyond + 1e-12:
            return None
        return FOR_POWER * ((mean - self.at_least(budget)) / (mean - beyond)) ** 2


def _spread(pair: InMemory) -> Spread:
    own, other = pair.losses[:, 0], pair.at_best(1)
    if not pair.binary:
        return Spread.of((1 + floats(other) - own) / 2, pair.weights)
    defeats, wins = np.count_nonzero(own > other), np.count_nonzero(own < other)
    return Spread(
        floats([0, 0.5, 1]), floats([defeats, len(own) - wins - defeats, wins]), np.ones(3)
    )


def _outcomes(several: Sequence[Gains]) -> tuple[Floats, Floats, Floats]:
    defeats, ties, wins = floats([each.spread.counts for each in several]).T
    return wins, defeats, defeats + ties + wins


def least(several: Sequence[Gains], budget: Budget) -> float:
    """A bound on the least of several true gains. It is one of them, so it has all the budget."""
    if budget.ongoing:
        return min(2 * by_betting(each.spread, budget) - 1 for each in several)
    if several[0].exact and sum(10 + each.spread.size**0.5 for each in several) <= _MOST_WORK:
        return least_gain(*_outcomes(several), float(budget.nats))
    return float(_quick(several, float(budget.nats)).min())


def each_at_least(several: Sequence[Gains], budget: Budget) -> Floats:
    """Bounds on all of several gains, which hold together."""
    return _quick(several, float(budget.among(len(several)).nats))


def _quick(several: Sequence[Gains], nats: float) -> Floats:
    if several[0].exact:
        return product_bound(*_outcomes(several), nats)
    return 2 * means_at_least([each.spread for each in several], nats) - 1


def rows_for(growth: float | None, rows: int) -> int | None:
    """The rows in all that so much growth comes to. An open question needs at least one more."""
    return None if growth is None else max(math.ceil(growth * rows), rows + 1)
