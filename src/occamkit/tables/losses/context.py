"""The columns beside the candidates, which describe the examples."""

import polars as pl

from occamkit.notes import Note
from occamkit.numerics.arrays import Ints, column_counts
from occamkit.tables.layout.independence import (
    MOST_CONTEXT,
)
from occamkit.tables.layout.roles import PART
from occamkit.tables.losses.cells import Cells
from occamkit.tables.losses.dependence import training_rows
from occamkit.tables.names import SPLIT_FLAGS, folded


def context_of(cells: Cells, rows: Ints) -> dict[str, pl.Series]:
    """The columns that describe some rows, apart from those that the user gave to ``ignore``."""
    sheet, roles, grid = cells.sheet, cells.roles, cells.sheet.grid
    others = ~roles.kept & ~roles.rivals
    if not sheet.certain and cells.kind == "predictions":  # Such a column may be no candidate.
        others[roles.kept] = column_counts(cells.losses.astype(bool, copy=False)) >= 0.9 * grid.rows
    places = {grid.names[j]: j for j in sheet.columns[others & ~roles.named][::-1].tolist()}
    places.pop(PART, None)
    words = {name: grid.column(places[name]) for name in [*reversed(places)][:MOST_CONTEXT]}
    return {
        name: grid.words.gather(each[rows]) for name, each in (words | dict(sheet.context)).items()
    }


def split_markers(cells: Cells, ids: pl.Series | None) -> list[Note]:
    """Training rows that show in a column of flags, or in the ids."""
    sheet, grid = cells.sheet, cells.sheet.grid
    for j in sheet.columns[~cells.roles.named][:MOST_CONTEXT].tolist():
        if folded(grid.names[j]) in SPLIT_FLAGS and grid.cells(j).n_unique() == 2:
            return [training_rows(grid.names[j])]
    if ids is not None and 0 < ids.str.contains("^train[-_/.]").sum() < len(ids):
        return [training_rows(sheet.id_name or "id")]
    return []
