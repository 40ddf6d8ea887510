"""Fitting each setting of a search, and collecting its answers on the certifying rows."""

import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from sklearn.utils.parallel import Parallel, delayed

from occamkit.estimators.model_store import ModelStore, PickledModel
from occamkit.estimators.rows import group_keywords
from occamkit.numerics.arrays import Ints
from occamkit.reading.formats.copies import copy_of


class FitInputs(NamedTuple):
    """The rows to fit on, the certifying rows without their labels, and the sorted classes."""

    X: Any
    y: Any
    groups: Any
    X_test: Any
    classes: Any


@dataclass
class GridFits:
    """What the settings gave, by their number in the grid.

    ``answers`` lacks those that never saw the certifying rows. Only the first error is kept,
    since an error's traceback holds the model and its rows.
    """

    answers: dict[int, Ints] = field(default_factory=dict)
    seconds: list[float] = field(default_factory=list)
    failed: list[int] = field(default_factory=list)
    first_error: Exception | None = None


class _OneFit(NamedTuple):
    seconds: float
    answers: Ints | None = None
    model: Any = None
    error: Exception | None = None


def fit_all(
    models: Iterable[Any], inputs: FitInputs, n_jobs: int | None, store: ModelStore
) -> GridFits:
    """Fit the models, and put each into the store as it arrives."""
    try:
        parallel = Parallel(n_jobs, return_as="generator")
    except ValueError:  # The user chose a backend of joblib that returns all results at once.
        parallel = Parallel(n_jobs)
    fits = GridFits()
    for number, fit in enumerate(parallel(delayed(_fit_one)(each, *inputs) for each in models)):
        fits.seconds.append(fit.seconds)
        if fit.answers is not None:
            fits.answers[number] = fit.answers
        if fit.error is None:
            store.put(number, fit.model)
        else:
            fits.failed.append(number)
            if fits.first_error is None:
                fits.first_error = fit.error
    return fits


def _fit_one(model: Any, X: Any, y: Any, groups: Any, X_test: Any, classes: Any) -> _OneFit:
    X, y = copy_of(X), copy_of(y)  # A step such as a scaler may work in place.
    start = time.perf_counter()
    try:
        keywords = [] if groups is None else group_keywords(model)
        model.fit(X, y, **dict.fromkeys(keywords, groups))
    except Exception as error:  # It has not seen the certifying rows, so it need not count.
        return _OneFit(time.perf_counter() - start, error=error)
    seconds = time.perf_counter() - start

    # The winner will be loaded from its pickle, so the answers to certify are the pickle's.
    with suppress(Exception):
        pickled = PickledModel.of(model)
        return _OneFit(seconds, _answers(pickled.load(), X_test, classes), pickled)
    try:  # A model that does not survive pickling is kept as it is.
        return _OneFit(seconds, _answers(model, X_test, classes), model)
    except Exception as error:  # It has seen the certifying rows, so it must still count.
        return _OneFit(seconds, np.full(np.shape(X_test)[0], -1), error=error)


def _answers(model: Any, X: Any, classes: Any) -> Ints:
    """Each answer's place among the sorted classes, or their number if it is none of them."""
    answers = np.ravel(model.predict(copy_of(X)))
    place = np.minimum(classes.searchsorted(answers), len(classes) - 1)
    return np.where(classes[place] == answers, place, len(classes)).astype(np.int32)
