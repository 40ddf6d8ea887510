"""A judge's marks on all rows, with people's on a random few.

People's rows are refused if the judge's marks show that they are not random, as when only what the
judge failed was checked. Candidates that people did not mark still count as tried.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from occamkit.errors import TableError, counted, listed, quoted
from occamkit.evidence.few_labels import Judged
from occamkit.notes import Note
from occamkit.numerics.arrays import Bools, Floats, Ints, floats
from occamkit.reading import names
from occamkit.reading.grid import Grid
from occamkit.reading.layout.label_file import by_id, grid_in
from occamkit.reading.losses.outcomes import Outcomes
from occamkit.reading.options import ReadOptions
from occamkit.reading.sheets.entries import CANNOT_TELL, MARK_FOR, Contents
from occamkit.reading.sheets.files import sheet_in
from occamkit.reading.sheets.labelled import skipped_note
from occamkit.reading.sheets.marks import losses_of
from occamkit.reading.sheets.matching import Matched
from occamkit.reading.sheets.pool import Pool, read_pool
from occamkit.reading.signs.labels import CHOSEN_LABELS
from occamkit.reading.signs.statistics import is_related
from occamkit.spelling import option

# How far the judge is trusted. It is fixed beforehand, since choosing it by the marks would void
# the bound. Ratings vary less than marks do, so a judge has less noise to take out of them.
_TRUST_IN_MARKS, _TRUST_IN_RATINGS = 0.6, 0.4
_MOST_TESTED = 12
_BLIND = "the people saw none of the judge's marks, and you drew only this one sample"
_RANDOM = "the rows that people marked were drawn at random from the table"


class _Marks(NamedTuple):
    """People's losses on some of the pool's ``rows``, and which of those are ``unknown``."""

    rows: Ints
    losses: Floats
    unknown: Bools


def read_with_people(
    table: Any, path: Path, options: ReadOptions, *, apart: bool = False
) -> Outcomes:
    """Only the candidates that people marked are kept. The others still count as tried."""
    contents, grid = sheet_in(path), None
    if contents is None:
        marked = (grid := grid_in(path)).names
    elif contents.plan.kind == "judge":
        marked = [name.removeprefix(MARK_FOR) for name in contents.columns]
    else:
        raise TableError(
            f"{path} holds labels, and not people's marks. Give it to {option('labels')}."
        )
    pool = judged_pool(table, options, marked, str(path), apart=apart)
    if contents is not None:
        return with_sheet_of_marks(pool, contents)
    assert grid is not None
    marks = _in_file(pool, grid)
    found = _with_people(pool, marks, str(path), seed=0)
    notes = (*found.notes, *_chosen_by_the_judge(pool, marks.rows, str(path)))
    return replace(found, notes=notes, assumes=(*found.assumes, _RANDOM))


def judged_pool(
    table: Any, options: ReadOptions, marked: Sequence[str], source: str, *, apart: bool = False
) -> Pool:
    pool = read_pool(table, options, apart=apart)
    if not pool.is_judged:
        raise TableError(
            f"With people's marks, the cells of {pool.outcomes.source} are a judge's. Pass "
            f"{option('cells', 'marks')} if 1 is right, or {option('scale')} for ratings."
        )
    every = pool.outcomes.names
    kept = [name for name in every if names.matches(name, marked)]
    if not kept or (len(kept) < len(every) and (options.candidates or apart)):
        lacking = [name for name in every if name not in kept]
        raise TableError(f"{source} needs a column of people's marks for {listed(lacking)}.")
    return pool if kept == [*every] else read_pool(table, replace(options, candidates=kept))


def with_sheet_of_marks(pool: Pool, contents: Contents) -> Outcomes:
    matched = Matched.of(pool, contents)
    rows = matched.drawn

    def place(n: int) -> str:
        return matched.by_row[int(rows[n])].place

    columns = [
        names.find(MARK_FOR + name, contents.columns, contents.source)
        for name in pool.outcomes.names
    ]
    losses, unknown = zip(
        *(losses_of(matched.labels(rows, j), place, pool) for j in columns), strict=True
    )
    marks = _Marks(rows, np.column_stack(losses), np.column_stack(unknown))
    return _with_people(pool, marks, contents.source, contents.plan.seed)


def _in_file(pool: Pool, grid: Grid) -> _Marks:
    """A row that is there was drawn, even if it has no mark. But a file may also list every id."""
    outcomes = pool.outcomes
    sheet, rows = by_id(grid, pool.ids, outcomes.source, outcomes.options)
    grid = sheet.grid
    columns = [names.find(name, grid.names, grid.source) for name in outcomes.names]
    each = [losses_of(grid.cells(j), grid.place, pool) for j in columns]
    losses, unknown = (np.column_stack(parts) for parts in zip(*each, strict=True))
    if (repeats := np.bincount(rows)[rows] > 1).any():
        row = int(np.flatnonzero(repeats)[-1])
        raise TableError(
            f"{grid.place(row)}: the id {quoted(pool.ids[int(rows[row])])} stands twice. Give each "
            "example one row, with the mean of its marks if several people marked it."
        )
    kept = np.ones(len(rows), bool)
    if len(rows) == outcomes.rows:
        kept = ~_not_drawn(grid, columns, unknown)
    if unknown[kept].all():
        raise TableError(f"{grid.source} has no marks.")
    order = np.flatnonzero(kept)[np.argsort(pool.by_id.argsort()[rows[kept]])]
    return _Marks(rows[order], losses[order], unknown[order])


def _not_drawn(grid: Grid, columns: Sequence[int], unknown: Bools) -> Bools:
    """The rows with the commonest filler, such as NA. Anything else shows that somebody looked."""
    cells = pl.DataFrame({str(j): grid.cells(j).str.strip_chars() for j in columns})
    rows = cells.select(pl.concat_str(pl.all(), separator="\n")).to_series()
    is_filler = unknown.all(axis=1) & ~rows.str.contains(CANNOT_TELL, literal=True).to_numpy()
    if not is_filler.any():
        return np.asarray(is_filler)
    return (rows == rows.filter(is_filler).mode().min()).to_numpy()


def _with_people(pool: Pool, marks: _Marks, source: str, seed: int) -> Outcomes:
    outcomes, count = pool.outcomes, len(marks.rows)
    shuffled = pool.shuffled(seed)
    others = shuffled[~np.isin(shuffled, marks.rows)]
    block = np.empty(outcomes.rows, np.intp)
    block[marks.rows] = np.arange(count)
    block[others] = np.arange(len(others)) % count
    trust = _TRUST_IN_MARKS if outcomes.options.units is None else _TRUST_IN_RATINGS
    notes = [note for note in outcomes.notes if note.code != "missing" or note.serious]
    if blanks := int(marks.unknown.sum()):
        notes.append(skipped_note(source, counted(blanks, "mark")))
    said = f"Those are a judge's, and {source} has people's for {counted(count, 'row')}."
    return replace(
        outcomes,
        unknown=None,  # A judge's missing mark is as good a guess as any other.
        has_gaps=False,
        right_or_wrong=False,
        labelled=count,
        few_labels=Judged(marks.rows, marks.losses, marks.unknown, block, trust),
        reading=f"{outcomes.reading} {said}",
        assumes=(*outcomes.assumes, _BLIND),
        notes=tuple(notes),
    )


def _chosen_by_the_judge(pool: Pool, rows: Ints, source: str) -> Iterator[Note]:
    """As when people check what the judge failed, or the rows on which the candidates differ."""
    losses, is_marked = floats(pool.outcomes.losses), np.zeros(pool.outcomes.rows, bool)
    is_marked[rows] = True
    views = [losses.mean(axis=1), np.ptp(losses, axis=1), *losses.T[:_MOST_TESTED]]
    if any(is_related(is_marked, np.rint(4 * view).astype(np.intp)) for view in views):
        yield Note(
            CHOSEN_LABELS,
            f"The rows of {source} differ from the others in the judge's marks, so they are no "
            "random sample. Draw one with occamkit label.",
            serious=True,
        )
