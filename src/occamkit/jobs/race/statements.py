"""What is certified about a race's leader. It all holds at every row at once.

After a tenth of the ``m`` planned rows, each of the ``N`` candidates gets the weight ``w = 0.9
softmax(-loss/2) + 0.1/N``. One bets ``1/2N`` on each candidate over all rows, and ``w/2`` over the
later ones. At the true means, the sum of all that wealth is one martingale, so by Ville's
inequality the bounds hold for all candidates together. A parked candidate's bets simply stop.

Betting has 0.2 of delta. From row ``m`` on, the Dirichlet bound on the later planned rows has ``0.8
w`` of it, since ``w`` is a fixed prior for those rows. That serves the error, and the gain over the
baseline. ``within`` bets likewise on the winner's gain over each contender, with the 0.2 of delta
that dropping leaves.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from occamkit.certificate import Certificate
from occamkit.evidence.basis import Basis
from occamkit.evidence.budget import Budget
from occamkit.evidence.claims import issue
from occamkit.evidence.limits import Limits, upper_limits
from occamkit.evidence.measures import ACCURACY
from occamkit.evidence.table import Table
from occamkit.evidence.terms import terms
from occamkit.jobs.race.standing import DROPPING, Marks, Standing
from occamkit.numerics.arrays import Floats, Ints, floats
from occamkit.theory.bayes import normalised
from occamkit.theory.betting import WeightedCounts
from occamkit.theory.sequential import AT_THE_PLAN, Purse, ever_at_least, rejects

_LEARNED = 0.9  # The share of the weights that follows the first rows.
_BITS_PER_MISTAKE = 0.5 / np.log(2)


@dataclass(frozen=True)
class RaceStatements:
    """The statements about the leader of this ``standing``, which has at least one row."""

    standing: Standing
    marks: Marks

    @cached_property
    def totals(self) -> Floats:
        """Each candidate's loss on the rows that count for it."""
        return floats([x[:n].sum() for x, n in zip(self.marks.losses, self._seen, strict=True)])

    @cached_property
    def weights(self) -> Floats | None:
        """A prior for the later rows. A candidate that leaves afterwards takes its weight along."""
        if self.standing.rows < self._early:
            return None
        there = self._seen >= self._early
        weights = np.full(len(self._seen), 1 - _LEARNED)
        weights /= len(weights)
        mistakes = self.marks.losses[there, : self._early].sum(axis=1)
        weights[there] += _LEARNED * normalised(mistakes * _BITS_PER_MISTAKE)
        return weights

    @cached_property
    def winner(self) -> int:
        running = self.standing.running
        totals = self.standing.totals
        tied = running[totals == totals.min()]
        return int(tied[0 if self.weights is None else self.weights[tied].argmax()])

    @cached_property
    def contenders(self) -> Ints:
        """They include any one truly best candidate. The winner is first, and the parked last."""
        others = np.flatnonzero(~self.standing.beaten & (np.arange(len(self._seen)) != self.winner))
        order = np.lexsort((self.totals[others], -self._seen[others]))
        return np.append(self.winner, others[order])

    def certificate(self, basis: Basis) -> Certificate:
        rows = self.standing.rows
        losses = self.marks.losses[self.winner]
        upper = 1 - self._at_least(1 - losses[:rows], self._betting)
        if (exact := self._exact) is not None:
            later = terms(self._later_rows([self.winner]), ACCURACY)
            upper = min(upper, float(upper_limits(later, exact)[0]))
        error = float(self.totals[self.winner] / rows)
        return issue(Limits.of_one(error, upper, "sequential", self._budget.delta), rows, basis)

    def within(self) -> float:
        """How far the winner may be behind the truly best. It shares delta with the contenders."""
        least = 0.5
        budget = self._budget.part(1 - DROPPING)
        for rival in self.contenders[:0:-1].tolist():
            purses = self._purses(self._gains(rival))
            planned = self.standing.plan.planned
            nats = float(budget.nats)
            if least and not rejects(purses, planned, floats([least]), nats)[0]:
                least = min(least, ever_at_least(purses, planned, nats))
        return 1 - 2 * least

    def gain_over(self, baseline: int) -> tuple[float, float]:
        """The observed gain, and the least that the true one can be."""
        if baseline == self.winner:
            return 0.0, 0.0
        least = 2 * self._at_least(self._gains(baseline), self._betting) - 1
        if (exact := self._exact) is not None:
            pair = terms(self._later_rows([self.winner, baseline]), ACCURACY, 0, against=1)
            least = max(least, -float(upper_limits(pair, exact)[0]))
        return float(self.totals[baseline] - self.totals[self.winner]) / self.standing.rows, least

    @cached_property
    def _seen(self) -> Ints:
        return self.standing.seen

    @property
    def _early(self) -> int:
        return self.standing.plan.planned // 10

    @property
    def _budget(self) -> Budget:
        return Budget(self.standing.plan.delta)

    @property
    def _betting(self) -> Budget:
        return self._budget.part(1 - AT_THE_PLAN * self.standing.plan.exact_share)

    @property
    def _exact(self) -> Budget | None:
        """For a bound on the later rows of the plan, once those are there."""
        plan = self.standing.plan
        if not plan.exact_share or self.standing.rows < plan.planned or self.weights is None:
            return None
        return self._budget.part(AT_THE_PLAN * self.weights[self.winner])

    def _later_rows(self, candidates: list[int]) -> Table:
        losses = self.marks.losses[candidates, self._early : self.standing.plan.planned].T
        return Table.of_losses(floats(losses) if self.standing.plan.graded else losses == 1)

    def _gains(self, rival: int) -> Floats:
        """The winner's, on the rows that the rival ran, moved into [0,1]."""
        theirs, own = self.marks.losses[[rival, self.winner], : self._seen[rival]]
        return floats((1 + theirs - own) / 2)

    def _purses(self, values: Floats) -> list[Purse]:
        purses = [Purse(WeightedCounts.of(values), 0.5 / len(self._seen))]
        if self.weights is not None:
            purses.append(
                Purse(WeightedCounts.of(values[self._early :]), 0.5 * self.weights[self.winner])
            )
        return purses

    def _at_least(self, values: Floats, budget: Budget) -> float:
        return ever_at_least(self._purses(values), self.standing.plan.planned, float(budget.nats))
