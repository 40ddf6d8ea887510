"""What the first rows of a streamed table settle for all the others."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from occamkit.errors import TableError
from occamkit.notes import Note, mends
from occamkit.numerics.arrays import Ints
from occamkit.reading import meanings, names
from occamkit.reading.grid import Grid
from occamkit.reading.layout.independence import may_show_repeats
from occamkit.reading.layout.metric import check_one_metric
from occamkit.reading.layout.read import check_cells, sheet_of
from occamkit.reading.layout.roles import Settled, Sheet
from occamkit.reading.layout.totals import without_totals
from occamkit.reading.lexicon import Lexicon
from occamkit.reading.losses.cells import Cells
from occamkit.reading.losses.kinds import read_cells
from occamkit.reading.losses.outcomes import Outcomes, outcomes_of
from occamkit.reading.losses.structure import with_structure
from occamkit.reading.options import ReadOptions
from occamkit.reading.signs.patterns import times_of
from occamkit.reading.signs.people import CLUSTERS
from occamkit.reading.signs.splits import FOLDS, ID_PREFIX, TRAINING_ROWS
from occamkit.reading.signs.values import Values
from occamkit.spelling import option

REPEATS = "some ids repeat, and the rows of one example must be brought together"
_SAMPLE = 200


class CannotStream(TableError):
    """The message is the reason, and completes "This cannot be streamed, because ..."."""


def needs_whole(code: str, evidence: str) -> CannotStream:
    """For a fault that is mended in a table that is read whole."""
    waiver = option("accept", code)
    error = CannotStream(f"{evidence.removesuffix('.')}. If that does not apply, pass {waiver}")
    error.code = code
    return error


@dataclass(frozen=True)
class StreamPlan:
    """The places of the columns that matter. There is a ``label`` only for predictions.

    ``context`` are the columns that describe the rows.
    """

    id: int | None
    label: int | None
    columns: Ints
    cells: str
    options: ReadOptions
    settled: Settled
    context: Mapping[str, int]
    answers: bool = False  # What each candidate said is kept too.
    whole_ids: bool = False  # The ids are stored as integers in every file.

    def without_totals(self, grid: Grid, top: bool, bottom: bool) -> tuple[Grid, tuple[Note, ...]]:
        return without_totals(grid, self.columns, self.id, self.label, False, (top, bottom))


class FirstRows(NamedTuple):
    """What the first rows show. ``notes`` are those about columns, which hold for any rows."""

    cells: Cells
    outcomes: Outcomes
    notes: tuple[Note, ...]


def make_plan(first: Grid, options: ReadOptions) -> tuple[StreamPlan, FirstRows]:
    """Read the first rows as a table in memory is read, and fix what that decided."""
    check_cells(options)
    sheet = sheet_of(first, None, options)
    if sheet.certain:
        raise CannotStream("it is a long table")
    check_one_metric([sheet], options)
    if len(sheet.id_columns) > 1:
        raise CannotStream("its ids span several columns")
    labelled = sheet.labels is not None
    if sheet.labels is not None and Lexicon.of(sheet.grid.words.gather(sheet.labels)).missing.all():
        raise CannotStream("its first rows have no labels")
    cells = read_cells(with_structure(replace(sheet, first_rows=True), options), options)
    for note in mends(cells.notes):
        raise needs_whole(note.code, note.message.partition(". ")[0])
    found = outcomes_of(cells, options)
    if found.rows < cells.sheet.grid.rows:
        raise CannotStream(REPEATS)
    if labelled and cells.kind != "predictions" and options.cells is None:
        raise CannotStream("its first rows look like marks, although it has labels")
    id = next(iter(sheet.id_columns), None)
    label = None
    if cells.kind == "predictions":
        label = list(sheet.grid.names).index(sheet.label_name or "")
    plain = replace(options, progress=None)  # The plan is sent to the workers.
    plan = StreamPlan(
        id, label, cells.columns, cells.kind, plain, found.settled, _context(sheet, found, id)
    )
    structure = (
        note for note in cells.sheet.notes if note.code in (CLUSTERS, FOLDS, TRAINING_ROWS)
    )
    notes = (*cells.class_notes, *structure, *found.column_notes)
    return plan, FirstRows(cells, found, notes)


def _context(sheet: Sheet, found: Outcomes, id: int | None) -> dict[str, int]:
    """The columns that may show something about the rows, by their places."""
    header = list(sheet.grid.names)
    context = {}
    for name, cells in found.context.items():
        plain_name = names.in_words(name)
        tells = meanings.is_split(plain_name) or may_show_repeats(plain_name)
        is_time = times_of(Values.of(name, cells.head(_SAMPLE))) is not None
        if (
            tells
            or is_time
            or not (meanings.is_measure(plain_name) or meanings.is_of_a_result(plain_name))
        ):
            context[name] = header.index(name)
    if id is not None and found.ids is not None and found.ids.str.contains(ID_PREFIX).any():
        context["id"] = id
    return context
