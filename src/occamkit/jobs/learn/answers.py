"""Labels and answers of any type, as arrays.

They are only ever compared with other arrays. NumPy converts a single value first, which can cut
short a member of an enumeration, or turn a date into a number.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from occamkit.errors import OccamError, counted, raised
from occamkit.numerics.arrays import Bools
from occamkit.reading.formats.arrays import array_of, is_missing, objects

MOST_CLASSES = 1000


def one_per_row(values: Any, rows: int | None, what: str) -> NDArray[Any]:
    """A list, an array, a series or a table of one column, as a plain array."""
    try:
        array = array_of(values)
    except (TypeError, ValueError, ArithmeticError):
        raise OccamError(f"{what} must be one plain value for each row.") from None
    except pl.exceptions.PolarsError as error:  # A lazy frame is only now computed.
        raise raised(f"{what}, when they were read,", error) from error
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1 or rows not in (None, len(array)):
        found = counted(len(array), "value") if array.ndim == 1 else f"the shape {array.shape}"
        raise OccamError(
            f"{what} must have the shape ({'rows' if rows is None else rows},), with one value "
            f"for each row, but have {found}."
        )
    return array


def check_sorts(answers: NDArray[Any], labels: NDArray[Any], name: str) -> None:
    """Text never equals a number, so only the one against only the other is a misreading."""
    if {_sort(answers), _sort(labels)} == {"text", "number"}:
        raise OccamError(
            f"Of the labels and the answers of classifier {name}, only one are text. Give both as "
            "numbers, or both as text."
        )


def agreement(answers: NDArray[Any], labels: NDArray[Any]) -> Bools:
    """Where the answers are right. ``labels`` has one for each row, or one for all."""
    try:
        if object in (answers.dtype, labels.dtype):
            answers, labels = objects(answers), objects(labels)
        return np.asarray(answers == labels, dtype=bool)
    except (TypeError, ValueError) as error:
        raise raised("Comparing a classifier's answers with the labels", error) from None


def _sort(values: NDArray[Any]) -> str:
    if values.dtype.kind in "biuf":
        return "other" if is_missing(values).all() else "number"
    is_text = values.dtype.kind in "UT" or all(isinstance(each, str) for each in values)
    return "text" if is_text else "other"


def distinct(values: NDArray[Any], what: str) -> NDArray[Any]:
    """The classes among some values, in the order in which they appear."""
    firsts: dict[Any, int] = {}
    try:
        for place, value in enumerate(values.tolist()):
            firsts.setdefault(value, place)
    except TypeError:
        raise OccamError(f"Each of the {what} must be one class, such as a word.") from None
    if len(firsts) > MOST_CLASSES:
        raise OccamError(f"There are over {MOST_CLASSES:,} different {what}; they must be classes.")
    return values[list(firsts.values())]


def checked_labels(values: Any, rows: int | None, what: str) -> NDArray[Any]:
    """A copy of the labels, of which none may be missing."""
    labels = one_per_row(values, rows, what).copy()
    if not len(labels):
        raise OccamError("There are no labels, and so no rows to learn from.")
    if (missing := is_missing(labels)).any():
        raise OccamError(
            f"The label at position {int(missing.argmax()):,} is missing. Leave that row out of "
            "both the inputs and the labels."
        )
    return labels


def joined(first: NDArray[Any], second: NDArray[Any]) -> NDArray[Any]:
    """One array after the other, with no value changed to suit the other's type."""
    alike = first.dtype.kind == second.dtype.kind
    return np.concatenate([first, second] if alike else [objects(first), objects(second)])


def side_by_side(columns: Sequence[NDArray[Any]]) -> NDArray[Any]:
    """The columns in one table. Numbers of several types stay numbers, which compare quickly."""
    kinds = {column.dtype.kind for column in columns}
    alike = len(kinds) == 1 or kinds <= set("biuf")
    return np.column_stack(columns if alike else [objects(column) for column in columns])
