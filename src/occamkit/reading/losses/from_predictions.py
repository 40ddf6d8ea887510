"""Predictions and real-valued scores as losses, against the labels."""

import numpy as np

from occamkit.errors import TableError, counted, quoted
from occamkit.evidence.answers import Answers
from occamkit.notes import Note
from occamkit.numerics.arrays import Bools, Ints, column_counts
from occamkit.reading import names
from occamkit.reading.grid import Grid, of_columns
from occamkit.reading.layout.metric import has_open_answers, metrics_in
from occamkit.reading.layout.roles import Sheet
from occamkit.reading.lexicon import Lexicon
from occamkit.reading.losses import label_signs
from occamkit.reading.losses.candidates import Resemblance, choose
from occamkit.reading.losses.cells import Cells, read_answers
from occamkit.reading.losses.gaps import near_misses, skipping
from occamkit.reading.losses.labels import (
    accepted_answers,
    labelled_rows,
    look_like_lists,
    merged_labels,
    missing_in,
    several_answers,
)
from occamkit.reading.losses.resemblance import hold_scores, misunderstood, resemblance_to_labels
from occamkit.reading.metrics import how_to_choose
from occamkit.reading.options import ReadOptions
from occamkit.spelling import option

_TELLING_ROWS = 5
_MOST_OFFERED = 40


def read_predictions(sheet: Sheet, lexicon: Lexicon, options: ReadOptions) -> Cells:
    sheet, missing, class_notes = missing_in(sheet, lexicon, options)
    whole = sheet
    (sheet, skipped) = labelled_rows(sheet, missing, options)
    assert sheet.labels is not None
    grid = sheet.grid
    truth = lexicon.key[sheet.labels]
    used = np.unique(sheet.labels)
    wrong = mistakes_in(grid, lexicon.key, sheet.columns, truth)
    # Where a candidate answers with the very list, a label is one answer with several parts.
    any_of = None
    is_list = look_like_lists(grid.words.gather(sheet.labels))
    if is_list.any() and wrong[is_list].all():
        any_of = accepted_answers(sheet, is_list, options)
    if any_of is not None:
        wrong &= ~any_of
        sheet = sheet.remarked("A label that is a list accepts any of its answers.")
    mistakes = column_counts(wrong)
    resemblance = resemblance_to_labels(sheet, lexicon, missing, mistakes)
    roles = choose(sheet, resemblance, options, predictions=True)
    suspects = roles.kept if options.candidates else ~roles.dropped & ~roles.named
    doubts = misunderstood(sheet, lexicon, sheet.columns[suspects & (mistakes >= 0.95 * grid.rows)])
    if any_of is not None:
        doubts += several_answers(sheet, sheet.columns[roles.kept])
    useless = not roles.kept.any() or (
        mistakes[roles.kept].min() == grid.rows >= _TELLING_ROWS
        and grid.count(~missing, sheet.columns[roles.kept]).any()
    )
    if useless:
        tried = roles.kept if options.candidates else ~roles.named & ~roles.dropped
        raise _no_predictions(sheet, lexicon, sheet.columns[tried], doubts, options)
    if not doubts:
        doubts += _free_text(sheet, sheet.columns[roles.counted & ~roles.named], options)
    classes = len(np.unique(truth))
    kept = sheet.columns[roles.kept]
    class_notes += (*label_signs.markers(sheet, lexicon, kept, options),)
    if merged := merged_labels(grid.words.gather(used), lexicon.key[used]):
        merged = [*label_signs.spelled_apart(sheet, lexicon, kept)] or merged
    chosen = [*label_signs.chosen(whole, lexicon, missing, kept, options)]
    if not (options.candidates or sheet.certain):
        others = sheet.columns[~roles.named]
        doubts += label_signs.overlooked_scores(sheet, lexicon, kept, others)
    stranger_notes = tuple(doubts)
    if classes * 4 <= grid.rows and any_of is None:  # Open questions get many strange answers.
        strangers = ~(np.isin(lexicon.key, truth) | missing | lexicon.number)
        stranger_notes += _strangers(grid, strangers, kept)
    nearly = None
    if any_of is None and sheet.labels is not None:
        near = near_misses(grid.words, lexicon, sheet.labels, missing, options)
        if grid.count(near, kept).any():
            nearly = grid.text(*grid.first_cell(near, kept))
            missing = missing | near
    return Cells(
        sheet.noted(*merged, *chosen),
        lexicon,
        roles,
        of_columns(wrong, np.flatnonzero(roles.kept)),
        missing,
        kind="predictions",
        meaning=predictions_of(sheet.label_name, classes),
        classes=max(classes, 2),
        any_of=any_of is not None,
        nearly=nearly,
        with_ties=label_signs.with_ties(whole, lexicon, missing, kept) if chosen else None,
        skipped=skipped,
        class_notes=class_notes,
        stranger_notes=stranger_notes,
    )


def _free_text(sheet: Sheet, left_out: Ints, options: ReadOptions) -> list[Note]:
    """One of several files would drop out, if its column of predictions is never a label."""
    if sheet.owners is None or options.candidates:
        return []
    for j in left_out.tolist():
        if names.folded(sheet.grid.names[j]) in names.PREDICTIONS:
            message = (
                f"{quoted(sheet.grid.names[j])} of {quoted(sheet.owners[j])} never matches a "
                f"label, and may be free text, such as {quoted(sheet.grid.text(0, j))}. Extract "
                "the answers, so that they are written like the labels. Or add a column of marks "
                f"to each file, and name it with {option('metric')}."
            )
            return [Note("misunderstood", message, serious=True)]
    return []


def _as_marks(sheet: Sheet, lexicon: Lexicon, options: ReadOptions) -> str:
    """All that it takes to have the cells of a table with labels read as marks."""
    assert sheet.labels is not None
    flags = option("cells", "marks")
    labels = sheet.labels[~lexicon.missing[sheet.labels]]
    if sheet.label_name and np.isin(lexicon.value[labels], (0, 1)).all():
        flags += f" with {option('ignore', sheet.label_name)}"
    return flags if options.label is None else f"{flags} in place of {option('label')}"


def _no_predictions(
    sheet: Sheet, lexicon: Lexicon, columns: Ints, doubts: list[Note], options: ReadOptions
) -> TableError:
    grid = sheet.grid
    assert sheet.labels is not None
    titles = [grid.names[j] for j in columns[:_MOST_OFFERED].tolist()]
    has_numbers = lexicon.number[sheet.labels].any()
    rated = [] if has_numbers or sheet.certain else metrics_in([grid], titles, options)
    if rated and has_open_answers(sheet) and options.label is None and not doubts:
        return TableError(
            f"{grid.source}: no column ever matches {quoted(sheet.label_name or 'the labels')}, "
            f"but there are scores. {how_to_choose(rated, options)}"
        )
    if len(scores := columns[hold_scores(sheet, lexicon, columns)]):
        return TableError(
            f"{grid.source}: {quoted(grid.names[scores[0]])} holds real numbers, which are not the "
            f"names of classes. Pass {option('scores', True)} if they are probabilities, margins "
            f"or logits, or {_as_marks(sheet, lexicon, options)} if they are marks."
        )
    advice = "Write the answers like the labels."
    if not (options.candidates or options.metric):
        advice += (
            f" If the wrong columns were taken, name the right ones with {option('candidates')}."
        )
    if options.label is None:
        advice += (
            f" If the labels are in another column, name it with {option('label')}. If the cells "
            f"are marks, pass {_as_marks(sheet, lexicon, options)}."
        )
    return TableError(
        doubts[0].prefixed(f"{grid.source}: ").wording
        if doubts
        else f"{grid.source} has no candidates: no column ever matches "
        f"{quoted(sheet.label_name or 'the labels')}. {advice}"
    )


def predictions_of(label_name: str | None, classes: int) -> str:
    of = "the labels" if label_name is None else quoted(label_name)
    return f"predictions of {of} ({counted(classes, 'class', 'classes')})"


def read_scores(sheet: Sheet, lexicon: Lexicon, options: ReadOptions) -> Cells:
    sheet, missing, class_notes = missing_in(sheet, lexicon, options)
    whole = sheet
    (sheet, skipped) = labelled_rows(sheet, missing, options)
    grid = sheet.grid
    numeric = grid.count(lexicon.number, sheet.columns) > 0
    dates = grid.count(lexicon.date & ~lexicon.number, sheet.columns) * 2 > grid.rows
    roles = choose(sheet, Resemblance(numeric, numeric, numeric, dates), options, predictions=False)
    if not roles.kept.any():
        raise TableError(f"{grid.source} has no candidates: no column holds scores.")
    kept = sheet.columns[roles.kept]
    sheet = sheet.noted(*label_signs.chosen(whole, lexicon, missing, kept, options))
    if options.gaps == "skip" and grid.count(missing, kept).any():
        sheet = skipping(
            sheet, np.asarray(grid.lookup(missing, kept).any(axis=1)), np.arange(grid.rows)
        )
    answers = read_answers(sheet, lexicon, kept, options)
    positive = quoted(answers.classes[1])
    meaning = (
        f"probabilities of {positive}"
        if answers.probabilities
        else f"scores, above 0 for {positive}"
    )
    losses = answers.predictions != answers.labels[:, None]
    return Cells(
        sheet,
        lexicon,
        roles,
        losses,
        np.zeros_like(missing),
        kind="scores",
        meaning=meaning,
        answers=answers,
        skipped=skipped,
        class_notes=(*class_notes, *(_inverted(answers) if options.positive is None else ())),
    )


def _inverted(answers: Answers) -> tuple[Note, ...]:
    """A fault if the candidate that parts the classes best scores the other one higher."""
    assert answers.scores is not None
    low, high = (answers.scores[answers.labels == k] for k in (0, 1))
    if min(len(low), len(high)) < _TELLING_ROWS:
        return ()
    noise = np.sqrt(low.var(axis=0) / len(low) + high.var(axis=0) / len(high))
    leads = (high.mean(axis=0) - low.mean(axis=0)) / np.maximum(noise, 1e-100)
    if -leads.min() <= max(leads.max(), 4):
        return ()
    other, positive = answers.classes
    message = (
        f"A high score was taken to mean {quoted(positive)}, but the scores are higher for "
        f"{quoted(other)}. If they are about that class, pass {option('positive', other)}."
    )
    return (Note("inverted", message, serious=True),)


def _strangers(grid: Grid, strangers: Bools, columns: Ints) -> tuple[Note, ...]:
    counts = grid.count(strangers, columns)
    if not counts.any():
        return ()
    row, column = grid.first_cell(strangers, columns[counts > 0][:1])
    message = (
        f"{counted(int(counts.sum()), 'prediction')} matched no label at all and counted as wrong, "
        f"such as {quoted(grid.text(row, column), 30)} ({grid.place(row, column)})."
    )
    return (Note("not-a-label", message),)


def mistakes_in(grid: Grid, key: Ints, columns: Ints, truth: Ints) -> Bools:
    wrong = np.empty((grid.rows, len(columns)), bool)
    for rows, words, codes in grid.blocks():
        cells = of_columns(codes, columns)
        keys = key[words]
        ordered = np.argsort(keys)
        first, after = (keys[ordered].searchsorted(truth[rows], side) for side in ("left", "right"))
        if (after - first == 1).all():  # Each label has one code here: no need to look cells up.
            np.not_equal(cells, ordered[first].astype(cells.dtype)[:, None], out=wrong[rows])
        else:
            wrong[rows] = keys.take(cells) != truth[rows, None]
    return wrong
