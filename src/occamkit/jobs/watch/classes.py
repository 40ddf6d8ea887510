"""A log's classes, which may change as it grows: a filler for a late label, or another spelling."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from occamkit.errors import quoted
from occamkit.notes import Note
from occamkit.numerics.arrays import Bools
from occamkit.reading.classes import class_numbers
from occamkit.reading.grid import distinct
from occamkit.reading.options import ReadOptions
from occamkit.reading.stream.in_order import Stretch
from occamkit.spelling import option
from occamkit.theory.alarm import Rang

_MOST_WORDS = 1000  # More are open answers, which are not followed.
_FEWEST_MISTAKES = 3
_TELLING_ROWS = 20


@dataclass
class _Seen:
    """The ``first`` and ``last`` row with some label, and how many ``rows`` have it."""

    first: int
    last: int = 0
    rows: int = 0


class Classes:
    """The labels and the answers so far, as they are written."""

    def __init__(self, read: ReadOptions) -> None:
        self._read = read
        self._labels: dict[str, _Seen] = {}
        self._answers: set[str] = set()
        self._blamed: Counter[str] | None = None
        self._are_few = True

    def add(self, stretch: Stretch, before: int) -> None:
        if stretch.said is None or not self._are_few:
            return
        labels, answers = stretch.said
        rows = pl.DataFrame({"label": labels, "row": before + 1 + np.flatnonzero(stretch.labelled)})
        spans = rows.group_by("label").agg(
            pl.min("row").alias("first"), pl.max("row").alias("last"), pl.len()
        )
        for label, first, last, count in spans.head(_MOST_WORDS + 1).iter_rows():
            seen = self._labels.setdefault(label, _Seen(first))
            seen.last, seen.rows = last, seen.rows + count
        self._answers |= {*answers.unique().head(_MOST_WORDS + 1)}
        self._are_few = max(len(self._labels), len(self._answers)) <= _MOST_WORDS

    def are_no_class(self, answers: pl.Series) -> Bools:
        """Such as ERROR, or a score: no row so far has it as its label."""
        if not self._are_few:
            return np.zeros(len(answers), bool)
        place, words = distinct(answers)
        numbers = class_numbers(words, [*self._labels], self._read)
        return np.asarray((numbers >= len(self._labels))[place])

    def blame(self, stretch: Stretch, before: int, rang: Rang) -> None:
        """Keep the labels of the mistakes that rang the alarm, if it rang in this stretch."""
        if stretch.said is not None and self._blamed is None:
            rows = before + 1 + np.flatnonzero(stretch.labelled)
            rang_it = (rows >= rang.since) & (rows <= rang.at) & (stretch.losses > 0)
            self._blamed = Counter(stretch.said[0].filter(rang_it))

    def fillers(self) -> Iterator[Note]:
        if not (self._blamed and self._are_few):
            return
        numbers = class_numbers(pl.Series([*self._blamed]), [*self._answers], self._read)
        pairs = zip(self._blamed.items(), numbers.tolist(), strict=True)
        strange = [(count, label) for (label, count), n in pairs if n >= len(self._answers)]
        count, label = max(strange, default=(0, ""))
        if count >= max(_FEWEST_MISTAKES, self._blamed.total() / 3):
            yield Note(
                "missing-as-class",
                f"The alarm rests on rows with the label {quoted(label)}, which the model never "
                f"answers. If it means that a row has no label yet, pass {option('missing', label)}"
                f". If it is a class, pass {option('accept', 'missing-as-class')}.",
                serious=True,
            )

    def respelled(self, positive: str | None) -> Iterator[Note]:
        """A measure of one class would then have no rows to count, and so could never ring."""
        if positive is None or not self._are_few or not self._labels:
            return
        is_positive = class_numbers(pl.Series([*self._labels]), [positive], self._read) == 0
        pairs = zip(self._labels.values(), is_positive.tolist(), strict=True)
        last = max((seen.last for seen, is_it in pairs if is_it), default=np.inf)
        for label, seen in self._labels.items():
            if seen.first > last and seen.rows >= _TELLING_ROWS:
                yield Note(
                    "unknown-class",
                    f"No label is {quoted(positive)} after row {last:,}, and {quoted(label)} "
                    "begins "
                    f"at row {seen.first:,}. Spell the classes alike throughout the log.",
                    serious=True,
                )
                return
