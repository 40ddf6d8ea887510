"""Each candidate's loss on each example: what every job reads from a table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from occamkit.errors import TableError, counted, listed, quoted
from occamkit.evidence.answers import Answers, AnswerSource
from occamkit.evidence.few_labels import Differing, Judged
from occamkit.evidence.sample import InMemory
from occamkit.notes import Mend, Note
from occamkit.numerics.arrays import Bools, Floats, Ints, floats
from occamkit.reading.costs import amounts
from occamkit.reading.dependence import Dependence
from occamkit.reading.layout.label_file import path_of_labels, with_label_file
from occamkit.reading.layout.read import read_sheet
from occamkit.reading.layout.repeats import Collapsed
from occamkit.reading.layout.roles import Settled, Sheet
from occamkit.reading.losses.answer_source import ONLY_MARKS, answers_in, why_no_answers
from occamkit.reading.losses.candidates import candidate_names
from occamkit.reading.losses.cells import Cells
from occamkit.reading.losses.copies import without_copies
from occamkit.reading.losses.examples import (
    Description,
    Written,
    collapsed,
    dependence_notes,
    described,
    examples_in,
    missing_results,
)
from occamkit.reading.losses.gaps import without_gaps
from occamkit.reading.losses.kinds import read_cells
from occamkit.reading.losses.remarks import how_read, left_out_note, missing_note, uneven_note
from occamkit.reading.losses.structure import with_structure
from occamkit.reading.meanings import is_question, is_topic
from occamkit.reading.names import VALUES, folded, is_role
from occamkit.reading.options import ReadOptions
from occamkit.reading.unlabelled import Skipped
from occamkit.spelling import option

_ANSWERS = ("predictions", "scores")


@dataclass(frozen=True, kw_only=True)
class TableInfo:
    """What is known of a table that was read, wherever its losses are kept.

    ``left_out`` counts further candidates that were tried, and ``places`` is each kept one's place
    among them all. ``skipped`` are the rows without a label, and ``has_gaps`` says that results
    are missing. ``reading`` says in words how the table was read. ``column_notes`` are those of the
    ``notes`` that only say which columns were left out. ``costs`` are from a column of the table.

    ``context`` holds the columns that describe the rows. ``named`` says that the user or the layout
    names each candidate as one. ``nearly`` is an answer that nearly matches a label. ``is_grid``
    says that the candidates were listed before any was scored. ``class_rows`` counts each class's
    rows, if some have been left out or set aside. ``right_or_wrong`` says that no example could
    have had partial credit, whatever these have. Without an ``answer_source``, ``why_no_answers``
    completes "This needs classes, but ...". If only so many rows were ``labelled`` by a plan, they
    may stand for the others as ``few_labels``, or the candidates may have made ``steered`` mistakes
    on rows that are not among these. The rest is as in a ``Sheet``.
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
    labelled: int | None = None
    few_labels: Differing | Judged | None = None
    steered: Floats | None = None

    @property
    def unit(self) -> str:
        """What is taken to be independent."""
        return "row" if self.groups is None else "group"


@dataclass(frozen=True, kw_only=True)
class Outcomes(TableInfo):
    """A table in memory, whose ``losses`` have a row per example and a column per candidate.

    They are boolean where each is right or wrong, and else floats in [0,1]. ``unknown`` is the part
    of each loss that stands for a missing cell. ``settled`` is for reading further rows, and
    ``questions`` and ``written`` for listing changed ones. ``example`` is that of each row that was
    read. With ``only_gain``, rows without a label count as ties, so that no score is known.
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
    written: Written | None = None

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
    label_file = path_of_labels(labels)
    sheet, as_read = read_sheet(table, None if label_file else labels, options, apart)
    if label_file:
        sheet = with_label_file(sheet, label_file, as_read)
    return read_cells(with_structure(replace(sheet, settled=settled), as_read), as_read, answers)


def mended(cells: Cells, options: ReadOptions) -> Cells:
    """The second step: without the rows that should not count."""
    cells = without_copies(cells, options)
    return without_gaps(cells) if options.gaps == "skip" else cells


def outcomes_of(cells: Cells, options: ReadOptions) -> Outcomes:
    """Bring the rows of each example together."""
    sheet, roles, columns = cells.sheet, cells.roles, cells.columns
    names = candidate_names(sheet, columns)
    examples = examples_in(cells)
    rows = len(examples.first_row)
    missing = missing_results(cells, examples)
    results = collapsed(cells, names, examples, missing, options)
    dependence = dependence_notes(cells, examples, results)
    about = described(cells, examples, options)
    unknown_because = why_no_answers(cells, examples.have_repeats)
    source = None if unknown_because else answers_in(cells, options)
    seeds = _seeds(sheet, results)
    remarks = _remarks(sheet, about, results, options)
    left_out = tuple(left_out_note(cells))
    return Outcomes(
        source=sheet.grid.source,
        names=names,
        rows=rows,
        losses=results.losses,
        unknown=results.unknown,
        ids=about.ids,
        groups=about.groups,
        slices=about.slices,
        own_ids=about.own_ids,
        example=examples.of_row,
        context=about.context,
        named=sheet.certain or bool(options.candidates) or _named_as_results(sheet, columns),
        nearly=cells.nearly,
        folds=sheet.folds,
        runs=seeds.runs,
        assumes=(
            *sheet.assumes,
            *_mix_of_topics(about.context),
            *seeds.assumes,
            *_attempts_clause(options),
        ),
        column_notes=left_out,
        cells=cells.kind,
        classes=cells.classes,
        left_out=int(roles.counted.sum()),
        places=np.flatnonzero(roles.kept[~roles.dropped]),
        answers=cells.answers,
        answer_source=source,
        why_no_answers=unknown_because or "",
        costs=_costs(sheet, columns, names, options),
        settled=_settled(cells)._replace(named=source.classes if source else ()),
        skipped=cells.skipped,
        has_gaps=(missing is not None or bool(results.gaps.any())) and options.gaps != "wrong",
        right_or_wrong=not (cells.may_be_graded or results.averaged.any()),
        trained=sheet.trained,
        class_rows=sheet.class_rows,
        written=Written(sheet, columns, examples) if cells.kind in _ANSWERS else None,
        questions=_questions(about.context),
        dependence=sheet.dependence,
        options=options,
        reading=how_read(sheet.grid.source, rows, len(names), cells.meaning, remarks),
        notes=(
            *cells.notes,
            *dependence,
            *seeds.notes,
            *left_out,
            *uneven_note(sheet, names, results),
            *missing_note(names, results.gaps, rows, cells.nearly, options),
        ),
    )


class _Seeds(NamedTuple):
    """What averaging over seeds does to the claim. ``runs`` is their number, if all share one."""

    runs: int | None = None
    notes: tuple[Note, ...] = ()
    assumes: tuple[str, ...] = ()


def _seeds(sheet: Sheet, results: Collapsed) -> _Seeds:
    if sheet.runs is None or not results.averaged.any():
        return _Seeds()
    runs = sheet.runs if results.alike else None
    if runs:
        said = (
            f"Each setting has {runs} seeds, so the claim is about the mean of these {runs} runs."
        )
        clause = f"you will use these {runs} runs, and no new seed"
    else:
        said = "The settings differ in their number of seeds. Each is judged by its runs' mean."
        clause = "you will use these runs, and no new seed"
    mend = Mend("seeds", f"{said} A run with a new seed may do worse.")
    return _Seeds(runs, (mend,), (clause,))


def _remarks(
    sheet: Sheet, about: Description, results: Collapsed, options: ReadOptions
) -> list[str]:
    """The sentences that say how the rows were brought together."""
    remarks = list(sheet.grid.remarks)
    if about.slices is not None and sheet.folds is None:
        slices = counted(about.slices.n_unique(), "slice")
        remarks.append(f"The rows fall into {slices} by {quoted(options.by)}.")
    if about.groups is not None:
        groups = counted(about.groups.n_unique(), "group")
        remarks.append(f"The rows form {groups}, which count equally.")
    if options.passing is not None:
        remarks.append(f"Each row's {options.passing} is worked out from its attempts.")
    elif results.averaged.any():
        remarks.append("Repeats of an id are averaged.")
    return remarks


def _attempts_clause(options: ReadOptions) -> list[str]:
    if options.passing is None or options.passing.attempts == 1:
        return []
    return ["the attempts at an example were made as those in use will be"]


def _questions(context: Mapping[str, pl.Series]) -> dict[str, pl.Series]:
    return {folded(name): texts for name, texts in context.items() if is_question(folded(name))}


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
