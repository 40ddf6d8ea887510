"""Count how often the mended certificates fail, beside the plain reading of the same rows."""

import numpy as np
import polars as pl
import pytest
from made import named
from scipy import stats
from support import most_failures

from occamkit import OccamTreeClassifier, compare, select

pytestmark = pytest.mark.slow

TRIALS, DELTA = 100, 0.1
MOST = most_failures(TRIALS, DELTA)


def test_a_change_that_hurts_a_tenth_of_the_users_seldom_passes():
    """The true loss is 3 points, which is the margin."""
    rng, user, passed = np.random.default_rng(0), np.arange(1000) // 50, np.zeros(2)
    for _ in range(TRIALS):
        old = rng.random(1000) < 0.6
        new = old & ~((rng.random(20) < 0.1)[user] & (rng.random(1000) < 0.5))
        table = {"user": named("u", user), "old": old, "new": new}
        options = {"old": "old", "new": "new", "cells": "marks", "margin": 0.03, "delta": DELTA}
        passed += [compare(table, accept=accept, **options).passed for accept in ((), "clusters")]
    assert passed[0] <= MOST < passed[1]


def test_folds_hold_where_their_errors_move_together():
    """A learner may pass its luck from one fold to the others: here, all of it.

    Each fold's rows are fair coins, but the folds are copies of one another.
    """
    rng, failures = np.random.default_rng(0), np.zeros(2)
    for _ in range(TRIALS):
        table = {"fold": np.repeat(range(10), 12), "a": np.tile(rng.random(12) < 0.5, 10)}
        for n, accept in enumerate([["copied-rows"], ["copied-rows", "folds"]]):
            found = select(table, cells="marks", delta=DELTA, accept=accept, estimate=False)
            failures[n] += found.certificate.upper < 0.5
    assert failures[0] <= MOST < failures[1]


@pytest.mark.parametrize("name", ["precision", "f1", "accuracy"])
def test_a_measure_at_a_prevalence_holds_where_that_of_equal_classes_fails(name):
    """Ten candidates find 95% of the positives, and flag 20% of the others."""
    rng, labels, failures = np.random.default_rng(0), np.repeat([1, 0], 300), np.zeros(2)
    found, flagged = 0.05 * 0.95, 0.95 * 0.2
    truth = {
        "precision": found / (found + flagged),
        "f1": 2 * found / (found + 0.05 + flagged),
        "accuracy": found + 0.95 * 0.8,
    }[name]
    for _ in range(TRIALS // 2):
        said = (rng.random((600, 10)) < np.where(labels, 0.95, 0.2)[:, None]).astype(int)
        for n, options in enumerate([{"prevalence": 0.05}, {"accept": "equal-classes"}]):
            limits = select(
                said, labels, measure=name, delta=DELTA, estimate=False, **options
            ).measure
            failures[n] += limits.at_least > truth
    assert failures[0] <= most_failures(TRIALS // 2, DELTA) < failures[1]


def test_a_gain_at_a_prevalence_holds_where_that_of_equal_classes_fails():
    """The new one finds 20 points more of the positives, and flags 5 more of the others."""
    rng, labels, failures = np.random.default_rng(0), np.repeat([1, 0], 200), np.zeros(2)
    for _ in range(TRIALS):
        luck = rng.random(400)
        table = {
            "old": luck < np.where(labels, 0.7, 0.1),
            "new": luck < np.where(labels, 0.9, 0.15),
        }
        for n, prevalence in enumerate([0.05, None]):
            found = compare(table, labels, old="old", new="new", prevalence=prevalence, delta=DELTA)
            failures[n] += found.gain_at_least > 0.05 * 0.2 - 0.95 * 0.05
    assert failures[0] <= MOST < failures[1]


def test_a_trees_precision_at_a_prevalence_holds():
    rng, labels, failures = np.random.default_rng(0), np.repeat([1, 0], [200, 201]), np.zeros(2)
    for _ in range(TRIALS // 2):
        X = rng.normal(3.0 * labels)[:, None]
        for n, prevalence in enumerate([0.1, None]):
            tree = OccamTreeClassifier(1, positive=1, prevalence=prevalence, delta=DELTA, n_jobs=1)
            cut = getattr(tree.fit(X, labels).tree_, "value", 9.0)
            found, flagged = 0.1 * stats.norm.sf(cut - 3), 0.9 * stats.norm.sf(cut)
            failures[n] += tree.measures_["precision"].at_least > found / (found + flagged)
    assert failures[0] <= most_failures(TRIALS // 2, DELTA) < failures[1]


def test_a_tree_holds_for_its_latest_rows_where_a_random_half_fails():
    """The labels follow x until halfway, and then only on 70% of the rows."""
    rng, failures = np.random.default_rng(0), np.zeros(2)
    for _ in range(TRIALS // 2):
        flag = rng.random(400) < 0.5
        labels = flag ^ (rng.random(400) < np.repeat([0, 0.3], 200))
        X = pl.DataFrame({"x": flag + rng.random(400) / 10, "timestamp": np.arange(400)})
        for n, options in enumerate([{"time": "timestamp"}, {"accept": ["drift", "row-time"]}]):
            tree = OccamTreeClassifier(1, delta=DELTA, n_jobs=1, **options)
            failures[n] += tree.fit(X if n == 0 else X[:, :1], labels).certificate_.upper < 0.3
    assert failures[0] <= most_failures(TRIALS // 2, DELTA) < failures[1]
