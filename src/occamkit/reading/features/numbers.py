"""Words as numbers, with or without a currency sign."""

import re
from typing import NamedTuple

import polars as pl

from occamkit.numerics.arrays import Bools, Floats
from occamkit.reading.lexicon import with_numbers

_SIGN = r"(?:[a-z]{1,2}\$|\p{Sc})"
_PLAIN = r"^[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?$"
_WHOLE_OR_EMPTY = r"^(?:0|-?[1-9][0-9]{0,14})?$"
_SHOWS_A_POINT = re.compile(r"^-?(?:0|\d{4,})\.|\.(?:\d\d?|\d{4,})$")
_SAMPLE = 1000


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


def are_whole(cells: pl.Series) -> bool:
    """Whether every cell is a whole number as a program writes it, or is empty."""
    return bool(cells.str.contains(_WHOLE_OR_EMPTY).all())


def shows_a_point(cells: pl.Series) -> bool:
    """Whether one of the first cells is a number whose dot cannot part thousands."""
    some = cells.head(_SAMPLE).cast(pl.String)
    numbers = some.cast(pl.Float64, strict=False)
    return any(
        number is not None and "." in text and _SHOWS_A_POINT.search(text)
        for text, number in zip(some.to_list(), numbers.to_list(), strict=True)
    )
