"""Whether one candidate truly beats another under a measure, and by how much.

In every such claim a missing cell counts against the claim: as a mistake of the first candidate,
and as no mistake of the other.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np

from occamkit.evidence.budget import Budget
from occamkit.evidence.confusion import cells_of, classes_in, states
from occamkit.evidence.gains import FOR_POWER, Gains
from occamkit.evidence.gauge import Gauge
from occamkit.evidence.measures import Measure
from occamkit.evidence.sample import Sample
from occamkit.evidence.shares import Shares
from occamkit.numerics.arrays import Bools, Floats, Ints, column_counts, floats
from occamkit.theory.betting import is_rich, log_wealth, stakes
from occamkit.theory.paired import sign_test
from occamkit.theory.sequential import planned_stakes
from occamkit.theory.share_gain import PairedShares

MOST_PAIRED = 1000  # Among more candidates, ranks come from their limits.
_MOST_WORK = 10**10
_BLOCK_CELLS = 2**20


class Lead(NamedTuple):
    """A gain as observed and as certified, and about how many times the rows would show it."""

    gain: float
    at_least: float
    growth: float | None


class Rivals(Protocol):
    """Paired tests among a table's candidates. A budget is for one ordered pair."""

    def beaten_by(self, first: int, budget: Budget) -> Bools:
        """The candidates that are shown to be worse than this one."""

    def lead(self, first: int, other: int, budget: Budget) -> Lead: ...


def rivals_in(gauge: Gauge, measure: Measure, each: Budget) -> Rivals:
    """The sharpest test that has a proof. ``each`` is for limits on all candidates at once."""
    pooled = gauge.is_pooled(measure)
    if pooled and (counted := gauge.counted(measure)) is not None:
        return ByRows(counted.weighed)
    limits = ByLimits(gauge.shares(measure), gauge.shares(measure, at_best=True), each)
    if measure.is_mean or measure.each_class or gauge.slices or not pooled:
        return limits
    return ByShares(gauge, measure, limits)


def ranks_in(gauge: Gauge, measure: Measure, each: Budget, pairs: Callable[[int], Budget]) -> Ints:
    """Each candidate's best and worst possible rank. ``pairs`` gives the budgets for one's wins."""
    rivals, count = rivals_in(gauge, measure, each), len(gauge.table.names)
    work = (
        count**2
        * len(gauge.sample)
        * (1 if isinstance(rivals, ByRows) and rivals.sample.binary else 20)
    )
    if count > MOST_PAIRED or work > _MOST_WORK:
        rivals = ByLimits(gauge.shares(measure), gauge.shares(measure, at_best=True), each)
    if isinstance(rivals, ByLimits):
        return rivals.ranks()
    beats = np.array([rivals.beaten_by(first, pairs(first)) for first in range(count)])
    return np.column_stack([1 + beats.sum(axis=0), count - beats.sum(axis=1)])


@dataclass(frozen=True)
class ByRows(Rivals):
    """For a mean over the same units."""

    sample: Sample

    def beaten_by(self, first: int, budget: Budget) -> Bools:
        sample, planned = self.sample, budget.ongoing
        nats = budget.sequential_nats if planned else budget.nats
        nats = np.broadcast_to(nats, sample.totals.shape)
        if sample.binary and not planned:
            return sign_test(*sample.discordant(first), nats)
        levels = {level: np.flatnonzero(nats == level) for level in np.unique(nats).tolist()}
        wealth: dict[float, Floats | float] = dict.fromkeys(levels, 0.0)
        for block in sample.blocks():
            lead, step = block.losses[:, first, None], max(_BLOCK_CELLS // len(block), 1)
            weights = 1.0 if block.weights is None else block.weights[:, None]
            for level, same in levels.items():
                parts = np.split(same, range(step, len(same), step))
                gains = ((floats(block.at_best(columns)) - lead) * weights for columns in parts)
                shares = planned_stakes(planned) if planned else stakes(sample.size, level)
                wealth[level] += np.concatenate([log_wealth(part, shares) for part in gains])
        beaten = np.zeros(len(nats), bool)
        for level, same in levels.items():
            beaten[same] = is_rich(floats(wealth[level]), level, len(sample))
        return beaten

    def lead(self, first: int, other: int, budget: Budget) -> Lead:
        gains = Gains.of(self.sample, first, other)
        return Lead(gains.mean, gains.at_least(budget), gains.growth(0.0, budget))


@dataclass(frozen=True)
class ByLimits(Rivals):
    """For any measure: one's worst case is better than the other's best."""

    worst: Shares
    best: Shares
    each: Budget

    @cached_property
    def _limits(self) -> tuple[Floats, Floats]:
        return self.worst.upper(self.each.among(2)), self.best.lower(self.each.among(2))

    def beaten_by(self, first: int, budget: Budget) -> Bools:
        """All the limits hold together, so no pair needs a budget of its own."""
        upper, lower = self._limits
        return np.asarray(upper[first] < lower)

    def lead(self, first: int, other: int, budget: Budget) -> Lead:
        upper = self.worst.of(np.array([first])).upper(budget.among(2))
        lower = self.best.of(np.array([other])).lower(budget.among(2))
        return self.beside(first, other, float(lower[0] - upper[0]))

    def ranks(self) -> Ints:
        upper, lower = self._limits
        better, no_worse = (
            np.sort(upper).searchsorted(lower),
            np.sort(lower).searchsorted(upper, "right"),
        )
        return np.column_stack([1 + better, no_worse])

    def beside(self, first: int, other: int, at_least: float) -> Lead:
        """The observed gain beside a bound on it, whose margin falls with the root of the rows."""
        theirs, own = np.nan_to_num([self.best.observed[other], self.worst.observed[first]], nan=1)
        gain = float(theirs - own)
        return Lead(
            gain, at_least, FOR_POWER * (1 - at_least / gain) ** 2 if gain > 1e-12 else None
        )


@dataclass(frozen=True)
class ByShares(Rivals):
    """For one share whose rows differ by candidate, such as precision."""

    gauge: Gauge
    measure: Measure
    limits: ByLimits

    def beaten_by(self, first: int, budget: Budget) -> Bools:
        return self._paired(first, np.arange(len(self.gauge.table.names)), budget).exceeds(0.0)

    def lead(self, first: int, other: int, budget: Budget) -> Lead:
        paired = self._paired(first, np.array([other]), budget)
        least = paired.gain_at_least()
        if self.measure.f1:  # The same gain in J is worth least at an end, or where it meets one.
            theirs = np.clip([0, 1, -least, 1 - least], paired.low[0], paired.high[0])
            own = np.maximum(theirs + least, 0)
            least = float((2 * own / (1 + own) - 2 * theirs / (1 + theirs)).min())
        return self.limits.beside(first, other, least)

    def _paired(self, first: int, others: Ints, budget: Budget) -> PairedShares:
        said = classes_in(self.gauge.table, self.measure)
        positive, joint = self.gauge.place_of_positive(self.measure), np.zeros((len(others), 3, 3))
        for answers in said.blocks(np.append(first, others)):
            cells = cells_of(answers, positive)
            own, theirs = (
                states(self.measure, False)[cells[:, 0]],
                states(self.measure, self.gauge.table.has_gaps)[cells[:, 1:]],
            )
            for state in range(3):
                rows = theirs[own == state]
                joint[:, state] += np.column_stack([column_counts(rows == n) for n in range(3)])
        return PairedShares.of(joint, np.broadcast_to(budget.nats, len(others)))
