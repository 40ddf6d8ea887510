"""A fixed classifier's limits on the certifying rows: its error, and the measures about one class.

With groups, each is the mean over the groups in which some row counts for it.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from occamkit.certificate import Certificate
from occamkit.errors import OccamError, listed
from occamkit.evidence.basis import Basis
from occamkit.evidence.budget import Budget
from occamkit.evidence.confusion import MISS, NEITHER, cells_of, states
from occamkit.evidence.issue import issue
from occamkit.evidence.means import bound_for
from occamkit.evidence.measures import ACCURACY, Measure
from occamkit.evidence.prevalence import AtPrevalence, moves_with_prevalence
from occamkit.evidence.requirements import Requirement
from occamkit.evidence.sample import InMemory
from occamkit.numerics.arrays import Ints, floats
from occamkit.reading.losses.cells import Answers
from occamkit.spelling import option
from occamkit.trees.model import Met
from occamkit.trees.prior import TreePrior


def positive_of(prior: TreePrior) -> int | None:
    """The class that the user named, or else the rarer of two."""
    data, name = prior.data, prior.options.positive
    if name is not None:
        return data.class_named(name, option("positive"))
    return rarer(prior.counts(np.arange(len(data.labels)))) if len(data.classes) == 2 else None


def rarer(counts: Ints) -> int:
    return int(counts[1] <= counts[0])


def named_positive(prior: TreePrior) -> int:
    """The same for a requirement. The prior follows it, so the reserved rows must settle it."""
    positive, options = positive_of(prior), prior.options
    unsettled = options.positive is None and options.way != "code"
    if positive is None or (unsettled and positive != rarer(prior.counts(prior.reserved))):
        raise OccamError(
            f"A requirement needs to know which class is the one to find. Name it with "
            f"{option('positive')}. The classes are {listed(prior.data.classes, most=10)}."
        )
    return positive


@dataclass(frozen=True)
class Measured:
    """What a classifier ``said`` on all rows, its ``budget``, and the certifying ``rows``."""

    prior: TreePrior
    said: Ints
    budget: Budget
    positive: int | None
    rows: Ints

    def certificate(self, basis: Basis) -> Certificate:
        sample = self._sample(ACCURACY, self.rows)
        if not len(sample):
            raise OccamError("The table is too small: no row is left to certify the tree.")
        total, bound = sample.totals[0], bound_for(sample, 0)
        if self._at_prevalence(ACCURACY):
            total = (self.loss(ACCURACY, self.rows) or 0.0) * len(sample)
            bound = bound._replace(upper=lambda *_: floats(self.upper(ACCURACY)))
        return issue(total, len(sample), self.budget, bound=bound, basis=basis)

    def loss(self, measure: Measure, rows: Ints) -> float | None:
        """As observed on some rows, unless none counts."""
        if mixed := self._at_prevalence(measure):
            found = (self.loss(side, rows) for side in mixed.sides)
            sides = floats([loss for loss in found if loss is not None])
            return _as_loss(float(mixed.loss(*sides)), measure) if len(sides) == 2 else None
        if not len(sample := self._sample(measure, rows)):
            return None
        return _as_loss(float(sample.totals[0]) / len(sample), measure)

    def upper(self, measure: Measure) -> float:
        if mixed := self._at_prevalence(measure):
            sides = map(replace(self, budget=self.budget.among(2)).upper, mixed.sides)
            return _as_loss(float(mixed.loss(*floats([*sides]))), measure)
        if not len(sample := self._sample(measure, self.rows)):
            return 1.0
        # The labels chose the positive class. Only a mean over rows with given labels is unmoved.
        unmoved = not measure.by_class or (measure.is_mean and self.prior.data.groups is None)
        budget = self.budget.among(1 if unmoved or self.prior.options.positive else 2)
        upper = bound_for(sample, 0).upper(sample.totals[0], len(sample), budget)
        return _as_loss(float(upper), measure)

    def check(self, wanted: Requirement) -> Met:
        loss, upper = self.loss(wanted.measure, self.rows), self.upper(wanted.measure)
        seen = None if loss is None else wanted.units.score(loss)
        return Met(wanted.text, seen, wanted.units.score(upper), upper <= wanted.limit)

    def _at_prevalence(self, measure: Measure) -> AtPrevalence | None:
        share = self.prior.options.prevalence
        return AtPrevalence(measure, share) if share and moves_with_prevalence(measure) else None

    @cached_property
    def _cells(self) -> Ints:
        data = self.prior.data
        answers = Answers([""] * len(data.classes), data.labels, self.said[:, None])
        return cells_of(answers, self.positive or 0)[:, 0]

    def _sample(self, measure: Measure, rows: Ints) -> InMemory:
        data = self.prior.data
        if measure.by_class:
            state = states(measure, False)[self._cells[rows]]
            rows, lost = rows[state != NEITHER], state[state != NEITHER] == MISS
        else:
            lost = self.said[rows] != data.labels[rows]
        sample = InMemory(lost[:, None], None, None)
        if data.groups is None or not len(rows):
            return sample
        return sample.grouped(pl.Series(data.groups[rows]).cast(pl.String))


def _as_loss(share: float, measure: Measure) -> float:
    return share / (2 - share) if measure.f1 else share
