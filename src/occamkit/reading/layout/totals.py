"""Rows at the ends of a table that sum up the others, and are no examples."""

from collections.abc import Set

import numpy as np
import polars as pl

from occamkit.notes import Note
from occamkit.numerics.arrays import Ints
from occamkit.reading import names
from occamkit.reading.grid import Grid
from occamkit.reading.lexicon import Lexicon

_MOST_TOTALS = 4
_SAMPLE_COLUMNS = 200


def without_totals(
    grid: Grid,
    columns: Ints,
    id: int | None,
    label: int | None,
    labelled: bool,
    ends: tuple[bool, bool] = (True, True),
    words: Set[str] = names.TOTALS,
) -> tuple[Grid, tuple[Note, ...]]:
    """A total is known by its caption, its lack of an id, or its arithmetic.

    ``ends`` says whether the grid holds the top of its table, and the bottom. A caption has one of
    the ``words``.
    """
    notes: tuple[Note, ...] = ()
    columns = columns[:_SAMPLE_COLUMNS]
    while len(notes) < _MOST_TOTALS and (last := grid.rows - 1):
        top, bottom = (grid.texts(row).str.strip_chars() for row in (0, last))
        if ends[1] and (
            _has_caption(grid, bottom, columns, id, label, words, last=True)
            or (id is not None and bottom[id] == "" and _are_figures(bottom, columns, True))
            or (label is None and not labelled and _is_arithmetic(grid, columns, bottom))
        ):
            row = last
        elif ends[0] and _has_caption(grid, top, columns, id, label, words, last=False):
            row = 0
        else:
            break
        notes += (Note("total-row", f"Dropped {grid.place(row)}, which sums up the other rows."),)
        grid = grid.keep_rows(np.arange(grid.rows) != row)
    return grid, notes


def _has_caption(
    grid: Grid,
    texts: pl.Series,
    columns: Ints,
    id: int | None,
    label: int | None,
    words: Set[str],
    *,
    last: bool,
) -> bool:
    for j in (next((j for j, text in enumerate(texts) if text), 0), id, label):
        plain_name = "" if j is None else names.folded(texts[j])
        if j is None or words.isdisjoint(plain_name.split("_")) or plain_name.count("_") > 2:
            continue
        # A word that the column holds elsewhere too is a class, or a mark.
        if (grid.cells(j).str.strip_chars() == texts[j]).sum() > 1:
            continue
        plain = last and plain_name in names.TOTALS  # An id like mean_17 could be an example's.
        if (plain and j == id) or (
            not any(map(str.isdigit, plain_name))
            and _are_figures(texts, columns[columns != j], not plain)
        ):
            return True
    return False


def _are_figures(texts: pl.Series, columns: Ints, beyond_marks: bool = False) -> bool:
    cells = Lexicon.of(texts.gather(columns))
    formulas = texts.gather(columns).str.starts_with("=").to_numpy()
    if beyond_marks and np.isin(cells.value[cells.number], (0, 1)).all() and not formulas.any():
        return False
    return bool((cells.number | cells.missing | formulas).sum() * 2 > len(columns))


def _is_arithmetic(grid: Grid, columns: Ints, texts: pl.Series) -> bool:
    """Whether the last row holds the sums or means of the columns of 0 and 1 above it."""
    if set(texts.gather(columns)) <= {"0", "1", "true", "false"}:
        return False
    values = Lexicon.of(grid.words).value
    marks = columns[grid.count(~np.isin(values, (0, 1)), columns) <= 1]
    last = values[grid.row(grid.rows - 1)[marks]]
    sums = grid.count(values == 1, marks) - (last == 1)
    summed = (last == sums).all() or (np.abs(last - sums / (grid.rows - 1)) <= 0.00501).all()
    return bool(summed and not np.isin(last, (0, 1)).all())
