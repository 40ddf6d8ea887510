"""Signs that the labels are not what they are taken for."""

from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np
import polars as pl

from occamkit.errors import counted, listed, quoted
from occamkit.notes import Note
from occamkit.numerics.arrays import Bools, Ints
from occamkit.reading.grid import distinct
from occamkit.reading.lexicon import identities
from occamkit.reading.signs.statistics import is_related
from occamkit.spelling import option

CHOSEN_LABELS = "chosen-labels"
# Programs write these for no label. The first kind is hardly ever a class.
_SURE_MARKERS = (-100, -99, -999, -9999)
_MARKERS = (-1, -9, 99, 255, 999, 9999)
_GAPS = ("", "?", "na", "n/a", "nan", "<na>", "#n/a")
_FEW_UNLABELLED = 0.02
_MOST_MERGED = 20


def markers_in(classes: pl.Series) -> list[tuple[str, bool]]:
    """The labels that stand apart from class numbers, each with whether it is surely no class."""
    numbers = classes.str.strip_chars().cast(pl.Float64, strict=False).to_numpy()
    sure, marked = np.isin(numbers, _SURE_MARKERS), np.isin(numbers, _SURE_MARKERS + _MARKERS)
    others = numbers[~marked]
    if not marked.any() or (~sure).sum() < 2 or (np.abs(others) > 2 * len(others) + 10).any():
        return []  # Such as amounts.
    apart = sure
    if len(others) > 1 and others.min() >= 0:
        apart = marked & ((numbers < 0) | (numbers > 2 * others.max()))
    return [(classes[n], bool(sure[n])) for n in np.flatnonzero(apart).tolist()]


def marker_notes(
    classes: pl.Series, is_answer: Callable[[str], bool], can_skip: bool = True
) -> Iterator[Note]:
    """``is_answer`` tells whether some candidate gives a word, as it would a class."""
    found = markers_in(classes)
    if not can_skip:  # No reader has looked at these labels.
        gaps = classes.str.strip_chars().str.to_lowercase().is_in(_GAPS)
        found += [(word, True) for word in classes.filter(gaps)]
    for word, sure in found:
        if sure or not is_answer(word):
            skip = f"pass {option('missing', word)}" if can_skip else "leave those rows out"
            waiver = option("missing", "") if can_skip else option("accept", "missing-as-class")
            yield Note(
                "missing-as-class",
                f"The label {quoted(word)} could be a class, or stand for no label. If it means "
                f"that a row has none, {skip}; if it is a class, pass {waiver}.",
                serious=True,
            )


def markers_among(classes: Iterable[object]) -> tuple[Note, ...]:
    """The same for labels that were given as Python's own values."""
    spelled = pl.Series([*map(str, classes)], dtype=pl.String)
    return tuple(marker_notes(spelled, is_answer=lambda _: True, can_skip=False))


def told_apart(
    cells: pl.Series, merged: Ints, other_columns: Callable[[Bools], Iterable[tuple[str, Ints]]]
) -> tuple[list[str], str] | None:
    """Spellings that were merged, and the name of a column that differs between their rows.

    ``merged`` numbers each row's value as it was read. ``other_columns`` gives those on some
    rows, as a kind for each, or -1. Untidy typing has nothing to do with any of them.
    """
    spelling, words = distinct(identities(cells))
    first = np.unique(spelling, return_index=True)[1]
    values, counts = np.unique(merged[first], return_counts=True)
    for value in values[counts > 1][:_MOST_MERGED].tolist():
        rows = np.asarray(merged == value)
        commonest = spelling[rows] == np.bincount(spelling[rows]).argmax()
        for name, kind in other_columns(rows):
            if is_related(commonest[kind >= 0], kind[kind >= 0]):
                return words.gather(np.unique(spelling[rows])).to_list(), name
    return None


def merged_note(code: str, what: str, spellings: Sequence[str], other_column: str) -> Note:
    return Note(
        code,
        f"{what} {listed(spellings)} would be read as one, but {quoted(other_column)} tells them "
        "apart. "
        f"If they differ, pass {option('exact_labels', True)}.",
        serious=True,
    )


def chosen_labels(lacking: Bools, other_columns: Iterable[tuple[str, Ints]]) -> Iterator[Note]:
    """Labels on chosen rows say little of the others. Each name completes "differ in"."""
    if lacking.mean() < _FEW_UNLABELLED:
        return
    for what, kind in other_columns:
        if is_related(lacking[kind >= 0], kind[kind >= 0]):
            yield Note(
                CHOSEN_LABELS,
                f"The {counted(int(lacking.sum()), 'row')} without a label differ from the others "
                f"in {what}, so the labelled rows are no random sample. Label all rows, or a "
                "random few. If you will meet only rows like the labelled ones, pass "
                f"{option('accept', CHOSEN_LABELS)}.",
                serious=True,
            )
            return
