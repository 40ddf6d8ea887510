"""The column that a tree predicts."""

import re
from collections.abc import Mapping

import numpy as np
import polars as pl

from occamkit.errors import TableError, quoted
from occamkit.numerics.arrays import Ints
from occamkit.reading.features.column import Label
from occamkit.reading.features.frame import Frame
from occamkit.reading.grid import distinct
from occamkit.reading.lexicon import Lexicon, among, identities
from occamkit.reading.options import ReadOptions

_MOST_CLASSES = 100


def class_labels(frame: Frame, index: int, options: ReadOptions) -> tuple[list[Label], Ints]:
    """The classes in order, and each row's place among them, which is -1 without a label."""
    where = f"{frame.source}: the label column {quoted(frame.names[index])}"
    word_of, words = distinct(frame.series(index).cast(pl.String).fill_null(""))
    lexicon = Lexicon.of(words, options.decimal, options.exact_labels)
    lower = words.str.strip_chars().str.to_lowercase()
    spared = lower.is_in(["none", "-"] if "+" in lower else ["none"]).to_numpy()
    known = ~lexicon.blank if options.exact_labels else ~lexicon.missing | spared
    if options.missing:
        known = ~lexicon.blank & ~among(words, options.missing)
    first = np.flatnonzero(known)[np.unique(lexicon.key[known], return_index=True)[1]]
    count, values = len(first), lexicon.value[first]
    if count == 0:
        raise TableError(f"{where} is empty.")
    if lexicon.number[first].all() and count > (
        10 if (values % 1).any() else max(20, len(word_of) / 5)
    ):
        raise TableError(
            f"{where} is continuous: it has {count:,} different numbers. A tree predicts classes, "
            "so cut it into a few ranges first."
        )
    if count > _MOST_CLASSES:
        raise TableError(f"{where} has {count:,} classes, and the limit is {_MOST_CLASSES}.")
    texts = identities(words.gather(first)).to_list()
    if count == 1:
        raise TableError(f"{where} has only one class, {quoted(texts[0])}: nothing to learn.")
    whole = all(re.fullmatch(r"0|-?[1-9][0-9]{0,14}", text) for text in texts)
    classes: list[Label] = [int(text) for text in texts] if whole else texts
    order = sorted(range(count), key=lambda n: classes[n])
    number: Mapping[int, int] = {int(lexicon.key[first[n]]): at for at, n in enumerate(order)}
    codes = np.array([number.get(key, -1) for key in lexicon.key.tolist()])
    return [classes[n] for n in order], np.where(known, codes, -1)[word_of]
