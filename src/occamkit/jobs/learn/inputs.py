"""The inputs of some rows, and how a user's classifier is asked about them."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from numpy.typing import NDArray

from occamkit.errors import OccamError, raised
from occamkit.jobs.learn.answers import one_per_row
from occamkit.jobs.learn.family import Classifier
from occamkit.reading.formats.copies import copy_of
from occamkit.reading.formats.frames import is_default, is_pandas, is_reordered


@dataclass(frozen=True)
class Inputs:
    """The inputs as the classifiers take them, with any known ``rows`` and pandas ``index``.

    Where nothing is certified, one may be ``trusting``: answers of unclear order are then taken
    as they come.
    """

    given: Any
    rows: int | None
    index: Any
    trusting: bool = False

    @classmethod
    def of(cls, given: Any, rows: int | None, *, trusting: bool = False) -> "Inputs":
        indexed = (part for part in _parts(given).values() if is_pandas(part))
        index = next((part.index for part in indexed if rows in (None, len(part))), None)
        return cls(given, rows, index, trusting)

    def copy(self) -> "Inputs":
        return replace(self, given=copy_of(self.given))

    def ask(self, classifier: Classifier, name: str) -> NDArray[Any]:
        """Its answer for each row, in the order of the rows."""
        try:
            answers = classifier(self.given)
        except Exception as error:
            raise raised(f"Classifier {name}", error) from error
        what = f"The answers of classifier {name}"
        if is_pandas(answers) and self.rows in (None, len(answers)):
            answers = self._in_order(answers, what)
        return one_per_row(answers, self.rows, what)

    def _in_order(self, answers: Any, what: str) -> Any:
        """Their index must name the inputs' rows, or only count. Another may hide a new order."""
        own, index = answers.index, self.index
        if index is not None and own.equals(index):
            return answers
        names_rows = index is not None and is_reordered(own, index)
        if names_rows != is_default(own):
            return answers.reindex(index) if names_rows else answers
        if self.trusting:
            return answers
        fault = (
            "have the index 0, 1, 2, …, and the inputs have it in another order, so they could be "
            "matched in two ways"
            if names_rows
            else "have an index that does not tell which row of the inputs each is for"
        )
        raise OccamError(f"{what} {fault}. Return an array in the order of the inputs.")


def lengths(given: Any) -> dict[Any, int]:
    """Whatever might be the number of rows, by the part of the inputs that is so long."""
    found = {}
    for key, part in _parts(given).items():
        with suppress(TypeError, IndexError):
            found[key] = int(part.shape[0]) if hasattr(part, "shape") else len(part)
    return found


def _parts(given: Any) -> dict[Any, Any]:
    """The columns of a mapping. Or else the whole, and the first item if that may be a column."""
    if isinstance(given, Mapping):
        return {("column", key): column for key, column in given.items()}
    first = given[0] if isinstance(given, list | tuple) and given else None
    return {"whole": given, "first": first if hasattr(first, "shape") else None}
