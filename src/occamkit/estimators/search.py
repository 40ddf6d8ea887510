"""A hyper-parameter search whose winner carries a certificate."""

import warnings
from collections import Counter
from collections.abc import Callable
from typing import Any, Self

import numpy as np
import polars as pl
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone, is_classifier
from sklearn.exceptions import FitFailedWarning
from sklearn.model_selection import GroupShuffleSplit, ParameterGrid, ShuffleSplit
from sklearn.utils import _safe_indexing, get_tags, indexable  # All three are documented as public.
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.parallel import Parallel, delayed
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d

from occamkit.certify.sample import InMemory
from occamkit.errors import OccamError
from occamkit.selection.deciding import decide
from occamkit.selection.options import SelectOptions
from occamkit.tables.losses.outcomes import Outcomes


def _winner_has(method: str) -> Callable[["OccamSearch"], bool]:
    return lambda search: hasattr(getattr(search, "best_estimator_", search.estimator), method)


class OccamSearch(MetaEstimatorMixin, ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Like ``GridSearchCV``, but the winner's true error is certified.

    Every setting is fitted on one part of the rows. The other part picks the winner and certifies
    it. The winner is not refitted, since the certificate would not cover that model.
    Put preprocessing inside ``estimator``: a step fitted on all rows voids the certificate.

    Args:
        estimator: A classifier, or a pipeline that ends in one.
        param_grid: Lists of values by parameter, or a list of such grids.
        test_size: The share, or the number, of rows (or groups) that select and certify.
        rule, prior, delta: As in :func:`occamkit.select`.
        n_jobs: How many candidates to fit at once.
        random_state: Seeds the split.

    Attributes:
        best_estimator_, best_params_, best_index_: The winner.
        best_score_: Its observed accuracy, which selection makes too good.
        certificate_: ``certificate_.upper`` bounds its true error.
        selection_: The whole :class:`occamkit.Selection`.
        results_: ``params``, ``name``, ``error`` and ``upper`` of each candidate, in grid order.

    >>> from sklearn.datasets import load_digits
    >>> from sklearn.svm import SVC
    >>> search = OccamSearch(SVC(), {"gamma": [1e-3, 1e-1]}).fit(*load_digits(return_X_y=True))
    >>> search.best_params_, search.certificate_.upper < 0.03
    ({'gamma': 0.001}, True)
    """

    def __init__(
        self,
        estimator: Any,
        param_grid: Any,
        *,
        test_size: float = 0.3,
        rule: str = "bound",
        prior: str = "uniform",
        delta: float = 0.05,
        n_jobs: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self.estimator = estimator
        self.param_grid = param_grid
        self.test_size = test_size
        self.rule = rule
        self.prior = prior
        self.delta = delta
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """With ``groups``, no group is in both parts, and groups are the independent units."""
        seed = self.random_state if isinstance(self.random_state, int) else 0
        options = SelectOptions(rule=self.rule, prior=self.prior, delta=self.delta, seed=seed)
        if not is_classifier(self.estimator) or get_tags(self.estimator).input_tags.pairwise:
            raise OccamError("OccamSearch needs a classifier that takes features, not a kernel.")
        y = check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=None, input_name="y")
        check_classification_targets(y)
        X, y, groups = indexable(X, y, groups)
        # Not stratified: the certifying rows must be independent draws, whatever their labels.
        splitter = ShuffleSplit if groups is None else GroupShuffleSplit
        split = splitter(1, test_size=self.test_size, random_state=self.random_state)
        train, test = next(split.split(X, groups=groups))

        grid = list(ParameterGrid(self.param_grid))
        if not grid:
            raise OccamError("param_grid holds no setting.")
        parts = (_safe_indexing(X, train), y[train], _safe_indexing(X, test), y[test])
        models = (clone(self.estimator).set_params(**clone(each, safe=False)) for each in grid)
        fitted, wrong = zip(
            *Parallel(self.n_jobs)(delayed(_fit_one)(model, *parts) for model in models),
            strict=True,
        )
        names = _names(grid)
        _report_failures(names, fitted)
        working = [j for j, each in enumerate(wrong) if each is not None]
        outcomes = Outcomes(
            source="the certifying part",
            names=[names[j] for j in working],
            rows=len(test),
            losses=np.column_stack([wrong[j] for j in working]),
            groups=None
            if groups is None
            else pl.Series([str(g) for g in np.asarray(groups)[test]]),
            cells="predictions",
            classes=max(len(np.unique(y)), 2),
            places=np.arange(len(working)),
            reading=f"Fitted on {len(train):,} rows, and compared on {len(test):,} others.",
        )
        self.selection_ = decide(outcomes, InMemory.of(outcomes), options, None, repr(self))
        self.certificate_ = self.selection_.certificate
        self.best_index_ = names.index(self.selection_.winner.name)
        self.best_estimator_, self.best_params_ = fitted[self.best_index_], grid[self.best_index_]
        if isinstance(self.best_estimator_, Exception):  # Every setting got every row wrong.
            raise self.best_estimator_
        self.best_score_ = 1 - self.selection_.winner.error
        rows = {row.name: row for row in self.selection_.table}
        self.results_ = {"params": grid, "name": names} | {
            key: [getattr(rows.get(name), key, np.nan) for name in names]
            for key in ("error", "upper")
        }
        return self

    def _winner(self) -> Any:
        check_is_fitted(self, "best_estimator_")
        return self.best_estimator_

    def predict(self, X: Any) -> Any:
        return self._winner().predict(X)

    @available_if(_winner_has("predict_proba"))  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Any:
        return self._winner().predict_proba(X)

    @available_if(_winner_has("predict_log_proba"))  # type: ignore[untyped-decorator]
    def predict_log_proba(self, X: Any) -> Any:
        return self._winner().predict_log_proba(X)

    @available_if(_winner_has("decision_function"))  # type: ignore[untyped-decorator]
    def decision_function(self, X: Any) -> Any:
        return self._winner().decision_function(X)

    @property
    def classes_(self) -> Any:
        return self._winner().classes_

    @property
    def n_features_in_(self) -> Any:
        return self._winner().n_features_in_

    @property
    def feature_names_in_(self) -> Any:
        return self._winner().feature_names_in_

    def __sklearn_tags__(self) -> Any:
        tags, inner = super().__sklearn_tags__(), get_tags(self.estimator)
        tags.input_tags = inner.input_tags
        if inner.classifier_tags is not None:
            tags.classifier_tags.multi_class = inner.classifier_tags.multi_class
            tags.classifier_tags.poor_score = inner.classifier_tags.poor_score
        return tags


def _fit_one(model: Any, X: Any, y: Any, X_test: Any, y_test: Any) -> tuple[Any, Any]:
    """The fitted model and its mistakes, or the error that stopped the fit."""
    try:
        model.fit(X, y)
    except Exception as error:  # It has not seen the certifying rows, so it need not count.
        return error, None
    try:
        return model, np.ravel(model.predict(X_test)) != y_test
    except Exception as error:  # It has seen the certifying rows, so it must still count.
        return error, np.ones(len(y_test), bool)


def _report_failures(names: list[str], fitted: tuple[Any, ...]) -> None:
    failed = [j for j, model in enumerate(fitted) if isinstance(model, Exception)]
    if len(failed) == len(fitted):
        raise fitted[0]
    if failed:
        message = (
            f"{len(failed)} of {len(fitted)} fits failed. {names[failed[0]]}: {fitted[failed[0]]}"
        )
        warnings.warn(message, FitFailedWarning, stacklevel=3)


def _names(grid: list[dict[str, Any]]) -> list[str]:
    names = [
        ", ".join(f"{key}={value}" for key, value in each.items()) or "defaults" for each in grid
    ]
    uses = Counter(names)
    return [name if uses[name] == 1 else f"{name} #{j}" for j, name in enumerate(names)]
