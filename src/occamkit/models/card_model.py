"""A fitted scorecard."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from occamkit.models.model import Model
from occamkit.models.splits import Split, Value
from occamkit.numerics.arrays import Floats, Ints, floats
from occamkit.reading.features.column import Column


@dataclass(frozen=True)
class Term:
    """A question, and the ``points`` for one ``answer`` to it, which so many ``rows`` gave."""

    column: str
    test: str
    value: Value
    answer: bool
    points: int
    rows: int

    @property
    def split(self) -> Split:
        return Split(self.column, self.test, self.value)


@dataclass(frozen=True)
class Scorecard:
    """A row whose points add up to the ``cut`` or more is predicted to be of the positive class.

    ``bands`` holds the least total of each band, from 0 up. ``probabilities`` has that of the
    positive class for each total.
    """

    terms: tuple[Term, ...]
    cut: int
    bands: tuple[int, ...]
    probabilities: tuple[float, ...] = ()

    @property
    def most(self) -> int:
        """The points for all the terms."""
        return sum(term.points for term in self.terms)

    def band_of(self, totals: Ints) -> Ints:
        """Counted from 0."""
        return np.searchsorted(self.bands, totals, "right") - 1


def totals_of(terms: Sequence[Term], columns: Mapping[str, Column], rows: int) -> Ints:
    totals = np.zeros(rows, np.intp)
    for term in terms:
        totals += term.points * (
            term.split.passes(columns[term.column], slice(None)) == term.answer
        )
    return totals


@dataclass(frozen=True, kw_only=True)
class CardModel(Model):
    """A certified scorecard, which always has two classes.

    Attributes:
        scorecard: Its ``terms``, each with the ``points`` for one ``answer`` to a question; the
            ``cut``; the least total of each of the ``bands``; and ``probabilities`` by total.
    """

    part: ClassVar[str] = "band"

    scorecard: Scorecard

    @property
    def parts(self) -> int:
        return len(self.scorecard.bands)

    @property
    def flagged(self) -> int:
        """The number of the class that the points are for."""
        return self.classes.index(self.positive)

    def questions(self) -> list[Split]:
        return [term.split for term in self.scorecard.terms]

    def totals(self, columns: Mapping[str, Column], rows: int) -> Ints:
        return totals_of(self.scorecard.terms, columns, rows)

    def classify(self, columns: Mapping[str, Column], rows: int) -> Ints:
        reaches_cut = self.totals(columns, rows) >= self.scorecard.cut
        return np.where(reaches_cut, self.flagged, 1 - self.flagged)

    def shares(self) -> Floats:
        """The probabilities of the two classes, for each total."""
        risks = floats(self.scorecard.probabilities)[:, None]
        return np.where(np.arange(2) == self.flagged, risks, np.round(1 - risks, 12))

    def probabilities(self, columns: Mapping[str, Column], rows: int) -> Floats:
        return self.shares()[self.totals(columns, rows)]

    def part_numbers(self, columns: Mapping[str, Column], rows: int) -> Ints:
        return self.scorecard.band_of(self.totals(columns, rows)) + 1

    def importances(self) -> dict[str, float]:
        """The standard deviations of the points for a column's terms, added up."""
        spreads = defaultdict[str, float](float)
        for term in self.scorecard.terms:
            spreads[term.column] += term.points * math.sqrt(term.rows * (self.rows - term.rows))
        return spreads
