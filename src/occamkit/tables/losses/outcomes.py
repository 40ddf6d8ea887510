"""Each candidate's loss on each example: what every job reads from a table."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from occamkit.errors import TableError, counted, listed
from occamkit.notes import Note
from occamkit.numerics.arrays import Bools, Floats, Ints, column_counts
from occamkit.spelling import option
from occamkit.tables.layout.independence import check_repeats_alike, hidden_repeats
from occamkit.tables.layout.read import read_sheet
from occamkit.tables.layout.repeats import (
    Collapsed,
    collapse,
    number_ids,
    one_group_each,
    one_label_each,
)
from occamkit.tables.layout.roles import Sheet
from occamkit.tables.lexicon import Lexicon, identities
from occamkit.tables.losses.candidates import ColumnRoles, candidate_names
from occamkit.tables.losses.cells import Answers, Cells, read_answers
from occamkit.tables.losses.kinds import marks_will_not_do, read_cells
from occamkit.tables.options import ReadOptions


@dataclass(frozen=True, kw_only=True)
class TableInfo:
    """What is known of a table, wherever its losses are kept.

    ``left_out`` counts further candidates that were tried, and ``places`` is each kept one's place
    among them all. ``reading`` says in words how the table was read; ``meaning`` and ``remarks``
    are parts of that.
    """

    source: str
    names: Sequence[str]
    ids: pl.Series | None = None
    groups: pl.Series | None = None
    cells: str
    classes: int
    left_out: int = 0
    places: Ints
    reading: str
    meaning: str = ""
    remarks: Sequence[str] = ()
    label_name: str | None = None
    notes: tuple[Note, ...] = ()
    answers: Answers | None = None
    odd_classes: Sequence[str] = ()  # Those that are spelled like missing values.

    @property
    def rows(self) -> int:
        raise NotImplementedError


@dataclass(frozen=True, kw_only=True)
class Outcomes(TableInfo):
    """``losses`` has a row per distinct example and a column per candidate.

    It is boolean where each loss is right or wrong, and else holds floats in [0,1]. ``unknown`` is
    the part of each loss that stands for a missing cell. ``repeats`` says that rows shared an id.
    """

    losses: Bools | Floats
    unknown: Bools | Floats | None = None
    repeats: bool = False

    @property
    def rows(self) -> int:
        return len(self.losses)


def read_outcomes(table: Any, labels: Any, options: ReadOptions) -> Outcomes:
    return outcomes_of(*read_sheet(table, labels, options))


def outcomes_of(sheet: Sheet, options: ReadOptions) -> Outcomes:
    if not len(sheet.columns):
        raise TableError(f"{sheet.grid.source} has no candidates: only ids, labels or groups.")
    lexicon = Lexicon.of(sheet.grid.words, options.decimal, options.exact_labels)
    cells = read_cells(sheet, lexicon, options)
    sheet, roles = cells.sheet, cells.roles
    grid, columns = sheet.grid, sheet.columns[roles.kept]
    names = candidate_names(sheet, columns)
    missing = (
        grid.lookup(cells.missing, columns) if grid.count(cells.missing, columns).any() else None
    )

    unit: Ints = np.arange(grid.rows)
    first = unit
    if sheet.ids is not None:
        unit, first = number_ids(grid.words, sheet.ids, grid.place)
    answers = cells.answers
    if options.answers and answers is None:
        if cells.cells != "predictions" or sheet.labels is None:
            raise marks_will_not_do(grid.source)
        answers = read_answers(grid, lexicon, sheet.labels, columns, options)
    if answers is not None and len(first) < grid.rows:
        raise TableError(
            f"{grid.source} repeats an id, but votes and scores need one row for each."
        )
    result = Collapsed(cells.losses, missing, *np.zeros((2, len(names)), bool))
    if len(first) < grid.rows:
        _check_repeats(cells, unit, options)
        result = collapse(cells.losses, missing, grid.lookup(lexicon.absent, columns), unit, first)
    elif sheet.groups is None:
        others = sheet.columns[~roles.kept & ~roles.named].tolist()
        named = sheet.ids is not None and not sheet.indexed
        sheet = replace(sheet, notes=(*sheet.notes, *hidden_repeats(grid, others, named)))
    groups = None
    if sheet.groups is not None:
        groups = identities(
            grid.words.gather(one_group_each(grid.words, sheet.groups, unit, grid.place))
        )
        if (groups == "").any():
            raise TableError(
                f"{grid.place(int(first[groups.index_of('')]))}: this row has no group."
            )

    said = list(grid.remarks)
    if groups is not None:
        said.append(f"The rows form {counted(groups.n_unique(), 'group')}, which count equally.")
    if result.averaged.any():
        said.append("Repeats of an id are averaged.")
    return Outcomes(
        source=grid.source,
        names=names,
        losses=result.losses,
        unknown=result.unknown,
        ids=None if sheet.ids is None else identities(grid.words.gather(sheet.ids[first])),
        groups=groups,
        cells=cells.cells,
        classes=cells.classes,
        left_out=int(roles.counted.sum()),
        places=np.flatnonzero(roles.kept[~roles.dropped]),
        answers=answers,
        odd_classes=_odd_classes(sheet, lexicon),
        reading=how_read(grid.source, len(first), len(names), cells.meaning, said),
        meaning=cells.meaning,
        remarks=said,
        label_name=sheet.label_name,
        repeats=len(first) < grid.rows,
        notes=(*sheet.notes, *_left_out(sheet, roles), *_gaps(names, result)),
    )


def how_read(source: str, rows: int, candidates: int, meaning: str, remarks: Sequence[str]) -> str:
    size = f"{counted(rows, 'row')}, {counted(candidates, 'candidate')}"
    return " ".join([f"Read {source}: {size}; cells are {meaning}.", *remarks])


def _odd_classes(sheet: Sheet, lexicon: Lexicon) -> list[str]:
    if sheet.labels is None:
        return []
    odd = np.unique(sheet.labels[lexicon.missing[sheet.labels]])
    return sheet.grid.words.gather(odd).str.strip_chars().unique().to_list() if len(odd) else []


def _check_repeats(cells: Cells, unit: Ints, options: ReadOptions) -> None:
    sheet, roles = cells.sheet, cells.roles
    if sheet.labels is not None:
        one_label_each(sheet.grid.words, sheet.labels, unit, sheet.grid.place, options)
    if not sheet.certain:
        never_right = np.zeros_like(roles.kept)
        never_right[roles.kept] = (cells.losses == 1).all(axis=0)
        others = sheet.columns[(~roles.kept | never_right) & ~roles.named]
        check_repeats_alike(sheet.grid, others.tolist(), unit)


def _left_out(sheet: Sheet, roles: ColumnRoles) -> list[Note]:
    def titles(chosen: Bools) -> str:
        return listed(
            list(dict.fromkeys(sheet.grid.names[j] for j in sheet.columns[chosen].tolist()))
        )

    said = []
    if (roles.dropped & ~roles.named).any():
        said.append(f"Left out, as not candidates: {titles(roles.dropped & ~roles.named)}.")
    if roles.counted.any():
        said.append(f"Left out, but counted among those tried: {titles(roles.counted)}.")
    return (
        [Note("left-out", " ".join([*said, f"See {option('candidates')} and {option('ignore')}."]))]
        if said
        else []
    )


def _whose(names: Sequence[str], flags: Bools) -> str:
    return listed([names[j] for j in np.flatnonzero(flags).tolist()], most=3)


def _gaps(names: Sequence[str], result: Collapsed) -> list[Note]:
    notes = []
    if result.uneven.any():
        message = (
            f"The repeats of {_whose(names, result.uneven)} are uneven, or stop at a pass. Only "
            "the first attempt at each counts, since retries are biased."
        )
        notes.append(Note("repeats", message))
    if result.unknown is not None:
        notes += missing_note(names, column_counts(result.unknown > 0))
    return notes


def missing_note(names: Sequence[str], gaps: Ints) -> list[Note]:
    cells = counted(int(gaps.sum()), "missing result")
    message = f"Counted {cells} as mistakes, for {_whose(names, gaps > 0)}."
    return [Note("missing", message)] if gaps.any() else []
