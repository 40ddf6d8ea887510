"""A hyper-parameter search whose winner carries a certificate."""

import time
import warnings
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np
import polars as pl
from sklearn import metrics
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone, is_classifier
from sklearn.exceptions import FitFailedWarning
from sklearn.model_selection import GroupShuffleSplit, ParameterGrid, ShuffleSplit
from sklearn.utils import _safe_indexing, get_tags, indexable  # All three are documented as public.
from sklearn.utils.metaestimators import available_if
from sklearn.utils.parallel import Parallel, delayed
from sklearn.utils.validation import check_is_fitted

from occamkit.errors import OccamError, quoted
from occamkit.estimators.labels import groups_of, labels_of, order_doubts
from occamkit.estimators.rows import column_named, group_keywords, inspected
from occamkit.evidence.answers import Answers, AnswerSource
from occamkit.evidence.measures import measure_named
from occamkit.jobs.select.deciding import decide
from occamkit.jobs.select.options import SelectOptions
from occamkit.jobs.select.result import Selection
from occamkit.keywords import one_or_more
from occamkit.notes import cleared, mends
from occamkit.numerics.arrays import Ints
from occamkit.reading.formats.copies import copy_of
from occamkit.reading.losses.answer_source import MOST_CLASSES, TOO_MANY
from occamkit.reading.losses.outcomes import Outcomes
from occamkit.reading.options import ReadOptions
from occamkit.reading.signs.labels import markers_among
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
        seed = self.random_state if isinstance(self.random_state, int) else 0
        options = SelectOptions(
            measure=self.scoring or "accuracy",
            require=one_or_more(self.require),
            rule=self.rule,
            prior=self.prior,
            delta=self.delta,
            seed=seed,
            prevalence=self.prevalence,
            accept=one_or_more(self.accept),
        )
        reading = ReadOptions(positive=self.positive, exact_labels=True)
        options.check_with(reading)
        if not is_classifier(self.estimator) or get_tags(self.estimator).input_tags.pairwise:
            raise OccamError("OccamSearch needs a classifier that takes features, not a kernel.")
        if isinstance(groups, str):
            groups = column_named(X, groups)
        notes = order_doubts(X=X, y=y, groups=groups)
        X, y, groups = indexable(X, labels_of(y), None if groups is None else groups_of(groups))
        classes, truth = np.unique(y, return_inverse=True)
        found = inspected(X, truth, groups, options.accept)
        groups, notes = found.groups, (*notes, *markers_among(classes.tolist()), *found.notes)
        cleared(notes, options.accept)  # No need to wait for the fits.
        # Not stratified: the certifying rows must be independent draws, whatever their labels.
        splitter = ShuffleSplit if groups is None else GroupShuffleSplit
        split = splitter(1, test_size=self.test_size, random_state=self.random_state)
        train, test = next(split.split(X, groups=groups))

        grid = list(ParameterGrid(self.param_grid))
        if not grid:
            raise OccamError("param_grid holds no setting.")
        fitting = _safe_indexing(X, train), y[train], None if groups is None else groups[train]
        parts = (*fitting, _safe_indexing(X, test), classes)
        models = (clone(self.estimator).set_params(**clone(each, safe=False)) for each in grid)
        fitted, said, seconds = zip(
            *Parallel(self.n_jobs)(delayed(_fit_one)(model, *parts) for model in models),
            strict=True,
        )
        names = _names(grid)
        _report_failures(names, fitted)
        working = [j for j, each in enumerate(said) if each is not None]
        one = 1 if 1 in classes.tolist() and len(classes) == 2 else None  # As in scikit-learn.
        spelled = _spelled(classes, one if self.positive is None else self.positive)
        answers = Answers(spelled[:-1], truth[test], np.column_stack([said[j] for j in working]))
        outcomes = Outcomes(
            source="the certifying part",
            names=[names[j] for j in working],
            rows=len(test),
            losses=answers.predictions != answers.labels[:, None],
            groups=None if groups is None else pl.Series([str(g) for g in groups[test]]),
            cells="predictions",
            right_or_wrong=True,
            classes=max(len(classes), 2),
            answer_source=AnswerSource.of(answers) if len(classes) <= MOST_CLASSES else None,
            why_no_answers=TOO_MANY,
            options=replace(reading, positive=spelled[-1] or None),
            places=np.arange(len(working)),
            notes=notes,
            named=True,
            is_grid=True,
            class_rows=np.bincount(truth),
            dependence=found.dependence,
            assumes=found.assumes,
            context={cells.name: cells.gather(test) for cells in found.times},
            reading=f"Fitted on {len(train):,} rows, and compared on {len(test):,} others.",
        )
        self.selection_ = decide(outcomes, outcomes.sample, options, None, repr(self))
        self.certificate_ = self.selection_.certificate
        self.positive_ = dict(zip(spelled, classes.tolist(), strict=False)).get(
            self.selection_.positive or ""
        )
        self.best_index_ = names.index(self.selection_.winner.name)
        self.best_estimator_, self.best_params_ = fitted[self.best_index_], grid[self.best_index_]
        if isinstance(self.best_estimator_, Exception):  # Every setting got every row wrong.
            raise self.best_estimator_
        rows = {row.name: row for row in self.selection_.table}
        self.cv_results_ = _cv_results(self.selection_, grid, names, seconds)
        self.best_score_ = float(self.cv_results_["mean_test_score"][self.best_index_])
        for note in mends(self.selection_.warnings):
            warnings.warn(note.message, UserWarning, stacklevel=2)
        if (required := self.selection_.requirements) and not required.met:
            warnings.warn(headline(self.selection_, quoted), UserWarning, stacklevel=2)
        self.results_ = {"params": grid, "name": names} | {
            key: [getattr(rows.get(name), key, np.nan) for name in names]
            for key in ("error", "upper")
        }
        return self

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The winner's ``scoring`` on these rows, as in ``GridSearchCV``."""
        measure, answers = measure_named(self.scoring or "accuracy"), np.ravel(self.predict(X))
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
        tags, inner = super().__sklearn_tags__(), get_tags(self.estimator)
        tags.input_tags = inner.input_tags
        if inner.classifier_tags is not None:
            tags.classifier_tags.multi_class = inner.classifier_tags.multi_class
            tags.classifier_tags.poor_score = inner.classifier_tags.poor_score
        return tags


def _fit_one(
    model: Any, X: Any, y: Any, groups: Any, X_test: Any, classes: Any
) -> tuple[Any, Any, float]:
    """The fitted model or the error that stopped it, its answers, and the fit's seconds."""
    X, y, X_test = map(copy_of, (X, y, X_test))  # A step such as a scaler may work in place.
    start = time.perf_counter()
    try:
        model.fit(X, y, **dict.fromkeys([] if groups is None else group_keywords(model), groups))
    except Exception as error:  # It has not seen the certifying rows, so it need not count.
        return error, None, time.perf_counter() - start
    seconds = time.perf_counter() - start
    try:
        return model, _numbers(np.ravel(model.predict(X_test)), classes), seconds
    except Exception as error:  # It has seen the certifying rows, so it must still count.
        return error, np.full(np.shape(X_test)[0], -1), seconds


def _numbers(answers: Any, classes: Any) -> Ints:
    """Each answer's place among the sorted classes, or their number if it is none of them."""
    place = np.minimum(classes.searchsorted(answers), len(classes) - 1)
    return np.where(classes[place] == answers, place, len(classes)).astype(np.int32)


def _spelled(classes: Any, positive: Any) -> list[str]:
    """The classes as text, and then the positive one, which is found by its value."""
    named = [each for each in classes.tolist() if each == positive] or [positive]
    return [*map(str, classes.tolist()), "" if positive is None else str(named[0])]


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
