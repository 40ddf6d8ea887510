"""A small optimal tree with a certificate, for scikit-learn."""

import os
import warnings
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from occamkit.errors import OccamError
from occamkit.estimators.labels import labels_of, order_doubts
from occamkit.keywords import from_keywords
from occamkit.models.applying import columns_for, importances, notes_of
from occamkit.models.data import Data
from occamkit.models.fit import SearchLimits, fit, usable
from occamkit.models.gathering import grouped, with_columns
from occamkit.models.model import Model
from occamkit.models.options import TreeOptions
from occamkit.models.storing import load_model, save_model
from occamkit.models.trees.methods import method_of
from occamkit.notes import mends
from occamkit.reading.features.column import Column
from occamkit.reading.features.frame import Frame, frame_of
from occamkit.reading.formats.frames import native
from occamkit.reading.formats.in_memory import plain, series_of
from occamkit.reading.options import DataOptions
from occamkit.reading.signs.inputs import index_columns
from occamkit.reading.signs.labels import markers_among
from occamkit.report.tree import verdict
from occamkit.report.tree_words import tree_text
from occamkit.workers import connected


class OccamTreeClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """The best small decision tree, with a bound on its true error.

    Numbers, categories, dates and missing values work as they are, in arrays and in anyone's
    frames. Columns of ids are left out. Sample weights would void the certificate, and so does a
    step of a pipeline that was fitted earlier on the same rows.

    Args:
        max_depth: To 4 the search is exact; to 12 it looks ahead.
        rule: How to pick, such as ``bound``, ``orb``, ``mdl`` or ``erm``. The default is ``bound``,
            or with ``leaf_noise`` ``mdl``, the only rule that it takes.
        certify: ``learned``, ``code`` or ``holdout:FRACTION``.
        delta: The chance that the certificate fails.
        tried: How many settings of these parameters you try in all.
        thresholds: The most per column, or ``"all"``. By default, as many as keep it quick.
        look_ahead: Give up exactness at any depth, for very wide tables.
        time_limit: Seconds after which the best tree so far is taken.
        n_jobs: Threads; -1 is all.
        scheduler: The address of a Dask cluster, for exact searches of depth 3 and 4.
        random_state: Seeds the choice of the rows that certify.
        vote: ``bayes``, ``gibbs`` or ``safe``: a vote of trees drawn from the posterior over all
            trees. A hold-out certifies it; ``learned`` means
            ``holdout:0.2``. Then ``tree_`` is only an example of the voters, and is not certified.
        leaf_noise: Give each leaf its own noise rate, for better probabilities.
        leaf_code: For ``leaf_noise``: ``wallace-patrick[:ALPHA]``, the default, or
            ``quinlan-rivest``.
        min_samples_leaf: The fewest rows in a leaf.
        class_weight: ``"balanced"``, or what a mistake on each class is worth, as a mapping.
        positive: The class that ``measures_`` and ``require`` are about. By default, the rarer.
        require: Such as ``"recall>=0.9"``. If no tree is certified to meet it, ``fit`` warns, and
            keeps the nearest. The estimator is then false.
        prevalence: The positive class's true share, where the rows have another.
        time: A column of ``X``. The tree then grows on the earlier rows, and the latest certify.
        exact_labels: Categories that differ only in letter case are different.
        accept: The codes of faults that do not apply to these rows.

    Attributes:
        certificate_: ``certificate_.upper`` bounds the true error.
        measures_: For recall, specificity and precision, the ``observed`` value and ``at_least``.
        requirements_: Whether they are ``met``, and the ``checks``; or None.
        warnings_: What was left out, and what was mended.
        feature_importances_: Each column's share of the impurity that the questions remove.
        n_leaves_: The size of the tree.
        optimal_: Whether no tree on the offered splits is better under the rule.
        tree_: The questions and leaves.

    >>> from sklearn.datasets import load_breast_cancer
    >>> model = OccamTreeClassifier(max_depth=2).fit(*load_breast_cancer(return_X_y=True))
    >>> model.optimal_, model.certificate_.upper < 0.15
    (True, True)
    """

    _by_name: bool

    def __init__(
        self,
        max_depth: int = 3,
        *,
        rule: str | None = None,
        certify: str = "learned",
        delta: float = 0.05,
        tried: int = 1,
        thresholds: int | str | None = None,
        look_ahead: bool = False,
        time_limit: float | None = None,
        n_jobs: int | None = -1,
        scheduler: str | None = None,
        random_state: Any = 0,
        vote: str | None = None,
        leaf_noise: bool = False,
        leaf_code: str | None = None,
        min_samples_leaf: int = 1,
        class_weight: Any = None,
        positive: Any = None,
        require: str | Sequence[str] | None = None,
        prevalence: float | None = None,
        time: str | None = None,
        exact_labels: bool = False,
        accept: str | Sequence[str] | None = None,
    ) -> None:
        self.max_depth = max_depth
        self.rule = rule
        self.certify = certify
        self.delta = delta
        self.tried = tried
        self.thresholds = thresholds
        self.look_ahead = look_ahead
        self.time_limit = time_limit
        self.n_jobs = n_jobs
        self.scheduler = scheduler
        self.random_state = random_state
        self.vote = vote
        self.leaf_noise = leaf_noise
        self.leaf_code = leaf_code
        self.min_samples_leaf = min_samples_leaf
        self.class_weight = class_weight
        self.positive = positive
        self.require = require
        self.prevalence = prevalence
        self.time = time
        self.exact_labels = exact_labels
        self.accept = accept

    def fit(self, X: Any, y: Any, groups: Any = None, **unsupported: Any) -> Self:
        """With ``groups``, whole groups certify, and the bounds are about an average group.

        They are a value for each row, or the name of a column of ``X``.
        """
        if given := [name for name, value in unsupported.items() if value is not None]:
            raise OccamError(
                f"fit does not take {given[0]}. Sample weights would void the certificate."
            )
        seed = self.random_state
        if not isinstance(seed, int | np.integer):
            seed = check_random_state(seed).randint(2**31)
        keywords = {"depth": self.max_depth, "seed": int(seed), "min_leaf": self.min_samples_leaf}
        options = from_keywords(TreeOptions, {**self.get_params(), **keywords})
        label = str(getattr(y, "name", None) or "label")
        frame = self._frame(X, reset=True)
        inputs = tuple(frame.names)
        frame = frame.with_index(index_columns(X))
        if isinstance(groups, str):
            groups = frame.column(groups)
        notes = order_doubts(X=X, y=y, groups=groups)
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
            if len(cells := plain(series_of(groups, "groups"))) != len(y):
                raise OccamError(f"X has {frame.rows:,} rows, but groups has {len(cells):,}.")
            data = grouped(data, str(getattr(groups, "name", None) or "group"), cells, every, frame)
        offered = [j for j, name in enumerate(frame.names) if name != getattr(groups, "name", None)]
        data = with_columns(data, replace(frame, can_ask=False), offered, every, reading)
        data = replace(data, in_pipeline=True, inputs=inputs)
        with connected(self.n_jobs or 1, usable(self.scheduler, options, warnings.warn)) as jobs:
            limits = SearchLimits(jobs, self.time_limit)
            method_of(options).load(options, len(classes), lambda: None)
            self._adopt(fit(data, options, limits, reading.accept))
        self.classes_ = classes
        for note in dict.fromkeys([*mends(self.warnings_), *data.left_out_as_ids]):
            warnings.warn(note.message, UserWarning, stacklevel=2)
        if self.requirements_ and not self.requirements_.met:
            warnings.warn(str(verdict(self._model)), UserWarning, stacklevel=2)
        return self

    def __bool__(self) -> bool:
        """False once it is fitted, if it failed its requirements."""
        required = self.requirements_ if hasattr(self, "_model") else None
        return required is None or bool(required.met)

    def _adopt(self, model: Model) -> None:
        self._model = model
        self.certificate_, self.tree_ = model.certificate, model.tree
        self.n_leaves_, self.optimal_ = model.leaves, model.optimal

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
        """Each class's share of the rows in a row's leaf, without weights. It is not certified.

        A vote, and a tree with ``leaf_noise``, give their own probabilities.
        """
        columns, rows = self._columns(X)
        return self._model.probabilities(columns, rows)

    def apply(self, X: Any) -> Any:
        """The number of each row's leaf, as ``export_text`` shows it."""
        columns, rows = self._columns(X)
        return self._model.leaf_numbers(columns, rows)

    @property
    def feature_importances_(self) -> Any:
        check_is_fitted(self)
        return importances(self._model, _inputs(self._model))

    def export_text(self) -> str:
        """The tree as the command line prints it."""
        check_is_fitted(self)
        return tree_text(self._model)

    def plot(self, ax: Any = None) -> Any:
        """Draw the tree on these Matplotlib axes, or on new ones, and return them."""
        from occamkit.report.tree_figure import draw_tree

        check_is_fitted(self)
        if ax is None:
            from matplotlib import pyplot

            size = 2.3 * min(self.max_depth + 1, self.n_leaves_), 0.8 * self.n_leaves_ + 0.3
            ax = pyplot.figure(figsize=size, layout="constrained").add_subplot()
        draw_tree(self._model, ax)
        return ax

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model as JSON, for :func:`occamkit.load` and the command line."""
        check_is_fitted(self)
        save_model(self._model, Path(path))

    def to_sql(self, dialect: str | None = None, *, proba: bool = False) -> str:
        """The tree as an SQL ``CASE`` expression, or with ``proba`` one for each class.

        ``dialect`` is ``sqlite``, ``duckdb``, ``postgres`` or ``mysql``.
        """
        from occamkit.models.sql import to_sql

        check_is_fitted(self)
        text = to_sql(self._model, dialect, proba)
        for note in self._model.void:
            warnings.warn(note.message, UserWarning, stacklevel=2)
        return text

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags = replace(tags.input_tags, allow_nan=True, string=True)
        return tags


def load(path: str | os.PathLike[str]) -> OccamTreeClassifier:
    """The model that ``save`` or ``occamkit fit --out`` wrote."""
    model = load_model(Path(path))
    for note in model.void:
        warnings.warn(note.message, UserWarning, stacklevel=2)
    given = asdict(model.options)
    weights: Any = model.options.weights
    if not isinstance(weights, str):
        classes = {str(name): name for name in model.classes}
        weights = {classes.get(name, name): weight for name, weight in weights.items()}
    given |= {"min_samples_leaf": given.pop("min_leaf"), "class_weight": weights or None}
    given |= {"time": model.time, "exact_labels": model.exact_labels}
    given["require"] = list(given["require"]) or None
    estimator = OccamTreeClassifier(given.pop("depth"), random_state=given.pop("seed"), **given)
    estimator._adopt(model)
    estimator._by_name = True
    estimator.classes_ = np.array(model.classes)
    estimator.n_features_in_ = len(inputs := _inputs(model))
    if inputs != [f"x{j}" for j in range(len(inputs))]:
        estimator.feature_names_in_ = np.array(inputs, dtype=object)
    return estimator


def _inputs(model: Model) -> list[str]:
    """The columns of an array, in order."""
    return list(model.inputs or model.columns)
