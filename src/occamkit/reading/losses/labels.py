"""What the labels say: which rows have one, and which answers it accepts."""

import ast
import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from occamkit.errors import TableError, counted, listed, quoted
from occamkit.notes import Note
from occamkit.numerics.arrays import Bools, Ints
from occamkit.reading.classes import (
    doubtful_labels,
    find_class,
    is_plain_word,
    is_usual_class,
    lexicon_of,
    missing_words,
    plain_classes,
    taken_as_class,
)
from occamkit.reading.grid import encodable
from occamkit.reading.layout.roles import Sheet
from occamkit.reading.lexicon import Lexicon, identities
from occamkit.reading.options import ReadOptions
from occamkit.reading.unlabelled import Skipped
from occamkit.spelling import option

_FLAGS = {"0", "1", "0.0", "1.0", "True", "False"}
_TELLING_ROWS = 5
_FIRST_ROWS, _FIRST_COLUMNS = 1000, 100


class _Usage(NamedTuple):
    """How the candidates use a label such as NA.

    Programs write NA and its like into whole rows, which must not count as right answers. With
    ``only_whole_rows``, those that say it on its rows say nothing else there. With ``echoed``, it
    has many rows, and some candidate says it on just those.
    """

    rows: int
    answered: bool
    only_whole_rows: bool
    echoed: bool

    @property
    def like_a_class(self) -> bool:
        return self.answered and not self.only_whole_rows


def _usage(sheet: Sheet, lexicon: Lexicon, word: int) -> _Usage:
    assert sheet.labels is not None
    same = lexicon.key == lexicon.key[word]
    uses = sheet.grid.count(same, sheet.columns)
    own_rows = sheet.grid.keep_rows(same[sheet.labels])
    says_more = own_rows.count(~lexicon.missing, sheet.columns[uses > 0]).any()
    differences = own_rows.rows + uses - 2 * own_rows.count(same, sheet.columns)
    return _Usage(
        rows=own_rows.rows,
        answered=bool(uses.any()),
        only_whole_rows=bool(uses.any() and not says_more),
        echoed=bool(own_rows.rows >= 10 * _TELLING_ROWS and differences.min() <= 1),
    )


def missing_in(
    sheet: Sheet, lexicon: Lexicon, options: ReadOptions
) -> tuple[Sheet, Bools, tuple[Note, ...]]:
    """Which words mean that a cell is empty, with what the candidates' answers add to that.

    A label such as NA is a class too if they predict it as they predict the other classes.
    """
    assert sheet.labels is not None
    words, labels = sheet.grid.words, sheet.labels
    classes = list(sheet.known_classes)
    notes = []
    doubtful = [] if options.missing else doubtful_labels(lexicon, labels).tolist()
    plain = plain_classes(words, lexicon, labels) if doubtful else []
    for word in doubtful:
        text = words[word].strip()
        usage = _usage(sheet, lexicon, word)
        is_known = find_class(text, sheet.known_classes, options) is not None
        if not (is_known or text in plain or usage.like_a_class):
            continue
        classes.append(text)
        is_odd = text not in plain and not is_plain_word(text)
        suspect = usage.only_whole_rows or usage.echoed or (is_odd and usage.rows >= _TELLING_ROWS)
        is_usual = is_usual_class(text) and not is_odd
        if is_known or (is_usual and usage.answered and not suspect):
            sheet = sheet.remarked(f"{quoted(text)} is taken as a class.")
        else:
            notes.append(taken_as_class(text, serious=suspect))
    return sheet, missing_words(words, lexicon, labels, options, classes), tuple(notes)


def labelled_rows(sheet: Sheet, missing: Bools, options: ReadOptions) -> tuple[Sheet, Skipped]:
    """The rows that have a label, and what is known of the others."""
    assert sheet.labels is not None
    grid = sheet.grid
    lacking = missing[sheet.labels]
    if lacking.all():
        raise TableError(f"{grid.source}: no row has a label.")
    if not lacking.any():
        return sheet, Skipped()
    words = set(grid.words.gather(np.unique(sheet.labels[lacking])).str.strip_chars()) - {""}
    skipped = Skipped(int(lacking.sum()), grid.place(int(lacking.argmax())), tuple(sorted(words)))
    if sheet.slices is not None:
        every = identities(grid.words.gather(sheet.slices))
        if emptied := sorted(set(every.filter(lacking)) - set(every.filter(~lacking)) - {""}):
            raise TableError(f"{grid.source}: no row of the slice {listed(emptied)} has a label.")
    labels = grid.words.gather(np.unique(sheet.labels[~lacking]))
    notes = skipped_notes(skipped, grid.rows - skipped.rows, labels.unique().to_list(), options)
    return replace(sheet.keep_rows(~lacking), notes=(*sheet.notes, *notes)), skipped


def skipped_notes(
    skipped: Skipped, kept: int, classes: Sequence[str], options: ReadOptions
) -> list[Note]:
    if len(classes) == 1 and skipped.rows * 20 >= kept and not (skipped.words or options.missing):
        said = (
            f"All the labels are the same, and {counted(skipped.rows, 'row')} without one were "
            f"skipped, the first at {skipped.place}. If no label means the other class, fill it in."
        )
        return [Note("unlabelled", said, serious=True)]
    advice = (
        f"If it means none, pass {' '.join(option('missing', word) for word in skipped.words)}. If "
        f"it is a class, pass {option('missing', '')}."
    )
    return skipped.notes(kept, classes, "" if options.missing else advice)


def merged_labels(labels: pl.Series, key: Ints) -> list[Note]:
    """Merging two real classes would hide every confusion between them, so say when it may have."""
    used = labels.arg_unique().to_numpy()
    keys, counts = np.unique(key[used], return_counts=True)
    for shared in keys[counts > 1][:100]:
        texts = labels.gather(used[key[used] == shared]).str.strip_chars().str.normalize("NFC")
        if texts.str.replace(r"^(-?\d+)[.,]0+$", "$1").n_unique() > 1:
            # Careless letter case is common. 1.1 beside 1.10 is more likely a version or a code.
            numbers = bool(texts.str.contains(r"^\d[\d.]*$").all())
            message = (
                f"The labels {listed(texts.to_list())} were read as one class. If they are "
                f"different classes, pass {option('exact_labels', True)}."
            )
            return [Note("merged-labels", message, serious=numbers)]
    return []


def look_like_lists(words: pl.Series) -> Bools:
    return words.str.contains(r"(?s)^\[.*\]$").to_numpy()


def accepted_answers(sheet: Sheet, is_list: Bools, options: ReadOptions) -> Bools | None:
    """Where labels are lists, the cells that hold one of their row's answers."""
    assert sheet.labels is not None
    grid = sheet.grid
    used = np.unique(sheet.labels[is_list])
    pairs = [(word, item) for word in used.tolist() for item in _items(grid.words[word])]
    # A list of flags marks the class by its place, and would accept both 0 and 1.
    if not pairs or (len(pairs) > len(used) and {item for _, item in pairs} <= _FLAGS):
        return None
    owners, items = zip(*pairs, strict=True)
    every = lexicon_of(pl.concat([grid.words, pl.Series(items)]), options)
    key = every.key.astype(np.int64)
    span = int(every.key.max()) + 1
    accepted = (np.array(owners) * span + key[len(grid.words) :])[~every.blank[len(grid.words) :]]
    rows = sheet.labels.astype(np.int64)[:, None] * span
    return np.isin(rows + grid.lookup(key[: len(grid.words)], sheet.columns), accepted)


def several_answers(sheet: Sheet, columns: Ints) -> list[Note]:
    """Warn where a cell names all of its label's list, as if every part were required."""
    assert sheet.labels is not None
    grid = sheet.grid
    lists = [set(_items(text)) for text in grid.words.gather(sheet.labels[:_FIRST_ROWS])]
    for j in columns[:_FIRST_COLUMNS].tolist():
        for row, (items, cell) in enumerate(zip(lists, grid.cells(j), strict=False)):
            if (
                len(items) > 1
                and cell not in items
                and set(re.split(r"\s*[,;|]\s*", cell)) == items
            ):
                message = (
                    f"{grid.place(row, j)} gives all the answers in its label's list. If all are "
                    "required, write each label as one text, as the predictions are written."
                )
                return [Note("several-answers", message, serious=True)]
    return []


def _items(text: str) -> list[str]:
    """The plain values in a list as JSON or Python writes it. Other text has none."""
    for parse in json.loads, ast.literal_eval:
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            items = parse(text)
            if isinstance(items, list) and all(isinstance(x, str | int | float) for x in items):
                return [encodable(str(item)) for item in items]
    return []
