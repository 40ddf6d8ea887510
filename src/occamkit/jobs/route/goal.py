"""What a route must be certified to do, as conditions on each row's loss."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from occamkit.evidence.budget import Budget
from occamkit.evidence.confusion import cells_of, row_losses
from occamkit.evidence.measures import ACCURACY, Measure
from occamkit.evidence.requirements import Requirement
from occamkit.evidence.routes import Condition, certified_threshold
from occamkit.jobs.common.tables import JobTable
from occamkit.jobs.route.inputs import Inputs
from occamkit.numerics.arrays import Floats, floats
from occamkit.theory.fixed_sequence import FROM_THE_TOP, spread_starts


@dataclass(frozen=True)
class Goal:
    """To lose at most a ``margin``, as a share of the scale, or else to meet what is ``wanted``.

    A missing result counts against the route, unless the goal is ``hopeful``.
    """

    inputs: Inputs
    job: JobTable
    margin: float | None
    wanted: Sequence[Requirement]
    budget: Budget
    hopeful: bool = False

    @property
    def measure(self) -> Measure:
        """The one that scores are shown in."""
        return self.wanted[0].measure if self.wanted else ACCURACY

    @property
    def abstains(self) -> bool:
        return self.inputs.dear_name is None

    def threshold(self, n: int) -> float | None:
        """That of the n-th cheap model."""
        starts = spread_starts() if self.abstains else FROM_THE_TOP
        return certified_threshold(
            self.inputs.confidences[n], self.conditions(n), starts, self.budget
        )

    def conditions(self, n: int) -> list[Condition]:
        design, cheap = self.job.table.design, self.inputs.cheap[n]
        if self.margin is not None:  # On a row that it passes on, the route ties, whatever it got.
            own = self._losses(ACCURACY, cheap, self.hopeful)
            theirs = self._others(ACCURACY, not self.hopeful)
            return [Condition(design, own, theirs, self.margin, paired=True)]
        return [self.level(n, one.measure, one.missed_limit) for one in self.wanted]

    def level(self, n: int, measure: Measure, limit: float = 1.0) -> Condition:
        own = self._losses(measure, self.inputs.cheap[n], self.hopeful)
        return Condition(self.job.table.design, own, self._others(measure, self.hopeful), limit)

    def units_needed(self) -> int | None:
        """For a route that makes no mistake of its own, if there are fewer than that."""
        limit = self.margin or min(one.missed_limit for one in self.wanted)
        if not 0 < limit < 1:
            return None
        budget = self.budget.among(len(self.wanted))
        budget = budget.among(len(spread_starts())) if self.abstains else budget
        needed = math.ceil(float(budget.nats) / -math.log1p(-limit))
        return needed if needed > self.job.table.design.units else None

    def _others(self, measure: Measure, at_best: bool) -> Floats:
        if self.inputs.dear is not None:
            return self._losses(measure, self.inputs.dear, at_best)
        return np.full(self.job.info.rows, np.nan if self.abstains else 0.0)

    def _losses(self, measure: Measure, column: int, at_best: bool) -> Floats:
        table = self.job.table
        if not measure.by_class:
            rows = table.rows.whole()
            return floats((rows.at_best() if at_best else rows.losses)[:, column])
        assert table.answers is not None
        (answers,) = table.answers.blocks(np.array([column]))
        at_best = at_best and table.rows.has_unknown
        return row_losses(measure, cells_of(answers, table.positive)[:, 0], at_best)
