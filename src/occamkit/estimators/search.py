"""A hyper-parameter search whose winner carries a certificate."""

import warnings
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn import metrics
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone, is_classifier
from sklearn.exceptions import FitFailedWarning
from sklearn.model_selection import ParameterGrid
from sklearn.utils import get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from occamkit.errors import OccamError, quoted
from occamkit.estimators.fitting import GridFits, fit_all
from occamkit.estimators.model_store import ModelStore
from occamkit.estimators.splitting import split_rows
from occamkit.evidence.measures import measure_named
from occamkit.jobs.select.deciding import decide
from occamkit.jobs.select.options import SelectOptions
from occamkit.jobs.select.result import Selection
from occamkit.keywords import one_or_more
from occamkit.notes import mends
from occamkit.reading.options import ReadOptions
from occamkit.report.verdict import headline

_SCORES: dict[str, Any] = {
    "accuracy": metrics.accuracy_score,
    "recall": metrics.recall_score,
    "specificity": metrics.recall_score,
    "precision": metrics.precision_score,
    "npv": metrics.precision_score,
    "f1": metrics.f1_score,
    "balanced-accuracy": metrics.balanced_accuracy_score,
    "macro-f1": partial(metrics.f1_score, average="macro"),
}


def _winner_has(method: str) -> Callable[["OccamSearch"], bool]:
    return lambda search: hasattr(getattr(search, "best_estimator_", search.estimator), method)


class OccamSearch(MetaEstimatorMixin, ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Like ``GridSearchCV``, but the winner's true error is certified.

    Every setting is fitted on one part of the rows. The other part picks the winner and certifies
    it. The winner is not refitted, since the certificate would not cover that model.
    Put preprocessing inside ``estimator``: a step fitted on all rows voids the certificate.

    Until the pick, the fitted models wait in a file in ``TMPDIR``. One that cannot be pickled, or
    for which the disk has no room, waits in memory.

    Args:
        estimator: A classifier, or a pipeline that ends in one.
        param_grid: Lists of values by parameter, or a list of such grids.
        test_size: The share, or the number, of rows (or groups) that select and certify.
        scoring: What to pick by: a ``measure`` of :func:`occamkit.select`, or scikit-learn's name
            for one, such as ``"recall"``, ``"balanced_accuracy"`` or ``"f1_macro"``.
        require, positive, rule, prior, delta: As in :func:`occamkit.select`. If no setting is
            certified to meet what you require, ``fit`` warns, and keeps the nearest. The search is
            then false.
        prevalence, accept: As in :func:`occamkit.select`.
        n_jobs: How many candidates to fit at once.
        random_state: Seeds the split.

    Attributes:
        best_estimator_, best_params_, best_index_: The winner.
        best_score_: Its observed score, which selection makes too good.
        certificate_: ``certificate_.upper`` bounds its true error.
        positive_: The class that a measure about one class was about, or None.
        selection_: The whole :class:`occamkit.Selection`.
        results_: ``params``, ``name``, ``error`` and ``upper`` of each candidate, in grid order.
        cv_results_: Columns for a data frame, named as in ``GridSearchCV``, with the certified
            ``test_score_at_least`` and ``test_score_at_most``, and whether each is ``qualified``.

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
        scoring: str | None = None,
        require: str | Sequence[str] | None = None,
        positive: Any = None,
        prevalence: float | None = None,
        accept: str | Sequence[str] | None = None,
        rule: str = "bound",
        prior: str = "uniform",
        delta: float = 0.05,
        n_jobs: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self.estimator = estimator
        self.param_grid = param_grid
        self.test_size = test_size
        self.scoring = scoring
        self.require = require
        self.positive = positive
        self.prevalence = prevalence
        self.accept = accept
        self.rule = rule
        self.prior = prior
        self.delta = delta
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """With ``groups``, no group is in both parts, and groups are the independent units.

        They are a value for each row, or the name of a column of ``X``, and also reach an estimator
        that takes them. Without them, a column that names people or documents gives the groups.
        Such a column stays in ``X``, so have ``estimator`` drop it if it is no feature.
        """
        options = self._options()
        reading = ReadOptions(positive=self.positive, exact_labels=True)
        options.check_with(reading)
        if not is_classifier(self.estimator) or get_tags(self.estimator).input_tags.pairwise:
            raise OccamError("OccamSearch needs a classifier that takes features, not a kernel.")
        rows = split_rows(X, y, groups, options.accept, self.test_size, self.random_state)
        grid = list(ParameterGrid(self.param_grid))
        if not grid:
            raise OccamError("param_grid holds no setting.")
        names = _names(grid)
        models = (clone(self.estimator).set_params(**clone(each, safe=False)) for each in grid)

        with closing(ModelStore()) as store:
            fits = fit_all(models, rows.fit_inputs(), self.n_jobs, store)
            _report_failures(names, fits)
            answers = {names[j]: each for j, each in fits.answers.items()}
            outcomes = rows.outcomes(answers, reading)
            selection = decide(outcomes, outcomes.sample, options, None, repr(self))
            best = names.index(selection.winner.name)
            if fits.first_error is not None and best in fits.failed:
                raise fits.first_error  # Every setting got every row wrong.
            self.best_estimator_ = store.get(best)

        self.best_index_ = best
        self.best_params_ = grid[best]
        self.selection_ = selection
        self.certificate_ = selection.certificate
        self.positive_ = rows.class_named(selection.positive)
        self.results_ = _results(selection, grid, names)
        self.cv_results_ = _cv_results(selection, grid, names, fits.seconds)
        self.best_score_ = float(self.cv_results_["mean_test_score"][best])
        _warn_of(selection)
        return self

    def _options(self) -> SelectOptions:
        return SelectOptions(
            measure=self.scoring or "accuracy",
            require=one_or_more(self.require),
            rule=self.rule,
            prior=self.prior,
            delta=self.delta,
            seed=self.random_state if isinstance(self.random_state, int) else 0,
            prevalence=self.prevalence,
            accept=one_or_more(self.accept),
        )

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The winner's ``scoring`` on these rows, as in ``GridSearchCV``."""
        measure = measure_named(self.scoring or "accuracy")
        answers = np.ravel(self.predict(X))
        if measure.of_one_class:  # Specificity and NPV are recall and precision of the rest.
            is_rest = measure.name in ("specificity", "npv")
            y, answers = ((np.ravel(each) == self.positive_) != is_rest for each in (y, answers))
        return float(_SCORES[measure.name](y, answers, sample_weight=sample_weight))

    def __bool__(self) -> bool:
        """False once it is fitted, if it failed its requirements."""
        return bool(getattr(self, "selection_", True))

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
        tags = super().__sklearn_tags__()
        inner = get_tags(self.estimator)
        tags.input_tags = inner.input_tags
        if inner.classifier_tags is not None:
            tags.classifier_tags.multi_class = inner.classifier_tags.multi_class
            tags.classifier_tags.poor_score = inner.classifier_tags.poor_score
        return tags


def _results(found: Selection, grid: list[dict[str, Any]], names: list[str]) -> dict[str, Any]:
    rows = {row.name: row for row in found.table}
    return {
        "params": grid,
        "name": names,
        "error": [rows[name].error if name in rows else np.nan for name in names],
        "upper": [rows[name].upper if name in rows else np.nan for name in names],
    }


def _cv_results(
    found: Selection, grid: list[dict[str, Any]], names: list[str], seconds: Sequence[float]
) -> dict[str, Any]:
    rows = {row.name: row for row in found.table}
    observed, at_least, at_most = (
        np.array([getattr(rows.get(name), key, None) for name in names], float)
        for key in ("observed", "at_least", "at_most")
    )
    behind = -np.nan_to_num(observed, nan=-1.0)
    columns: dict[str, Any] = {"mean_fit_time": np.array(seconds)}
    for key in sorted({key for each in grid for key in each}):
        values = np.fromiter((each.get(key) for each in grid), object, len(grid))
        columns[f"param_{key}"] = np.ma.MaskedArray(values, [key not in each for each in grid])
    qualified = set(found.requirements.qualified if found.requirements else rows)
    return columns | {
        "params": grid,
        "mean_test_score": observed,
        "rank_test_score": np.sort(behind).searchsorted(behind).astype(np.int32) + 1,
        "test_score_at_least": at_least,
        "test_score_at_most": at_most,
        "qualified": np.array([name in qualified for name in names]),
    }


def _report_failures(names: list[str], fits: GridFits) -> None:
    if fits.first_error is None:
        return
    if len(fits.failed) == len(names):
        raise fits.first_error
    first = f"{names[fits.failed[0]]}: {fits.first_error}"
    message = f"{len(fits.failed)} of {len(names)} fits failed. {first}"
    warnings.warn(message, FitFailedWarning, stacklevel=3)


def _warn_of(found: Selection) -> None:
    """Say what was mended, and whether a requirement failed."""
    for note in mends(found.warnings):
        warnings.warn(note.message, UserWarning, stacklevel=3)
    if found.requirements and not found.requirements.met:
        warnings.warn(headline(found, quoted), UserWarning, stacklevel=3)


def _names(grid: list[dict[str, Any]]) -> list[str]:
    names = [
        ", ".join(f"{key}={value}" for key, value in each.items()) or "defaults" for each in grid
    ]
    uses = Counter(names)
    return [name if uses[name] == 1 else f"{name} #{j}" for j, name in enumerate(names)]
