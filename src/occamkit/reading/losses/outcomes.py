"""Each candidate's loss on each example: what every job reads from a table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from occamkit.errors import TableError, counted, listed, quoted
from occamkit.evidence.answers import Answers, AnswerSource
from occamkit.evidence.sample import InMemory
from occamkit.notes import Mend, Note
from occamkit.numerics.arrays import Bools, Floats, Ints, column_counts, floats
from occamkit.reading.costs import amounts
from occamkit.reading.dependence import Dependence, cannot_combine
from occamkit.reading.layout.independence import (
    check_repeats_alike,
    hidden_repeats,
)
from occamkit.reading.layout.read import read_sheet
from occamkit.reading.layout.repeats import (
    Collapsed,
    collapse,
    one_group_each,
    one_label_each,
)
from occamkit.reading.layout.roles import OWN_ID, Settled, Sheet
from occamkit.reading.lexicon import identities, spelled_once
from occamkit.reading.losses.answer_source import ONLY_MARKS, answers_in, why_no_answers
from occamkit.reading.losses.candidates import candidate_names
from occamkit.reading.losses.cells import Cells
from occamkit.reading.losses.context import context_of
from occamkit.reading.losses.copies import copied_results, without_copies
from occamkit.reading.losses.gaps import without_gaps
from occamkit.reading.losses.kinds import read_cells
from occamkit.reading.losses.remarks import how_read, left_out_note, missing_note, uneven_note
from occamkit.reading.losses.structure import with_structure
from occamkit.reading.meanings import is_question, is_topic
from occamkit.reading.names import VALUES, folded, is_role
from occamkit.reading.options import ReadOptions
from occamkit.reading.signs.recurrence import signatures
from occamkit.reading.signs.values import Values
from occamkit.reading.unlabelled import Skipped
from occamkit.spelling import option

_FIRST_IDS = 20


@dataclass(frozen=True, kw_only=True)
class TableInfo:
    """What is known of a table that was read, wherever its losses are kept.

    ``left_out`` counts further candidates that were tried, and ``places`` is each kept one's place
    among them all. ``skipped`` are the rows without a label, and ``has_gaps`` says that results
    are missing. ``reading`` says in words how the table was read. ``column_notes`` are those of the
    ``notes`` that only say which columns were left out. ``costs`` are from a column of the table.

    ``context`` holds the columns that describe the rows. ``named`` says that the user or the layout
    names each candidate as one. ``nearly`` is an answer that nearly matches a label.
    ``is_grid`` says that the candidates were listed before any was scored.
    ``class_rows`` counts each class's rows, if some have been left out or set aside.
    ``right_or_wrong`` says that no example could have had partial credit, whatever these have.
    Without an ``answer_source``, ``why_no_answers`` completes "This needs classes, but ...".
    The rest is as in a ``Sheet``.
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
    right_or_wrong: bool = False
    streamed: bool = False
    options: ReadOptions = field(default_factory=ReadOptions)
    reading: str
    notes: tuple[Note, ...] = ()
    column_notes: tuple[Note, ...] = ()
    costs: Floats | None = None
    answers: Answers | None = None
    answer_source: AnswerSource | None = None
    why_no_answers: str = ONLY_MARKS
    context: Mapping[str, pl.Series] = field(default_factory=dict)
    named: bool = False
    is_grid: bool = False
    class_rows: Ints | None = None
    nearly: str | None = None
    dependence: Dependence | None = None
    folds: str | None = None
    runs: int | None = None
    assumes: tuple[str, ...] = ()

    @property
    def unit(self) -> str:
        """What is taken to be independent."""
        return "row" if self.groups is None else "group"


@dataclass(frozen=True, kw_only=True)
class Outcomes(TableInfo):
    """A table in memory, whose ``losses`` have a row per example and a column per candidate.

    They are boolean where each is right or wrong, and else floats in [0,1]. ``unknown`` is the
    part of each loss that stands for a missing cell. ``settled`` is for reading further rows, and
    ``questions`` for listing changed ones. ``example`` is that of each row that was read.
    With ``only_gain``, rows without a label count as ties, so that no score is known.
    """

    losses: Bools | Floats
    unknown: Bools | Floats | None = None
    ids: pl.Series | None = None
    own_ids: pl.Series | None = None  # As they are written, without their slices.
    settled: Settled = field(default_factory=Settled)
    questions: Mapping[str, pl.Series] = field(default_factory=dict)
    trained: Mapping[str, pl.Series] = field(default_factory=dict)
    example: Ints | None = None
    only_gain: bool = False

    @cached_property
    def sample(self) -> InMemory:
        return InMemory(self.losses, self.unknown, self.ids)


def read_outcomes(
    table: Any, labels: Any, options: ReadOptions, *, answers: bool = False
) -> Outcomes:
    """Read any table. ``answers`` also asks for what each candidate said."""
    return outcomes_of(
        mended(read_table(table, labels, options, answers=answers), options), options
    )


def read_table(
    table: Any,
    labels: Any,
    options: ReadOptions,
    *,
    answers: bool = False,
    settled: Settled | None = None,
    apart: bool = False,
) -> Cells:
    """The first step of that. ``apart`` says that the paths are a candidate each."""
    sheet, as_read = read_sheet(table, labels, options, apart)
    return read_cells(with_structure(replace(sheet, settled=settled), as_read), as_read, answers)


def mended(cells: Cells, options: ReadOptions) -> Cells:
    """The second step: without the rows that should not count."""
    cells = without_copies(cells, options)
    return without_gaps(cells) if options.gaps == "skip" else cells


def outcomes_of(cells: Cells, options: ReadOptions) -> Outcomes:
    """Bring the rows of each example together."""
    sheet, roles, lexicon, answers = cells.sheet, cells.roles, cells.lexicon, cells.answers
    grid, columns = sheet.grid, cells.columns
    names = candidate_names(sheet, columns)
    missing = (
        grid.lookup(cells.missing, columns) if grid.count(cells.missing, columns).any() else None
    )

    unit, first = sheet.examples()
    if answers is not None and len(first) < grid.rows:
        obstacle = f"{grid.source} repeats an example, but votes and scores need one row for each."
        raise cannot_combine(sheet.dependence, obstacle)
    if missing is None and sheet.planned and len(set(np.bincount(unit).tolist())) > 1:
        missing = np.zeros(cells.losses.shape, bool)  # Whole rows are absent.
    none = np.zeros(len(names), bool)
    gaps = none.astype(int) if missing is None else column_counts(missing)
    # A gap that the user calls a mistake is as sure as any other.
    unsure = None if options.gaps == "wrong" else missing
    result, notes = Collapsed(cells.losses, unsure, gaps, none, none), [*cells.notes]
    if len(first) < grid.rows:
        _check_repeats(cells, unit, options)
        absent = grid.lookup(lexicon.absent, columns)
        result = collapse(cells.losses, unsure, absent, unit, first, sheet.ordered, sheet.planned)
    elif sheet.groups is None:
        others = sheet.columns[~roles.kept & ~roles.named].tolist()
        notes += hidden_repeats(grid, others, sheet.ids is not None and not sheet.indexed)
    if sheet.groups is None:
        notes += copied_results([signatures(result.losses)])
    groups = _each_example(sheet, sheet.groups, "group", unit, first, options)
    slices = _each_example(sheet, sheet.slices, "slice", unit, first, options)
    ids = None if sheet.ids is None else identities(grid.words.gather(sheet.ids[first]))
    own_ids = grid.words.gather(sheet.context[OWN_ID][first]) if OWN_ID in sheet.context else ids
    context = {n: grid.words.gather(w[first]) for n, w in context_of(cells, options).items()}
    if own_ids is not None and Values.of("", own_ids.head(_FIRST_IDS)).seconds is not None:
        context.setdefault(sheet.id_name or OWN_ID, own_ids)  # The results may drift with them.
    unknown_because = why_no_answers(cells, len(first) < grid.rows)
    source = None if unknown_because else answers_in(cells, options)
    remarks, assumes = list(grid.remarks), [*sheet.assumes, *_mix_of_topics(context)]
    runs = None
    if sheet.runs is not None and result.averaged.any():
        runs = sheet.runs if result.alike else None
        message = (
            f"Each setting has {runs} seeds, so the claim is about the mean of these {runs} runs."
            if runs
            else "The settings differ in their number of seeds. Each is judged by its runs' mean."
        )
        notes.append(Mend("seeds", f"{message} A run with a new seed may do worse."))
        assumes.append(f"you will use these {f'{runs} ' if runs else ''}runs, and no new seed")
    if slices is not None and sheet.folds is None:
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
        own_ids=own_ids,
        example=unit,
        context=context,
        named=sheet.certain or bool(options.candidates) or _named_as_results(sheet, columns),
        nearly=cells.nearly,
        folds=sheet.folds,
        runs=runs,
        assumes=tuple(assumes),
        column_notes=left_out,
        cells=cells.kind,
        classes=cells.classes,
        left_out=int(roles.counted.sum()),
        places=np.flatnonzero(roles.kept[~roles.dropped]),
        answers=answers,
        answer_source=source,
        why_no_answers=unknown_because or "",
        costs=_costs(sheet, columns, names, options),
        settled=_settled(cells)._replace(named=source.classes if source else ()),
        skipped=cells.skipped,
        has_gaps=unsure is not None,
        right_or_wrong=not (cells.may_be_graded or result.averaged.any()),
        trained=sheet.trained,
        class_rows=sheet.class_rows,
        questions={
            plain_name: texts
            for name, texts in context.items()
            if is_question(plain_name := folded(name))
        },
        dependence=sheet.dependence,
        options=options,
        reading=how_read(grid.source, len(first), len(names), cells.meaning, remarks),
        notes=(
            *notes,
            *left_out,
            *uneven_note(sheet, names, result),
            *missing_note(names, result.gaps, len(first), cells.nearly, options),
        ),
    )


def _named_as_results(sheet: Sheet, columns: Ints) -> bool:
    return all(is_role(sheet.grid.names[j], VALUES) for j in columns.tolist())


def _mix_of_topics(context: Mapping[str, pl.Series]) -> list[str]:
    """Topics may well differ in difficulty, and the rows are the units all the same."""
    topics = [name for name in context if is_topic(folded(name)) and context[name].n_unique() > 1]
    return [f"you will meet the same mix of {listed(topics, most=3)}"] if topics else []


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
    sheet: Sheet, words: Ints | None, what: str, unit: Ints, first: Ints, options: ReadOptions
) -> pl.Series | None:
    """The one group, or the one slice, of each example."""
    if words is None:
        return None
    grid = sheet.grid
    each = grid.words.gather(one_group_each(grid.words, words, unit, grid.place))
    texts = spelled_once(each, options.exact_labels)
    if (texts == "").any():
        raise TableError(f"{grid.place(int(first[texts.index_of('')]))}: this row has no {what}.")
    return texts
