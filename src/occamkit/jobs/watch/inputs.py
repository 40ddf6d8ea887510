"""A log that is read whole, with every row in its place.

Some faults are mended by other jobs, but refused here. A mend that began only once the log showed
the fault would change how the earlier rows count.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from occamkit.errors import TableError, counted, listed
from occamkit.jobs.watch.clock import falling_ids
from occamkit.notes import Note, mends
from occamkit.numerics.arrays import Bools, Ints, floats
from occamkit.reading.beside import labelled_sheet, taken_out
from occamkit.reading.layout.roles import Sheet
from occamkit.reading.losses.cells import Cells
from occamkit.reading.losses.copies import without_copies
from occamkit.reading.losses.kinds import read_cells
from occamkit.reading.losses.outcomes import Outcomes, outcomes_of
from occamkit.reading.losses.structure import with_structure
from occamkit.reading.options import ReadOptions
from occamkit.reading.signs.questions import COPIED_ROWS
from occamkit.reading.stream.in_order import Log, Stretch
from occamkit.spelling import option

_TIMES = "(held 00)"  # In a sheet's context, a column keeps in step as training rows are left out.


def whole_log(table: Any, labels: Any, read: ReadOptions, time: str | None) -> Log:
    # Even a row that is to be skipped keeps its place, so the reader must not leave it out.
    sheet, read = labelled_sheet(table, labels, replace(read, gaps=read.gaps and "wrong"))
    if time is not None:
        sheet, words = taken_out(sheet, time)
        sheet = replace(sheet, context={**sheet.context, _TIMES: words})
    sheet = with_structure(sheet, read)
    context = dict(sheet.context)
    times = _texts(sheet, context.pop(_TIMES, None))
    sheet = replace(sheet, context=context)
    cells = read_cells(sheet, read)
    faults = [*_dependence(cells, read)]
    if time is None and (ids := _texts(sheet, sheet.ids)) is not None:
        faults += falling_ids(ids)
    # Each row stays an example of its own, in its place.
    first = outcomes_of(replace(cells, sheet=replace(cells.sheet, ids=None)), read)
    first = replace(first, notes=(*faults, *first.notes))
    check_one_candidate(first)
    labelled = np.ones(sheet.grid.rows, bool)
    if cells.skipped.rows:
        assert sheet.labels is not None
        labelled = ~_no_label(sheet, cells)[sheet.labels]
    gaps = cells.sheet.grid.lookup(cells.missing, cells.columns)[:, 0]
    said = _said(cells) if first.answer_source else None
    groups, slices = _texts(sheet, sheet.groups), _texts(sheet, sheet.slices)
    stretch = Stretch(labelled, floats(cells.losses[:, 0]), gaps, said, times, groups, slices)
    return Log(first, iter([stretch]))


def check_one_candidate(info: Outcomes) -> None:
    if len(info.names) != 1:
        raise TableError(
            f"{info.source} has {counted(len(info.names), 'candidate')}: {listed(info.names)}. "
            f"Name the one to watch with {option('candidates')}."
        )


def _texts(sheet: Sheet, words: Ints | None) -> pl.Series | None:
    return None if words is None else sheet.grid.words.gather(words)


def _no_label(sheet: Sheet, cells: Cells) -> Bools:
    """A flag for each word: that no row which was kept has it as its label."""
    lacking = np.ones(len(sheet.grid.words), bool)
    lacking[cells.sheet.labels] = False
    return lacking


def _said(cells: Cells) -> tuple[pl.Series, pl.Series]:
    grid = cells.sheet.grid
    assert cells.sheet.labels is not None
    if cells.answers is None:
        return grid.words.gather(cells.sheet.labels), grid.cells(int(cells.columns[0]))
    classes = pl.Series(list(cells.answers.classes))
    return classes.gather(cells.answers.labels), classes.gather(cells.answers.predictions[:, 0])


def _dependence(cells: Cells, read: ReadOptions) -> Iterator[Note]:
    sheet = cells.sheet
    remedy = f"Name the column that they share with {option('group')}."
    if sheet.folds is not None and sheet.dependence is not None:
        yield sheet.dependence.fault("A log has one model.")
    elif sheet.dependence is not None:
        yield sheet.dependence._replace(remedy=remedy).fault()
    elif sheet.groups is None:
        copies = [note for note in without_copies(cells, read).notes if note.code == COPIED_ROWS]
        if mends(copies) or len(sheet.examples()[1]) < sheet.grid.rows:
            said = "Some rows repeat an example, and one mistake would count many times."
            yield Note(COPIED_ROWS, f"{said} {remedy}", serious=True)
        else:
            yield from copies
