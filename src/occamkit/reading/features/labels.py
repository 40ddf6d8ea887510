"""The column that a model predicts."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from occamkit.errors import TableError, quoted
from occamkit.notes import Note
from occamkit.numerics.arrays import Ints
from occamkit.reading.classes import (
    class_numbers,
    classes_of,
    is_usual_class,
    lexicon_of,
    missing_words,
    named_as_missing,
    plain_classes,
    taken_as_class,
)
from occamkit.reading.features.column import Label
from occamkit.reading.features.frame import Frame
from occamkit.reading.grid import distinct
from occamkit.reading.lexicon import Lexicon, as_shown, spellings
from occamkit.reading.options import ReadOptions

_MOST_CLASSES = 100
_WHOLE_NUMBER = re.compile("0|-?[1-9][0-9]{0,14}")


class LabelColumn(NamedTuple):
    """The classes in order, and each row's place among them, which is -1 without a label."""

    classes: Sequence[Label]
    numbers: Ints
    notes: tuple[Note, ...] = ()


def read_labels(frame: Frame, index: int, options: ReadOptions) -> LabelColumn:
    """For a fit, which has yet to find the classes."""
    word_of, words = _words(frame, index)
    lexicon = lexicon_of(words, options)
    every_word = np.arange(len(words))
    missing = missing_words(words, lexicon, every_word, options)
    if missing.all():
        raise TableError(f"{_described(frame, index)} is empty.")
    # A class is spelled as most of its rows are, whatever their order.
    in_order = words.arg_sort().to_numpy()
    commonest = in_order[np.argsort(-np.bincount(word_of)[in_order], kind="stable")]
    names, own = classes_of(words, lexicon, commonest[~missing[commonest]], options)
    _check_classes(_described(frame, index), names, lexicon, own, len(word_of))

    classes = _typed(names)
    order = sorted(range(len(classes)), key=classes.__getitem__)
    numbers = class_numbers(words, [names[place] for place in order], options)
    numbers[missing] = -1
    doubtful = [] if options.missing else plain_classes(words, lexicon, every_word)
    return LabelColumn(
        [classes[place] for place in order],
        numbers.astype(np.intp)[word_of],
        tuple(taken_as_class(word) for word in doubtful if not is_usual_class(word)),
    )


def labels_as_stored(
    frame: Frame, index: int, classes: Sequence[Label], options: ReadOptions
) -> LabelColumn:
    """By a model's own classes. A label that its fit cannot have met gets a number beyond them.

    So a word such as "missing" is a class if the model has it, and otherwise is no label.
    """
    word_of, words = _words(frame, index)
    # A file cannot tell the class 1 from 1.0, nor True from true.
    loosely = replace(options, exact_labels=False)
    numbers = class_numbers(words, [str(name) for name in classes], loosely)
    if options.missing:
        numbers[named_as_missing(words, options)] = -1
    if (numbers < 0).all():
        raise TableError(f"{_described(frame, index)} is empty.")
    if options.exact_labels:
        _keep_first_spellings(words, numbers, len(classes))
    return LabelColumn(classes, numbers.astype(np.intp)[word_of])


def _keep_first_spellings(words: pl.Series, numbers: Ints, classes: int) -> None:
    """Among exact labels, a second spelling of a class is another class."""
    first: dict[int, str] = {}
    for place, spelling in enumerate(as_shown(words)):
        number = int(numbers[place])
        if number >= 0 and first.setdefault(number, spelling) != spelling:
            numbers[place] = classes


def _words(frame: Frame, index: int) -> tuple[Ints, pl.Series]:
    return distinct(frame.series(index).cast(pl.String).fill_null(""))


def _described(frame: Frame, index: int) -> str:
    return f"{frame.source}: the label column {quoted(frame.names[index])}"


def _check_classes(
    where: str, names: Sequence[str], lexicon: Lexicon, own: Ints, rows: int
) -> None:
    count = len(names)
    if lexicon.number[own].all():
        has_fractions = (lexicon.value[own] % 1).any()
        if count > (10 if has_fractions else max(20, rows / 5)):
            raise TableError(
                f"{where} is continuous: it has {count:,} different numbers. A model predicts "
                "classes, so cut it into a few ranges first."
            )
    if count > _MOST_CLASSES:
        raise TableError(f"{where} has {count:,} classes, and the limit is {_MOST_CLASSES}.")
    if count == 1:
        raise TableError(f"{where} has only one class, {quoted(names[0])}: nothing to learn.")


def _typed(names: Sequence[str]) -> list[Label]:
    """Classes that are different whole numbers are stored as numbers."""
    plain = spellings(pl.Series(names))
    if plain.is_unique().all() and all(map(_WHOLE_NUMBER.fullmatch, plain)):
        return [int(name) for name in plain]
    return list(names)
