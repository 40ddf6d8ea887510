"""Columns that say which rows a candidate was trained on."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from occamkit.errors import counted, quoted
from occamkit.notes import Note
from occamkit.numerics.arrays import Bools
from occamkit.reading import meanings
from occamkit.reading.lexicon import spelling_keys
from occamkit.reading.signs.values import Values
from occamkit.spelling import option

TRAINING_ROWS = "training-rows"
SEEN_IN_TRAINING = "seen-in-training"
FOLDS = "folds"
ID_PREFIX = r"(?i)^(?:train|test|val|valid|validation|dev)[-_/.]"
# A word that may mark a training row or a fold, whatever its column is called.
MARKS_TRAINING = r"(?i)^\W*train\w*(?: \w+)?\W*$|(?:^|[/\\])train\w*[/\\]"
MARKS_FOLD = r"(?i)^fold[-_ ]?\d+(?:\.rep\d+)?$"
_TRAINING_FOLDER = r"(?i)(?:^|[/\\])train(?:ing)?(?:\d*|_?set)[/\\]"
_OTHER_FOLDER = r"(?i)(?:^|[/\\])(?:test|testing|val|valid|validation|dev)(?:\d*|_?set)[/\\]"
_FEW_SPLITS = 20
_YES = ["1", "true", "yes", "y", "t"]


def training_rows(column: Values) -> Bools | None:
    """The rows that a column marks as training rows, if it marks others too."""
    if not column.count:
        return None
    if column.words.str.contains(_OTHER_FOLDER).any():
        trained = column.words.str.contains(_TRAINING_FOLDER).to_numpy()
    elif column.count > _FEW_SPLITS:
        return None
    elif meanings.is_split_flag(column.plain_name) and column.is_yes_or_no:
        trained = spelling_keys(column.words).is_in(_YES).to_numpy() == (
            "train" in column.plain_name
        )
    else:
        bare = spelling_keys(column.words).str.replace(r" (?:set|data|split)$", "")
        splits = [None if " " in word else meanings.split_of(word) for word in bare]
        # Beside other words, training and dev may be departments.
        by_words = "test" in splits and (all(splits) or "test" in bare)
        if not (meanings.is_split(column.plain_name) or by_words):
            return None
        trained = np.array([split == "train" for split in splits])
    return _if_some(np.append(trained, False)[column.place])


def validation_flag(column: Values) -> Iterator[Note]:
    """Some libraries mark the held-out rows as valid. Other people mark well-formed answers so."""
    if column.plain_name == "is_valid" and column.is_yes_or_no and column.count == 2:
        yield Note(
            TRAINING_ROWS,
            f"{quoted(column.name)} may mark the validation rows. If the candidates learned from "
            "the others, rename it to 'is_validation', and those are left out.",
            serious=True,
        )


def seen_in_training(people: Values, trained: Bools) -> Iterator[Note]:
    """A candidate may know a person's other rows, and so do better than on anyone new."""
    learned, others = (people.place[rows & people.known] for rows in (trained, ~trained))
    if shared := len(np.intersect1d(learned, others)):
        yield Note(
            SEEN_IN_TRAINING,
            f"For {counted(shared, 'value')} of {quoted(people.name)}, some rows trained the "
            f"candidates and others would certify them. Split the rows by {quoted(people.name)}. "
            f"If you will meet only these same ones, pass {option('accept', SEEN_IN_TRAINING)}.",
            serious=True,
        )


def training_ids(ids: pl.Series) -> Bools | None:
    return _if_some(ids.str.contains(r"(?i)^train[-_/.]").to_numpy())


def _if_some(rows: Bools) -> Bools | None:
    """Where all rows say train, that is only the name of a data set's one part."""
    return rows if rows.any() and not rows.all() else None


def names_folds(column: Values) -> bool:
    if column.count < 2 or column.has_fractions:
        return False
    if meanings.is_fold(column.plain_name) or column.words.str.contains(MARKS_FOLD).all():
        return True
    numbered = column.words.str.contains(r"(?i)^(?:(?:fold|split|cv)[-_ ]?)?\d+(?:\.0)?$").all()
    # A skin_fold is a measurement, and is told by its values.
    counts_up = column.numbers is None or np.nanmax(column.numbers) <= column.count
    is_named = meanings.may_number_folds(column.plain_name) and (
        counts_up or "fold" not in column.plain_name
    )
    return bool(is_named and numbered)
