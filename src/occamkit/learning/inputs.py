"""The inputs of some rows, and how a user's classifier is asked about them."""

import hashlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from numbers import Number
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from occamkit.errors import OccamError, raised
from occamkit.learning.answers import one_per_row
from occamkit.learning.family import Classifier
from occamkit.tables.formats.frames import in_order, is_default, is_pandas


@dataclass(frozen=True)
class Inputs:
    """The inputs as the classifiers take them, with any known ``rows`` and pandas ``index``."""

    given: Any
    rows: int | None
    index: Any

    @classmethod
    def of(cls, given: Any, rows: int | None) -> "Inputs":
        indices = (column.index for column in _columns(given) if is_pandas(column))
        return cls(given, rows, next(indices, None))

    def ask(self, classifier: Classifier, name: str) -> NDArray[Any]:
        """Its answer for each row, in the order of the rows."""
        try:
            answers = classifier(self.given)
        except Exception as error:
            raise raised(f"Classifier {name}", error) from error
        what = f"answers of classifier {name}"
        if self.index is not None and is_pandas(answers):
            ordered, note = in_order(answers, f"the {what}", self.index, "the inputs")
            if note and note.code == "by-index" and is_default(answers.index):
                raise OccamError(
                    f"The {what} have the index 0, 1, 2, …, and the inputs have it in another "
                    "order, so they could be matched in two ways. Return an array in the order of "
                    "the inputs."
                )
            answers = ordered
        return one_per_row(answers, self.rows, f"The {what}")

    @contextmanager
    def unchanged(self) -> Iterator[None]:
        """A classifier that changed the inputs would change what all later ones are scored on."""
        before = _fingerprint(self.given)
        yield
        if _fingerprint(self.given) != before:
            raise OccamError(
                "A classifier changed the inputs, and so what the later ones saw. Each must leave "
                "them as they are, or work on a copy."
            )


def apparent_rows(given: Any) -> int | None:
    """The length of the inputs, or of their first column."""
    with suppress(TypeError, IndexError):
        first = _columns(given)[0]
        return int(first.shape[0]) if hasattr(first, "shape") else len(first)
    return None


def _columns(given: Any) -> list[Any]:
    return list(given.values()) if isinstance(given, Mapping) else [given]


def _fingerprint(given: Any) -> bytes:
    digest = hashlib.blake2b()
    for piece in _contents(given):
        digest.update(piece)
    return digest.digest()


def _contents(thing: Any) -> Iterator[bytes]:
    """What arrays, frames and plain containers hold. Other objects are not looked into."""
    if isinstance(thing, str | bytes | Number | None):
        yield repr(thing).encode()
    elif isinstance(thing, np.ndarray) and not thing.dtype.hasobject:
        step = max(2**20 * len(thing) // max(thing.size, 1), 1) if thing.ndim else 1
        rows = np.atleast_1d(thing)
        yield from (rows[start : start + step].tobytes() for start in range(0, len(rows), step))
    elif isinstance(thing, np.ndarray):
        yield from _contents(thing.tolist())
    elif isinstance(thing, list | tuple):
        for item in thing:
            yield from _contents(item)
    elif isinstance(thing, pl.DataFrame):
        yield from _contents(thing.to_dict())
    elif isinstance(thing, pl.Series) or (is_pandas(thing) and thing.ndim == 1):
        yield from _contents(thing.to_numpy())
    elif isinstance(thing, dict) or is_pandas(thing):
        yield from _contents(list(thing.items()))
