"""From a stretch of a log to the units that are bet on."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from occamkit.errors import TableError, quoted
from occamkit.evidence.answers import Answers
from occamkit.evidence.confusion import cells_of, row_losses
from occamkit.evidence.measures import Measure
from occamkit.evidence.watching import Units
from occamkit.jobs.watch.classes import Classes
from occamkit.notes import Note
from occamkit.numerics.arrays import Floats, Ints, floats
from occamkit.reading.classes import class_numbers
from occamkit.reading.grid import distinct
from occamkit.reading.lexicon import identities, spelling_keys
from occamkit.reading.options import ReadOptions
from occamkit.reading.stream.in_order import Stretch
from occamkit.spelling import option


class RowLosses(NamedTuple):
    """Each row's loss, where what is not known yet is taken ``at_best``, or is ``feared``.

    Wealth rises with every loss. So an alarm on the first would ring on the finished log too.
    """

    at_best: Floats
    feared: Floats


def losses_in(
    stretch: Stretch, measure: Measure, positive: str | None, classes: Classes, read: ReadOptions
) -> RowLosses:
    worst, best = stretch.losses, np.where(stretch.gaps, 0.0, stretch.losses)
    if measure.by_class:
        assert positive is not None
        cells = _cells(stretch, positive, classes, read)
        worst, best = (row_losses(measure, cells, at_best) for at_best in (False, True))
        best = np.where(stretch.gaps, best, worst)  # An answer that is no class is surely wrong.
    if read.gaps == "skip":
        worst = best = np.where(stretch.gaps, np.nan, worst)
    at_best = np.full(len(stretch.labelled), np.nan if read.gaps == "skip" else 0.0)
    feared = np.full(len(stretch.labelled), np.nan)
    at_best[stretch.labelled] = worst if read.gaps == "wrong" else best
    feared[stretch.labelled] = worst
    return RowLosses(at_best, feared)


def _cells(stretch: Stretch, positive: str, classes: Classes, read: ReadOptions) -> Ints:
    """All the other classes are the negative one."""
    assert stretch.said is not None
    labels, answers = (
        (class_numbers(words, [positive], read) == 0)[place].astype(np.int8)
        for place, words in map(distinct, stretch.said)
    )
    answers[stretch.gaps | (classes.are_no_class(stretch.said[1]) & (answers == 0))] = -1
    return cells_of(Answers(("", ""), labels, answers[:, None]), 1)[:, 0]


class Layout:
    """Which of a stretch's rows form each unit. A log with groups or slices is one stretch.

    A group is a run of rows. It counts once the next has begun, since until then it may grow.
    """

    def __init__(self, stretch: Stretch, before: int, read: ReadOptions, source: str) -> None:
        rows = len(stretch.labelled)
        self.before = before
        self.starts, self.ends = np.arange(rows), np.arange(rows) + 1
        self.slices: Ints | None = None
        self.slice_names: list[str] = []
        self.notes: list[Note] = []
        self.is_grouped = stretch.groups is not None
        if stretch.slices is not None:
            self.slices = _numbered(stretch.slices, "slice", read, source)
            first_rows = np.unique(self.slices, return_index=True)[1]
            self.slice_names = stretch.slices.gather(first_rows).str.strip_chars().to_list()
        if stretch.groups is not None:
            group = _numbered(stretch.groups, "group", read, source)
            begins = np.diff(group, prepend=-1) != 0
            if self.slices is not None:
                begins |= np.diff(self.slices, prepend=-1) != 0
            starts = np.flatnonzero(begins)
            self.starts, self.ends = starts[:-1], starts[1:]
            self.notes += _returning(group[starts], starts, stretch.groups)

    @property
    def closed_rows(self) -> int:
        return int(self.ends.max(initial=0))

    def units(self, losses: Floats) -> Units:
        """A group's loss is the mean of those of its rows that count."""
        if self.is_grouped:
            unit = np.repeat(np.arange(len(self.starts)), self.ends - self.starts)
            closed = losses[: self.closed_rows]
            lost = np.bincount(unit, np.nan_to_num(closed))
            counted = np.bincount(unit, ~np.isnan(closed))
            losses = floats(np.where(counted > 0, lost / np.maximum(counted, 1), np.nan))
        slices = None if self.slices is None else self.slices[self.starts]
        return Units(losses, self.before + self.starts + 1, self.before + self.ends, slices)


def _numbered(texts: pl.Series, what: str, read: ReadOptions, source: str) -> Ints:
    """In order of appearance, and alike for all spellings."""
    keys = identities(texts) if read.exact_labels else spelling_keys(texts)
    if (row := keys.index_of("")) is not None:
        raise TableError(f"{source}: its row {row + 1:,} has no {what}.")
    return distinct(keys)[0].astype(np.intp)


def _returning(group: Ints, starts: Ints, texts: pl.Series) -> Iterator[Note]:
    if len(again := np.flatnonzero(group != np.arange(len(group)))):
        row = int(starts[again[0]])
        yield Note(
            "growing-groups",
            f"The group {quoted(texts[row])} comes back at row {row + 1:,}, after it was counted. "
            "Add each group to the log in one piece, when it has ended, and in one slice. If each "
            f"visit is as good as a new group, pass {option('accept', 'growing-groups')}.",
            serious=True,
        )
