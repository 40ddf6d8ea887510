"""The labels and groups that an estimator is fitted on."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, column_or_1d

from occamkit.errors import OccamError
from occamkit.notes import Note
from occamkit.reading.formats.arrays import array_of, is_missing
from occamkit.reading.formats.frames import is_pandas, is_reordered, native


def labels_of(y: Any) -> NDArray[Any]:
    """scikit-learn's checks, and one for the gaps that its conversion would fill with a class."""
    y = native(y)
    if _are_few_class_numbers(y):
        return np.asarray(y)
    column = column_or_1d(y, warn=True)
    _refuse_gaps(y, "y contains NaN or a missing label", "both X and y")
    labels: NDArray[Any] = check_array(column, ensure_2d=False, dtype=None, input_name="y")
    check_classification_targets(labels)
    return labels


def _are_few_class_numbers(y: Any) -> bool:
    """Such labels pass every check, and the checks take a twentieth of a small fit."""
    if type(y) is not np.ndarray or y.ndim != 1 or y.dtype.kind not in "iub" or not len(y):
        return False
    return int(y.max()) - int(y.min()) + 1 < len(y) / 2


def groups_of(groups: Any) -> NDArray[Any]:
    """Each row's group. Equal values, such as 1 and 1.0, come out as one and the same."""
    groups = native(groups)
    if np.shape(groups)[1:] not in ((), (1,)):
        raise OccamError(f"groups must be one column, but has the shape {np.shape(groups)}.")
    _refuse_gaps(groups, "groups contains NaN or a missing group", "X, y and groups")
    try:
        distinct, places = np.unique(np.ravel(np.asarray(groups)), return_inverse=True)
    except TypeError:
        raise OccamError("groups mixes types. Give all of them as text, or as numbers.") from None
    found: NDArray[Any] = distinct[places]
    return found


def _refuse_gaps(values: Any, fault: str, where: str) -> None:
    if (missing := is_missing(array_of(values))).any():
        raise OccamError(
            f"{fault} at position {int(missing.argmax()):,}. Leave that row out of {where}."
        )


def order_doubts(**given: Any) -> tuple[Note, ...]:
    """scikit-learn matches rows by position, even where their pandas indexes say otherwise."""
    indexes = [(name, each.index) for name, each in given.items() if is_pandas(each)]
    return tuple(
        Note(
            "by-position",
            f"The index of {name} has the rows of {first} in another order, but rows are matched "
            "by position. If the indexes are right, call .sort_index() on each. If the positions "
            "are, call .reset_index(drop=True).",
            serious=True,
        )
        for first, index in indexes[:1]
        for name, own in indexes[1:]
        if not own.equals(index) and is_reordered(own, index)
    )
