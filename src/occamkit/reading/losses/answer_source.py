"""Which class each candidate said, for the measures that tell kinds of mistake apart."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from occamkit.evidence.answers import Answers, AnswerSource
from occamkit.numerics.arrays import Bools, Ints
from occamkit.reading.classes import class_numbers, classes_of
from occamkit.reading.layout.roles import Settled
from occamkit.reading.lexicon import Lexicon
from occamkit.reading.losses.cells import Cells
from occamkit.reading.options import ReadOptions

MOST_CLASSES = 1000


ONLY_MARKS = "its cells are marks, which do not say what a candidate answered"
TOO_MANY = f"it has more than {MOST_CLASSES:,} of them"


def why_no_answers(cells: Cells, repeats: bool) -> str | None:
    """Words that complete "This needs classes, but ...", unless the answers are known."""
    if cells.answers is not None:
        return None
    if cells.kind != "predictions" or cells.sheet.labels is None:
        return ONLY_MARKS
    if cells.any_of:
        return "its labels are lists of accepted answers"
    if repeats:
        return "it repeats an id, and so has no one answer for each example"
    return TOO_MANY if cells.classes > MOST_CLASSES else None


def answers_in(cells: Cells, options: ReadOptions) -> AnswerSource:
    """No cell is looked up until it is asked for."""
    sheet, grid, kept = cells.sheet, cells.sheet.grid, cells.columns
    if cells.answers is not None:
        return AnswerSource.of(cells.answers)
    assert sheet.labels is not None
    known = (sheet.settled or Settled()).named
    classes, number = numbered(
        grid.words, cells.lexicon, sheet.labels, cells.missing, known, options
    )
    labels = number[sheet.labels]

    def blocks(columns: Ints) -> Iterator[Answers]:
        yield Answers(classes, labels, grid.lookup(number, kept[columns]))

    def strays() -> list[str]:
        used = np.unique(grid.lookup(np.arange(len(number), dtype=np.uint32), kept))
        return like_classes(grid.words.gather(used[number[used] == len(classes)]), classes)

    return AnswerSource(classes, blocks, strays)


def like_classes(words: pl.Series, classes: Sequence[str]) -> list[str]:
    """Those of some answers that are numbers if the classes are, and else words as short."""
    known, said = Lexicon.of(pl.Series(list(classes))), Lexicon.of(words)
    alike = said.number if known.number.all() else ~said.number & (~said.prose | known.prose.any())
    return words.filter(alike).str.strip_chars().unique(maintain_order=True).to_list()


def numbered(
    words: pl.Series,
    lexicon: Lexicon,
    labels: Ints,
    missing: Bools,
    known: Sequence[str],
    options: ReadOptions,
) -> tuple[list[str], Ints]:
    """The classes, and each word's number as an answer.

    A class needs no row if it is ``known`` from an earlier table, or is the other one of two.
    """
    classes, own = classes_of(words, lexicon, labels, options)
    if len(classes) == 1 and not known:
        known = _other_class(words, lexicon, int(own[0]), options)
    if known:
        places = class_numbers(pl.Series(list(known)), classes, options)
        classes += [name for name, at in zip(known, places, strict=True) if not 0 <= at < len(own)]
        number = np.minimum(class_numbers(words, classes, options), len(classes)).astype(np.int16)
        number[number < 0] = len(classes)
    else:
        by_key = np.full(int(lexicon.key.max()) + 1, len(classes), np.int16)
        by_key[lexicon.key[own]] = np.arange(len(classes))
        number = by_key[lexicon.key]
    number[missing] = -1
    return classes, number


def _other_class(words: pl.Series, lexicon: Lexicon, only: int, options: ReadOptions) -> list[str]:
    if options.positive is not None:
        return [str(options.positive)]
    if lexicon.value[only] != 0:
        return []
    spelled = words[only].strip().lower()
    return [{"no": "yes", "false": "true", "fail": "pass"}.get(spelled, "1")]
