"""The labels that an estimator is fitted on."""

from typing import Any

from numpy.typing import NDArray
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, column_or_1d

from occamkit.errors import OccamError
from occamkit.tables.formats.arrays import array_of, is_missing
from occamkit.tables.formats.frames import native


def labels_of(y: Any) -> NDArray[Any]:
    """scikit-learn's checks, and one for the gaps that its conversion would fill with a class."""
    y = native(y)
    column = column_or_1d(y, warn=True)
    if (missing := is_missing(array_of(y))).any():
        raise OccamError(
            f"y contains NaN or a missing label at position {int(missing.argmax()):,}. Leave that "
            "row out of both X and y."
        )
    labels: NDArray[Any] = check_array(column, ensure_2d=False, dtype=None, input_name="y")
    check_classification_targets(labels)
    return labels
