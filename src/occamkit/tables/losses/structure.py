"""Columns that say how the rows came to be: training rows, folds, and people.

Each shows a fault in the plain reading, and its remedy too. So the remedy is applied, unless the
user accepts the fault.
"""

from dataclasses import replace

import numpy as np
import polars as pl

from occamkit.errors import counted, quoted
from occamkit.notes import Mend, Note
from occamkit.numerics.arrays import Bools, Ints
from occamkit.spelling import option
from occamkit.tables import names
from occamkit.tables.dependence import Dependence
from occamkit.tables.grid import distinct
from occamkit.tables.layout.roles import Sheet
from occamkit.tables.lexicon import Lexicon, identities, spelling_keys
from occamkit.tables.losses.context import columns_like, set_aside, texts_of
from occamkit.tables.options import ReadOptions
from occamkit.tables.signs import splits
from occamkit.tables.signs.people import grouping, names_people
from occamkit.tables.signs.values import Values


def with_structure(sheet: Sheet, options: ReadOptions) -> Sheet:
    sheet = _without_training_rows(sheet, options)
    return _grouped_by_people(_sliced_by_folds(sheet, options), options)


def _without_training_rows(sheet: Sheet, options: ReadOptions) -> Sheet:
    grid = sheet.grid
    says_train = grid.words.str.contains(r"(?i)^\W*train\w*(?: \w+)?\W*$").to_numpy()
    if sheet.labels is not None and says_train[sheet.labels].any():  # There it is a class.
        says_train = np.zeros_like(says_train)
    holding = grid.count(says_train, sheet.columns) > 0
    columns = columns_like(sheet, options, names.SPLIT_FLAGS.__contains__, holding)
    columns |= {name: words for name, words in sheet.context.items() if says_train[words].any()}
    if sheet.slices is not None and options.by is not None:
        columns[options.by] = sheet.slices
    marked: dict[str, Bools] = {}
    for name, words in columns.items():
        if (rows := splits.training_rows(Values.of(name, texts_of(sheet, words)))) is not None:
            marked[name], sheet = rows, set_aside(sheet, name, words, keep=False)
    if (
        sheet.ids is not None
        and (rows := splits.training_ids(texts_of(sheet, sheet.ids))) is not None
    ):
        marked[sheet.id_name or "id"] = rows
    if not marked:
        return sheet
    name, rows = next(iter(marked.items()))
    evidence = f"{quoted(name)} marks {counted(int(rows.sum()), 'row')} as training rows."
    if splits.TRAINING_ROWS in options.accept:
        return sheet.noted(Note(splits.TRAINING_ROWS, evidence, serious=True))
    message = (
        f"{evidence} They are left out. If no candidate learned from them, pass "
        f"{option('accept', splits.TRAINING_ROWS)}."
    )
    trained = np.any(list(marked.values()), axis=0)
    return sheet.keep_rows(~trained).noted(Mend(splits.TRAINING_ROWS, message))


def _sliced_by_folds(sheet: Sheet, options: ReadOptions) -> Sheet:
    """Each fold's model learned from the other folds' rows, so only its own rows certify it."""
    columns = columns_like(sheet, options, lambda f: names.is_fold(f) or names.may_number_folds(f))
    if sheet.slices is not None and options.by is not None:
        columns = {options.by: sheet.slices} | columns
    for name, words in columns.items():
        if not splits.names_folds(column := Values.of(name, texts_of(sheet, words))):
            continue
        sheet = set_aside(sheet, name, words, keep=False)
        dependence = Dependence(
            splits.FOLDS,
            f"{quoted(name)} has {column.count:,} folds, whose models learned from each other's "
            "rows.",
            "Keep the rows of one fold.",
        )
        if splits.FOLDS in options.accept:
            return sheet.noted(Note(splits.FOLDS, dependence.evidence, serious=True))
        if sheet.slices is not None and name != options.by:
            return sheet.noted(dependence.fault(f"That does not go with {option('by')}."))
        if not column.follows(_examples(sheet)):
            return sheet.noted(dependence.fault("Some examples are in several folds."))
        mend = dependence.mend(
            "Each fold certifies its own model, and the claim is about their mean."
        )
        sheet = sheet.assuming("no fold's model learned from the rows of that fold")
        return replace(sheet, slices=words, folds=name, dependence=dependence).noted(mend)
    return sheet


def _grouped_by_people(sheet: Sheet, options: ReadOptions) -> Sheet:
    people = []
    columns = columns_like(sheet, options, lambda fold: names.fewest_people(fold) is not None)
    for name, words in columns.items():
        column = Values.of(name, texts_of(sheet, words))
        if names_people(column) and (
            name in sheet.context or not _like_results(column, sheet, options)
        ):
            people.append(column)
            sheet = set_aside(sheet, name, words, keep=True)
    if not people:
        return sheet
    # What differs among the attempts at one example, such as their raters, describes no example.
    example = _examples(sheet)
    first = np.unique(example, return_index=True)[1]
    people = [column.at(first) for column in people if column.follows(example)]
    given = None
    if sheet.groups is not None:
        given = distinct(spelling_keys(texts_of(sheet, sheet.groups[first])))[0]
    person, dependence, notes = grouping(people, given, options.accept)
    if person is None:
        return sheet.noted(*notes)
    nameless = "(none " + pl.Series(np.arange(len(first)) + 1).cast(pl.String) + ")"
    spelled = person.words.gather(np.maximum(person.place, 0)).zip_with(
        pl.Series(person.known), nameless
    )
    grid, groups = sheet.grid.with_words(spelled.gather(example))
    dependence = sheet.dependence or dependence
    return replace(sheet, grid=grid, groups=groups, dependence=dependence).noted(*notes)


def _examples(sheet: Sheet) -> Ints:
    """Each row's example, numbered in order of appearance."""
    if sheet.ids is None:
        return np.arange(sheet.grid.rows)
    return distinct(identities(texts_of(sheet, sheet.ids)))[0].astype(np.intp)


def _like_results(column: Values, sheet: Sheet, options: ReadOptions) -> bool:
    """Whether a column named like ``student`` holds what a candidate's would, as a model's may."""
    if names.is_key(column.fold) or options.scores:
        return False
    if sheet.labels is None or options.cells in ("marks", "losses"):
        words, scale = Lexicon.of(column.words, options.decimal), options.units
        low, high = sorted([scale.worst, scale.best]) if scale else (0, 1)
        return bool(((words.value >= low) & (words.value <= high)).all())
    labels = spelling_keys(texts_of(sheet, sheet.labels)).filter(column.known)
    said = spelling_keys(column.words).gather(column.place[column.known])
    if labels.n_unique() * 2 > len(labels):  # A wrong answer to an open question is seldom a label.
        return bool((said == labels).sum() * 20 > len(said))
    return bool(said.is_in(labels.implode()).sum() * 2 > len(said))
