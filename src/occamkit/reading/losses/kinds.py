"""What a sheet's cells are: predictions, real-valued scores or marks."""

from dataclasses import replace

import numpy as np

from occamkit.errors import TableError, quoted
from occamkit.numerics.arrays import Ints
from occamkit.reading import names
from occamkit.reading.classes import lexicon_of
from occamkit.reading.layout.roles import Sheet
from occamkit.reading.lexicon import Lexicon
from occamkit.reading.losses.cells import Cells, read_answers
from occamkit.reading.losses.from_marks import no_labels, read_marks
from occamkit.reading.losses.from_predictions import read_predictions, read_scores
from occamkit.reading.losses.labels import look_like_lists
from occamkit.reading.options import ReadOptions
from occamkit.spelling import option


def read_cells(sheet: Sheet, options: ReadOptions, answers: bool = False) -> Cells:
    """Tell what the cells are, and read them so. ``answers`` asks for what each candidate said."""
    source = sheet.grid.source
    if not len(sheet.columns):
        raise TableError(f"{source} has no candidates: only ids, labels or groups.")
    marks = sheet.labels is None or options.cells in ("marks", "losses")
    if marks and (options.scores or answers):
        raise _marks_will_not_do(source)
    lexicon = lexicon_of(sheet.grid.words, options)
    cells = _by_kind(sheet, lexicon, options)
    if not answers or cells.answers is not None:
        return cells
    if cells.kind != "predictions":
        raise _marks_will_not_do(source)
    if cells.any_of:
        raise TableError(
            f"{source}: its labels are lists, but a vote needs one class for each row."
        )
    return replace(cells, answers=read_answers(cells.sheet, lexicon, cells.columns, options))


def _by_kind(sheet: Sheet, lexicon: Lexicon, options: ReadOptions) -> Cells:
    grid = sheet.grid
    if options.scores:
        return read_scores(sheet, lexicon, options)
    if sheet.labels is None:
        if options.cells == "predictions":
            raise no_labels(grid)
        return read_marks(sheet, lexicon, options)
    labels = sheet.labels[~lexicon.missing[sheet.labels]]
    like_marks = np.isin(lexicon.value[labels], (0, 1)).all() and len(labels) > 0
    label = sheet.label_name
    name = quoted(sheet.label_name)
    if options.cells in ("marks", "losses"):
        if like_marks:
            raise TableError(
                f"{grid.source} has labels in {name}, so its cells may be predictions, which would "
                f"be misread as {options.cells}. If they are not, add {option('ignore', label)}."
            )
        return read_marks(sheet, lexicon, options)
    guessed = options.label is None and names.is_role(sheet.label_name or "", names.LABELS[1:])
    if guessed and like_marks and lexicon.verdict[labels].all():
        raise TableError(
            f"{grid.source}: {name} could be the labels, or one more column of marks. Pass "
            f"{option('label', label)} or {option('cells', 'marks')}."
        )
    verdicts = lexicon.verdict[labels].any()
    if options.cells is None and not verdicts and _holds_only_marks(sheet, lexicon, labels):
        return read_marks(sheet, lexicon, options)
    return read_predictions(sheet, lexicon, options)


def _marks_will_not_do(source: str) -> TableError:
    return TableError(
        f"{source} has no labels, or holds marks. Marks do not say what a candidate answered, and "
        "this needs that: give predictions or scores, and name their labels with "
        f"{option('label')}."
    )


def _holds_only_marks(sheet: Sheet, lexicon: Lexicon, labels: Ints) -> bool:
    """Whether some column is mostly marks, and no cell at all is one of the labels."""
    is_mark = np.isin(lexicon.value, (0, 1))
    grid = sheet.grid
    is_label = np.isin(lexicon.key, lexicon.key[labels])
    bare = not (lexicon.number[labels].all() or is_mark[labels].all())
    if bare and look_like_lists(grid.words.gather(labels)).any():  # No cell equals such a label.
        bare = False
    marks = is_mark & ~is_label & (lexicon.verdict | bare)
    return bool(
        (grid.count(marks, sheet.columns) * 2 > grid.rows).any()
        and not (grid.count(is_label, sheet.columns) * 2 > grid.rows).any()
    )
