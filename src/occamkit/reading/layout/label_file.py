"""Labels or marks in a file of their own, which are matched to a table by their ids."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from occamkit.errors import TableError, listed, quoted
from occamkit.numerics.arrays import Ints
from occamkit.reading.classes import lexicon_of
from occamkit.reading.formats.detect import read_grid
from occamkit.reading.formats.source import opened
from occamkit.reading.grid import Grid
from occamkit.reading.layout.repeats import number_ids, one_label_each
from occamkit.reading.layout.roles import Sheet, assign_roles
from occamkit.reading.lexicon import identities
from occamkit.reading.options import ReadOptions
from occamkit.spelling import option


class ById(NamedTuple):
    """A file's ``sheet``, and for each of its rows the ``place`` of its id among a table's."""

    sheet: Sheet
    place: Ints


def path_of_labels(labels: Any) -> Path | None:
    """Text that names no file is more likely meant as the name of a column."""
    is_path = isinstance(labels, os.PathLike) or (isinstance(labels, str) and Path(labels).exists())
    return Path(labels) if is_path else None


def grid_in(path: Path) -> Grid:
    with opened(path, ReadOptions()) as source:
        return read_grid(source, ReadOptions())


def by_id(grid: Grid, ids: pl.Series, source: str, options: ReadOptions) -> ById:
    """``ids`` are the distinct ones of the table that is called ``source``."""
    sheet = assign_roles(grid, ReadOptions(id=options.id), labelled=False)
    if sheet.ids is None or sheet.indexed:
        raise TableError(f"{grid.source} needs a column of ids, named as in {source}.")
    own = identities(sheet.grid.words.gather(sheet.ids))
    place = own.cast(pl.Enum(ids), strict=False).to_physical()
    if place.has_nulls():
        row = int(place.is_null().arg_max() or 0)
        raise TableError(f"{sheet.grid.place(row)}: {source} has no id {quoted(own[row])}.")
    return ById(sheet, place.to_numpy().astype(np.intp))


def with_label_file(table: Sheet, path: Path, options: ReadOptions) -> Sheet:
    """A row that the file lacks has no label."""
    source = table.grid.source
    if table.ids is None or table.indexed:
        raise TableError(
            f"{source} has no ids by which to match {path}. Name them with {option('id')}."
        )
    if table.labels is not None and not _is_empty(table, table.labels, options):
        raise TableError(
            f"{source} has labels of its own, in {quoted(table.label_name)}. Leave out "
            f"{option('labels')}, or pass {option('ignore', table.label_name)}."
        )
    example, first_row = table.examples()
    ids = identities(table.grid.words.gather(table.ids[first_row]))
    sheet, place = by_id(grid_in(path), ids, source, options)
    grid = sheet.grid
    assert sheet.ids is not None
    unit, first = number_ids(grid.words, sheet.ids, grid.place)
    words = one_label_each(grid.words, _labels_in(sheet), None, unit, grid.place, options)
    labels = pl.repeat("", len(ids), eager=True).scatter(place[first], grid.words.gather(words))
    joined, numbers = table.grid.with_words(labels.gather(example))
    return replace(table, grid=joined, labels=numbers, label_name="label")


def _is_empty(table: Sheet, words: Ints, options: ReadOptions) -> bool:
    return bool(lexicon_of(table.grid.words.gather(np.unique(words)), options).blank.all())


def _labels_in(sheet: Sheet) -> Ints:
    if sheet.labels is not None:
        return sheet.labels
    if len(sheet.columns) != 1:
        raise TableError(
            f"{sheet.grid.source} needs a column named 'label'. It has {listed(sheet.grid.names)}."
        )
    return sheet.grid.column(int(sheet.columns[0]))
