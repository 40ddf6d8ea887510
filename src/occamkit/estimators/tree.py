"""A small optimal tree with a certificate, for scikit-learn."""

import os
import warnings
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d, validate_data

from occamkit.errors import OccamError
from occamkit.keywords import from_keywords
from occamkit.tables.features import Frame, frame_of, typed
from occamkit.tables.formats.frames import native
from occamkit.trees.data import Data
from occamkit.trees.fit import Limits, fit, usable
from occamkit.trees.methods import method_of
from occamkit.trees.model import Model
from occamkit.trees.options import TreeOptions
from occamkit.trees.sql import to_sql
from occamkit.trees.storing import load_model, save_model
from occamkit.workers import connected


class OccamTreeClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """The best small decision tree, with a bound on its true error.

    Numbers, categories and missing values work as they are, in arrays and in pandas or Polars
    frames. Sample weights would void the certificate, and so does a step of a pipeline that was
    fitted earlier on the same rows.

    Args:
        max_depth: To 4 the search is exact; to 12 it looks ahead.
        rule: How to pick, such as ``bound``, ``orb``, ``mdl`` or ``erm``. The default is ``bound``,
            or with ``leaf_noise`` ``mdl``, the only rule that it takes.
        certify: ``learned``, ``code`` or ``holdout:FRACTION``.
        delta: The chance that the certificate fails.
        tried: How many settings of these parameters you try in all.
        thresholds: The most to offer per column. By default, as many as keep the search quick.
        look_ahead: Give up exactness at any depth, for very wide tables.
        time_limit: Seconds after which the best tree so far is taken.
        n_jobs: Threads; -1 is all.
        scheduler: The address of a Dask cluster, for exact searches of depth 3 and 4.
        random_state: Seeds the choice of the rows that certify.
        vote: ``bayes``, ``gibbs`` or ``safe``: a vote of trees drawn from the posterior over all
            trees, with ``predict_proba``. A hold-out certifies it; ``learned`` means
            ``holdout:0.2``. Then ``tree_`` is only an example of the voters, and is not certified.
        leaf_noise: Give each leaf its own noise rate, with ``predict_proba``.
        leaf_code: For ``leaf_noise``: ``wallace-patrick[:ALPHA]``, the default, or
            ``quinlan-rivest``.

    Attributes:
        certificate_: ``certificate_.upper`` bounds the true error.
        n_leaves_: The size of the tree.
        optimal_: Whether no tree on the offered splits is better under the rule.
        tree_: The questions and leaves.

    >>> from sklearn.datasets import load_breast_cancer
    >>> model = OccamTreeClassifier(max_depth=2).fit(*load_breast_cancer(return_X_y=True))
    >>> model.optimal_, model.certificate_.upper < 0.15
    (True, True)
    """

    def __init__(
        self,
        max_depth: int = 3,
        *,
        rule: str | None = None,
        certify: str = "learned",
        delta: float = 0.05,
        tried: int = 1,
        thresholds: int | None = None,
        look_ahead: bool = False,
        time_limit: float | None = None,
        n_jobs: int | None = -1,
        scheduler: str | None = None,
        random_state: Any = 0,
        vote: str | None = None,
        leaf_noise: bool = False,
        leaf_code: str | None = None,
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

    def fit(self, X: Any, y: Any, **unsupported: Any) -> Self:
        if given := [name for name, value in unsupported.items() if value is not None]:
            raise OccamError(
                f"fit does not take {given[0]}. Sample weights would void the certificate."
            )
        seed = self.random_state
        if not isinstance(seed, int | np.integer):
            seed = check_random_state(seed).randint(2**31)
        keywords = {**vars(self), "depth": self.max_depth, "seed": int(seed)}
        options = from_keywords(TreeOptions, keywords)
        label = str(getattr(y, "name", None) or "label")
        frame = self._frame(X, reset=True)
        y = check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=None, input_name="y")
        check_classification_targets(y)
        if len(y) != frame.rows:
            raise OccamError(f"X has {frame.rows:,} rows, but y has {len(y):,}.")
        classes, labels = np.unique(y, return_inverse=True)
        if not 2 <= len(classes) <= 100:
            raise OccamError(
                f"y must have from 2 to 100 classes, but has {len(classes)} class(es)."
            )
        columns = [typed(frame, j, None, None) for j in range(len(frame.names))]
        data = Data(columns, labels, classes.tolist(), label, len(columns), in_pipeline=True)
        with connected(self.n_jobs or 1, usable(self.scheduler, options, warnings.warn)) as jobs:
            limits = Limits(jobs, self.time_limit)
            method_of(options).load(lambda: None)
            self._adopt(fit(data, options, limits))
        self.classes_ = classes
        return self

    def _adopt(self, model: Model) -> None:
        self._model = model
        self.certificate_, self.tree_ = model.certificate, model.tree
        self.n_leaves_, self.optimal_ = model.leaves, model.optimal

    def _frame(self, X: Any, *, reset: bool) -> Frame:
        X = native(X) if hasattr(X, "schema") or hasattr(X, "collect") else X
        if hasattr(X, "columns") and all(isinstance(name, str) for name in X.columns):
            # A loaded model, like the command line, needs only the columns that it asks about.
            if reset or not getattr(self, "_by_name", False):
                validate_data(self, X, reset=reset, skip_check_array=True)
            frame = frame_of(X)
        else:
            X = validate_data(self, X, reset=reset, dtype=None, ensure_all_finite=False)
            frame = frame_of({f"x{j}": column for j, column in enumerate(X.T)})
        if reset:
            self._by_name = False
        elif not self._by_name or not hasattr(X, "columns"):
            frame = frame._replace(names=list(self._model.columns))
        return frame

    def predict(self, X: Any) -> Any:
        """An unseen category or a missing value answers "no" to every question but "is missing"."""
        check_is_fitted(self)
        return self.classes_[self._model.classify(self._frame(X, reset=False))]

    @available_if(lambda self: self.vote is not None or self.leaf_noise)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Any:
        """The probability of each class. The certificate covers only ``predict``."""
        check_is_fitted(self)
        return self._model.probabilities(self._frame(X, reset=False))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model as JSON, for :func:`occamkit.load` and the command line."""
        check_is_fitted(self)
        save_model(self._model, Path(path))

    def to_sql(self) -> str:
        """The tree as an SQL ``CASE`` expression."""
        check_is_fitted(self)
        return to_sql(self._model)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags = replace(tags.input_tags, allow_nan=True, string=True)
        return tags


def load(path: str | os.PathLike[str]) -> OccamTreeClassifier:
    """The model that ``save`` or ``occamkit fit --out`` wrote."""
    model = load_model(Path(path))
    given = asdict(model.options)
    estimator = OccamTreeClassifier(given.pop("depth"), random_state=given.pop("seed"), **given)
    estimator._adopt(model)
    estimator._by_name = True
    estimator.classes_ = np.array(model.classes)
    estimator.n_features_in_ = len(model.columns)
    if list(model.columns) != [f"x{j}" for j in range(len(model.columns))]:
        estimator.feature_names_in_ = np.array(list(model.columns), dtype=object)
    return estimator
