"""Marks and losses, as they stand."""

import numpy as np

from occamkit.errors import TableError, listed, quoted
from occamkit.numerics.arrays import Bools, Floats, Ints
from occamkit.reading.formats.searches import check_not_a_summary
from occamkit.reading.grid import Grid
from occamkit.reading.layout.roles import Sheet
from occamkit.reading.lexicon import Lexicon
from occamkit.reading.losses.candidates import Resemblance, choose
from occamkit.reading.losses.cells import Cells
from occamkit.reading.losses.rounding import without_rounding
from occamkit.reading.options import ReadOptions
from occamkit.scale import Scale
from occamkit.spelling import option


def read_marks(sheet: Sheet, lexicon: Lexicon, options: ReadOptions) -> Cells:
    grid = sheet.grid
    check_not_a_summary(grid.source, grid.names)
    columns = sheet.columns
    missing = lexicon.missing
    _, unusable, partial = _values(lexicon, options)
    given = grid.rows - grid.count(missing, columns)
    bad, fractional = grid.count(unusable, columns), grid.count(partial, columns)

    maybe = bad * 2 <= given
    dates = np.zeros(len(columns), bool)
    if (doubtful := ~maybe).any():
        words = grid.count(unusable & ~lexicon.number, columns[doubtful])
        dates[doubtful] = grid.count(lexicon.date, columns[doubtful]) * 2 > given[doubtful]
        maybe[doubtful] = (words == 0) & (bad < given)[doubtful]  # Scores, some out of range.
    usable = (bad == 0) & (given > 0)
    scores = fractional * 2 >= given
    surely = usable & (~scores | (scores[usable].sum() * 2 > usable.sum()))
    roles = choose(
        sheet, Resemblance(surely, maybe, maybe & (bad < given), dates), options, predictions=False
    )
    kept = columns[roles.kept]
    if not len(kept):
        raise _not_marks(sheet, unusable, columns[roles.counted], options)
    losses = mark_losses(sheet, lexicon, kept, options)
    cells = options.cells or "marks"
    meaning = (
        "marks"
        if options.cells is None
        else f"{cells} (1 is {'right' if cells == 'marks' else 'wrong'})"
    )
    if scale := options.units:
        meaning = f"scores from {scale} ({scale.best:.10g} is best)"
    # One column settles it for most tables of numbers, without a pass over all of them.
    has_numbers = any(grid.count(lexicon.number, some).any() for some in (kept[:1], kept))
    return Cells(
        sheet,
        lexicon,
        roles,
        losses,
        missing,
        kind=cells,
        meaning=meaning,
        may_be_graded=has_numbers,
    )


def _values(lexicon: Lexicon, options: ReadOptions) -> tuple[Floats, Bools, Bools]:
    """For each word: its value from 0 to 1, whether it is no mark, and whether it lies between."""
    scale = options.units or Scale()
    low, high = sorted([scale.worst, scale.best])
    # A mark of 1,000 can only be one. Where both readings fit the scale, neither will do.
    value = np.where(lexicon.ambiguous, lexicon.value / 1000, lexicon.value)
    value = np.where(lexicon.ambiguous & (np.abs(lexicon.value) <= max(high, -low)), np.nan, value)
    value = np.where(
        lexicon.number, (without_rounding(value, low, high) - low) / (high - low), value
    )
    return value, ~((value >= 0) & (value <= 1)) & ~lexicon.missing, (value > 0) & (value < 1)


def word_losses(lexicon: Lexicon, options: ReadOptions) -> tuple[Floats, Bools]:
    """Each word's loss as a mark, which is 1 if it is missing; and whether it is no mark at all."""
    value, unusable, _ = _values(lexicon, options)
    right = lexicon.verdict | (options.cells != "losses")
    return np.where(lexicon.missing | unusable, 1.0, np.where(right, 1 - value, value)), unusable


def mark_losses(
    sheet: Sheet, lexicon: Lexicon, columns: Ints, options: ReadOptions
) -> Bools | Floats:
    grid = sheet.grid
    missing = lexicon.missing
    _, unusable, partial = _values(lexicon, options)
    if grid.count(unusable, columns).any():
        raise _not_marks(sheet, unusable, columns, options)
    bare = ~lexicon.verdict & ~missing
    if options.cells is None and grid.count(bare, columns).any():
        row, column = grid.first_cell(bare, columns)
        if sheet.labels is not None:
            raise TableError(
                f"{grid.place(row, column)}: {quoted(grid.text(row, column))} is not one of the "
                f"labels. Pass {option('cells', 'marks')} if 1 is right, "
                f"{option('cells', 'losses')} if 1 is wrong, {option('scores', True)} if it is a "
                f"class's probability, or {option('cells', 'predictions')}."
            )
        raise TableError(
            f"{grid.place(row, column)}: without labels to match, {quoted(grid.text(row, column))} "
            f"could mean three things. Pass {option('cells', 'marks')} if 1 is right, "
            f"{option('cells', 'losses')} if 1 is wrong, or {option('label')} if the cells are "
            f"predictions.{_one_of(grid, columns, options)}"
        )
    loss, _ = word_losses(lexicon, options)
    if options.units or grid.count(partial, columns).any():
        return grid.lookup(loss, columns)
    return grid.lookup(loss == 1, columns)


def _one_of(grid: Grid, columns: Ints, options: ReadOptions) -> str:
    """Columns of true and false may be mere flags, so say which would compete."""
    if len(columns) == 1 or options.candidates or options.metric:
        return ""
    return (
        f" As marks or losses, {listed([grid.names[j] for j in columns.tolist()])} would be the "
        f"candidates. If only one column holds results, also name it with {option('metric')}."
    )


def no_labels(grid: Grid) -> TableError:
    return TableError(
        f"{grid.source} has no label column, and its cells are not marks. Name the column of "
        f"true answers with {option('label')}, or the range of ratings as in "
        f"{option('scale', '1:5')}. The columns are {listed(grid.names)}."
    )


def _not_marks(sheet: Sheet, unusable: Bools, columns: Ints, options: ReadOptions) -> TableError:
    grid = sheet.grid
    if not grid.count(unusable, columns).any():
        if options.candidates:
            return TableError(
                f"{grid.source}: nothing that {option('candidates')} names is a column of results "
                "that the other options leave in. Leave it out."
            )
        return TableError(
            f"{grid.source} has no candidates. Name them with {option('candidates')}."
        )
    row, column = grid.first_cell(unusable, columns)
    share = grid.count(unusable, np.array([column]))[0] / grid.rows
    if options.cells is None and sheet.labels is None and share > 0.25:
        return no_labels(grid)
    cause = f"is not a mark, nor a score in [0,1]. Give the range of ratings with {option('scale')}"
    if options.units:
        cause = f"is not a score from {options.units}. Correct it or {option('scale')}"
    return TableError(
        f"{grid.place(row, column)}: {quoted(grid.text(row, column))} {cause}, or pass "
        f"{option('ignore')} for a column that is no candidate."
    )
