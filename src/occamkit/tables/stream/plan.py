"""What the first rows of a streamed table settle for all the others."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from occamkit.errors import TableError, quoted
from occamkit.notes import Note
from occamkit.numerics.arrays import Ints
from occamkit.spelling import option
from occamkit.tables.grid import Grid
from occamkit.tables.layout.independence import may_show_repeats, shows_repeats
from occamkit.tables.layout.read import check_cells, sheet_of
from occamkit.tables.layout.roles import Header, Settled, Sheet
from occamkit.tables.layout.totals import without_totals
from occamkit.tables.lexicon import Lexicon
from occamkit.tables.losses.cells import Cells
from occamkit.tables.losses.kinds import read_cells
from occamkit.tables.losses.outcomes import Outcomes, outcomes_of
from occamkit.tables.names import is_source
from occamkit.tables.options import ReadOptions

REPEATS = "some ids repeat, and the rows of one example must be brought together"


class CannotStream(TableError):
    """The message is the reason, and completes "This cannot be streamed, because ..."."""


@dataclass(frozen=True)
class StreamPlan:
    """The places of the columns that matter. There is a ``label`` only for predictions."""

    id: int | None
    label: int | None
    columns: Ints
    cells: str
    options: ReadOptions
    settled: Settled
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
    if len(sheet.id_columns) > 1:
        raise CannotStream("its ids span several columns")
    labelled = sheet.labels is not None
    if sheet.labels is not None and Lexicon.of(sheet.grid.words.gather(sheet.labels)).missing.all():
        raise CannotStream("its first rows have no labels")
    cells = read_cells(replace(sheet, first_rows=True), options)
    found = outcomes_of(cells, options)
    if found.rows < cells.sheet.grid.rows:
        raise CannotStream(REPEATS)
    if labelled and cells.kind != "predictions" and options.cells is None:
        raise CannotStream("its first rows look like marks, although it has labels")
    id, label = next(iter(sheet.id_columns), None), None
    if cells.kind == "predictions":
        label = list(sheet.grid.names).index(sheet.label_name or "")
    plain = replace(options, progress=None)  # The plan is sent to the workers.
    plan = StreamPlan(id, label, cells.columns, cells.kind, plain, found.settled)
    unchecked, seen = list(_unchecked(sheet, found, options)), found.dependence
    notes = (*cells.class_notes, *seen, *found.column_notes, *([] if seen else unchecked))
    return plan, FirstRows(cells, found, notes)


def _unchecked(sheet: Sheet, found: Outcomes, options: ReadOptions) -> Iterator[Note]:
    """The first rows cannot show that a column never repeats its values."""
    has_ids, kept = sheet.ids is not None and not sheet.indexed, set(found.names)
    for j, fold in Header(sheet.grid, sheet.columns, options.ignore).folds.items():
        name = sheet.grid.names[j]
        if name not in kept and "split" in fold and not may_show_repeats(fold):
            said = f"were checked for training rows in {quoted(name)}"
            yield Note("training-rows", f"Only the first {found.rows:,} rows {said}.")
        if name in kept or not (may_show_repeats(fold) or is_source(fold)):
            continue
        if shows_repeats(fold, has_ids):
            raise CannotStream(
                f"the column {quoted(name)} may show that examples repeat. If they do not, "
                f"pass {option('ignore', name)}"
            )
        yield Note(
            "clusters",
            f"Only the first {found.rows:,} rows were checked for repeats in {quoted(name)}. "
            "If it has many, the rows may not be independent; if not, give it to "
            f"{option('ignore')}.",
        )
