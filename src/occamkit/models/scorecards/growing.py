"""Choosing a scorecard's questions, one at a time, under the logistic loss.

``verify`` repeats this for a stored model. So a change to what it finds needs a new format, and
gains that differ only by rounding count as equal, with the earlier question first. Swapping
questions afterwards fits the reserved rows better, but was no better on new ones.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from occamkit.models.scorecards.logistic import Counted, Regression, regress
from occamkit.models.scorecards.questions import Answered
from occamkit.numerics.arrays import Bools, Floats, Ints, floats

# Choosing under a heavy ridge passes over questions that few rows answer, which are often flukes.
_CHOOSING_RIDGE = 20.0
_RIDGE = 3.0
_LEAST_NEWS = 0.25  # In nats.
_ROUNDING = 1e-7


class Selection(NamedTuple):
    """Some ``questions``, and each row's ``line`` in their ``counted`` answers."""

    questions: tuple[int, ...]
    counted: Counted
    line: Ints

    @property
    def regression(self) -> Regression:
        return regress(self.counted, _RIDGE)


@dataclass(frozen=True)
class Grower:
    """A question that the labels helped to make must first earn its ``price``, in nats.

    Where its ``sign`` is 1, a yes may only raise the risk, and where that is -1, only lower it.
    """

    answered: Answered
    is_positive: Bools
    prices: Floats
    signs: Ints

    def grow(self, most: int) -> Selection:
        selection = self._counted((), np.ones((1, 1)), np.zeros(len(self.is_positive), np.intp))
        while len(selection.questions) < most and (larger := self._extended(selection)):
            selection = larger
        return selection

    def _extended(self, selection: Selection) -> Selection | None:
        """With the most promising question that leaves every weight with its proper sign."""
        promise = self._promise(selection)
        while np.isfinite(best := promise.max()):
            question = int((promise >= best - _ROUNDING * (1 + abs(best))).argmax())
            larger = self._with(selection, question)
            signs = self.signs[list(larger.questions)]
            if not signs.any() or (larger.regression.weights[1:] * signs >= 0).all():
                return larger
            promise[question] = -np.inf
        return None

    def _promise(self, selection: Selection) -> Floats:
        """The nats that each question would save by a step of Newton's method, if it is eligible.

        A ridge gains even from a second copy of a question. So to be eligible, a question must
        bring news: it must also gain by the part of it that the chosen ones do not tell.
        """
        inputs, rows, positives = selection.counted
        regression = regress(selection.counted, _CHOOSING_RIDGE)
        risks = expit(inputs @ regression.weights)
        weighted = inputs * (risks * (1 - risks))[:, None]
        surprise = self.is_positive - risks[selection.line]
        sums = self.answered.sums(np.column_stack([surprise, weighted[selection.line]]))
        slope, curvature, overlap = sums[:, 0], sums[:, 1], sums[:, 1:]

        told = overlap @ np.linalg.inv(regression.curvature)
        gain = slope**2 / (curvature - (told * overlap).sum(axis=1) + _CHOOSING_RIDGE) / 2

        told = overlap @ np.linalg.pinv((weighted.T * rows) @ inputs, hermitian=True)
        new_slope = slope - told @ (inputs.T @ (positives - rows * risks))
        news = new_slope**2 / (curvature - (told * overlap).sum(axis=1) + _RIDGE) / 2

        is_eligible = (news - self.prices >= _LEAST_NEWS) & (slope * self.signs >= 0)
        return np.where(is_eligible, gain - self.prices, -np.inf)

    def _with(self, selection: Selection, question: int) -> Selection:
        line = 2 * selection.line + self.answered.answers(question)
        occurs = np.bincount(line) > 0
        before, answer = np.divmod(np.flatnonzero(occurs), 2)
        inputs = np.column_stack([selection.counted.inputs[before], answer])
        return self._counted((*selection.questions, question), inputs, (occurs.cumsum() - 1)[line])

    def _counted(self, questions: tuple[int, ...], inputs: Floats, line: Ints) -> Selection:
        rows, positives = floats(np.bincount(line)), floats(np.bincount(line, self.is_positive))
        return Selection(questions, Counted(inputs, rows, positives), line)
