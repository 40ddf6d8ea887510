"""A noise rate per leaf against one rate for the whole tree, on real tables."""

import time

import numpy as np
import polars as pl
from sklearn.model_selection import train_test_split

from benchmarks.harness import real_table, report
from benchmarks.trees import SPLITS, TABLES
from occamkit import OccamTreeClassifier
from occamkit.models.options import FitOptions
from occamkit.models.trees.methods import method_of
from occamkit.theory.likelihood import chance_error, label_probability
from occamkit.theory.noise import Half

CODES = ("wallace-patrick", "quinlan-rivest")
MODELS = {"one rate": {}, **{code: {"leaf_noise": True, "leaf_code": code} for code in CODES}}
WAYS = ("learned", "code")


def measure(options, X, y, seed):
    """Test error, log loss in nats, leaves, certificate and seconds of processor time."""
    train, test = train_test_split(np.arange(len(y)), test_size=0.3, random_state=seed)
    model = OccamTreeClassifier(rule="mdl", random_state=seed, n_jobs=1, **options)
    start = time.process_time()
    model.fit(X[train], y[train])
    elapsed, classes = time.process_time() - start, len(model.classes_)
    right = model.predict(X[test]) == y[test]
    if model.leaf_noise:
        chances = model.predict_proba(X[test])[y[test][:, None] == model.classes_]
    else:
        mistakes = (model.predict(X[train]) != y[train]).sum()
        theta = Half(chance_error(classes)).posterior_mean(mistakes, len(train))
        chances = label_probability(right, theta, classes)
    loss = -np.log(chances).mean()
    return 1 - right.mean(), loss, model.n_leaves_, model.certificate_.upper, elapsed


def run():
    paths = [real_table(f"fit/{name}.csv") for name in TABLES]
    if not all(paths):
        return
    for leaf_noise in False, True:
        options = FitOptions(rule="mdl", leaf_noise=leaf_noise)
        method_of(options).load(options, 2, lambda: None)
    tables = [pl.read_csv(path, infer_schema_length=None) for path in paths]
    for way in WAYS:
        by_table = {
            name: np.array([_mean({"certify": way, **options}, table) for table in tables])
            for name, options in MODELS.items()
        }
        for name, figures in by_table.items():
            error, loss, leaves, upper, elapsed = figures.mean(axis=0)
            print(
                f"{way:8}{name:16} error {error:.1%}, log loss {loss:.3f}, {leaves:.1f} leaves, "
                f"bound {upper:.1%}, {elapsed:.2f} s"
            )
        for code in CODES:
            gaps = by_table[code] - by_table["one rate"]
            for what, gap in ("points of error", 100 * gaps[:, 0]), ("nats of loss", gaps[:, 1]):
                se = gap.std(ddof=1) / np.sqrt(len(gap))
                detail = f"± {se:.2g} across tables; lower on {(gap < 0).sum()} of {len(gap)}"
                report(f"{way}, {code}: {what} above one rate", gap.mean(), detail=detail)


def _mean(options, table):
    X, y = table[:, :-1], table[:, -1].to_numpy()
    return np.mean([measure(options, X, y, seed) for seed in range(SPLITS)], axis=0)
