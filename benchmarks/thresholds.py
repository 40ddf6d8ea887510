"""Whole fits against ConTree's and STreeD's on one thread, and what finer thresholds gain."""

import math
import os
import subprocess
import tempfile
import time
import warnings
from functools import partial

import numpy as np
import polars as pl
from pycontree import ConTree
from pystreed import STreeDClassifier
from sklearn.model_selection import train_test_split

from benchmarks.harness import OCCAMKIT, real_table, report, seconds, time_and_memory
from benchmarks.search import timed
from benchmarks.trees import TABLES, geometric_mean
from occamkit import OccamError, OccamTreeClassifier
from occamkit.models.gathering import read_data
from occamkit.models.options import FitOptions
from occamkit.models.trees.prior import make_prior
from occamkit.reading.options import DataOptions

NUMERIC = ("banknote", "pima", "breast_cancer", "segment", "spambase", "magic")
FEWEST = {"rule": "erm", "certify": "code", "n_jobs": 1}
PEER_SECONDS, SPLITS = 120, 5
RIVALS = {
    "all thresholds": {"thresholds": "all"},
    "all thresholds, fewest mistakes on all rows": {"thresholds": "all", **FEWEST},
    "fewest mistakes on all rows": FEWEST,
}


def table(name):
    rows = pl.read_csv(real_table(f"fit/{name}.csv"), infer_schema_length=None)
    return rows[:, :-1], np.unique(rows[:, -1].to_numpy(), return_inverse=True)[1]


def against_contree():
    for depth in 2, 3:
        ratios, slow = [], []
        for name in NUMERIC:
            X, y = table(name)
            ours, X = OccamTreeClassifier(depth, thresholds="all", **FEWEST), X.to_numpy()
            (own,) = seconds(partial(ours.fit, X, y), repeats=2)
            peer, theirs = timed(
                partial(ConTree(max_depth=depth, time_limit=PEER_SECONDS).fit, X, y)
            )
            wrong = [int((each.predict(X) != y).sum()) for each in (ours, peer)]
            print(f"depth {depth}, {name}: {own:.3f} s against {theirs:.3f} s; mistakes {wrong}")
            ratios.append(theirs / own)
            slow += [theirs / own] * (theirs > 0.1)
        target = 2 if depth == 3 else None
        report(f"depth {depth}, times faster than ConTree", geometric_mean(ratios), at_least=target)
        report(f"depth {depth}, at worst where it takes over 0.1 s", min(slow), at_least=0.5)
    flags = "--label", "class", "--thresholds", "all", "--rule", "erm", "--certify", "code"
    memory = time_and_memory(*OCCAMKIT, "fit", real_table("fit/magic.csv"), *flags)[1]
    report("MB for magic", memory, at_most=1000)


def against_streed():
    """Ours starts from the table. STreeD is handed the splits that ours offers."""
    slow = []
    for name in TABLES:
        X, y = table(name)
        path = real_table(f"fit/{name}.csv")
        data = read_data(path, DataOptions(label=pl.read_csv(path, n_rows=0).columns[-1]))
        prior = make_prior(data, FitOptions(certify="code", thresholds=8), False)
        every = np.arange(len(y))
        tests = np.array(list(prior.tests(every)))[prior.bit_rows(every, 1).splits]
        peer = STreeDClassifier(max_depth=3, cost_complexity=0.0)
        own, theirs = seconds(
            partial(OccamTreeClassifier(thresholds=8, **FEWEST).fit, X, y),
            partial(peer.fit, np.ascontiguousarray(tests.T, np.int32), y),
            repeats=5,
        )
        detail = f"({own:.3f} s against {theirs:.3f} s)"
        report(f"{name}, times faster than STreeD", theirs / own, detail=detail)
        if theirs > 0.02:
            slow.append(theirs / own)
    report("times faster than STreeD, at worst where it takes over 20 ms", min(slow), at_least=1.5)


def noisy_table(rows, columns):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((rows, columns))
    return X, X[:, 0] * X[:, 1] + X[:, 2] + rng.standard_normal(rows) > 0


def seconds_to_refuse(X, y, **options):
    start = time.perf_counter()
    try:
        OccamTreeClassifier(n_jobs=1, **options).fit(X, y)
    except OccamError:
        return time.perf_counter() - start
    return math.inf


def wide_table():
    X, y = noisy_table(200, 10_000)
    report("10,000 columns, seconds to refuse", seconds_to_refuse(X, y), at_most=5)
    quick = OccamTreeClassifier(look_ahead=True, n_jobs=1)
    whole, tenth = seconds(partial(quick.fit, X, y), partial(quick.fit, X[:, :1000], y), repeats=1)
    what = "10,000 columns with look-ahead, times 1,000"
    report(what, whole / tenth, at_most=15, detail=f"({whole:.1f} s)")


def long_table():
    X, y = noisy_table(50_000, 10)
    took = timed(partial(OccamTreeClassifier(thresholds="all", n_jobs=1).fit, X, y))[1]
    report("every threshold of 50,000 rows and 10 columns, seconds", took)
    y = (X[:, 0] > 0) ^ (np.random.default_rng(1).random(len(X)) < 0.2)
    took = seconds_to_refuse(X, y, thresholds="all")
    report("the same where one split explains all but noise, seconds to refuse", took, at_most=15)


def first_run():
    with tempfile.TemporaryDirectory() as folder:
        command = [*OCCAMKIT, "fit", real_table("fit/titanic.csv"), "--label", "survived"]
        fresh = {**os.environ, "NUMBA_CACHE_DIR": folder}
        took = timed(partial(subprocess.run, command, env=fresh, check=True, capture_output=True))[
            1
        ]
        report("seconds for the first fit", took, at_most=6)


def gains():
    errors = []
    for name in NUMERIC:
        X, y = table(name)
        for seed in range(SPLITS):
            train, test = train_test_split(np.arange(len(y)), test_size=0.3, random_state=seed)
            models = (
                OccamTreeClassifier(**how).fit(X[train], y[train]) for how in ({}, *RIVALS.values())
            )
            errors.append([(1 - m.score(X[test], y[test]), m.certificate_.upper) for m in models])
    for name, gain in zip(
        RIVALS,
        100 * (np.array(errors)[:, :1] - np.array(errors)[:, 1:]).swapaxes(0, 1),
        strict=True,
    ):
        for what, each in zip(("test error", "certificate"), gain.T, strict=True):
            detail = f"(± {each.std() / (len(each) - 1) ** 0.5:.2f})"
            report(f"{name}: {what}, points below the default's", each.mean(), detail=detail)


def run():
    if all(real_table(f"fit/{name}.csv") for name in TABLES):
        with warnings.catch_warnings(action="ignore"):
            against_contree()
            against_streed()
            first_run()
            gains()
    with warnings.catch_warnings(action="ignore"):
        wide_table()
        long_table()
