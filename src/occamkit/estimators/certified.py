"""What the classifiers that carry a certificate share, for scikit-learn."""

import os
import warnings
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from occamkit.errors import OccamError
from occamkit.estimators.labels import labels_of, order_doubts
from occamkit.keywords import from_keywords
from occamkit.models.applying import columns_for, notes_of
from occamkit.models.data import Data
from occamkit.models.fit import SearchLimits, fit
from occamkit.models.gathering import with_columns
from occamkit.models.kinds import kind_of
from occamkit.models.model import Model
from occamkit.models.options import FitOptions
from occamkit.models.roles import broken_down, grouped
from occamkit.models.storing import save_model
from occamkit.notes import mends
from occamkit.numerics.arrays import floats
from occamkit.reading.features.column import Column
from occamkit.reading.features.frame import Frame, frame_of
from occamkit.reading.formats.frames import native
from occamkit.reading.formats.in_memory import plain, series_of
from occamkit.reading.options import DataOptions
from occamkit.reading.signs.inputs import index_columns
from occamkit.reading.signs.labels import markers_among
from occamkit.report.model import verdict
from occamkit.workers import connected


class CertifiedClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Reads rows, fits a model under the options among its parameters, and applies it."""

    _model: Model
    _by_name: bool

    def fit(self, X: Any, y: Any, groups: Any = None, by: Any = None, **unsupported: Any) -> Self:
        """With ``groups``, whole groups certify, and the bounds are about an average group.

        With ``by``, each of its values is certified too, and the gaps between them. Both are a
        value for each row, or the name of a column of ``X``. That of ``by`` stays a feature.
        """
        if given := [name for name, value in unsupported.items() if value is not None]:
            raise OccamError(
                f"fit does not take {given[0]}. Sample weights would void the certificate."
            )
        seed = self.random_state
        if not isinstance(seed, int | np.integer):
            seed = check_random_state(seed).randint(2**31)
        options = from_keywords(
            FitOptions, {**self.get_params(), **self._keywords(), "seed": int(seed)}
        )
        data, classes, accept = self._data(X, y, groups, by)
        with connected(*self._workers(options)) as jobs:
            kind_of(options).load(len(classes), lambda: None)
            limits = SearchLimits(jobs, self.get_params().get("time_limit"))
            self._model = fit(data, options, limits, accept)
        self.classes_ = classes
        for note in dict.fromkeys([*mends(self.warnings_), *data.left_out_as_ids]):
            warnings.warn(note.message, UserWarning, stacklevel=2)
        if self._model.has_failed:
            warnings.warn(str(verdict(self._model)), UserWarning, stacklevel=2)
        return self

    def _keywords(self) -> dict[str, Any]:
        """The options that its parameters do not give under the same name."""
        raise NotImplementedError

    def _workers(self, options: FitOptions) -> tuple[int, str | None]:
        """The threads, and any scheduler."""
        return 1, None

    def _data(self, X: Any, y: Any, groups: Any, by: Any) -> tuple[Data, Any, Sequence[str]]:
        """With the classes as ``y`` has them, and the faults that are accepted."""
        label = str(getattr(y, "name", None) or "label")
        frame = self._frame(X, reset=True)
        inputs = tuple(frame.names)
        frame = frame.with_index(index_columns(X))
        groups, by = (
            frame.column(each) if isinstance(each, str) else each for each in (groups, by)
        )
        notes = order_doubts(X=X, y=y, groups=groups, by=by)
        y = labels_of(y)
        if len(y) != frame.rows:
            raise OccamError(f"X has {frame.rows:,} rows, but y has {len(y):,}.")
        classes, labels = np.unique(y, return_inverse=True)
        if not 2 <= len(classes) <= 100:
            raise OccamError(
                f"y must have from 2 to 100 classes, but has {len(classes)} class(es)."
            )
        if not all(isinstance(each, str | int | float | np.generic) for each in classes.tolist()):
            raise OccamError("y must hold text, numbers or booleans. Convert its classes to text.")
        reading = from_keywords(DataOptions, {**self.get_params(), "positive": None})
        notes += markers_among(classes.tolist())
        data = Data(
            [],
            labels,
            classes.tolist(),
            label,
            0,
            notes=notes,
            exact_labels=bool(self.exact_labels),
        )
        every = np.ones(len(y), bool)
        if groups is not None:
            data = grouped(data, *_named(groups, "group", frame.rows), every, frame)
        if by is not None:
            data = broken_down(data, *_named(by, "by", frame.rows))
        offered = [j for j, name in enumerate(frame.names) if name != getattr(groups, "name", None)]
        data = with_columns(data, replace(frame, can_ask=False), offered, every, reading)
        return replace(data, in_pipeline=True, inputs=inputs), classes, reading.accept

    def __bool__(self) -> bool:
        """False once it is fitted, if it failed its requirements."""
        return not (hasattr(self, "_model") and self._model.has_failed)

    @property
    def certificate_(self) -> Any:
        return self._model.certificate

    @property
    def risks_(self) -> Any:
        return self._model.risks

    @property
    def by_(self) -> Any:
        return self._model.by

    @property
    def measures_(self) -> Any:
        return self._model.measures

    @property
    def requirements_(self) -> Any:
        return self._model.requirements

    @property
    def warnings_(self) -> Any:
        return self._model.warnings

    def _frame(self, X: Any, *, reset: bool) -> Frame:
        given = X
        X = native(X) if hasattr(X, "schema") or hasattr(X, "collect") else X
        if hasattr(X, "columns") and all(isinstance(name, str) for name in X.columns):
            # A loaded model, like the command line, needs only the columns that it asks about.
            if reset or not (self._by_name and hasattr(self, "feature_names_in_")):
                validate_data(self, X, reset=reset, skip_check_array=True)
            frame = frame_of(X if hasattr(given, "collect") else given)
        else:
            cells = validate_data(self, X, reset=reset, dtype=None, ensure_all_finite=False)
            columns = X.T if np.ma.is_masked(X) else np.ascontiguousarray(cells.T)
            if hasattr(X, "iloc"):  # Its columns keep their types, although they have no names.
                columns = [column for _, column in X.items()]
            frame = frame_of({f"x{j}": column for j, column in enumerate(columns)})
        if reset:
            self._by_name = False
        elif not (self._by_name and hasattr(X, "columns") and hasattr(self, "feature_names_in_")):
            frame = replace(frame, names=_inputs(self._model))
        return frame

    def _columns(self, X: Any) -> tuple[dict[str, Column], int]:
        check_is_fitted(self)
        frame = self._frame(X, reset=False)
        columns = columns_for(self._model, frame, DataOptions())
        for note in *self._model.void, *notes_of(columns):
            warnings.warn(note.message, UserWarning, stacklevel=3)
        return columns, frame.rows

    def predict(self, X: Any) -> Any:
        """An unseen category or a missing value answers "no" to every question but "is missing"."""
        columns, rows = self._columns(X)
        return self.classes_[self._model.classify(columns, rows)]

    def predict_proba(self, X: Any) -> Any:
        """Each class's probability, without class weights. It is not certified.

        A plain tree gives the shares of the rows in a leaf.
        """
        columns, rows = self._columns(X)
        return self._model.probabilities(columns, rows)

    def apply(self, X: Any) -> Any:
        """The number of each row's leaf or band, counted from 1 as they are printed."""
        columns, rows = self._columns(X)
        return self._model.part_numbers(columns, rows)

    @property
    def feature_importances_(self) -> Any:
        check_is_fitted(self)
        importances = self._model.importances()
        found = floats([importances.get(name, 0) for name in _inputs(self._model)])
        return found / (found.sum() or 1)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model as JSON, for :func:`occamkit.load` and the command line."""
        check_is_fitted(self)
        save_model(self._model, Path(path))

    def to_sql(self, dialect: str | None = None, *, proba: bool = False) -> str:
        """The model as an SQL ``CASE`` expression, or with ``proba`` one for each class.

        ``dialect`` is ``sqlite``, ``duckdb``, ``postgres`` or ``mysql``.
        """
        return self._sql(dialect, proba, False)

    def _sql(self, dialect: str | None, proba: bool, points: bool) -> str:
        from occamkit.models.sql import to_sql

        check_is_fitted(self)
        text = to_sql(self._model, dialect, proba, points)
        for note in self._model.void:
            warnings.warn(note.message, UserWarning, stacklevel=3)
        return text

    def _adopt(self, model: Model) -> None:
        """Take on a model that was loaded."""
        self._model, self._by_name = model, True
        self.classes_ = np.array(model.classes)
        self.n_features_in_ = len(inputs := _inputs(model))
        if inputs != [f"x{j}" for j in range(len(inputs))]:
            self.feature_names_in_ = np.array(inputs, dtype=object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags = replace(tags.input_tags, allow_nan=True, string=True)
        return tags


def _named(values: Any, role: str, rows: int) -> tuple[str, pl.Series]:
    """A value for each row, with their own name or else that of their role."""
    keyword = "groups" if role == "group" else role
    if len(cells := plain(series_of(values, keyword))) != rows:
        raise OccamError(f"X has {rows:,} rows, but {keyword} has {len(cells):,}.")
    return str(getattr(values, "name", None) or role), cells


def _inputs(model: Model) -> list[str]:
    """The columns of an array, in order."""
    return list(model.inputs or model.columns)
