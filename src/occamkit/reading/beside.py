"""Columns that a job names for a use of its own, such as confidences or times."""

from dataclasses import replace
from typing import Any

import numpy as np

from occamkit.errors import TableError, quoted
from occamkit.numerics.arrays import Floats, Ints, floats
from occamkit.reading import names
from occamkit.reading.layout.label_file import path_of_labels, with_label_file
from occamkit.reading.layout.read import read_sheet
from occamkit.reading.layout.roles import Sheet, full_names
from occamkit.reading.lexicon import Lexicon
from occamkit.reading.losses.candidates import candidate_names
from occamkit.reading.options import ReadOptions
from occamkit.spelling import option


def labelled_sheet(table: Any, labels: Any, options: ReadOptions) -> tuple[Sheet, ReadOptions]:
    """As ``read_sheet``, where the labels may also be in a file of their own."""
    label_file = path_of_labels(labels)
    sheet, as_read = read_sheet(table, None if label_file else labels, options)
    return (with_label_file(sheet, label_file, as_read) if label_file else sheet), as_read


def taken_out(sheet: Sheet, name: str, whose: str | None = None) -> tuple[Sheet, Ints]:
    """The sheet in which a column is no candidate, and that column's word numbers.

    Where each candidate's file has such a column, it is ``whose``.
    """
    grid = sheet.grid
    behind = [] if sheet.owners else list(sheet.context)
    if names.matches(name, behind):
        return sheet, sheet.context[behind[names.find(name, behind, grid.source)]]
    found = names.matches(name, grid.names) or names.matches(name, full_names(sheet))
    own = [j for j in found if sheet.owners and names.matches(whose or "", [sheet.owners[j]])]
    if len(own or found) == 1:
        column = (own or found)[0]
    else:
        column = names.find(name, [*grid.names, *behind], grid.source)
    return replace(sheet, columns=sheet.columns[~np.isin(sheet.columns, found)]), grid.column(
        column
    )


def own_cells(sheet: Sheet, name: str, whose: str) -> Ints:
    """One candidate's cells in a further column of a long table."""
    source, behind = sheet.grid.source, list(sheet.context)
    place = names.find(whose, candidate_names(sheet, sheet.columns), source, "candidate")
    return sheet.beside(behind[names.find(name, behind, source)], int(sheet.columns[place]))


def numbers_in(sheet: Sheet, words: Ints, name: str, options: ReadOptions) -> Floats:
    """Each row's number, or NaN where the cell is empty."""
    used, place = np.unique(words, return_inverse=True)
    texts = sheet.grid.words.gather(used)
    read = Lexicon.of(texts, options.decimal)
    empty = read.missing | read.absent | texts.is_in(list(options.missing)).to_numpy()
    usable = empty | (read.number & (np.abs(read.value) <= 1e100) & ~read.ambiguous)
    if not usable.all():
        row = int(usable[place].argmin())
        said = f"{sheet.grid.place(row)}: {quoted(name)} is {quoted(texts[int(place[row])])}"
        if read.ambiguous[place[row]]:
            raise TableError(f"{said}. Give the decimal mark with {option('decimal')}.")
        raise TableError(f"{said}, but must be a finite number, or be empty.")
    return floats(np.where(empty, np.nan, read.value)[place])
