"""Columns that say which rows a candidate was trained on."""

import numpy as np
import polars as pl

from occamkit.numerics.arrays import Bools
from occamkit.tables import names
from occamkit.tables.lexicon import spelling_keys
from occamkit.tables.signs.values import Values

TRAINING_ROWS, FOLDS = "training-rows", "folds"
ID_PREFIX = r"(?i)^(?:train|test|val|valid|validation|dev)[-_/.]"
_FEW_SPLITS = 20
_SPLIT_NAMES = {"set", "subset", "partition", "part", "phase", "stage", "usage"}
_YES = ["1", "true", "yes", "y", "t"]


def training_rows(column: Values) -> Bools | None:
    """The rows that a column marks as training rows, if it marks others too."""
    if not 1 <= column.count <= _FEW_SPLITS:
        return None
    words = spelling_keys(column.words)
    if column.fold in names.SPLIT_FLAGS and column.is_yes_or_no:
        trained = words.is_in(_YES).to_numpy() != ("test" in column.fold)
    else:
        bare = words.str.replace(r" (?:set|data|split)$", "")
        splits = [None if " " in word else names.split_of(word) for word in bare]
        named = "split" in column.fold or column.fold in _SPLIT_NAMES or names.is_fold(column.fold)
        if not (named or "test" in splits):
            return None
        trained = np.array([split == "train" for split in splits])
    return _if_some(np.append(trained, False)[column.place])


def training_ids(ids: pl.Series) -> Bools | None:
    return _if_some(ids.str.contains(r"(?i)^train[-_/.]").to_numpy())


def _if_some(rows: Bools) -> Bools | None:
    """Where all rows say train, that is only the name of a data set's one part."""
    return rows if rows.any() and not rows.all() else None


def names_folds(column: Values) -> bool:
    if column.count < 2 or column.has_fractions:
        return False
    numbered = column.words.str.contains(r"(?i)^(?:(?:fold|split|cv)[-_ ]?)?\d+(?:\.0)?$").all()
    return names.is_fold(column.fold) or bool(names.may_number_folds(column.fold) and numbered)
