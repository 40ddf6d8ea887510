"""The marks so far, and who is still running on them.

On each row, a candidate's loss is compared with the mean loss of those that led *before* that row.
A truly best candidate loses no more than they do on average, whoever they are. So a bet against it
seldom ever pays, and dropping needs no division of delta among the candidates.

A journal is replayed through this code, so its constants are part of the journal's format.
"""

from dataclasses import dataclass, replace

import numpy as np

from occamkit.evidence.budget import Budget
from occamkit.jobs.race.course import Course, RacePlan
from occamkit.numerics.arrays import Bools, Floats, Ints, floats
from occamkit.theory.betting import is_rich

DROPPING = 0.8  # The share of delta for losing the truly best.
_STAKES = floats([0.8, 0.4, 0.2, 0.1, 0.05])
_SHORTEST_BATCH = 5
_BATCHES_BEHIND = 25
_PARKING = 0.047  # The calls then come to at most about a fifth of the full table.


class Marks:
    """Each candidate's ``losses`` on the course's rows, where those are ``known``."""

    def __init__(self, course: Course) -> None:
        shape = len(course.plan.names), course.length
        self.losses = np.zeros(shape)
        self.known = np.zeros(shape, bool)
        self.calls = 0

    def widened(self, course: Course) -> "Marks":
        """The same, with room for a course's further rows."""
        if course.length == (rows := self.known.shape[1]):
            return self
        wider = Marks(course)
        np.copyto(wider.losses[:, :rows], self.losses, where=self.known)
        wider.known[:, :rows] = self.known
        wider.calls = self.calls
        return wider

    def add(self, candidate: int | Ints, row: int | Ints, mark: float | Floats) -> None:
        self.losses[candidate, row] = 1 - mark
        self.known[candidate, row] = True
        self.calls += 1 if isinstance(mark, float) else len(mark)

    def remove(self, candidate: int, row: int) -> None:
        self.losses[candidate, row] = 0
        self.known[candidate, row] = False
        self.calls -= 1


@dataclass(frozen=True)
class Standing:
    """A race after so many whole ``rows``. Nobody leaves it before the row ``look``.

    ``totals`` and ``wealth`` are those of the ``running``. ``left`` is the row at which each of the
    others did. A candidate is ``beaten`` once the bet against it has paid.
    """

    plan: RacePlan
    rows: int
    look: int
    running: Ints
    totals: Floats
    wealth: Floats
    beaten: Bools
    left: Ints

    @classmethod
    def at_start(cls, plan: RacePlan) -> "Standing":
        count = len(plan.names)
        zeros = np.zeros(count), np.zeros((count, len(_STAKES))), np.zeros(count, bool)
        return cls(plan, 0, _SHORTEST_BATCH, np.arange(count), *zeros, np.zeros(count, np.intp))

    @property
    def called(self) -> Ints:
        """Those that get the next rows. The baseline always does."""
        baseline = self.plan.baseline_place
        return self.running if baseline is None else np.union1d(self.running, [baseline])

    @property
    def seen(self) -> Ints:
        """How many rows count for each candidate."""
        seen = self.left.copy()
        seen[self.called] = self.rows
        return seen

    def caught_up(self, marks: Marks) -> "Standing":
        """After every row that has all its marks, in the course's order, however those arrived."""
        standing = self
        while True:
            whole = marks.known[standing.called, standing.rows : standing.look].all(axis=0)
            if not (more := int(whole.cumprod().sum())):
                return standing
            rows = slice(standing.rows, standing.rows + more)
            standing = standing.after(marks.losses[standing.running, rows].T)

    def after(self, losses: Floats) -> "Standing":
        """``losses`` has a column for each that runs, and ends at the look or before it."""
        totals = np.vstack([self.totals, losses]).cumsum(axis=0)
        led = totals[:-1] == totals[:-1].min(axis=1, keepdims=True)
        behind = losses - (losses * led).sum(axis=1, keepdims=True) / led.sum(axis=1, keepdims=True)
        earned = np.log1p(behind[..., None] * _STAKES)
        wealth = np.concatenate([self.wealth[None], earned]).cumsum(axis=0)
        beaten = self.beaten.copy()
        nats = Budget(self.plan.delta).part(DROPPING).nats
        beaten[self.running] |= is_rich(wealth, nats, self.look).any(axis=0)
        rows = self.rows + len(losses)
        later = replace(self, rows=rows, totals=totals[-1], wealth=wealth[-1], beaten=beaten)
        return later._thinned() if rows == self.look else later

    def _thinned(self) -> "Standing":
        stays = ~self.beaten[self.running] | (self.totals == self.totals.min())
        if self.plan.park:
            room = max(2, int(_PARKING * self.plan.planned * len(self.beaten) / self.rows))
            parked = np.lexsort((self.totals, ~stays))[room:]
            stays[parked[self.running[parked] != self.plan.baseline_place]] = False
        left = self.left.copy()
        left[self.running[~stays]] = self.rows
        return replace(
            self,
            look=self.rows + max(_SHORTEST_BATCH, self.rows // _BATCHES_BEHIND),
            running=self.running[stays],
            totals=self.totals[stays],
            wealth=self.wealth[stays],
            left=left,
        )
