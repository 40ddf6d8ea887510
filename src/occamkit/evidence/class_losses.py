"""Each unit's loss under a measure that tells the classes apart.

A row's loss is 1 if it is a miss, and 0 if it is a hit. A group's is the share of misses among
those of its rows that count. A unit without such a row does not count. Given which units count,
those are still independent, so they are a sample of their own.

They have one mean, so groups get the Dirichlet bound. F1 is ``2J/(1 + J)`` for the mean ``J`` of
the groups. A group may hold several classes, so a mean over classes divides the level among them.
"""

from collections.abc import Iterator

import numpy as np

from occamkit.evidence.answers import Answers, AnswerSource
from occamkit.evidence.confusion import (
    MISS,
    NEITHER,
    Confusion,
    against_the_rest,
    cells_of,
    states,
)
from occamkit.evidence.design import Design
from occamkit.evidence.losses import LossBlock, Totals, UnitLosses, pieces
from occamkit.evidence.measures import Measure
from occamkit.numerics.arrays import Bools, Floats, Ints, floats

_COUNTS_AT_ONCE = 2**18  # Of parts, times classes, times candidates.
_AS_LOSS = floats([np.nan, 0, 1])  # For a row that is neither, a hit or a miss.


class ClassLosses(UnitLosses):
    """``positive`` is the number of the class that the measure may be about."""

    def __init__(
        self,
        measure: Measure,
        design: Design,
        answers: AnswerSource,
        *,
        positive: int,
        candidates: int,
        has_gaps: bool,
    ) -> None:
        super().__init__(measure, design, has_gaps)
        self.answers, self.positive, self._candidates = answers, positive, candidates
        self.binary = self.right_or_wrong = design.groups is None

    @property
    def candidates(self) -> int:
        return self._candidates

    def blocks(self, columns: Ints) -> Iterator[LossBlock]:
        if self.design.groups is not None:
            yield from self._of_groups(columns)
            return
        for answers in self.answers.blocks(columns):
            yield from self._of_rows(answers)

    def counts_in(self, confusion: Confusion, at_best: bool) -> tuple[Ints, Ints]:
        """The misses and the rows that count, with a row for each stratum of each part."""
        sides = (self.measure,) if self.prevalence is None else self.prevalence.sides
        each = [confusion.counts(side, 1, at_best) for side in sides]
        missed, counted = (np.concatenate(some, axis=1) for some in zip(*each, strict=True))
        return missed.reshape(-1, missed.shape[-1]), counted.reshape(-1, counted.shape[-1])

    @property
    def classes(self) -> int:
        """How many strata each slice has."""
        if self.measure.each_class:
            return len(self.answers.classes)
        return 1 if self.prevalence is None else 2

    @property
    def _counted_classes(self) -> int:
        return len(self.answers.classes) if self.measure.each_class else 2

    def _as_counted(self, answers: Answers) -> Answers:
        return answers if self.measure.each_class else against_the_rest(answers, self.positive)

    def _add_up(self, at_best: bool) -> Totals:
        shape = self.slices * self.classes, self.candidates
        is_small = self.design.rows < 2**31
        units = np.zeros(shape, np.int32 if is_small else np.int64)
        if self.design.groups is not None:
            lost = np.zeros(shape)
            for block in self.blocks(np.arange(self.candidates)):
                losses = block.best if at_best else block.worst
                strata = np.zeros(len(losses), np.intp) if block.strata is None else block.strata
                np.add.at(lost, strata, np.nan_to_num(losses))
                np.add.at(units, strata, (~np.isnan(losses)).astype(units.dtype))
            return self._totals(lost, units)
        misses = np.zeros_like(units)
        place = None if self.design.slices is None else self.design.slices.place
        step = max(_COUNTS_AT_ONCE // (self.slices * self._counted_classes), 1)
        for first in range(0, self.candidates, step):
            some = np.arange(first, min(first + step, self.candidates))
            blocks = map(self._as_counted, self.answers.blocks(some))
            confusion = Confusion.of(blocks, place, (self.slices, self._counted_classes, len(some)))
            misses[:, some], units[:, some] = self.counts_in(confusion, at_best)
        return self._totals(misses, units)

    def _totals(self, lost: Floats | Ints, units: Ints) -> Totals:
        is_same_for_all = self.measure.is_mean or self.prevalence is not None
        return Totals(lost, units[:, :1].copy() if is_same_for_all else units)

    def _of_rows(self, answers: Answers) -> Iterator[LossBlock]:
        """Macro-F1 has none, since one row counts for two of its classes."""
        strata: Ints | None = None
        if self.measure.each_class:
            assert self.measure.is_mean
            worst: Bools = answers.predictions != answers.labels[:, None]
            best = worst & (answers.predictions >= 0) if self.has_gaps else worst
            yield from LossBlock(worst, best, self._strata(answers.labels)).in_pieces()
            return
        if self.prevalence is not None:
            strata = (answers.labels != self.positive).astype(np.intp)
        cells = cells_of(answers, self.positive)
        at_worst, at_best = states(self.measure, False), states(self.measure, self.has_gaps)
        strata = self._strata(strata)
        for some in pieces(*cells.shape):
            within = None if strata is None else strata[some]
            yield self._from_states(at_worst[cells[some]], at_best[cells[some]], within)

    def _from_states(self, worst: Ints, best: Ints, strata: Ints | None) -> LossBlock:
        if not self.measure.is_mean:
            return LossBlock(_AS_LOSS[worst], _AS_LOSS[best], strata)
        counts = worst[:, 0] != NEITHER
        strata = None if strata is None else strata[counts]
        return LossBlock(worst[counts] == MISS, best[counts] == MISS, strata)

    def _strata(self, classes: Ints | None) -> Ints | None:
        """Each row's, from its class. Only a table in memory, which is one block, has slices."""
        if self.design.slices is None:
            return classes
        return self.design.slices.place * self.classes + (0 if classes is None else classes)

    def _of_groups(self, columns: Ints) -> Iterator[LossBlock]:
        groups, slices = self.design.groups, self.design.units_by_slice
        assert groups is not None
        (answers,) = map(self._as_counted, self.answers.blocks(columns))
        step = max(_COUNTS_AT_ONCE // (self._counted_classes * len(columns)), 1)
        for first in range(0, len(groups), step):
            some = np.arange(first, min(first + step, len(groups)))
            rows = groups.order[groups.starts[first] :][: groups.sizes[some].sum()]
            shape = len(some), self._counted_classes, len(columns)
            confusion = Confusion.of([answers.at(rows)], groups.place[rows] - first, shape)
            worst = best = _shares(*self.counts_in(confusion, at_best=False))
            if self.has_gaps:
                best = _shares(*self.counts_in(confusion, at_best=True))
            of_group = np.zeros(len(some), np.intp) if slices is None else slices.place[some]
            strata = (of_group[:, None] * self.classes + np.arange(self.classes)).ravel()
            counts = ~(np.isnan(worst) & np.isnan(best)).all(axis=1)
            yield LossBlock(worst[counts], best[counts], strata[counts])


def _shares(missed: Ints, counted: Ints) -> Floats:
    return floats(np.divide(missed, counted, out=np.full(missed.shape, np.nan), where=counted > 0))
