"""Columns that say how the rows came to be: training rows, folds, and people.

Each shows a fault in the plain reading, and its remedy too. So the remedy is applied, unless the
user accepts the fault.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from occamkit.errors import Refusal, counted, quoted
from occamkit.notes import Mend, Note
from occamkit.numerics.arrays import Bools, Ints
from occamkit.reading import meanings
from occamkit.reading.dependence import Dependence
from occamkit.reading.grid import distinct
from occamkit.reading.layout.roles import OWN_ID, Sheet
from occamkit.reading.lexicon import ABSENT, Lexicon, identities, spelling_keys
from occamkit.reading.losses.context import columns_like, set_aside, texts_of, versions_of
from occamkit.reading.losses.rounding import without_rounding
from occamkit.reading.options import ReadOptions
from occamkit.reading.signs import splits
from occamkit.reading.signs.people import grouping, names_people
from occamkit.reading.signs.values import Values
from occamkit.spelling import option


def with_structure(sheet: Sheet, options: ReadOptions) -> Sheet:
    sheet = _without_training_rows(sheet.noted(*_moved_questions(sheet, options)), options)
    return _grouped_by_people(_sliced_by_folds(sheet, options), options)


def _moved_questions(sheet: Sheet, options: ReadOptions) -> Iterator[Note]:
    """Candidates that were asked the same questions, but under other ids."""
    for name in columns_like(sheet, options, meanings.is_question).keys() & sheet.versions.keys():
        first, *others = (texts_of(sheet, words) for words in sheet.versions[name])
        for other in others:
            moved = (other != first) & other.is_in(first.implode()) & (other != ABSENT)
            if first.n_unique() * 2 > len(first) and (moved & (first != ABSENT)).sum() > 1:
                message = (
                    f"The candidates have the values of {quoted(name)} under different ids, so the "
                    f"ids would pair the wrong rows. Pass {option('id', name)}."
                )
                yield Note("by-position", message, serious=True)
                return


def _marking(
    sheet: Sheet, options: ReadOptions, wanted: Callable[[str], bool], pattern: str
) -> dict[str, Ints]:
    """The columns with a ``wanted`` name, and those with a word that fits the ``pattern``."""
    marks = sheet.grid.words.str.contains(pattern).to_numpy()
    if sheet.labels is not None and marks[sheet.labels].any():  # There it is a class.
        marks = np.zeros_like(marks)
    unwaived = replace(options, ignore=())
    columns = columns_like(sheet, unwaived, wanted, sheet.grid.count(marks, sheet.columns) > 0)
    columns |= {name: words for name, words in sheet.context.items() if marks[words].any()}
    columns |= {
        n: sheet.context[n]
        for n in sheet.versions
        if n in sheet.context and not meanings.is_asked(n)
    }
    if sheet.slices is not None and options.by is not None:
        columns = {options.by: sheet.slices} | columns
    return columns


def _without_training_rows(sheet: Sheet, options: ReadOptions) -> Sheet:
    """Where each candidate has its own split, only the rows that none learned from count."""
    marked: dict[str, Bools] = {}
    for name, words in _marking(
        sheet, options, meanings.is_split_flag, splits.MARKS_TRAINING
    ).items():
        every = texts_of(sheet, np.concatenate(versions_of(sheet, name, words)))
        if (found := splits.training_rows(Values.of(name, every))) is not None:
            marked[name] = np.asarray(found.reshape(-1, len(words)).any(axis=0))
            sheet = set_aside(sheet, name, words, keep=meanings.is_asked(name))
    if sheet.labels is not None and not marked:
        for name, words in columns_like(sheet, options, "is_valid".__eq__).items():
            sheet = sheet.noted(*splits.validation_flag(Values.of(name, texts_of(sheet, words))))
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
    if trained.all():
        raise Refusal(
            splits.TRAINING_ROWS,
            f"{sheet.grid.source}: by {quoted(name)}, some candidate learned from every row. Give "
            "all of them the same split.",
        )
    naming = columns_like(sheet, options, meanings.may_name_rows)
    naming |= {} if sheet.ids is None else {OWN_ID: sheet.ids}
    if sheet.groups is not None and options.group is not None:
        naming[options.group] = sheet.groups
    sheet = replace(sheet, trained={n: texts_of(sheet, w[trained]) for n, w in naming.items()})
    for other, words in naming.items():
        column = Values.of(other, texts_of(sheet, words))
        if other == options.group or names_people(column):
            sheet = sheet.noted(*splits.seen_in_training(column, trained))
    return sheet.keep_rows(~trained).noted(Mend(splits.TRAINING_ROWS, message))


def _sliced_by_folds(sheet: Sheet, options: ReadOptions) -> Sheet:
    """Each fold's model learned from the other folds' rows, so only its own rows certify it."""

    def is_named(plain_name: str) -> bool:
        return meanings.is_fold(plain_name) or meanings.may_number_folds(plain_name)

    for name, words in _marking(sheet, options, is_named, splits.MARKS_FOLD).items():
        versions = versions_of(sheet, name, words)
        own = [Values.of(name, texts_of(sheet, each)) for each in versions]
        fullest = int(np.argmax([each.known.sum() for each in own]))
        if not splits.names_folds(column := own[fullest]):
            continue
        words = versions[fullest]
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
        if not all(each.follows(column.as_groups()) for each in own):
            said = "The candidates have different folds. Give all of them the same."
            return sheet.noted(Note(splits.FOLDS, f"{dependence.evidence} {said}", serious=True))
        mend = dependence.mend(
            "Each fold certifies its own model, and the claim is about their mean."
        )
        sheet = sheet.assuming("no fold's model learned from the rows of that fold")
        return replace(sheet, slices=words, folds=name, dependence=dependence).noted(mend)
    return sheet


def _grouped_by_people(sheet: Sheet, options: ReadOptions) -> Sheet:
    people = []
    columns = columns_like(
        sheet, options, lambda plain_name: meanings.fewest_people(plain_name) is not None
    )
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
    if meanings.is_key(column.plain_name) or options.scores:
        return False
    if sheet.labels is None or options.cells in ("marks", "losses"):
        words = Lexicon.of(column.words, options.decimal)
        scale = options.units
        low, high = sorted([scale.worst, scale.best]) if scale else (0, 1)
        values = without_rounding(words.value, low, high)
        return bool(((values >= low) & (values <= high)).all())
    labels = spelling_keys(texts_of(sheet, sheet.labels)).filter(column.known)
    said = spelling_keys(column.words).gather(column.place[column.known])
    if labels.n_unique() * 2 > len(labels):  # A wrong answer to an open question is seldom a label.
        return bool((said == labels).sum() * 20 > len(said))
    return bool(said.is_in(labels.implode()).sum() * 2 > len(said))
