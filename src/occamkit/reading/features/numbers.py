"""Words as numbers, with or without a currency sign."""

import re
from typing import NamedTuple

import numpy as np
import polars as pl

from occamkit.numerics.arrays import Bools, Floats
from occamkit.reading.lexicon import with_numbers

_SIGN = r"(?:[a-z]{1,2}\$|\p{Sc})"
_PLAIN = r"^[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?$"
_WHOLE = "-?(?:0|[1-9][0-9]{0,14})"
_WRITTEN = rf"{_WHOLE}(?:\.[0-9]+)?(?:e[-+]?[0-9][0-9]?)?"
_WRITTEN_GAPS = frozenset(["NA", "N/A", "#N/A", "NULL", "null", "None", "?"])
_ANY_GAP = "|".join(map(re.escape, sorted(_WRITTEN_GAPS)))
_SHOWS_A_POINT = re.compile(r"^-?(?:0|\d{4,})\.|\.(?:\d\d?|\d{4,})$")
_GLANCE, _SAMPLE = 8, 1000


class Numbers(NamedTuple):
    """Each word's value with a decimal point and with a decimal comma, or NaN if it has none.

    A word that has only one reading has that value in both. ``shows`` is then its decimal mark.
    """

    by_point: Floats
    by_comma: Floats
    shows: pl.Series
    signs: pl.Series
    plain: Bools

    @classmethod
    def of(cls, words: pl.Series) -> "Numbers":
        text = words.str.normalize("NFKC").str.to_lowercase().str.replace_all(r"\s+", " ")
        text = text.str.strip_chars(" \ufeff\u200b")
        signs = text.str.extract(f"({_SIGN})").str.to_uppercase()
        bare = text.str.replace(f"^(\\(?[-−+]?) ?{_SIGN} ?| ?{_SIGN}(\\)?)$", "${1}${2}")
        amounts = signs.is_not_null() | bare.str.contains("[.,]")
        # Accountants put a negative amount in brackets.
        bare = bare.str.replace(r"^\((.*)\)$", "-$1").zip_with(amounts, bare)
        point, comma = (with_numbers(pl.LazyFrame({"text": bare}), m).collect() for m in ".,")
        mark = pl.when("by_point").then(pl.lit(".")).otherwise(pl.lit(","))
        shows = point.select(pl.when(pl.col("by_point") != pl.col("by_comma")).then(mark))
        values = [each["value"].to_numpy() for each in (point, comma)]
        return cls(
            values[0], values[1], shows.to_series(), signs, text.str.contains(_PLAIN).to_numpy()
        )

    @property
    def two_ways(self) -> Bools:
        """Such as 1,234 and 1.234."""
        return (self.by_point < self.by_comma) | (self.by_point > self.by_comma)

    @property
    def marks(self) -> set[str]:
        return set(self.shows.drop_nulls())


def quick_numbers(cells: pl.Series) -> Floats | None:
    """The values of a column in which every cell is an ordinary number, or is empty."""
    if cells[0] and cells.head(1).cast(pl.Float64, strict=False).has_nulls():
        return None
    values = cells.cast(pl.Float64, strict=False)
    unread = values.null_count() - cells.null_count()
    return None if unread and unread > (cells == "").sum() else values.to_numpy()


def numbers_with_gaps(cells: pl.Series) -> tuple[Floats, tuple[str, ...]] | None:
    """The values and the other words, if the cells are as a program writes numbers and gaps."""
    if not _may_be_written(cells[0] or ""):
        return None
    others = cells.filter(~cells.str.contains(f"^(?:{_WRITTEN})?$"))
    words = tuple(dict.fromkeys(others.to_list()))
    if not _WRITTEN_GAPS.issuperset(words):
        return None
    return cells.cast(pl.Float64, strict=False).to_numpy(), words


def _may_be_written(text: str) -> bool:
    return not text or text in _WRITTEN_GAPS or re.fullmatch(_WRITTEN, text) is not None


def are_whole(cells: pl.Series, values: Floats) -> bool:
    """Whether the cells that have these values are nothing but figures, after any minus."""
    if (values > np.floor(values)).any():
        return False
    return bool(cells.str.contains(f"^(?:{_WHOLE}|{_ANY_GAP})?$").all())


def shows_a_point(cells: pl.Series) -> bool:
    """Whether one of the first cells is a number whose dot cannot part thousands."""
    return _shows_a_point(cells.head(_GLANCE)) or _shows_a_point(cells.head(_SAMPLE))


def _shows_a_point(cells: pl.Series) -> bool:
    some = cells.cast(pl.String)
    numbers = some.cast(pl.Float64, strict=False)
    return any(
        number is not None and "." in text and _SHOWS_A_POINT.search(text)
        for text, number in zip(some.to_list(), numbers.to_list(), strict=True)
    )
