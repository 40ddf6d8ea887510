"""Candidates' answers, sorted into the cells that the measures count."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from occamkit.evidence.answers import Answers
from occamkit.evidence.measures import (
    BLANK_ON_NEGATIVE,
    BLANK_ON_POSITIVE,
    CLEARED,
    FOUND,
    Measure,
)
from occamkit.numerics.arrays import Floats, Ints, floats

NEITHER, HIT, MISS = range(3)
_CELLS_AT_ONCE = 2**21


class Confusion(NamedTuple):
    """Counts by part of the rows, by class, and by candidate.

    ``rows`` are those of the class. Among them are the ``right``, ``stray`` and ``blank`` answers.
    ``said`` counts the answers that name the class, on any row.
    """

    rows: Ints
    right: Ints
    stray: Ints
    blank: Ints
    said: Ints

    @classmethod
    def of(
        cls, blocks: Iterable[Answers], place: Ints | None, shape: tuple[int, int, int]
    ) -> "Confusion":
        """``place`` is each row's part. ``shape`` counts the parts, classes and candidates."""
        parts, classes, candidates = shape
        kinds = np.zeros((parts * classes, candidates, 4), np.int64)
        named = np.zeros((parts, classes + 2, candidates), np.int64)
        start = 0
        for block in blocks:
            labels = block.labels[:, None]
            part = np.intp(0) if place is None else place[start : start + len(labels), None]
            start += len(labels)
            step = max(_CELLS_AT_ONCE // max(len(labels), 1), 1)
            for first in range(0, candidates, step):
                some = slice(first, first + step)
                answers = block.predictions[:, some]
                width = answers.shape[1]
                kind = (answers == labels) + 2 * (answers >= classes) + 3 * (answers < 0)
                cell = (part * classes + labels) * width + np.arange(width)
                kinds[:, some] += _counted(cell * 4 + kind, kinds[:, some])
                cell = (part * (classes + 2) + answers + 1) * width + np.arange(width)
                named[..., some] += _counted(cell, named[..., some])
        _, right, stray, blank = np.moveaxis(kinds.reshape(parts, classes, -1, 4), -1, 0)
        rows = kinds[:, :1].sum(axis=-1).reshape(parts, classes, 1)
        return cls(rows, right, stray, blank, named[:, 1:-1])

    def counts(self, measure: Measure, positive: int, at_best: bool) -> tuple[Ints, Ints]:
        """The misses, and the rows that count. ``at_best`` takes every blank for a right answer."""
        which = slice(None) if measure.each_class else slice(positive, positive + 1)
        rows, right, stray, blank, said = (each[:, which] for each in self)
        others, strays, blanks = (
            each.sum(axis=1, keepdims=True) - each[:, which]
            for each in (self.rows, self.stray, self.blank)
        )
        alarms = said - right
        on_positive = [right, rows - right - stray - blank, stray, blank]
        cells = [*on_positive, alarms, others - alarms - strays - blanks, strays, blanks]
        state = states(measure, at_best)
        hits, misses = (
            np.asarray(sum(cells[n] for n in np.flatnonzero(state == kind))) for kind in (HIT, MISS)
        )
        return misses, hits + misses


def _counted(places: Ints, like: Ints) -> Ints:
    return np.bincount(places.ravel(), minlength=like.size).reshape(like.shape)


def states(measure: Measure, at_best: bool) -> Ints:
    """For each cell, whether it is a hit, a miss or neither."""
    state = np.full(8, NEITHER, np.int8)
    state[[*measure.hits]], state[[*measure.misses]] = HIT, MISS
    if at_best:
        state[[BLANK_ON_POSITIVE, BLANK_ON_NEGATIVE]] = state[[FOUND, CLEARED]]
    return state


def row_losses(measure: Measure, cells: Ints, at_best: bool) -> Floats:
    """For rows in these cells: 1 for a miss, 0 for a hit, and NaN where the row does not count."""
    return floats(floats([np.nan, 0, 1])[states(measure, at_best)][cells])


def cells_of(answers: Answers, positive: int) -> Ints:
    """The cell of each answer."""
    call = np.ones(len(answers.classes) + 2, np.int8)
    call[[positive, -2, -1]] = 0, 2, 3
    return np.asarray(
        call[answers.predictions] + np.int8(4) * (answers.labels != positive)[:, None]
    )


def against_the_rest(answers: Answers, positive: int) -> Answers:
    """The same answers with two classes: 1 is the positive one, and 0 is any other."""
    number = np.zeros(len(answers.classes) + 2, np.int8)
    number[[positive, -2, -1]] = 1, 2, -1
    return Answers(("", ""), number[answers.labels], number[answers.predictions])
