"""Which labels are classes, which mean that a row has none, and which class a word names.

Every job that reads labels from a table asks here, so that all of them see the same classes. Two
words are one class if they have the same key in a ``Lexicon``.
"""

from collections.abc import Sequence

import numpy as np
import polars as pl

from occamkit.errors import TableError, listed, quoted
from occamkit.notes import Note
from occamkit.numerics.arrays import Bools, Ints
from occamkit.reading.lexicon import Lexicon, as_shown, spellings
from occamkit.reading.options import ReadOptions
from occamkit.spelling import option

# Unlike NA or a question mark, these are words that people choose as the name of a class.
_PLAIN_WORDS = ("none", "null", "nil", "missing")


def lexicon_of(words: pl.Series, options: ReadOptions) -> Lexicon:
    """The words' meanings, with the user's say on decimal marks and on exact labels."""
    return Lexicon.of(words, options.decimal, options.exact_labels)


def missing_words(
    words: pl.Series,
    lexicon: Lexicon,
    labels: Ints,
    options: ReadOptions,
    known: Sequence[str] = (),
) -> Bools:
    """Which words stand for an empty cell, where ``labels`` are the word numbers of the labels.

    If the user names such words, those are all. Otherwise they are NA and its like, except those
    that are ``known`` to be classes, and those that the other labels show to be.

    >>> words, options = pl.Series(["ok", "missing", "NA", ""]), ReadOptions()
    >>> missing_words(words, lexicon_of(words, options), np.arange(4), options).tolist()
    [False, False, True, True]
    """
    missing = _missing_unless_a_class(words, lexicon, options)
    doubtful = missing & ~lexicon.blank
    if options.missing or not doubtful.any():
        return missing
    classes = [*known, *plain_classes(words, lexicon, labels)]
    missing[doubtful] = class_numbers(words.filter(doubtful), classes, options) < 0
    return missing


def _missing_unless_a_class(words: pl.Series, lexicon: Lexicon, options: ReadOptions) -> Bools:
    if options.missing:
        return lexicon.blank | named_as_missing(words, options)
    return lexicon.missing.copy()


def named_as_missing(words: pl.Series, options: ReadOptions) -> Bools:
    """The words that the user gave for an empty cell. -100.0 is -100, even among exact labels."""
    given = pl.Series(list(options.missing), dtype=pl.String)
    every = pl.concat([given, words.rename("")]).str.strip_chars()
    if not options.exact_labels:
        every = every.str.to_lowercase()
    every = every.str.replace(r"^(-?\d+)[.,]0+$", "$1")
    return every[len(given) :].is_in(every[: len(given)].implode()).to_numpy()


def doubtful_labels(lexicon: Lexicon, labels: Ints) -> Ints:
    """A word number for each label that is spelled like a missing value, but is not empty."""
    return one_word_each(lexicon, labels[lexicon.missing[labels] & ~lexicon.blank[labels]])


def plain_classes(words: pl.Series, lexicon: Lexicon, labels: Ints) -> list[str]:
    """The doubtful labels that fit the others: "missing" beside words, and "-" beside "+"."""
    doubtful = words.gather(doubtful_labels(lexicon, labels)).str.strip_chars()
    if doubtful.is_empty():
        return []
    others = np.unique(labels[~lexicon.missing[labels]])
    fitting: list[str] = []
    if np.isnan(lexicon.value[others]).any():
        fitting += _PLAIN_WORDS
    if "+" in words.gather(others).str.strip_chars():
        fitting.append("-")
    return [word for word in doubtful if word.lower() in fitting]


def is_plain_word(word: str) -> bool:
    """Whether a word for a missing value is also one that people would name a class by."""
    return word.lower() in _PLAIN_WORDS


def is_usual_class(word: str) -> bool:
    """Whether a word that fits the other labels is so often a class that it needs no warning."""
    return word.lower() in ("none", "-")


def taken_as_class(word: str, serious: bool = False) -> Note:
    """The warning that a doubtful label was read as a class."""
    message = (
        f"The label {quoted(word)} is taken as a class. If it means that a row has no label, "
        f"pass {option('missing', word)}; if it is a class, {option('missing', '')}."
    )
    return Note("missing-as-class", message, serious=serious)


def one_word_each(lexicon: Lexicon, labels: Ints) -> Ints:
    """The first spelling of each class among some labels, as a word number."""
    return labels[np.unique(lexicon.key[labels], return_index=True)[1]]


def classes_of(
    words: pl.Series, lexicon: Lexicon, labels: Ints, options: ReadOptions
) -> tuple[list[str], Ints]:
    """The classes among some labels, none of them missing, and a word number for each.

    They are in order of value where labels have one, as 0 and 1 or no and yes do, else of spelling.
    """
    own = one_word_each(lexicon, labels)
    if np.isfinite(lexicon.value[own]).all():
        own = own[np.argsort(lexicon.value[own], kind="stable")]
    spell = as_shown if options.exact_labels else spellings
    return spell(words.gather(own)).to_list(), own


def class_numbers(words: pl.Series, classes: Sequence[str], options: ReadOptions) -> Ints:
    """Each word's place among the classes. Other answers get numbers beyond, and none gets -1.

    Classes such as c and C, which would be read as one, are told apart by their spelling.

    >>> class_numbers(pl.Series(["1.0", "C", "c", "NA"]), ["1", "c", "C"], ReadOptions()).tolist()
    [0, 2, 1, -1]
    """
    count = len(classes)
    names = pl.Series(list(classes), dtype=pl.String)
    every = pl.concat([names, words.rename("")])
    lexicon = lexicon_of(every, options)
    class_keys, word_keys = lexicon.key[:count], lexicon.key[count:]
    is_shared = np.bincount(class_keys, minlength=int(lexicon.key.max(initial=0)) + 1) > 1

    by_key = np.arange(len(is_shared), dtype=np.int32) + count
    alone = np.flatnonzero(~is_shared[class_keys])
    by_key[class_keys[alone]] = alone
    numbers = by_key[word_keys]
    for place in np.flatnonzero(is_shared[word_keys]).tolist():
        if (number := _spelled_alike(words[place], names)) is not None:
            numbers[place] = number
    is_missing = _missing_unless_a_class(every, lexicon, options)[count:]
    numbers[is_missing & (numbers >= count)] = -1
    return numbers


def _spelled_alike(word: str, names: pl.Series) -> int | None:
    """The place of the name with this very spelling, or else with all of it but a float's .0."""
    if word in names:
        return names.index_of(word)
    for spell in as_shown, spellings:
        if (place := spell(names).index_of(spell(pl.Series([word]))[0])) is not None:
            return place
    return None


def find_class(name: object, classes: Sequence[str], options: ReadOptions) -> int | None:
    """The place of the class that a word names, if it names one."""
    number = int(class_numbers(pl.Series([str(name)]), classes, options)[0])
    return number if 0 <= number < len(classes) else None


def class_named(name: object, classes: Sequence[str], options: ReadOptions, given_as: str) -> int:
    """The same for a word that must name one. ``given_as`` starts the error: "--positive is"."""
    number = find_class(name, classes, options)
    if number is None:
        raise TableError(
            f"{given_as} {quoted(name)}, but the classes are {listed(classes, most=10)}."
        )
    return number
