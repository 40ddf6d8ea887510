"""A column as its distinct values, whatever it was read from."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from occamkit.numerics.arrays import Bools, Floats, Ints, floats, in_order_of_appearance
from occamkit.reading import names
from occamkit.reading.features.moments import Moments
from occamkit.reading.grid import distinct
from occamkit.reading.lexicon import ABSENT, MISSING, spelling_keys

_YES_OR_NO = {"0", "1", "true", "false", "yes", "no", "y", "n", "t", "f"}
_MONTH, _QUARTER = r"(?i)^([a-z]{3,9})[- ](\d{4})$", r"(?i)^(\d{4})[- ]?q([1-4])$"
_PERIODS = rf"^\d{{4}}-\d\d$|{_MONTH}|{_QUARTER}"
_SAMPLE = 200
_KINDS = 8
_MOST_WORDS = 200


@dataclass(frozen=True)
class Values:
    """A named column. ``place`` is each row's place among the ``words``, or -1 if it is missing.

    Two spellings of a value are one word. ``is_time`` says that the user named it as the time.
    """

    name: str
    place: Ints
    words: pl.Series
    is_time: bool = False

    @classmethod
    def of(cls, name: str, cells: pl.Series) -> "Values":
        if cells.dtype.is_float():
            return cls.of_numbers(name, floats(cells.to_numpy()))
        word_of, words = distinct(cells.cast(pl.String).fill_null(""))
        keys = spelling_keys(words)
        given = ~keys.is_in(["", ABSENT, *MISSING]).to_numpy()
        place = np.full(len(words), -1)
        place[given] = distinct(keys.filter(given))[0]
        first = keys.filter(given).arg_unique()
        return cls(name, place[word_of], words.filter(given).gather(first).str.strip_chars())

    @classmethod
    def of_numbers(cls, name: str, numbers: Floats) -> "Values":
        """Far quicker than by way of their text."""
        known = ~np.isnan(numbers)
        distinct_numbers, places = np.unique(numbers[known], return_inverse=True)
        place = np.full(len(numbers), -1)
        place[known] = places
        return cls(name, place, pl.Series(distinct_numbers).cast(pl.String))

    @property
    def plain_name(self) -> str:
        return names.in_words(self.name)

    @cached_property
    def known(self) -> Bools:
        return np.asarray(self.place >= 0)

    @cached_property
    def sizes(self) -> Ints:
        """The rows of each value that occurs."""
        sizes = np.bincount(self.place[self.known])
        return sizes[sizes > 0]

    @property
    def count(self) -> int:
        return len(self.sizes)

    @property
    def is_yes_or_no(self) -> bool:
        return len(self.words) <= len(_YES_OR_NO) and set(spelling_keys(self.words)) <= _YES_OR_NO

    @property
    def has_yes_and_no(self) -> bool:
        """Perhaps beside other answers, such as unknown."""
        return len(self.words) <= _KINDS and {"yes", "no"} <= set(spelling_keys(self.words))

    @property
    def is_prose(self) -> bool:
        return bool(
            self.words.head(_SAMPLE).str.contains(r"\S \S+ \S|.{40}").sum() * 2
            > min(len(self.words), _SAMPLE)
        )

    @cached_property
    def numbers(self) -> Floats | None:
        """Each row's number, if every word is one."""
        numbers = self.words.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
        return None if numbers.has_nulls() else self._by_row(numbers.to_numpy())

    @property
    def has_fractions(self) -> bool:
        numbers = self.numbers
        return numbers is not None and bool((numbers != np.floor(numbers))[self.known].any())

    @cached_property
    def seconds(self) -> Floats | None:
        """Each row's moment, if the words are mostly dates. Day and month may come either way."""
        some = _moments(self.words.head(_SAMPLE)) if self._may_be_dates else None
        if some is None or (np.isfinite(some.dmy) | np.isfinite(some.mdy)).mean() <= 0.5:
            return None
        found = _moments(self.words)
        readings = [self._by_row(found.dmy), self._by_row(found.mdy)]
        return min(readings, key=lambda each: (np.isnan(each).sum(), _turns(each)))

    @property
    def moments(self) -> Floats:
        """Each row's place in time, for a column that is known to tell it; else NaN."""
        found = self.numbers if self.seconds is None else self.seconds
        return np.full(len(self.place), np.nan) if found is None else found

    @property
    def _may_be_dates(self) -> bool:
        """Planning the query for dates takes longer than all else in a small job."""
        return bool(
            self.words.head(_SAMPLE)
            .str.contains(rf"\d[-/ ]\w+[-/, ]+\d|\d\.\d+\.\d|[a-z] \d\d?,? \d{{4}}|{_PERIODS}")
            .any()
        )

    @property
    def kinds(self) -> Ints:
        """A few kinds of row: ranges of numbers, or the commonest words and then all the others."""
        if self.numbers is not None and self.count > _KINDS:
            ordered = np.sort(self.numbers[self.known])
            edges = ordered[np.arange(1, _KINDS) * len(ordered) // _KINDS]
            return np.where(self.known, edges.searchsorted(self.numbers, "right") + 1, 0)
        rank = np.argsort(np.argsort(-np.bincount(self.place + 1), kind="stable"))
        return np.minimum(rank, _MOST_WORDS)[self.place + 1]

    def at(self, rows: Ints | Bools) -> "Values":
        return replace(self, place=self.place[rows])

    def follows(self, unit: Ints) -> bool:
        """Whether the rows of each unit share one value."""
        one = np.full(int(unit.max()) + 1, -1)
        one[unit[self.known]] = self.place[self.known]
        return bool((one[unit] == self.place)[self.known].all())

    def as_groups(self) -> Ints:
        """Each row's group, in order of appearance. A row without a value is a group of its own."""
        own = len(self.words) + np.arange(len(self.place))
        return in_order_of_appearance(np.where(self.known, self.place, own))

    def _by_row(self, by_word: Floats) -> Floats:
        return floats(np.append(by_word, np.nan)[self.place])


def _moments(words: pl.Series) -> Moments:
    """A month or a quarter stands for a day in its year. Only their order matters here."""
    return Moments.of(words.str.replace(_MONTH, "1 $1 $2").str.replace(_QUARTER, "$1-0$2"))


def _turns(seconds: Floats) -> int:
    """How far some moments are from being in order, one way or the other."""
    steps = np.diff(seconds)
    return int(min((steps > 0).sum(), (steps < 0).sum()))
