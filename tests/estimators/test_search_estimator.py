import gc
import pickle
import tempfile
import threading
import weakref
from contextlib import nullcontext
from functools import partial

import joblib
import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn import metrics
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.datasets import load_breast_cancer, make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import FitFailedWarning
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import ShuffleSplit
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks
from support import most_failures

from occamkit import OccamError, OccamSearch, upper_bound

X, Y = load_breast_cancer(return_X_y=True)


@parametrize_with_checks(
    [
        OccamSearch(LogisticRegression(), {"C": [0.1, 1.0]}),
        OccamSearch(DecisionTreeClassifier(random_state=0), {"max_depth": [2, 4]}),
    ]
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


class Column(ClassifierMixin, BaseEstimator):
    """Predicts one feature, and remembers what it was fitted on."""

    def __init__(self, index=0):
        self.index = index

    def fit(self, X, y):
        self.classes_, self.seen_ = np.unique(y), X
        return self

    def predict(self, X):
        return X[:, self.index]


def test_the_winner_is_certified_on_rows_it_never_saw_and_is_not_refitted():
    table = np.c_[np.random.default_rng(0).integers(0, 2, (100, 4)), np.arange(100)]
    search = OccamSearch(Column(), {"index": [1, 2, 3]}).fit(table, table[:, 0])
    unseen = np.delete(table, search.best_estimator_.seen_[:, -1], axis=0)
    mistakes = (search.predict(unseen) != unseen[:, 0]).sum()
    assert len(unseen) == 30
    assert search.certificate_.upper == upper_bound(mistakes, 30, np.log2(3))
    assert search.results_["error"][search.best_index_] == pytest.approx(1 - search.best_score_)


def test_groups_stay_on_one_side():
    table, groups = np.c_[np.arange(100) % 2, np.arange(100) // 10], np.arange(100) // 10
    search = OccamSearch(Column(), {}).fit(table, table[:, 0], groups=groups)
    assert np.unique(search.best_estimator_.seen_[:, 1], return_counts=True)[1].tolist() == [10] * 7
    assert (search.certificate_.unit, search.certificate_.rows) == ("group", 3)


@pytest.mark.slow
def test_the_certificate_holds_on_pure_noise():
    rng, failures = np.random.default_rng(0), 0
    for _ in range(100):
        table = rng.integers(0, 2, (200, 21))
        search = OccamSearch(Column(), {"index": range(1, 21)}, delta=0.2).fit(table, table[:, 0])
        failures += search.certificate_.upper < 0.5
    assert failures <= most_failures(100, 0.2)


@pytest.mark.slow
@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_pipelines_frames_and_workers(frame):
    model = make_pipeline(StandardScaler(), KNeighborsClassifier())
    grid = {"kneighborsclassifier__n_neighbors": [1, 5, 25]}
    serial = OccamSearch(model, grid).fit(X, Y)
    parallel = OccamSearch(model, grid, n_jobs=2).fit(frame(X), Y)
    assert parallel.selection_ == serial.selection_
    assert (parallel.predict_proba(frame(X)) == serial.predict_proba(X)).all()


def test_a_failed_fit_is_reported_and_the_rest_go_on():
    with pytest.warns(FitFailedWarning, match="1 of 2 fits failed. max_depth=-1"):
        search = OccamSearch(DecisionTreeClassifier(), {"max_depth": [-1, 2]}).fit(X, Y)
    assert (search.best_index_, search.best_params_) == (1, {"max_depth": 2})


def test_a_setting_that_cannot_predict_still_counts():
    with pytest.warns(FitFailedWarning):
        search = OccamSearch(KNeighborsClassifier(), {"n_neighbors": [3, 500]}).fit(X, Y)
    assert (search.best_params_, search.selection_.tried) == ({"n_neighbors": 3}, 2)


def test_a_regressor_is_refused():
    with pytest.raises(OccamError, match="classifier"):
        OccamSearch(LinearRegression(), {}).fit(X, Y)


def rare():
    X, y = make_classification(3000, weights=[0.9], flip_y=0.02, random_state=0)
    return X, np.where(y, "sick", "well")


WEIGHTS = {"class_weight": [None, {"sick": 4}, {"sick": 15}, {"sick": 200}]}


@pytest.mark.parametrize(
    ("scoring", "score"),
    [
        ("recall", partial(metrics.recall_score, pos_label="sick")),
        ("f1", partial(metrics.f1_score, pos_label="sick")),
        ("balanced_accuracy", metrics.balanced_accuracy_score),
        ("f1_macro", partial(metrics.f1_score, average="macro")),
    ],
)
def test_scoring_picks_and_scores(scoring, score):
    X, y = rare()
    search = OccamSearch(LogisticRegression(), WEIGHTS, scoring=scoring).fit(X, y)
    _, test = next(ShuffleSplit(1, test_size=0.3, random_state=0).split(X))
    assert search.best_score_ == pytest.approx(score(y[test], search.predict(X[test])))
    assert search.score(X, y) == pytest.approx(score(y, search.predict(X)))
    results = pd.DataFrame(search.cv_results_)
    assert results["param_class_weight"].tolist()[1:] == WEIGHTS["class_weight"][1:]
    assert results["test_score_at_least"].idxmax() == search.best_index_
    assert (
        results["rank_test_score"].tolist()
        == results["mean_test_score"].rank(method="min", ascending=False).tolist()
    )


def test_a_requirement_limits_the_pick_or_warns():
    search = OccamSearch(LogisticRegression(), WEIGHTS, scoring="precision", positive="sick")
    assert search.fit(*rare()).best_index_ == 0
    search.set_params(require="recall>=0.75").fit(*rare())
    assert search.cv_results_["qualified"].tolist() == [False, True, True, True]
    assert search.best_index_ == 1
    with pytest.warns(UserWarning, match="no candidate is certified to meet recall>=0.999"):
        search.set_params(require=["recall>=0.999"]).fit(*rare())


def test_the_positive_class_is_1_as_in_scikit_learn():
    rng = np.random.default_rng(0)
    y = 1 + (rng.random(600) < 0.1)
    search = OccamSearch(LogisticRegression(), {"C": [1]}, scoring="recall")
    assert search.fit(rng.normal(y)[:, None], y).positive_ == 1


@pytest.mark.parametrize("held", [np.array, pd.DataFrame])
def test_a_step_that_works_in_place_does_not_change_the_rows_of_later_settings(held):
    x = np.random.default_rng(0).normal(50, 10, (600, 2))
    pipeline = make_pipeline(StandardScaler(copy=False), LogisticRegression())
    search = OccamSearch(pipeline, {"logisticregression__C": [1e-6, 1]})
    search.fit(held(x.copy()), x[:, 0] > 50)
    assert 1 - search.score(held(x.copy()), x[:, 0] > 50) <= search.certificate_.upper < 0.1


def certified_mistakes(search):
    return search.selection_.winner.mistakes


def mistakes_of(search, X, y):
    _, test = next(ShuffleSplit(1, test_size=0.3, random_state=0).split(X))
    return (search.predict(X[test]) != y[test]).sum()


def coins():
    """Four columns of coin flips. The third is the label, nine times in ten."""
    rng = np.random.default_rng(0)
    table = rng.integers(0, 2, (200, 4))
    return table, table[:, 2] ^ (rng.random(200) < 0.1)


@pytest.fixture
def _quick_collections():
    """The garbage collector passes over all that was made before the test."""
    gc.freeze()
    yield
    gc.unfreeze()


@pytest.mark.usefixtures("_quick_collections")
@pytest.mark.parametrize("failing", [None, "fit", "predict"])
def test_the_models_in_memory_do_not_grow_with_the_settings(failing):
    alive, counts = weakref.WeakSet(), []

    class Counted(Column):
        def fit(self, X, y):
            gc.collect()
            alive.add(self)
            counts.append(len(alive))
            if failing == "fit" and self.index != 2:
                raise ValueError("no fit")
            return super().fit(X, y)

        def predict(self, X):
            alive.add(self)
            if failing == "predict" and self.index != 2:
                raise ValueError("no answer")
            return super().predict(X)

    pipeline = make_pipeline(FunctionTransformer(lambda X: X), Counted())
    search = OccamSearch(pipeline, {"counted__index": [0, 1, 2, 3] * 3})
    with pytest.warns(FitFailedWarning) if failing else nullcontext():
        search.fit(*coins())
    assert search.best_params_ == {"counted__index": 2}
    assert len(counts) == 12
    assert max(counts) <= 3  # This one, and those that the first and the last error hold.


def test_an_unseeded_winner_gives_the_very_answers_that_were_certified():
    given = {}

    class Forest(RandomForestClassifier):
        def predict(self, X):
            answers = super().predict(X)
            given.setdefault(self.n_estimators, answers)
            return answers

    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(400, 5)), rng.integers(0, 2, 400)
    search = OccamSearch(Forest(), {"n_estimators": [1, 2, 3, 4]}).fit(X, y)
    _, test = next(ShuffleSplit(1, test_size=0.3, random_state=0).split(X))
    assert (search.predict(X[test]) == given[search.best_params_["n_estimators"]]).all()
    assert mistakes_of(search, X, y) == certified_mistakes(search)


class Locked(Column):
    def fit(self, X, y):
        self.lock_ = threading.Lock()
        return super().fit(X, y)


class Unloadable(Column):
    def __setstate__(self, state):
        raise RuntimeError("cannot load")


class Forgetful(Column):
    def __getstate__(self):
        return {}


class Altered(Column):
    def __getstate__(self):
        return vars(self) | {"index": 0}


@pytest.mark.parametrize("kind", [Locked, Unloadable, Forgetful, Altered])
def test_the_certificate_covers_a_winner_that_pickles_badly(kind):
    search = OccamSearch(kind(), {"index": [1, 2, 3]}).fit(*coins())
    assert mistakes_of(search, *coins()) == certified_mistakes(search)
    assert search.best_index_ == 1 or kind is Altered


@pytest.mark.parametrize("order", [[2, 0, 1, 3], [0, 1, 3, 2]])
def test_a_full_disk_does_not_lose_the_search(order):
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    one_model = len(pickle.dumps(Column().fit(*coins())))
    resource.setrlimit(resource.RLIMIT_FSIZE, (one_model, limits[1]))
    try:
        search = OccamSearch(Column(), {"index": order}).fit(*coins())
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert search.best_estimator_.index == 2


def test_a_search_needs_no_temporary_folder(monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "absent"))
    assert OccamSearch(Column(), {"index": [1, 2]}).fit(*coins()).best_estimator_.index == 2


def test_an_interrupt_closes_the_file_of_models(monkeypatch):
    files, make_file = [], tempfile.TemporaryFile

    def watched_file(**options):
        files.append(make_file(**options))
        return files[-1]

    class Interrupted(Column):
        def fit(self, X, y):
            if self.index == 2:
                raise KeyboardInterrupt
            return super().fit(X, y)

    monkeypatch.setattr(tempfile, "TemporaryFile", watched_file)
    with pytest.raises(KeyboardInterrupt):
        OccamSearch(Interrupted(), {"index": [0, 1, 2]}).fit(*coins())
    assert [file.closed for file in files] == [True]


@pytest.mark.slow
@pytest.mark.parametrize("backend", ["loky", "threading"])
def test_a_lambda_comes_back_from_workers(backend):
    pipeline = make_pipeline(FunctionTransformer(lambda X: X[:, ::-1]), DecisionTreeClassifier())
    search = OccamSearch(pipeline, {"decisiontreeclassifier__max_depth": [1, 9]}, n_jobs=2)
    with joblib.parallel_config(backend):
        search.fit(X, Y)
    assert mistakes_of(search, X, Y) == certified_mistakes(search)


def test_a_backend_that_returns_all_results_at_once():
    class AllAtOnce(joblib.parallel.ThreadingBackend):
        supports_return_generator = False

    search = OccamSearch(DecisionTreeClassifier(), {"max_depth": [1, 9]}, n_jobs=2)
    with joblib.parallel_config(AllAtOnce()):
        search.fit(X, Y)
    assert mistakes_of(search, X, Y) == certified_mistakes(search)
