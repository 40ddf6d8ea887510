"""A user's family of classifiers, as a list or as a function of the index."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from occamkit.errors import OccamError, raised

Classifier: TypeAlias = Callable[[Any], Any]
Family: TypeAlias = Callable[[int], Classifier] | Sequence[Classifier]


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
