"""Candidates' answers, sorted into the cells that the measures count."""

import math
from typing import NamedTuple

import numpy as np
import polars as pl

from occamkit.errors import TableError, listed, quoted
from occamkit.evidence.measures import (
    BLANK_ON_NEGATIVE,
    BLANK_ON_POSITIVE,
    CLEARED,
    FOUND,
    Measure,
)
from occamkit.numerics.arrays import Ints
from occamkit.reading.lexicon import Lexicon
from occamkit.reading.losses.cells import Answers, class_numbers
from occamkit.reading.losses.outcomes import TableInfo
from occamkit.reading.losses.said import AnswerSource
from occamkit.spelling import option
from occamkit.theory.paired import sign_test

NEITHER, HIT, MISS = range(3)
MOST_COUNTS = 10**7  # Of slices, times classes, times candidates.
_FEW_CLASSES = 100
_POSITIVE = ("positive", "pos")
_PAIRS = {yes: {yes, no} for yes, no in ("yn", "tf", "+-", "pn")}
_CELLS_AT_ONCE = 2**21
_CLEARLY = math.log(1e4)  # In nats: that one class is the rarer.


class Confusion(NamedTuple):
    """Counts by slice, class and candidate.

    ``rows`` are those of the class. Among them are the ``right``, ``stray`` and ``blank`` answers.
    ``said`` counts the answers that name the class, on any row.
    """

    rows: Ints
    right: Ints
    stray: Ints
    blank: Ints
    said: Ints

    @classmethod
    def of(cls, table: TableInfo, said: AnswerSource, place: Ints | None) -> "Confusion":
        """``place`` is each row's slice."""
        slices, classes = 1 if place is None else int(place.max()) + 1, len(said.classes)
        check_size(table, slices * classes * len(table.names), "candidates")
        kinds = np.zeros((slices * classes, len(table.names), 4), np.int64)
        named, start = np.zeros((slices, classes + 2, len(table.names)), np.int64), 0
        for block in said.blocks(np.arange(len(table.names))):
            labels, step = (
                block.labels[:, None],
                max(_CELLS_AT_ONCE // max(len(block.labels), 1), 1),
            )
            at = np.intp(0) if place is None else place[start : start + len(labels), None]
            start += len(labels)
            for first in range(0, len(table.names), step):
                some = slice(first, first + step)
                answers = block.predictions[:, some]
                width, kind = answers.shape[1], (answers == labels) + 2 * (answers >= classes)
                cell = (at * classes + labels) * width + np.arange(width)
                kinds[:, some] += _counted(cell * 4 + kind + 3 * (answers < 0), kinds[:, some])
                cell = (at * (classes + 2) + answers + 1) * width + np.arange(width)
                named[..., some] += _counted(cell, named[..., some])
        _, right, stray, blank = np.moveaxis(kinds.reshape(slices, classes, -1, 4), -1, 0)
        return cls(
            kinds[:, :1].sum(axis=-1).reshape(slices, classes, 1),
            right,
            stray,
            blank,
            named[:, 1:-1],
        )

    def counts(self, measure: Measure, positive: int, at_best: bool) -> tuple[Ints, Ints]:
        """The misses, and the rows that count. ``at_best`` takes every blank for a right answer."""
        rows, right, stray, blank, said = self
        positives = [right, rows - right - stray - blank, stray, blank]
        others, strays, blanks = (x.sum(axis=1, keepdims=True) - x for x in (rows, stray, blank))
        cells = [
            *positives,
            said - right,
            others - (said - right) - strays - blanks,
            strays,
            blanks,
        ]
        which = slice(None) if measure.each_class else slice(positive, positive + 1)
        state = states(measure, at_best)
        hits, misses = (
            np.sum([cells[n][:, which] for n in np.flatnonzero(state == kind)], axis=0)
            for kind in (HIT, MISS)
        )
        return misses, hits + misses


def check_size(table: TableInfo, counts: int, choices: str) -> None:
    if counts > MOST_COUNTS:
        raise TableError(
            f"{table.source}: its slices, times its classes, times its {choices}, are more than "
            f"{MOST_COUNTS:,}. Measure fewer at a time."
        )


def _counted(places: Ints, like: Ints) -> Ints:
    return np.bincount(places.ravel(), minlength=like.size).reshape(like.shape)


def states(measure: Measure, at_best: bool) -> Ints:
    """For each cell, whether it is a hit, a miss or neither."""
    state = np.full(8, NEITHER, np.int8)
    state[[*measure.hits]], state[[*measure.misses]] = HIT, MISS
    if at_best:
        state[[BLANK_ON_POSITIVE, BLANK_ON_NEGATIVE]] = state[[FOUND, CLEARED]]
    return state


def cells_of(answers: Answers, positive: int) -> Ints:
    """The cell of each answer."""
    call = np.ones(len(answers.classes) + 2, np.int8)
    call[[positive, -2, -1]] = 0, 2, 3
    return np.asarray(
        call[answers.predictions] + np.int8(4) * (answers.labels != positive)[:, None]
    )


def classes_in(table: TableInfo, measure: Measure) -> AnswerSource:
    """What the candidates said, or an error that says why this measure cannot be had."""
    if isinstance(table.said, str):
        raise TableError(
            f"{table.source}: {measure.name} needs each candidate's class beside the true one, but "
            f"{table.said}."
        )
    if measure.each_class and len(table.said.classes) < 2:
        raise TableError(
            f"{table.source}: {measure.name} is a mean over classes, but every label is "
            f"{quoted(table.said.classes[0])}. Add rows of the other classes."
        )
    return table.said


def matrix_of(table: TableInfo, column: int) -> Ints | None:
    """One candidate's answers by true class, where the classes are few, and so are no free text.

    The last column counts the answers that are missing or are no class.
    """
    if isinstance(table.said, str):
        return None
    classes = len(table.said.classes)
    if not 2 <= classes <= min(_FEW_CLASSES, max(table.rows // 4, 2)):
        return None
    counts = np.zeros((classes, classes + 1), np.int64)
    for _, labels, answers, *_ in table.said.blocks(np.array([column])):
        counts += _counted(labels * np.intp(classes + 1) + answers[:, 0] % (classes + 1), counts)
    return counts


def class_sizes(said: AnswerSource) -> Ints:
    blocks = said.blocks(np.zeros(1, np.intp))
    return np.asarray(sum(np.bincount(b.labels, minlength=len(said.classes)) for b in blocks))


def class_named(name: object, table: TableInfo, said: AnswerSource) -> int:
    number = int(class_numbers(pl.Series([str(name)]), said.classes, table.options)[0])
    if not 0 <= number < len(said.classes):
        raise TableError(
            f"{table.source}: {option('positive')} is {quoted(name)}, but the classes are "
            f"{listed(said.classes, most=10)}."
        )
    return number


def positive_class(table: TableInfo, measure: Measure) -> str:
    """The class that the user named, or that a high score means, or else the evident one of two."""
    said = classes_in(table, measure)
    if table.cells == "scores":
        return said.classes[1]
    if table.options.positive is not None:
        return said.classes[class_named(table.options.positive, table, said)]
    value = Lexicon.of(pl.Series(list(said.classes))).value.tolist()
    if len(value) <= 2:
        spelled = {name.lower() for name in said.classes}
        for n, name in enumerate(said.classes):
            # A class 1 on its own may be the common one of 1 and 2.
            if (
                name.lower() in _POSITIVE
                or spelled == _PAIRS.get(name.lower())
                or (value[n] == 1 and {*value} & {-1, 0})
            ):
                return name
        sizes = class_sizes(said)
        if len(sizes) == 2 and sign_test(sizes.max(), sizes.min(), _CLEARLY):
            return said.classes[int(sizes.argmin())]
    raise TableError(
        f"{table.source}: {measure.name} is about one class. Name it with {option('positive')}. "
        f"The classes are {listed(said.classes, most=10)}."
    )
