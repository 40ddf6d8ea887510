"""Count how often a tree's certificate fails, with a table standing in for the population."""

import math
from itertools import product

import numpy as np
import pytest
from support import most_failures, shared
from tree_data import WAYS, noise, subset, true_error, weak_signal

from occamkit import upper_bound
from occamkit.models.data import Data
from occamkit.models.fit import SearchLimits, fit
from occamkit.models.gathering import read_data
from occamkit.models.options import VOTES, FitOptions
from occamkit.models.trees.prior import make_prior
from occamkit.models.trees.search.parallel import Stop
from occamkit.reading.features.column import Column
from occamkit.reading.options import DataOptions

pytestmark = pytest.mark.slow

TRIALS, DELTA = 60, 0.2
MOST = most_failures(TRIALS, DELTA)


def sorted_sample(population, rng, size):
    rows = rng.integers(len(population.labels), size=size)
    return subset(population, rows[np.argsort(population.labels[rows], kind="stable")])


@pytest.mark.parametrize(
    ("method", "way", "stopped"),
    [
        *product(["bound", "mdl", "erm", "leaf noise"], ["learned", "code"], [False]),
        ("bound", "code", True),
        *product(["leaf noise"], ["learned", "code"], [True]),
    ],
)
def test_the_bits_pay_for_the_luckiest_of_equal_columns(method, way, stopped):
    """Each column errs a quarter of the time, so no stump does better, and all gain is luck.

    Pure noise would not do: there a careful rule keeps one leaf, which needs no bits.
    """
    rng, trials, delta, paid, unpaid, stop = np.random.default_rng(0), 40, 0.01, 0, 0, Stop()
    if stopped:
        stop.set()
    how = {"leaf_noise": True} if method == "leaf noise" else {"rule": method}
    options = FitOptions(depth=1, certify=way, delta=delta, **how)
    for _ in range(trials):
        labels = np.sort(rng.integers(2, size=400))
        cells = labels ^ (rng.random((500, 400)) < 0.25)
        table = [Column(f"x{j}", "boolean", each.astype(float)) for j, each in enumerate(cells)]
        found = fit(
            Data(table, labels, [0, 1], "y", 500), options, SearchLimits(1, stop=stop)
        ).certificate
        paid += found.upper < 0.25
        unpaid += upper_bound(round(found.error * found.rows), found.rows, 0, delta) < 0.25
    assert paid <= most_failures(trials, delta) < unpaid


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("table", ["made", "titanic"])
def test_files_sorted_by_class(table, way):
    population = weak_signal()
    if table == "titanic":
        population = read_data(shared("fit/titanic.csv"), DataOptions(label="survived"))
    rng, failures = np.random.default_rng(0), 0
    for _ in range(TRIALS):
        sample = sorted_sample(population, rng, 150)
        model = fit(sample, FitOptions(depth=2, certify=way, delta=DELTA), SearchLimits(1))
        failures += model.certificate.upper < true_error(model, population)
    assert failures <= MOST


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("rule", ["bound", "erm"])
def test_pure_noise_with_500_columns(rule, way):
    rng, trials, failures, naive = np.random.default_rng(0), 25, 0, 0
    for _ in range(trials):
        model = fit(
            noise(rng, 80, 500),
            FitOptions(depth=2, rule=rule, certify=way, delta=DELTA),
            SearchLimits(1),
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
                FitOptions(
                    depth=1, rule="erm", certify="holdout:0.5", delta=DELTA, tried=24, seed=seed
                ),
                SearchLimits(1),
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
    grown = 0
    for _ in range(TRIALS):
        sample = subset(population, rng.integers(5000, size=300))
        model = fit(
            sample, FitOptions(depth=4, certify=way, delta=DELTA), SearchLimits(1, stop=stop)
        )
        assert (model.optimal, model.paid_by != "learned") == (False, True)
        assert model.bits >= model.code_bits
        failures += model.certificate.upper < true_error(model, population)
        grown += model.leaves > 1
    assert failures <= MOST
    assert grown > TRIALS / 5


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.usefixtures("one_shuffle")
def test_the_prior_ignores_the_certifying_rows(way):
    data, options = subset(weak_signal(), np.arange(400)), FitOptions(depth=2, certify=way)
    prior, rows = make_prior(data, options, False), np.arange(400)
    rows[prior.certifying] = np.arange(1000, 1000 + len(prior.certifying))
    other = make_prior(subset(weak_signal(), rows), options, False)
    assert (other.splits, other.split_bits.tolist()) == (prior.splits, prior.split_bits.tolist())


@pytest.mark.parametrize("stopped", [False, True])
@pytest.mark.parametrize("way", WAYS)
def test_leaf_noise_where_the_rate_varies(way, stopped):
    population, rng, stop = weak_signal(), np.random.default_rng(0), Stop()
    trials, delta, failures = 25, 0.2, 0
    if stopped:
        stop.set()
    for _ in range(trials):
        sample = sorted_sample(population, rng, 200)
        model = fit(
            sample,
            FitOptions(depth=2, certify=way, leaf_noise=True, delta=delta, thresholds=6),
            SearchLimits(1, stop=stop),
        )
        failures += model.certificate.upper < true_error(model, population)
        assert model.optimal != stopped
        assert not stopped or model.paid_by == "code"
    assert failures <= most_failures(trials, delta)


@pytest.mark.parametrize("way", ["learned", "code"])
def test_leaf_noise_where_the_class_of_every_leaf_is_luck(way):
    """Each of 8 cells tosses a coin between two classes of its own, so no tree errs under half.

    A certificate that paid for the shape alone would fail here.
    """
    rng, trials, delta, failures, unpaid = np.random.default_rng(0), 30, 0.2, 0, 0
    for _ in range(trials):
        *values, coin = rng.integers(2, size=(4, 200))
        table = [Column(f"x{j}", "boolean", v.astype(float)) for j, v in enumerate(values)]
        data = Data(table, np.dot([8, 4, 2], values) + coin, list(range(16)), "y", 3)
        certificate = fit(
            data, FitOptions(depth=3, certify=way, leaf_noise=True, delta=delta), SearchLimits(1)
        ).certificate
        failures += certificate.upper < 0.5
        mistakes = round(certificate.error * certificate.rows)
        unpaid += upper_bound(mistakes, certificate.rows, math.log2(8 / 5), delta) < 0.5
    assert failures <= most_failures(trials, delta) < unpaid


@pytest.mark.parametrize("vote", VOTES)
def test_the_certificate_covers_the_stored_vote(vote):
    population, rng, trials, failures = weak_signal(), np.random.default_rng(0), 20, 0
    columns = {column.name: column for column in population.columns}
    for _ in range(trials):
        sample = sorted_sample(population, rng, 80)
        model = fit(sample, FitOptions(depth=1, delta=DELTA, vote=vote), SearchLimits(1))
        said = model.vote.classify(model.classes, columns, len(population.labels))
        failures += model.certificate.upper < (said != population.labels).mean()
    assert failures <= most_failures(trials, DELTA)


@pytest.mark.parametrize("way", WAYS)
def test_every_threshold_on_pure_noise(way):
    rng, trials, failures, naive = np.random.default_rng(0), 25, 0, 0
    options = FitOptions(depth=2, rule="erm", certify=way, thresholds="all", delta=DELTA)
    for _ in range(trials):
        table = [Column(f"x{j}", "number", rng.random(80)) for j in range(5)]
        model = fit(Data(table, rng.integers(2, size=80), [0, 1], "y", 5), options, SearchLimits(1))
        failures += model.certificate.upper < 0.5
        naive += upper_bound(model.mistakes, 80, 0, DELTA) < 0.5
    assert failures <= most_failures(trials, DELTA) < naive
