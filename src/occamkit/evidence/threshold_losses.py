"""One column of scores as many candidates: one for each threshold on it.

All their totals come from one pass, since a row changes its answer at only one threshold.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np

from occamkit.evidence.answers import Answers, AnswerSource
from occamkit.evidence.class_losses import ClassLosses
from occamkit.evidence.confusion import MISS, NEITHER, Confusion, cells_of, states
from occamkit.evidence.design import Design
from occamkit.evidence.losses import Totals
from occamkit.evidence.measures import Measure
from occamkit.numerics.arrays import Floats, Ints, floats

_CLASSES = ("negative", "positive")


class ThresholdLosses(ClassLosses):
    """A row is called positive under the first ``reached`` of so many rising ``thresholds``."""

    def __init__(
        self, measure: Measure, design: Design, labels: Ints, reached: Ints, thresholds: int
    ) -> None:
        answers = AnswerSource(_CLASSES, partial(_answers, labels, reached))
        super().__init__(
            measure, design, answers, positive=1, candidates=thresholds, has_gaps=False
        )
        self._labels = labels.astype(np.intp)
        self._reached = reached

    def _add_up(self, at_best: bool) -> Totals:
        if self.design.groups is None:
            return self._totals(*self.counts_in(self._confusion(), at_best))
        positives = (0, 1) if self.measure.each_class else (1,)
        lost, units = (
            np.stack(each, axis=1).reshape(-1, self.candidates)
            for each in zip(*map(self._of_one_class, positives), strict=True)
        )
        return self._totals(lost, units)

    def _confusion(self) -> Confusion:
        stratum, steps = self._labels, self.candidates + 1
        if self.design.slices is not None:
            stratum = stratum + 2 * self.design.slices.place
        counts = np.bincount(stratum * steps + self._reached, minlength=self.slices * 2 * steps)
        below = counts.reshape(self.slices, 2, steps).cumsum(axis=-1)
        rows, below = below[..., -1:], below[..., :-1]
        right = np.stack([below[:, 0], (rows - below)[:, 1]], axis=1)
        said = np.stack([below.sum(axis=1), (rows - below).sum(axis=1)], axis=1)
        return Confusion(rows, right, np.zeros_like(right), np.zeros_like(right), said)

    def _of_one_class(self, positive: int) -> tuple[Floats, Ints]:
        """By slice and threshold: the sum of the groups' losses, and how many groups count.

        At first every row is called positive. Each then turns negative, in the order of the scores,
        and so changes its own group's loss.
        """
        groups, slices = self.design.groups, self.design.units_by_slice
        assert groups is not None
        order = np.lexsort((self._reached, groups.place))
        group = groups.place[order]
        both = np.tile([1, 0], (len(order), 1))
        cells = cells_of(Answers(_CLASSES, self._labels[order], both), positive)
        state = states(self.measure, at_best=False)[cells]

        def so_far(flags: Ints) -> Ints:
            """Its group's count just before each row turns, and just after."""
            change = flags[:, 1] - flags[:, 0]
            running = change.cumsum()
            start = np.add.reduceat(flags[:, 0], groups.starts) - (running - change)[groups.starts]
            after = start[group] + running
            return np.column_stack([after - change, after])

        missed, counted = so_far((state == MISS) * 1), so_far((state != NEITHER) * 1)
        of_group = np.zeros(len(groups), np.intp) if slices is None else slices.place
        steps = self.candidates + 1

        def summed(values: Floats) -> Floats:
            at = of_group[group] * steps + self._reached[order]
            changes = np.bincount(at, values[:, 1] - values[:, 0], self.slices * steps)
            start = np.bincount(of_group, values[groups.starts, 0], self.slices)
            return floats(start[:, None] + changes.reshape(-1, steps).cumsum(axis=1)[:, :-1])

        units = summed(floats(counted > 0))
        rounding = len(order) * len(groups) / 2**52
        lost = np.clip(summed(missed / np.maximum(counted, 1)) + rounding, 0, units)
        return lost, units.astype(np.int64)


def _answers(labels: Ints, reached: Ints, thresholds: Ints) -> Iterator[Answers]:
    yield Answers(_CLASSES, labels, (thresholds < reached[:, None]).astype(np.int8))
