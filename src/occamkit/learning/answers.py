"""Labels and answers of any type, as arrays.

They are only ever compared with other arrays. NumPy converts a single value first, which can cut
short a member of an enumeration, or turn a date into a number.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from occamkit.errors import OccamError, counted, raised
from occamkit.numerics.arrays import Bools

MOST_CLASSES = 1000


def one_per_row(values: Any, rows: int | None, what: str) -> NDArray[Any]:
    """A list, an array, a series or a table of one column, as a plain array."""
    try:
        array = np.asarray(values)
    except (TypeError, ValueError):
        raise OccamError(f"{what} must be one plain value for each row.") from None
    if array.dtype.kind in "SU" and isinstance(values, list | tuple):
        array = np.array(values, dtype=object)  # NumPy has made text of whatever was not.
    if np.ma.is_masked(values):
        array = np.where(np.ma.getmaskarray(values), np.array(None), array)
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1 or rows not in (None, len(array)):
        found = counted(len(array), "value") if array.ndim == 1 else f"the shape {array.shape}"
        raise OccamError(
            f"{what} must have the shape ({'rows' if rows is None else rows},), with one value "
            f"for each row, but have {found}."
        )
    if array.dtype == object and not set(map(type, array)) <= {str, bool, int}:
        array = np.where([_is_gap(each) for each in array], np.array(None), array)
    return array


def _is_gap(value: Any) -> bool:
    """NaN is not equal to itself, and pandas' NA does not know whether it is."""
    return not isinstance(value, np.ndarray) and str(value == value) != "True"


def is_missing(values: NDArray[Any]) -> Bools:
    return np.asarray(values == np.array(None) if values.dtype == object else values != values)


def check_sorts(answers: NDArray[Any], labels: NDArray[Any], name: str) -> None:
    """Text never equals a number, so that would be a misreading."""
    if {_sort(answers), _sort(labels)} == {"text", "number"}:
        raise OccamError(
            f"Of the labels and the answers of classifier {name}, only one are text. Give both as "
            "numbers, or both as text."
        )


def agreement(answers: NDArray[Any], labels: NDArray[Any], name: str) -> Bools:
    """Where the answers are right. ``labels`` has one for each row, or one for all."""
    try:
        return np.asarray(answers == labels, dtype=bool)
    except (TypeError, ValueError) as error:
        raise raised(f"Comparing the answers of classifier {name} with the labels", error) from None


def _sort(values: NDArray[Any]) -> str:
    if values.dtype.kind in "biuf":
        return "number"
    return "text" if isinstance(values[0], str) else "other"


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
    return np.concatenate([first, second], dtype=None if alike else object)
