"""A fixed classifier's limits on the certifying rows: its error, and the measures about one class.

With groups, each is the mean over the groups in which some row counts for it.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from occamkit.certificate import Certificate
from occamkit.errors import OccamError
from occamkit.evidence.answers import Answers, AnswerSource
from occamkit.evidence.basis import Basis
from occamkit.evidence.budget import Budget
from occamkit.evidence.claims import issue
from occamkit.evidence.design import Design, Partition
from occamkit.evidence.limits import Limits, limits
from occamkit.evidence.measures import ACCURACY, MEASURES, MISSED, Measure
from occamkit.evidence.requirements import Requirement
from occamkit.evidence.sample import InMemory
from occamkit.evidence.table import Table
from occamkit.evidence.terms import terms
from occamkit.models.assessment import Met, Range
from occamkit.models.data import Data
from occamkit.models.options import FitOptions
from occamkit.numerics.arrays import Ints

# A requirement that a test in order has proved is tested this much more strictly, so that its
# level survives being rounded against us.
HAIR = 1e-12


@dataclass(frozen=True)
class Measured:
    """What a classifier ``said`` on all rows, its ``budget``, and the certifying ``rows``.

    If a test of its own has ``proved`` a requirement, that is all that is claimed of its measure.
    A limit that happened to be tighter would be a second chance to be wrong.
    """

    data: Data
    options: FitOptions
    said: Ints
    budget: Budget
    positive: int | None
    rows: Ints
    proved: Requirement | None = None

    def certificate(self, basis: Basis) -> Certificate:
        if not len(self.rows):
            raise OccamError("The table is too small: no row is left to certify the model.")
        return issue(self._limits(ACCURACY), self._certifying.design.units, basis)

    def loss(self, measure: Measure, rows: Ints) -> float | None:
        """As observed on some rows, unless none counts."""
        if not len(rows):
            return None
        own = terms(self._certifying if rows is self.rows else self._table(rows), measure)
        return float(own.observed()[0]) if own.units.all() else None

    def upper(self, measure: Measure) -> float:
        if self.proved is not None and self.proved.measure == measure:
            return self.proved.limit - HAIR
        return float(self._limits(measure).upper[0]) if len(self.rows) else 1.0

    def check(self, wanted: Requirement) -> Met:
        loss = self.loss(wanted.measure, self.rows)
        upper = self.upper(wanted.measure)
        seen = None if loss is None else wanted.units.score(loss)
        return Met(wanted.text, seen, wanted.units.score(upper), upper <= wanted.limit)

    def between(self, measure: Measure) -> Range:
        """The measure itself, and not its loss, with a limit on each side."""
        if (loss := self.loss(measure, self.rows)) is None:
            return Range(None, 0.0, 1.0)
        found = self._limits(measure, lower=True)
        return Range(1 - loss, 1 - float(found.upper[0]), 1 - float(found.lower[0]))

    def standing(self) -> tuple[float, float]:
        """How far it is from being certified to meet the requirements, and its loss on the goal."""
        short = max(self.upper(each.measure) - each.limit for each in self.options.requirements)
        loss = self.loss(goal_of(self.options), np.arange(len(self.said)))
        return max(short, 0.0), loss or 0.0

    def design(self, rows: Ints) -> Design:
        groups = None
        if self.data.groups is not None:
            groups = Partition(np.unique(self.data.groups[rows], return_inverse=True)[1])
        return Design(len(rows), groups, prevalence=self.options.prevalence)

    def _limits(self, measure: Measure, lower: bool = False) -> Limits:
        """Unless the user named the positive class, the labels chose it, which may cost a bit.

        It does not move a mean over the rows that have given labels.
        """
        own = terms(self._certifying, measure)
        is_by_labels = measure.is_mean or own.losses.prevalence is not None
        is_unmoved = not measure.by_class or (is_by_labels and self.data.groups is None)
        choices = 1 if is_unmoved or self.options.positive else 2
        return limits(own, self.budget.among(choices), lower=lower)

    @cached_property
    def _certifying(self) -> Table:
        return self._table(self.rows)

    def _table(self, rows: Ints) -> Table:
        data = self.data
        answers = Answers([""] * len(data.classes), data.labels[rows], self.said[rows, None])
        return table_of(answers, self.design(rows), self.positive or 0)


def table_of(answers: Answers, design: Design, positive: int) -> Table:
    losses = InMemory(answers.predictions != answers.labels[:, None])
    return Table(losses, design, AnswerSource.of(answers), positive)


def limits_misses(options: FitOptions) -> bool:
    return any(MISSED in each.measure.misses for each in options.requirements)


def goal_of(options: FitOptions) -> Measure:
    """The fewest false alarms if the requirements limit the misses, and else the fewest misses."""
    return MEASURES["specificity" if limits_misses(options) else "recall"]
