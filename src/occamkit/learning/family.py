"""A user's classifiers, called with care: every failure names the classifier."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from occamkit.errors import OccamError, counted, raised
from occamkit.numerics.arrays import Bools

Classifier: TypeAlias = Callable[[Any], Any]
Family: TypeAlias = Callable[[int], Classifier] | Sequence[Classifier]

MOST_CLASSES = 1000


def size_of(family: object) -> int | None:
    """How many classifiers a list holds. A function of the index has no end."""
    if callable(family):
        return None
    if isinstance(family, str) or not (isinstance(family, Sequence) and family):
        raise OccamError(
            "The family must be a function from an index to a classifier, or a list of "
            "classifiers that is not empty."
        )
    return len(family)


def member(family: Family, index: int) -> Classifier:
    try:
        classifier = family(index) if callable(family) else family[index]
    except Exception as error:
        raise raised(f"The family, asked for classifier {index:,},", error) from error
    if not callable(classifier):
        raise OccamError(
            f"Classifier {index:,} must be a function from inputs to answers, but is of the type "
            f"{type(classifier).__name__}."
        )
    return classifier


def answers_of(classifier: Classifier, name: str, inputs: Any, rows: int | None) -> NDArray[Any]:
    """Its answer for each row. ``rows`` is how many those must be, if that is known."""
    try:
        answers = classifier(inputs)
    except Exception as error:
        raise raised(f"Classifier {name}", error) from error
    return one_per_row(answers, rows, f"The answers of classifier {name}")


def one_per_row(values: Any, rows: int | None, what: str) -> NDArray[Any]:
    """A list, an array, a series or a table of one column, as a plain array."""
    try:
        array = np.asarray(values)
    except (TypeError, ValueError):
        raise OccamError(f"{what} must be one plain value for each row.") from None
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
    return array


def check_sorts(answers: NDArray[Any], labels: NDArray[Any], name: str) -> None:
    """Text never equals a number, so that would be a misreading."""
    if {_sort(answers), _sort(labels)} == {"text", "number"}:
        raise OccamError(
            f"Of the labels and the answers of classifier {name}, only one are text. Give both as "
            "numbers, or both as text."
        )


def agreement(answers: NDArray[Any], labels: NDArray[Any], name: str) -> Bools:
    """Where the answers are right."""
    check_sorts(answers, labels, name)
    try:
        return np.asarray(answers == labels, dtype=bool)
    except (TypeError, ValueError) as error:
        raise raised(f"Comparing the answers of classifier {name} with the labels", error) from None


def _sort(values: NDArray[Any]) -> str:
    if values.dtype.kind in "biuf":
        return "number"
    return "text" if isinstance(values[0], str) else "other"


def classes_of(labels: NDArray[Any]) -> list[Any]:
    """The distinct labels, in the order in which they appear."""
    values = labels.tolist()
    try:
        classes = list(dict.fromkeys(values))
    except TypeError:
        raise OccamError("Each label must be one class, such as a number or a word.") from None
    for label in classes:
        # NaN and pandas' NA are not equal to themselves.
        if label is None or str(label == label) != "True":
            raise OccamError(
                f"The label at position {values.index(label):,} is missing. Leave that row out of "
                "both the inputs and the labels."
            )
    if len(classes) > MOST_CLASSES:
        raise OccamError(f"There are over {MOST_CLASSES:,} different labels; they must be classes.")
    return classes
