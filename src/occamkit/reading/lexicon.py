"""What each word of a grid means: as a label, as a number and as a mark."""

import re
from dataclasses import dataclass, fields

import numpy as np
import polars as pl

from occamkit.numerics.arrays import Bools, Floats, Ints, floats
from occamkit.reading.grid import distinct

# Stands in a joined table where a candidate made no attempt, as opposed to an empty one.
ABSENT = "\0"

# Words that can only be marks, and words that could as well be losses or class labels.
_RIGHT = ["pass", "passed", "correct", "right", "✓", "✔", "✅", "☑"]
_WRONG = ["fail", "failed", "incorrect", "wrong", "✗", "✘", "❌", "✕", "✖"]
_GRADED = ["answer", "reply", "response", "output", "prediction", "result"]
_RIGHT += [f"{verdict} {what}" for verdict in ("correct", "right") for what in _GRADED]
_WRONG += [f"{verdict} {what}" for verdict in ("incorrect", "wrong") for what in _GRADED]
_TRUE = ["true", "yes"]
_FALSE = ["false", "no"]
MISSING = [
    *("na", "n/a", "n.a.", "nan", "null", "none", "nil", "missing", "<na>", "\\n", "?"),
    *("-", "--", "\N{EN DASH}", "\N{EM DASH}", "#n/a", "#value!", "#div/0!", "#ref!", "#null!"),
]
_CLASS_NUMBER = re.compile("0|[1-9][0-9]{0,5}")
_FEW_WORDS = 1000
_DATE = r"^(?-u:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/. ](?:\d\d?|[a-z]{3,9})[-/. ]\d{2,4}|\d\d?:\d\d)"


@dataclass(frozen=True)
class Lexicon:
    """Arrays with an entry per word.

    ``key`` is equal for words that spell one label. ``value`` is the word as a number or mark
    (true and pass are 1), else NaN. ``verdict`` is set for words that can only be marks.
    ``missing`` includes ``blank``, which includes ``absent``.
    """

    key: Ints
    value: Floats
    number: Bools
    ambiguous: Bools
    verdict: Bools
    missing: Bools
    blank: Bools
    absent: Bools
    date: Bools
    prose: Bools

    @classmethod
    def of(cls, words: pl.Series, decimal: str | None = None, exact: bool = False) -> "Lexicon":
        texts = words.to_list() if len(words) <= _FEW_WORDS else [""]
        if all(map(_CLASS_NUMBER.fullmatch, texts)):
            return cls._of_class_numbers(floats(texts))
        return cls._of_any(words, decimal, exact)

    @classmethod
    def _of_class_numbers(cls, value: Floats) -> "Lexicon":
        """Planning the general query takes longer than all else in a small ``select``."""
        flags = {each.name: np.zeros(len(value), bool) for each in fields(cls)[3:]}
        return cls(value.astype(np.uint32), value, np.ones(len(value), bool), **flags)

    @classmethod
    def _of_any(cls, words: pl.Series, decimal: str | None, exact: bool) -> "Lexicon":
        word_of, words = distinct(words)
        text, value = pl.col("text"), pl.col("value")
        folded = (
            _shown(_unescaped())
            .str.normalize("NFKC")
            .str.to_lowercase()
            .str.replace_all(r"\s+", " ")
        )
        folded = folded.str.replace_all("\ufe0f", "").str.replace_all("ß", "ss")
        number = value.is_finite().fill_null(False)
        # Equal numbers are one label, unless they have more digits than a double tells apart.
        spelling = (
            pl.when(number & (text.str.count_matches("[0-9]") <= 15))
            .then(pl.when(value != 0).then(value).otherwise(0.0).cast(pl.String))
            .otherwise(_without_zero_fraction(text).replace({"true": "1.0", "false": "0.0"}))
        )
        mark = (
            pl.when(text.is_in(_RIGHT + _TRUE))
            .then(1.0)
            .when(text.is_in(_WRONG + _FALSE))
            .then(0.0)
        )
        frame = with_numbers(
            pl.LazyFrame({"word": words}).with_columns(text=folded), decimal
        ).select(
            key=(_shown(_unescaped()) if exact else spelling).rank("dense"),
            value=mark.otherwise(value),
            number=number,
            ambiguous="ambiguous",
            verdict=text.is_in(_RIGHT + _WRONG),
            missing=text.is_in(["", ABSENT, *MISSING]) & ~pl.col("word").str.starts_with("'"),
            blank=text.is_in(["", ABSENT]),
            absent=text == ABSENT,
            date=text.str.contains(_DATE),
            prose=text.str.contains("[^ ] [^ ]+ [^ ]") | (text.str.len_chars() >= 40),
        )
        return cls(
            **{each.name: each.to_numpy()[word_of] for each in frame.collect(engine="in-memory")}
        )


def _shown(words: pl.Expr) -> pl.Expr:
    return words.str.replace_all("[\ufeff\u200b]", "").str.strip_chars().str.normalize("NFC")


def _unescaped() -> pl.Expr:
    """Without the apostrophe by which ``csv_text`` keeps a spreadsheet from running a word."""
    return pl.col("word").str.replace_all(r"^'(\s*[=+\-@\t\r])|([\r\n]\s*)'(::)", "${1}${2}${3}")


def _without_zero_fraction(words: pl.Expr) -> pl.Expr:
    return words.str.replace(r"^(-?[0-9]+)[.,]0{1,2}$", "$1")


def as_shown(words: pl.Series) -> pl.Series:
    """Words without what a reader cannot see, such as the blanks around them."""
    return pl.DataFrame({"word": words}).select(_shown(pl.col("word"))).to_series()


def spellings(words: pl.Series) -> pl.Series:
    """Words as they are shown, and without a float's ``.0``."""
    shown = _without_zero_fraction(_shown(pl.col("word")))
    return pl.DataFrame({"word": words}).select(shown).to_series()


def identities(words: pl.Series) -> pl.Series:
    """Ids as they are compared. Letter case and leading zeros count, but not a float's ``.0``."""
    word = pl.col("word")
    plain = pl.when(word.str.ends_with("'")).then(word).otherwise(_unescaped())  # As in '-1'.
    return pl.DataFrame({"word": words}).select(_without_zero_fraction(_shown(plain))).to_series()


def spelling_keys(words: pl.Series) -> pl.Series:
    """Names as they are compared where letter case and spacing do not count."""
    return identities(words).str.to_lowercase().str.replace_all(r"\s+", " ")


def spelled_once(words: pl.Series, exact: bool = False) -> pl.Series:
    """The names of groups or slices, each in the spelling that most of its rows have."""
    word_of, texts = distinct(identities(words))
    if exact:
        return texts.gather(word_of)
    names = pl.DataFrame({"text": texts, "key": spelling_keys(texts), "rows": np.bincount(word_of)})
    if names["key"].n_unique() == len(names):
        return texts.gather(word_of)
    commonest = pl.col("text").get(pl.col("rows").arg_max()).over("key")
    return names.select(commonest).to_series().gather(word_of)


def _pattern(separator: str, decimal: str) -> str:
    whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[{separator}'’ ][0-9]{{3}})+)"
    return rf"^[-+]?(?:{whole}(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)(?:e[-+]?[0-9]+)?$"


def with_numbers(words: pl.LazyFrame, decimal: str | None) -> pl.LazyFrame:
    """Add ``value`` and ``ambiguous`` to a column ``text`` in lower case and with plain spaces.

    The words that have only one reading set the convention for the others. A word is ambiguous if
    it has two readings, like 1,234, and nothing settles which.
    """
    text, figure, by_point, by_comma = map(pl.col, ("text", "figure", "by_point", "by_comma"))
    points, commas = (by_point & ~by_comma).any(), (by_comma & ~by_point).any()
    prefer_comma = pl.lit(decimal == ",") if decimal else commas & ~points
    as_comma = figure.str.replace_all(r"['’ .]", "").str.replace(",", ".", literal=True)
    as_point = figure.str.replace_all(r"['’ ,]", "")
    plain = (
        pl.when(by_comma & (~by_point | prefer_comma)).then(as_comma).when(by_point).then(as_point)
    )
    scale = pl.when(text.str.ends_with("%")).then(100.0).otherwise(1.0)
    either = by_point & by_comma & figure.str.contains(",", literal=True)
    return (
        words.with_columns(figure=text.str.replace(" ?%$", "").str.replace("−", "-", literal=True))
        .with_columns(
            by_point=figure.str.contains(_pattern(",", ".")),
            by_comma=figure.str.contains(_pattern(".", ",")),
        )
        .with_columns(
            value=plain.cast(pl.Float64, strict=False) / scale,
            ambiguous=either & (points == commas) & pl.lit(decimal is None),
        )
    )
