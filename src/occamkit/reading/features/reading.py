"""A column's type: found from all its cells for a fit, and then applied to each cell on its own."""

import re
from collections.abc import Callable, Collection
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import NoReturn, TypeVar

import numpy as np
import polars as pl

from occamkit.errors import TableError, counted, listed, quoted
from occamkit.notes import Note
from occamkit.numerics.arrays import Bools, Floats, Ints
from occamkit.reading.features.categories import categories, shown
from occamkit.reading.features.column import CATEGORIES, MOMENTS, Column, ColumnReading
from occamkit.reading.features.frame import Frame
from occamkit.reading.features.moments import Moments
from occamkit.reading.features.numbers import (
    Numbers,
    are_whole,
    numbers_with_gaps,
    quick_numbers,
    shows_a_point,
)
from occamkit.reading.formats.in_memory import plain
from occamkit.reading.grid import distinct
from occamkit.reading.lexicon import MISSING, Lexicon
from occamkit.reading.options import DataOptions
from occamkit.spelling import either, option

_T = TypeVar("_T")

_FEW_NUMBERS = 12  # Codes such as 1, 2, 3+ are categories. Many numbers with a slip are not.
_SAMPLE = 1000
_WHICH_MARK = either("Give the column as numbers.", f"Give the mark with {option('decimal')}.")
_TWO_WAYS = f"Its mark could part decimals or thousands. {_WHICH_MARK}"
_PLAIN_WORD = re.compile(r"(?![-+]?inf$)[ -/:-~]*")
_GAPS = {"", "nat", *MISSING}
_NOUNS = {"text": "categories", "ordered": "categories", "time": "times of day"}


def first_reading(frame: Frame, index: int, options: DataOptions, as_text: bool = False) -> Column:
    """A column with the type that its cells have."""
    cells = _Cells(frame, index, options)
    kind, reading, note = cells.guess(as_text)
    column = cells.read(kind, reading)
    reading = replace(
        column.reading,
        header=frame.written.get(column.name),
        has_missing=bool(np.isnan(column.values).any()),
    )
    return replace(column, reading=reading, notes=(*column.notes, *filter(None, [note])))


def as_stored(
    frame: Frame, index: int, kind: str, reading: ColumnReading, options: DataOptions
) -> Column:
    """A column as a model reads it. Another row may get it refused, but never read otherwise."""
    cells = _Cells(frame, index, options)
    column = cells.read(kind, reading)
    if kind not in CATEGORIES:
        return replace(column, reading=reading, notes=())
    return replace(column, reading=reading, notes=cells.strangers(column, reading))


class _Cells:
    """One column of a frame. Its distinct words are looked at only when they must be."""

    def __init__(self, frame: Frame, index: int, options: DataOptions) -> None:
        self.frame = frame
        self.name = frame.names[index]
        self.options = options
        self.cells = frame.typed(index)

    def guess(self, as_text: bool) -> tuple[str, ColumnReading, Note | None]:
        kind = self.cells.dtype
        reading = ColumnReading()
        if isinstance(kind, pl.Enum):
            return "ordered", ColumnReading(levels=tuple(shown(kind.categories))), None
        if as_text or kind == pl.Categorical:
            return "text", reading, None
        if kind == pl.Duration:
            return "number", ColumnReading(duration=True), None
        if kind != pl.String:
            return "boolean" if kind == pl.Boolean else "number", reading, None
        if self._quick is not None and are_whole(self.cells, self._quick[0]):
            return "number", ColumnReading(decimal=self.options.decimal), None
        if self._quick is not None and shows_a_point(self.cells):
            return "number", ColumnReading(decimal="."), None
        if self._plain_words is not None and not self._truth.any() and not self._missing.all():
            return "text", reading, None
        counts = np.bincount(self._word_of)
        given = ~self._missing
        numbers = (
            np.isfinite(self._numbers.by_point)
            | (self._lower.str.contains("^[-+]?inf$")).to_numpy()
        )
        mostly = counts[numbers].sum() * 2 >= counts[given].sum() and numbers.sum() > _FEW_NUMBERS
        if numbers[given].all() or mostly:
            if len(signs := self._numbers.signs.filter(numbers).drop_nulls().unique().sort()) > 1:
                return "text", reading, self._as_categories(f"it mixes {listed(signs.to_list())}")
            sign = signs[0] if len(signs) else None
            if sign and not numbers[given].all():
                odd = quoted(self._words.filter(given & ~numbers)[0])
                return "text", reading, self._as_categories(f"{odd} is no amount")
            if sign in ("$", "£") and not (self.options.decimal or self._numbers.marks):
                return "number", ColumnReading(decimal=".", currency=sign), None
            return "number", ColumnReading(decimal=self._settled_mark(), currency=sign), None
        if self._truth[given].all():
            return "boolean", reading, None
        return (
            self._guess_moments(given)
            if self._lower.str.contains(r"\d").any()
            else ("text", reading, None)
        )

    def read(self, kind: str, reading: ColumnReading) -> Column:
        if kind in CATEGORIES:
            missing = self._missing & ~self._is_among(["none"])
            if self.options.exact_labels:
                missing = self._is_among([""])
            order = reading.levels if kind == "ordered" else ()
            declared = [level.lower() for level in order if level]
            missing &= ~self._is_among(declared)
            return categories(
                self.name, self._word_of, self._words, missing, self.options.exact_labels, order
            )
        if reading.duration != (self.cells.dtype == pl.Duration):
            raise TableError(
                f"{self.frame.source}: the column {quoted(self.name)} must hold "
                f"{'durations' if reading.duration else kind + 's'}, as it did for the fit."
            )
        if reading.duration:
            seconds = (self.cells.dt.total_microseconds() / 1e6).to_numpy()
            return Column(self.name, kind, seconds, (), reading)
        if kind == "number" and (self.cells.dtype.is_numeric() or self.cells.dtype == pl.Boolean):
            return Column(self.name, kind, self.cells.cast(pl.Float64).to_numpy(), (), reading)
        if kind == "number" and self._mark(reading) != "," and self._quick is not None:
            values, gaps = self._quick
            reading = replace(reading, formatted=None, gaps=gaps) if gaps else reading
            return Column(self.name, kind, values, (), reading)
        values, usual = (self._as_moments if kind in MOMENTS else self._as_numbers)(kind, reading)
        self._check(np.isnan(values) & ~self._missing, kind, self._advice)
        # The last in sorted order, since a late date shows best whether the day comes first.
        odd = self._words.filter(~usual & ~self._missing).sort().tail(1).to_list()
        gaps = tuple(self._words.filter(self._missing & ~self._is_among([""])))
        reading = replace(reading, formatted=next(iter(odd), None), gaps=gaps)
        return Column(self.name, kind, values[self._word_of], (), reading)

    def strangers(self, column: Column, reading: ColumnReading) -> tuple[Note, ...]:
        """A warning that counts the cells whose category the fit never saw."""
        seen = Column(self.name, "text", column.values, reading.levels, exact=column.exact)
        new = [level for level in column.levels if seen.place_of(level) < 0]
        odd = np.isin(column.values, [column.place_of(level) for level in new])
        if not (reading.levels and odd.any()):
            return ()
        if odd.sum() == np.isfinite(column.values).sum() and not _any_figure(reading.levels):
            figures = np.isfinite([self._numbers.by_point, self._moments.dmy, self._moments.mdy])
            if (figures.any(axis=0) | self._missing).all():
                self._refuse(int(odd.argmax()), column.type, "Is it the right column?")
        return (
            Note(
                "unseen",
                f"{counted(int(odd.sum()), 'row')} of {quoted(self.name)} had a category that the "
                f"fit never saw: {listed(new)}. Such a row answers no to every question about it.",
            ),
        )

    def _guess_moments(self, given: Bools) -> tuple[str, ColumnReading, Note | None]:
        found = self._moments
        reading = ColumnReading()
        dates = np.isfinite(found.dmy) | np.isfinite(found.mdy)
        if np.isfinite(found.time)[given].all():
            return "time", reading, None
        if dates.sum() * 2 <= given.sum():
            return "text", reading, None
        orders = {self.options.date_order} if self.options.date_order else found.orders
        if not dates[given].all():
            why = f"{quoted(self._words.filter(given & ~dates)[0])} is no date"
        elif len(orders) > 1 or (not orders and found.two_ways.any()):
            why = f"its day or its month could come first. Say which with {option('date_order')}"
        elif len(set(found.zoned[given].tolist())) > 1:
            why = "only some of its dates have a time zone"
        else:
            zoned = bool(found.zoned[given].all())
            reading = ColumnReading(date_order=min(orders, default=None), zoned=zoned)
            short = self._lower.str.contains(r"^\d\d?[-/]\w+[-/]\d\d\b").any()
            said = f"In {quoted(self.name)}, years of two digits were taken to be 1970 to 2069."
            return "date", reading, Note("century", said) if short else None
        return "text", reading, self._as_categories(why)

    def _as_moments(self, kind: str, reading: ColumnReading) -> tuple[Floats, Bools]:
        found = self._moments
        if kind == "time":
            return found.time, found.iso
        order = self.options.date_order or reading.date_order
        if order is None or found.orders - {order}:
            cause = f"Say whether the day comes first with {option('date_order')}."
            if self.options.date_order:
                cause = "Other cells have the day and the month the other way round."
            self._check(found.two_ways, kind, cause)
        own, other = (found.mdy, found.dmy) if order == "mdy" else (found.dmy, found.mdy)
        values = np.where(np.isnan(own), other, own)
        had = "had a time zone" if reading.zoned else "had no time zone"
        self._check(np.isfinite(values) & (found.zoned != reading.zoned), kind, f"The fit's {had}.")
        return values, found.iso

    def _as_numbers(self, kind: str, reading: ColumnReading) -> tuple[Floats, Bools]:
        found = self._numbers
        mark = self._mark(reading)
        commas = self._words.str.contains(",", literal=True).to_numpy()
        doubtful = found.two_ways & (commas | (not self.frame.own_numbers))
        if self.options.decimal is None and doubtful.any():
            other = (found.shows != (mark or ".")).fill_null(False).to_numpy()
            unsure = f"Its decimal mark puts {quoted(self._words.filter(doubtful)[0])} in doubt."
            self._check(other, kind, f"{unsure} {_WHICH_MARK}")
            self._check(doubtful & commas & (mark is None), kind, _TWO_WAYS)
        values = np.where(doubtful & (mark == ","), found.by_comma, found.by_point)
        values = np.where(np.isnan(values), self._lower.cast(pl.Float64, strict=False), values)
        values = np.where(self._truth, self._lower == "true", values)
        if reading.currency is not None:
            foreign = (found.signs != reading.currency).fill_null(False).to_numpy()
            self._check(foreign & ~np.isnan(values), kind, f"The fit's were in {reading.currency}.")
        if kind == "boolean":
            values = np.where(np.isin(values, (0, 1)), values, np.nan)
        return values, (found.plain & (values == found.by_point)) | self._truth

    def _mark(self, reading: ColumnReading) -> str | None:
        return self.options.decimal or reading.decimal

    def _settled_mark(self) -> str | None:
        """The column's own cells settle it, or else those of the other columns."""
        found = self._numbers
        if self.options.decimal or len(found.marks) == 1 or not found.two_ways.any():
            return self.options.decimal or (min(found.marks) if len(found.marks) == 1 else None)
        commas = self._words.str.contains(",", literal=True).to_numpy()
        whole = np.isfinite(found.by_point) & ~found.two_ways & (found.by_point != 0)
        # Where every number has three decimals, either reading puts them in the same order.
        dots_decide = self.frame.own_numbers or not (self.frame.can_ask and whole.any())
        only_dots = not (found.marks or (found.two_ways & commas).any())
        if not (only_dots and (dots_decide or self.frame.shows_a_point)):
            self._check(found.two_ways, "number", _TWO_WAYS)
        return "."

    def _is_among(self, wanted: Collection[str]) -> Bools:
        """For each word, in lower case."""
        if self._plain_words is not None:
            return np.array([word in wanted for word in self._plain_words], bool)
        return self._lower.is_in(pl.Series(list(wanted), dtype=pl.String).implode()).to_numpy()

    @property
    def _advice(self) -> str:
        return f"Correct it{either('', ', or fit with ' + option('categorical', self.name))}."

    def _as_categories(self, why: str) -> Note:
        return Note("as-categories", f"{quoted(self.name)} was read as categories, as {why}.")

    def _check(self, bad: Bools, kind: str, advice: str) -> None:
        if bad.any():
            self._refuse(int(bad[self._word_of].argmax()), kind, advice)

    def _refuse(self, row: int, kind: str, advice: str) -> NoReturn:
        raise TableError(
            f"{self.frame.place(row)}: column {quoted(self.name)} holds "
            f"{_NOUNS.get(kind, kind + 's')}, but this cell is "
            f"{quoted(self._words[int(self._word_of[row])])}. {advice}"
        )

    @cached_property
    def _quick(self) -> tuple[Floats, tuple[str, ...]] | None:
        """The values of ordinary numbers, and any words that stand for missing ones."""
        if self.cells.dtype != pl.String or self.options.decimal == ",":
            return None
        values = quick_numbers(self.cells)
        return numbers_with_gaps(self.cells) if values is None else (values, ())

    @cached_property
    def _distinct(self) -> tuple[Ints, pl.Series]:
        texts = plain(self.cells).cast(pl.String)
        return distinct(texts.fill_null("") if texts.has_nulls() else texts)

    @property
    def _word_of(self) -> Ints:
        return self._distinct[0]

    @property
    def _words(self) -> pl.Series:
        return self._distinct[1]

    @cached_property
    def _lower(self) -> pl.Series:
        return self._words.str.strip_chars().str.to_lowercase()

    @cached_property
    def _plain_words(self) -> list[str] | None:
        """A few words without figures, in lower case. Queries on them would take longer."""
        words = self._words.to_list() if len(self._words) <= _SAMPLE else ["0"]
        lower = [word.strip().lower() for word in words]
        return lower if all(map(_PLAIN_WORD.fullmatch, lower)) else None

    @cached_property
    def _missing(self) -> Bools:
        if self._plain_words is not None:
            return self._is_among(_GAPS)
        return np.asarray(_parsed(Lexicon.of, self._words).missing | self._is_among(["nat"]))

    @cached_property
    def _truth(self) -> Bools:
        return self._is_among(["true", "false"])

    @cached_property
    def _numbers(self) -> Numbers:
        return _parsed(Numbers.of, self._words)

    @cached_property
    def _moments(self) -> Moments:
        return _parsed(Moments.of, self._words)


def _parsed(parse: Callable[[pl.Series], _T], words: pl.Series) -> _T:
    """Parsing takes milliseconds, and the columns of a wide table often hold the same few codes."""
    return _parsed_once(parse, tuple(words)) if len(words) <= _FEW_NUMBERS else parse(words)


@lru_cache(maxsize=1024)
def _parsed_once(parse: Callable[[pl.Series], _T], words: tuple[str, ...]) -> _T:
    return parse(pl.Series(words, dtype=pl.String))


def _any_figure(levels: tuple[str, ...]) -> bool:
    return any(character.isdigit() for level in levels for character in level)
