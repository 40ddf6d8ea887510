"""Each candidate's loss on each example: what every job reads from a table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import polars as pl

from occamkit.errors import TableError, counted, quoted
from occamkit.notes import Note
from occamkit.numerics.arrays import Bools, Floats, Ints, column_counts, floats
from occamkit.spelling import option
from occamkit.tables.costs import amounts
from occamkit.tables.layout.independence import (
    check_hidden_repeats,
    check_repeats_alike,
)
from occamkit.tables.layout.read import read_sheet
from occamkit.tables.layout.repeats import (
    Collapsed,
    collapse,
    number_ids,
    one_group_each,
    one_label_each,
)
from occamkit.tables.layout.roles import OWN_ID, Settled, Sheet
from occamkit.tables.lexicon import identities
from occamkit.tables.losses.candidates import candidate_names
from occamkit.tables.losses.cells import Answers, Cells
from occamkit.tables.losses.context import context_of, split_markers
from occamkit.tables.losses.dependence import signs_of_dependence
from occamkit.tables.losses.kinds import read_cells
from occamkit.tables.losses.remarks import how_read, left_out_note, missing_note, uneven_note
from occamkit.tables.losses.said import ONLY_MARKS, MaybeSaid, said_in
from occamkit.tables.names import folded, is_question
from occamkit.tables.options import ReadOptions
from occamkit.tables.unlabelled import Skipped


@dataclass(frozen=True, kw_only=True)
class TableInfo:
    """What is known of a table that was read, wherever its losses are kept.

    ``left_out`` counts further candidates that were tried, and ``places`` is each kept one's place
    among them all. ``skipped`` are the rows without a label, and ``has_gaps`` says that results
    are missing. ``reading`` says in words how the table was read. ``column_notes`` are those of the
    ``notes`` that only say which columns were left out. ``costs`` are from a column of the table.
    """

    source: str
    names: Sequence[str]
    rows: int
    groups: pl.Series | None = None
    slices: pl.Series | None = None
    cells: str
    classes: int
    left_out: int = 0
    places: Ints
    skipped: Skipped = field(default_factory=Skipped)
    has_gaps: bool = False
    streamed: bool = False
    options: ReadOptions = field(default_factory=ReadOptions)
    reading: str
    notes: tuple[Note, ...] = ()
    column_notes: tuple[Note, ...] = ()
    costs: Floats | None = None
    answers: Answers | None = None
    said: MaybeSaid = ONLY_MARKS

    @property
    def unit(self) -> str:
        """What is taken to be independent."""
        return "row" if self.groups is None else "group"


@dataclass(frozen=True, kw_only=True)
class Outcomes(TableInfo):
    """A table in memory, whose ``losses`` have a row per example and a column per candidate.

    They are boolean where each is right or wrong, and else floats in [0,1]. ``unknown`` is the
    part of each loss that stands for a missing cell. ``settled`` is for reading further rows, and
    ``questions`` for telling whether they are new. ``dependence`` is among the ``notes`` too.
    """

    losses: Bools | Floats
    unknown: Bools | Floats | None = None
    ids: pl.Series | None = None
    own_ids: pl.Series | None = None  # As they are written, without their slices.
    settled: Settled = field(default_factory=Settled)
    questions: Mapping[str, pl.Series] = field(default_factory=dict)
    dependence: tuple[Note, ...] = ()


def read_outcomes(
    table: Any,
    labels: Any,
    options: ReadOptions,
    *,
    answers: bool = False,
    settled: Settled | None = None,
    apart: bool = False,
) -> Outcomes:
    """Read any table. ``answers`` also asks for what each candidate said."""
    sheet, as_read = read_sheet(table, labels, options, apart)
    cells = read_cells(replace(sheet, settled=settled), as_read, answers)
    return outcomes_of(cells, options)


def outcomes_of(cells: Cells, options: ReadOptions) -> Outcomes:
    """Bring the rows of each example together."""
    sheet, roles, lexicon, answers = cells.sheet, cells.roles, cells.lexicon, cells.answers
    grid, columns = sheet.grid, cells.columns
    names = candidate_names(sheet, columns)
    missing = (
        grid.lookup(cells.missing, columns) if grid.count(cells.missing, columns).any() else None
    )

    unit: Ints = np.arange(grid.rows)
    first = unit
    if sheet.ids is not None:
        unit, first = number_ids(grid.words, sheet.ids, grid.place)
    if answers is not None and len(first) < grid.rows:
        raise TableError(
            f"{grid.source} repeats an id, but votes and scores need one row for each."
        )
    none = np.zeros(len(names), bool)
    gaps = none.astype(int) if missing is None else column_counts(missing)
    result = Collapsed(cells.losses, missing, gaps, none, none)
    if len(first) < grid.rows:
        _check_repeats(cells, unit, options)
        absent = grid.lookup(lexicon.absent, columns)
        result = collapse(cells.losses, missing, absent, unit, first, sheet.ordered)
    elif sheet.groups is None:
        others = sheet.columns[~roles.kept & ~roles.named].tolist()
        check_hidden_repeats(grid, others, sheet.ids is not None and not sheet.indexed)
    groups = _each_example(sheet, sheet.groups, "group", unit, first)
    clusters, context = [], context_of(cells, first)
    if sheet.groups is None:
        labels = None if sheet.labels is None else lexicon.key[sheet.labels[first]]
        clusters = signs_of_dependence(result.losses, labels, context)
    ids = None if sheet.ids is None else identities(grid.words.gather(sheet.ids[first]))
    clusters += split_markers(cells, ids)
    slices = _each_example(sheet, sheet.slices, "slice", unit, first)
    said = said_in(cells, len(first) < grid.rows, options)
    remarks, notes = list(grid.remarks), (*cells.notes, *clusters)
    if slices is not None:
        remarks.append(
            f"The rows fall into {counted(slices.n_unique(), 'slice')} by {quoted(options.by)}."
        )
    if groups is not None:
        remarks.append(f"The rows form {counted(groups.n_unique(), 'group')}, which count equally.")
    if result.averaged.any():
        remarks.append("Repeats of an id are averaged.")
    left_out = tuple(left_out_note(cells))
    return Outcomes(
        source=grid.source,
        names=names,
        rows=len(first),
        losses=result.losses,
        unknown=result.unknown,
        ids=ids,
        groups=groups,
        slices=slices,
        own_ids=context.get(OWN_ID, ids) if slices is not None else ids,
        column_notes=left_out,
        cells=cells.kind,
        classes=cells.classes,
        left_out=int(roles.counted.sum()),
        places=np.flatnonzero(roles.kept[~roles.dropped]),
        answers=answers,
        said=said,
        costs=_costs(sheet, columns, names, options),
        settled=_settled(cells)._replace(named=() if isinstance(said, str) else said.classes),
        skipped=cells.skipped,
        has_gaps=missing is not None,
        questions={
            fold: texts for name, texts in context.items() if is_question(fold := folded(name))
        },
        dependence=tuple(clusters),
        options=options,
        reading=how_read(grid.source, len(first), len(names), cells.meaning, remarks),
        notes=(
            *notes,
            *left_out,
            *uneven_note(sheet, names, result),
            *missing_note(names, result.gaps, len(first)),
        ),
    )


def _costs(
    sheet: Sheet, columns: Ints, names: Sequence[str], options: ReadOptions
) -> Floats | None:
    if options.cost_column is None:
        return None
    if sheet.cost is not None and len(columns) == 1:
        return floats(amounts(sheet.grid, np.array([sheet.cost]), options.decimal).mean(axis=0))
    if sheet.costs is None:
        raise TableError(
            f"{sheet.grid.source}: {quoted(options.cost_column)} does not say what each candidate "
            f"costs. Use a long table, or give {option('cost')} a file with their names and costs."
        )
    if np.isnan(costs := sheet.costs[columns]).any():
        name = names[int(np.isnan(costs).argmax())]
        raise TableError(f"{sheet.grid.source}: the cost of {quoted(name)} is missing.")
    return costs


def _settled(cells: Cells) -> Settled:
    sheet = cells.sheet
    if cells.answers is not None:
        return Settled(cells.answers.classes, cells.answers.probabilities)
    if sheet.labels is None:
        return Settled()
    odd = np.unique(sheet.labels[cells.lexicon.missing[sheet.labels]])
    return Settled(sheet.grid.words.gather(odd).str.strip_chars().unique().to_list())


def _check_repeats(cells: Cells, unit: Ints, options: ReadOptions) -> None:
    sheet, roles = cells.sheet, cells.roles
    if sheet.labels is not None:
        one_label_each(
            sheet.grid.words, sheet.labels, sheet.label_name, unit, sheet.grid.place, options
        )
    if not sheet.certain:
        never_right = np.zeros_like(roles.kept)
        never_right[roles.kept] = (cells.losses == 1).all(axis=0)
        others = sheet.columns[(~roles.kept | never_right) & ~roles.named & ~roles.rivals]
        check_repeats_alike(sheet.grid, others.tolist(), unit)


def _each_example(
    sheet: Sheet, words: Ints | None, what: str, unit: Ints, first: Ints
) -> pl.Series | None:
    """The one group, or the one slice, of each example."""
    if words is None:
        return None
    grid = sheet.grid
    texts = identities(grid.words.gather(one_group_each(grid.words, words, unit, grid.place)))
    if (texts == "").any():
        raise TableError(f"{grid.place(int(first[texts.index_of('')]))}: this row has no {what}.")
    return texts
