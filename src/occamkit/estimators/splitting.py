"""The rows of a search, split into a part that fits and a part that certifies."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl
from sklearn.model_selection import GroupShuffleSplit, ShuffleSplit
from sklearn.utils import _safe_indexing, indexable  # Both are documented as public.

from occamkit.estimators.fitting import FitInputs
from occamkit.estimators.labels import groups_of, labels_of, order_doubts
from occamkit.estimators.rows import InspectedRows, column_named, inspected
from occamkit.evidence.answers import Answers, AnswerSource
from occamkit.notes import Note, cleared
from occamkit.numerics.arrays import Ints
from occamkit.reading.losses.answer_source import MOST_CLASSES, TOO_MANY
from occamkit.reading.losses.outcomes import Outcomes
from occamkit.reading.options import ReadOptions
from occamkit.reading.signs.labels import markers_among


@dataclass(frozen=True)
class SearchRows:
    """All rows, with the numbers of those that fit (``train``) and that certify (``test``).

    ``truth`` is each label's place among the sorted ``classes``.
    """

    X: Any
    y: Any
    classes: Any
    truth: Ints
    found: InspectedRows
    notes: tuple[Note, ...]
    train: Ints
    test: Ints

    def fit_inputs(self) -> FitInputs:
        groups = self.found.groups
        return FitInputs(
            X=_safe_indexing(self.X, self.train),
            y=self.y[self.train],
            groups=None if groups is None else groups[self.train],
            X_test=_safe_indexing(self.X, self.test),
            classes=self.classes,
        )

    def outcomes(self, by_name: dict[str, Ints], reading: ReadOptions) -> Outcomes:
        """The table to select from, given each setting's answers on the certifying rows."""
        classes = [str(each) for each in self.classes.tolist()]
        answers = Answers(classes, self.truth[self.test], np.column_stack(list(by_name.values())))
        groups = None
        if self.found.groups is not None:
            groups = pl.Series([str(group) for group in self.found.groups[self.test]])
        return Outcomes(
            source="the certifying part",
            names=list(by_name),
            rows=len(self.test),
            losses=answers.predictions != answers.labels[:, None],
            groups=groups,
            cells="predictions",
            right_or_wrong=True,
            classes=max(len(classes), 2),
            answer_source=AnswerSource.of(answers) if len(classes) <= MOST_CLASSES else None,
            why_no_answers=TOO_MANY,
            options=replace(reading, positive=self._positive_name(reading.positive)),
            places=np.arange(len(by_name)),
            notes=self.notes,
            named=True,
            is_grid=True,
            class_rows=np.bincount(self.truth),
            dependence=self.found.dependence,
            assumes=self.found.assumes,
            context={cells.name: cells.gather(self.test) for cells in self.found.times},
            reading=(
                f"Fitted on {len(self.train):,} rows, and compared on {len(self.test):,} others."
            ),
        )

    def class_named(self, name: str | None) -> Any:
        """The class whose text this is, or None."""
        return next((each for each in self.classes.tolist() if str(each) == name), None)

    def _positive_name(self, positive: Any) -> str | None:
        """The text of the positive class, which is found by its value."""
        classes = self.classes.tolist()
        if positive is None and len(classes) == 2 and 1 in classes:
            positive = 1  # As in scikit-learn.
        if positive is None:
            return None
        return str(next((each for each in classes if each == positive), positive)) or None


def split_rows(
    X: Any, y: Any, groups: Any, accept: Sequence[str], test_size: float, random_state: Any
) -> SearchRows:
    """Check the rows and split them. Any refusal comes now, before the wait for the fits."""
    if isinstance(groups, str):
        groups = column_named(X, groups)
    doubts = order_doubts(X=X, y=y, groups=groups)
    X, y, groups = indexable(X, labels_of(y), None if groups is None else groups_of(groups))
    classes, truth = np.unique(y, return_inverse=True)
    found = inspected(X, truth, groups, accept)
    notes = (*doubts, *markers_among(classes.tolist()), *found.notes)
    cleared(notes, accept)

    # Not stratified: the certifying rows must be independent draws, whatever their labels.
    splitter = ShuffleSplit if found.groups is None else GroupShuffleSplit
    split = splitter(1, test_size=test_size, random_state=random_state)
    train, test = next(split.split(X, groups=found.groups))
    return SearchRows(X, y, classes, truth, found, notes, train, test)
