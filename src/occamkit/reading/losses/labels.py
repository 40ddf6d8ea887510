"""What the labels say: which rows have one, and which answers it accepts."""

import ast
import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
import polars as pl

from occamkit.errors import TableError, counted, listed, quoted
from occamkit.notes import Note
from occamkit.numerics.arrays import Bools, Ints
from occamkit.reading.grid import encodable
from occamkit.reading.layout.roles import Sheet
from occamkit.reading.lexicon import Lexicon, among, identities
from occamkit.reading.options import ReadOptions
from occamkit.reading.unlabelled import Skipped
from occamkit.spelling import option

# Unlike NA or a dash, these are words that people choose as the name of a class.
_PLAIN_WORDS = {"none", "null", "nil", "missing"}
_FLAGS = {"0", "1", "0.0", "1.0", "True", "False"}
_TELLING_ROWS = 5
_FIRST_ROWS, _FIRST_COLUMNS = 1000, 100


def missing_words(
    sheet: Sheet, lexicon: Lexicon, options: ReadOptions
) -> tuple[Sheet, Bools, tuple[Note, ...]]:
    """Which words mean that a cell is empty, now that some labels may use them as classes."""
    assert sheet.labels is not None
    grid, labels, missing, notes = sheet.grid, sheet.labels, lexicon.missing.copy(), []
    as_compared = str if options.exact_labels else str.lower
    if options.missing:
        named = among(grid.words, options.missing, options.exact_labels)
        return sheet, lexicon.blank | named, ()
    doubtful = labels[missing[labels] & ~lexicon.blank[labels]]
    for word in doubtful[np.unique(lexicon.key[doubtful], return_index=True)[1]].tolist():
        same, text = lexicon.key == lexicon.key[word], grid.words[word].strip()
        uses = grid.count(same, sheet.columns)
        # Programs write NA and its like into whole rows, which must not count as right answers.
        here, users = grid.keep_rows(same[labels]), sheet.columns[uses > 0]
        only_whole_rows = uses.any() and not here.count(~lexicon.missing, users).any()
        among_words = np.isnan(lexicon.value[labels[~lexicon.missing[labels]]]).any()
        known = as_compared(text) in map(as_compared, sheet.known_classes)
        if not (known or (text.lower() in _PLAIN_WORDS and among_words)) and (
            only_whole_rows or not uses.any()
        ):
            continue
        missing[same] = False
        # Such rows count as right wherever a candidate merely echoes the gap.
        echoes = here.count(same, sheet.columns)
        suspect = only_whole_rows or (
            here.rows >= _TELLING_ROWS and text.lower() not in _PLAIN_WORDS
        )
        suspect |= here.rows >= 10 * _TELLING_ROWS and (here.rows + uses - 2 * echoes).min() <= 1
        if known or (text.lower() == "none" and uses.any() and not suspect):
            sheet = sheet.remarked(f"{quoted(text)} is taken as a class.")
            continue
        message = (
            f"The label {quoted(text)} is taken as a class. If it means that a row has no label, "
            f"pass {option('missing', text)}; if it is a class, {option('missing', '')}."
        )
        notes.append(Note("missing-as-class", message, serious=bool(suspect)))
    return sheet, missing, tuple(notes)


def labelled_rows(sheet: Sheet, missing: Bools, options: ReadOptions) -> tuple[Sheet, Skipped]:
    """The rows that have a label, and what is known of the others."""
    assert sheet.labels is not None
    grid, lacking = sheet.grid, missing[sheet.labels]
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
    grid, used = sheet.grid, np.unique(sheet.labels[is_list])
    pairs = [(word, item) for word in used.tolist() for item in _items(grid.words[word])]
    # A list of flags marks the class by its place, and would accept both 0 and 1.
    if not pairs or (len(pairs) > len(used) and {item for _, item in pairs} <= _FLAGS):
        return None
    owners, items = zip(*pairs, strict=True)
    every = Lexicon.of(
        pl.concat([grid.words, pl.Series(items)]), options.decimal, options.exact_labels
    )
    key, span = every.key.astype(np.int64), int(every.key.max()) + 1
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
