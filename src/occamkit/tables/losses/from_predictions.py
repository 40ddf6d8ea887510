"""Predictions and real-valued scores as losses, against the labels."""

from dataclasses import replace

import numpy as np
import polars as pl

from occamkit.errors import TableError, counted, listed, quoted
from occamkit.notes import Note
from occamkit.numerics.arrays import Bools, Ints, column_counts
from occamkit.spelling import option
from occamkit.tables.grid import Grid, of_columns
from occamkit.tables.layout.roles import Sheet
from occamkit.tables.lexicon import Lexicon
from occamkit.tables.losses.candidates import Looks, choose
from occamkit.tables.losses.cells import Cells, read_answers
from occamkit.tables.options import ReadOptions


def read_predictions(sheet: Sheet, lexicon: Lexicon, options: ReadOptions) -> Cells:
    every, missing, class_notes = missing_words(sheet, lexicon, options)
    sheet = _labelled(every, missing)
    assert sheet.labels is not None
    grid, truth = sheet.grid, lexicon.key[sheet.labels]
    wrong = mistakes_in(grid, lexicon.key, sheet.columns, truth)

    # A column that is right on most rows needs no closer look.
    mistakes = column_counts(wrong)
    surely = mistakes * 2 <= grid.rows
    maybe, dates = np.ones_like(surely), np.zeros_like(surely)
    if not surely.all():
        doubtful = sheet.columns[~surely]
        given = grid.rows - grid.count(missing, doubtful)

        def mostly(flagged: Bools) -> Bools:
            return grid.count(flagged & ~missing, doubtful) * 2 > given

        never_right = mistakes[~surely] == grid.rows
        fractions = lexicon.number & (lexicon.value != np.round(lexicon.value))
        foreign = fractions if lexicon.number[sheet.labels].any() else lexicon.number
        dates[~surely] = never_right & mostly(lexicon.date) & ~lexicon.date[sheet.labels].any()
        maybe[~surely] = ~(never_right & mostly(lexicon.prose | lexicon.date | foreign))
        surely[~surely] = mostly(np.isin(lexicon.key, truth))

    roles = choose(
        sheet, Looks(surely, maybe, dates, mistakes == grid.rows), options, predictions=True
    )
    if not roles.kept.any():
        raise TableError(
            f"{grid.source} has no candidates: no column holds predictions of "
            f"{quoted(sheet.label_name or 'the labels')}. Name them with {option('candidates')}, "
            f"or pass {option('cells', 'marks')} if they are marks."
        )
    classes = len(np.unique(truth))
    meaning = predictions_of(sheet.label_name, classes)
    losses = of_columns(wrong, np.flatnonzero(roles.kept))
    used = np.unique(sheet.labels)
    merged = merged_labels(grid.words.gather(used), lexicon.key[used])
    sheet = replace(sheet, notes=(*sheet.notes, *merged))
    stranger_notes: tuple[Note, ...] = ()
    if classes * 4 <= grid.rows:  # Among open-ended answers, a stranger is nothing to remark on.
        strangers = ~(np.isin(lexicon.key, truth) | missing | lexicon.number)
        stranger_notes = _strangers(grid, strangers, sheet.columns[roles.kept])
    return Cells(
        sheet,
        lexicon,
        roles,
        losses,
        missing,
        kind="predictions",
        meaning=meaning,
        classes=max(classes, 2),
        skipped=every.grid.rows - grid.rows,
        class_notes=class_notes,
        stranger_notes=stranger_notes,
    )


def predictions_of(label_name: str | None, classes: int) -> str:
    of = "the labels" if label_name is None else quoted(label_name)
    return f"predictions of {of} ({counted(classes, 'class', 'classes')})"


def read_scores(sheet: Sheet, lexicon: Lexicon, options: ReadOptions) -> Cells:
    every, missing, class_notes = missing_words(sheet, lexicon, options)
    sheet = _labelled(every, missing)
    assert sheet.labels is not None
    grid = sheet.grid
    numeric = grid.count(lexicon.number, sheet.columns) > 0
    dates = grid.count(lexicon.date & ~lexicon.number, sheet.columns) * 2 > grid.rows
    roles = choose(sheet, Looks(numeric, numeric, dates, ~numeric), options, predictions=False)
    if not roles.kept.any():
        raise TableError(f"{grid.source} has no candidates: no column holds scores.")
    answers = read_answers(sheet, lexicon, sheet.columns[roles.kept], options)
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
        skipped=every.grid.rows - grid.rows,
        class_notes=class_notes,
    )


def missing_words(
    sheet: Sheet, lexicon: Lexicon, options: ReadOptions
) -> tuple[Sheet, Bools, tuple[Note, ...]]:
    """A word such as None is a class if both labels and predictions use it."""
    assert sheet.labels is not None
    labels, missing, notes = sheet.labels, lexicon.missing.copy(), []
    doubtful = labels[missing[labels] & ~lexicon.blank[labels]]
    for word in doubtful[np.unique(lexicon.key[doubtful], return_index=True)[1]].tolist():
        same = lexicon.key == lexicon.key[word]
        text, uses = sheet.grid.words[word].strip(), sheet.grid.count(same, sheet.columns)
        fold = str if options.exact_labels else str.lower
        known = fold(text) in map(fold, sheet.known_classes)
        if known or (text.lower() == "none" and uses.any()):
            missing[same] = False
            sheet = sheet.remarked(f"{quoted(text)} is taken as a class.")
        # Programs write NA and its like into whole rows, which must not count as right answers.
        elif (
            uses.any()
            and sheet.grid.keep_rows(same[labels]).count(~missing, sheet.columns[uses > 0]).any()
        ):
            missing[same] = False
            message = (
                f"Labels and predictions both use {quoted(text)}, so it is taken as a class. If it "
                "means that a value is missing, leave those cells empty."
            )
            notes.append(Note("missing-as-class", message))
    return sheet, missing, tuple(notes)


def _labelled(sheet: Sheet, missing: Bools) -> Sheet:
    """The rows that have a label."""
    lacking = missing[sheet.labels]
    if lacking.all():
        raise TableError(f"{sheet.grid.source}: no row has a label.")
    if not lacking.any():
        return sheet
    note = unlabelled_note(int(lacking.sum()), sheet.grid.place(int(lacking.argmax())))
    return replace(sheet.keep_rows(~lacking), notes=(*sheet.notes, note))


def unlabelled_note(count: int, place: str) -> Note:
    return Note(
        "unlabelled", f"Skipped {counted(count, 'row')} without a label, the first at {place}."
    )


def merged_labels(labels: pl.Series, key: Ints) -> list[Note]:
    """Merging two real classes would hide every confusion between them, so say when it may have."""
    used = labels.arg_unique().to_numpy()
    keys, counts = np.unique(key[used], return_counts=True)
    for shared in keys[counts > 1][:100]:
        texts = labels.gather(used[key[used] == shared]).str.strip_chars().str.normalize("NFC")
        if texts.str.replace(r"^(-?\d+)[.,]0+$", "$1").n_unique() > 1:
            message = (
                f"The labels {listed(texts.to_list())} were read as one class. If they are "
                f"different classes, pass {option('exact_labels', True)}."
            )
            return [Note("merged-labels", message)]
    return []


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
        cells, keys = of_columns(codes, columns), key[words]
        ordered = np.argsort(keys)
        first, after = (keys[ordered].searchsorted(truth[rows], side) for side in ("left", "right"))
        if (after - first == 1).all():  # Each label has one code here: no need to look cells up.
            np.not_equal(cells, ordered[first].astype(cells.dtype)[:, None], out=wrong[rows])
        else:
            wrong[rows] = keys.take(cells) != truth[rows, None]
    return wrong
