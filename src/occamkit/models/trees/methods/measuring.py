"""A fixed classifier's limits on the certifying rows: its error, and the measures about one class.

With groups, each is the mean over the groups in which some row counts for it.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from occamkit.certificate import Certificate
from occamkit.errors import OccamError, listed
from occamkit.evidence.answers import Answers, AnswerSource
from occamkit.evidence.basis import Basis
from occamkit.evidence.budget import Budget
from occamkit.evidence.claims import issue
from occamkit.evidence.design import Design, Partition
from occamkit.evidence.limits import Limits, limits
from occamkit.evidence.measures import ACCURACY, Measure
from occamkit.evidence.requirements import Requirement
from occamkit.evidence.sample import InMemory
from occamkit.evidence.table import Table
from occamkit.evidence.terms import terms
from occamkit.models.model import Met
from occamkit.models.trees.prior import TreePrior
from occamkit.numerics.arrays import Ints
from occamkit.spelling import option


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
    positive = positive_of(prior)
    options = prior.options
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
        if not len(self.rows):
            raise OccamError("The table is too small: no row is left to certify the tree.")
        return issue(self._limits(ACCURACY), self._certifying.design.units, basis)

    def loss(self, measure: Measure, rows: Ints) -> float | None:
        """As observed on some rows, unless none counts."""
        if not len(rows):
            return None
        own = terms(self._certifying if rows is self.rows else self._table(rows), measure)
        return float(own.observed()[0]) if own.units.all() else None

    def upper(self, measure: Measure) -> float:
        return float(self._limits(measure).upper[0]) if len(self.rows) else 1.0

    def check(self, wanted: Requirement) -> Met:
        loss = self.loss(wanted.measure, self.rows)
        upper = self.upper(wanted.measure)
        seen = None if loss is None else wanted.units.score(loss)
        return Met(wanted.text, seen, wanted.units.score(upper), upper <= wanted.limit)

    def _limits(self, measure: Measure) -> Limits:
        """Unless the user named the positive class, the labels chose it, which may cost a bit.

        It does not move a mean over the rows that have given labels.
        """
        own = terms(self._certifying, measure)
        is_by_labels = measure.is_mean or own.losses.prevalence is not None
        is_unmoved = not measure.by_class or (is_by_labels and self.prior.data.groups is None)
        choices = 1 if is_unmoved or self.prior.options.positive else 2
        return limits(own, self.budget.among(choices), lower=False)

    @cached_property
    def _certifying(self) -> Table:
        return self._table(self.rows)

    def _table(self, rows: Ints) -> Table:
        data = self.prior.data
        groups = None
        if data.groups is not None:
            groups = Partition(np.unique(data.groups[rows], return_inverse=True)[1])
        answers = Answers([""] * len(data.classes), data.labels[rows], self.said[rows, None])
        return Table(
            InMemory(answers.predictions != answers.labels[:, None]),
            Design(len(rows), groups, prevalence=self.prior.options.prevalence),
            AnswerSource.of(answers),
            self.positive or 0,
        )
