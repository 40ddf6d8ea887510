"""Count how often a tree's certificate fails, with a table standing in for the population."""

import numpy as np
import pytest
from support import most_failures, shared
from tree_data import WAYS, noise, subset, true_error, weak_signal

from occamkit import upper_bound
from occamkit.tables.options import ReadOptions
from occamkit.trees.data import read_data
from occamkit.trees.fit import Limits, fit
from occamkit.trees.options import TreeOptions
from occamkit.trees.prior import make_prior
from occamkit.trees.search.parallel import Stop

TRIALS, DELTA = 60, 0.2
MOST = most_failures(TRIALS, DELTA)


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("table", ["made", "titanic"])
def test_files_sorted_by_class(table, way):
    population = weak_signal()
    if table == "titanic":
        population = read_data(shared("fit/titanic.csv"), ReadOptions(label="survived"), ())
    rng, failures = np.random.default_rng(0), 0
    for _ in range(TRIALS):
        rows = rng.integers(len(population.labels), size=150)
        sample = subset(population, rows[np.argsort(population.labels[rows], kind="stable")])
        model = fit(sample, TreeOptions(depth=2, certify=way, delta=DELTA), Limits(1))
        failures += model.certificate.upper < true_error(model, population)
    assert failures <= MOST


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("rule", ["bound", "erm"])
def test_pure_noise_with_500_columns(rule, way):
    rng, trials, failures, naive = np.random.default_rng(0), 25, 0, 0
    for _ in range(trials):
        model = fit(
            noise(rng, 80, 500),
            TreeOptions(depth=2, rule=rule, certify=way, delta=DELTA),
            Limits(1),
        )
        failures += model.certificate.upper < 0.5
        naive += upper_bound(model.mistakes, 80, 0, DELTA) < 0.5
    assert failures <= most_failures(trials, DELTA)
    assert rule != "erm" or naive > most_failures(trials, DELTA)


def test_tried_pays_for_keeping_the_best_of_several_seeds():
    rng, trials, failures = np.random.default_rng(0), 20, {1: 0, 24: 0}
    for _ in range(trials):
        data = noise(rng, 100, 40)
        models = [
            fit(
                data,
                TreeOptions(
                    depth=1, rule="erm", certify="holdout:0.5", delta=DELTA, tried=24, seed=seed
                ),
                Limits(1),
            )
            for seed in range(24)
        ]
        best = min((model.certificate for model in models), key=lambda each: each.upper)
        failures[24] += best.upper < 0.5
        failures[1] += upper_bound(round(best.error * 50), 50, 0, DELTA) < 0.5
    assert failures[24] <= most_failures(trials, DELTA) < failures[1]


@pytest.mark.parametrize("way", WAYS)
def test_a_search_that_is_stopped_at_once_still_certifies(way):
    population, rng, failures, stop = weak_signal(), np.random.default_rng(0), 0, Stop()
    stop.set()
    for _ in range(TRIALS):
        sample = subset(population, rng.integers(5000, size=300))
        model = fit(sample, TreeOptions(depth=4, certify=way, delta=DELTA), Limits(1, stop=stop))
        assert (model.optimal, model.paid_by != "learned") == (False, True)
        failures += model.certificate.upper < true_error(model, population)
    assert failures <= MOST
    assert model.leaves > 1


@pytest.mark.parametrize("way", WAYS)
def test_the_prior_ignores_the_certifying_rows(way):
    data, options = subset(weak_signal(), np.arange(400)), TreeOptions(depth=2, certify=way)
    prior, rows = make_prior(data, options, False), np.arange(400)
    rows[prior.certifying] = np.arange(1000, 1000 + len(prior.certifying))
    other = make_prior(subset(weak_signal(), rows), options, False)
    assert (other.splits, other.split_bits.tolist()) == (prior.splits, prior.split_bits.tolist())
