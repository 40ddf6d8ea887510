"""Words as categories."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from occamkit.errors import listed, quoted
from occamkit.notes import Note
from occamkit.numerics.arrays import Bools, Ints, floats
from occamkit.reading.features.column import Column, ColumnReading, level_key
from occamkit.reading.grid import distinct
from occamkit.reading.lexicon import spellings
from occamkit.spelling import option

_FEW = 1000
_MIDNIGHT = r"^(\d{4}-\d\d-\d\d)[ T]00:00:00(?:\.0+)?$"


def shown(words: pl.Series) -> list[str]:
    """Without what only a file's format adds: the ``.0`` of a number, and a date's midnight."""
    texts = words.to_list() if len(words) <= _FEW else ["."]
    if all(text.isascii() and text.isprintable() and not {*".,:"} & {*text} for text in texts):
        return [text.strip() for text in texts]
    return spellings(words).str.replace(_MIDNIGHT, "$1").to_list()


def categories(
    name: str,
    word_of: Ints,
    words: pl.Series,
    missing: Bools,
    exact: bool,
    order: Sequence[str] = (),
) -> Column:
    """In the order in which they appear, unless one is given. A stranger to that comes last."""
    raw = words.to_list()
    texts = shown(words)
    first = {level_key(level, exact): level for level in reversed(order)}
    first = {key: first[key] for key in dict.fromkeys(level_key(level, exact) for level in order)}
    keys = [level_key(text, exact) for text in texts]
    given = np.flatnonzero(~missing).tolist()
    for n in given:
        first.setdefault(keys[n], texts[n])
    place = {key: n for n, key in enumerate(first)}
    values = np.where(missing, np.nan, floats([place.get(key, -1) for key in keys]))
    reading = ColumnReading(
        levels=tuple(first.values()),
        spellings=tuple(raw[n] for n in given if raw[n] != first[keys[n]]),
        gaps=tuple(raw[n] for n in np.flatnonzero(missing).tolist() if raw[n].strip()),
    )
    column = Column(
        name, "ordered" if order else "text", values.take(word_of), reading.levels, reading, exact
    )
    merged = [(first[keys[n]], texts[n]) for n in given if texts[n] != first[keys[n]]]
    return replace(column, notes=(*_merged(name, merged),)) if merged else column


def in_commonest_spelling(column: Column, cells: pl.Series) -> Column:
    """With each category spelled as most of its cells are, and not as the first one is."""
    if column.type != "text":
        return column
    word_of, words = distinct(cells.cast(pl.String).fill_null(""))
    level_of = np.empty(len(words))
    level_of[word_of] = column.values
    rows = Counter[tuple[int, str]]()
    written = []
    for level, word, text, count in zip(
        level_of.tolist(), words, shown(words), np.bincount(word_of), strict=True
    ):
        if not np.isnan(level):
            rows[int(level), text] += count
            written.append((int(level), word))
    commonest: dict[int, str] = {}
    for level, text in sorted(rows, key=lambda each: (-rows[each], each)):
        commonest.setdefault(level, text)
    levels = tuple(commonest.get(n, level) for n, level in enumerate(column.levels))
    others = tuple(word for level, word in written if word != levels[level])
    return replace(
        column, levels=levels, reading=replace(column.reading, levels=levels, spellings=others)
    )


def _merged(name: str, pairs: list[tuple[str, str]]) -> Iterator[Note]:
    if pairs:
        others = ", and so were others" if len(pairs) > 1 else ""
        yield Note(
            "merged-categories",
            f"In {quoted(name)}, {listed(pairs[0])} were read as one category{others}. "
            f"If they differ, pass {option('exact_labels', True)}.",
        )
