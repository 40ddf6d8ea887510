"""Weights, requirements, groups and sorted files. Each naive control must fail too often."""

import numpy as np
import polars as pl
import pytest
from support import most_failures, shared
from trials import select_losses

from occamkit import OccamTreeClassifier, upper_bound
from occamkit.models.data import Data
from occamkit.models.fit import SearchLimits, fit
from occamkit.models.options import FitOptions
from occamkit.reading.features.column import Column

pytestmark = pytest.mark.slow
DELTA = 0.1


def fitted(cells, labels, groups=None, **options):
    columns = [Column(f"x{j}", "number", each.astype(float)) for j, each in enumerate(cells)]
    data = Data(columns, labels * 1, [0, 1], "y", len(columns), groups=groups)
    return fit(data, FitOptions(**{"depth": 1, "delta": DELTA, **options}), SearchLimits(1))


def equal_columns(rng):
    """Each flags 70% of the rare class and 20% of the other, so all gain among them is luck."""
    labels = rng.random(500) < 0.2
    return rng.random((150, 500)) < np.where(labels, 0.7, 0.2), labels


@pytest.mark.parametrize("way", ["learned", "code"])
def test_the_measures_under_weights(way):
    rng, trials, failed, naive = np.random.default_rng(0), 30, np.zeros(4), 0
    for _ in range(trials):
        model = fitted(*equal_columns(rng), class_weight={1: 4}, certify=way, rule="erm")
        assert (model.tree.yes.prediction, model.tree.no.prediction) == (0, 1)
        limits = [1 - model.certificate.upper, *(each.at_least for each in model.measures.values())]
        failed += np.array(limits) > [0.78, 0.7, 0.8, 0.14 / 0.3]
        missed, found = model.confusion[1]
        naive += 1 - upper_bound(missed, missed + found, 0, DELTA) > 0.7
    assert failed.max() <= most_failures(trials, DELTA) < naive


@pytest.mark.parametrize("way", ["learned", "code"])
def test_requirements_that_no_tree_meets(way):
    rng, trials, ours, naive = np.random.default_rng(1), 20, 0, 0
    for _ in range(trials):
        model = fitted(*equal_columns(rng), require=["recall>=0.7001", "fpr<=0.5"], certify=way)
        ours += model.requirements.met
        naive += model.confusion[1][1] > 0.7001 * sum(model.confusion[1])
    assert ours <= most_failures(trials, DELTA) < naive


def test_groups_whose_labels_are_coin_flips():
    rng, trials, ours, naive = np.random.default_rng(2), 25, 0, 0
    for _ in range(trials):
        who = np.repeat(np.arange(24), rng.integers(3, 30, 24))
        cells, labels = rng.random((3, 24))[:, who], (np.arange(24) % 2)[who]
        ours += fitted(cells, labels, who, depth=2).certificate.upper < 0.5
        naive += fitted(cells, labels, depth=2).certificate.upper < 0.5
    assert ours <= most_failures(trials, DELTA) < naive


def test_new_patients_of_a_real_table():
    table, ours = pl.read_csv(shared("rare/pbc_visits.csv"), infer_schema_length=None), 0
    for seed in range(20):
        old = pl.col("patient").is_in(
            table["patient"].unique().sort().sample(fraction=0.7, seed=seed).implode()
        )
        train, test = table.filter(old), table.filter(~old)
        model = OccamTreeClassifier(2, n_jobs=1).fit(
            train[:, 1:-1], train["died"], train["patient"]
        )
        test = test.with_columns(wrong=model.predict(test[:, 1:-1]) != test["died"].to_numpy())
        ours += (
            test.group_by("patient").agg(pl.mean("wrong"))["wrong"].mean()
            > model.certificate_.upper
        )
    assert ours <= 2


def sorted_failures(certify, seed):
    """On 100 rows sorted by class, of which 25% are positive on average."""
    rng = np.random.default_rng(3)
    samples = (np.sort(rng.random(100) < 0.25) for _ in range(60))
    return sum(certify(labels, rng, seed) < 0.25 for labels in samples)


def test_a_sorted_file_gets_its_own_shuffle(request):
    def certify(labels, rng, seed):
        model = fitted(rng.random((1, 100)), labels, depth=0, certify="holdout:0.2", seed=seed)
        return model.certificate.upper

    def reserves_the_end(seed):
        return (np.random.RandomState(np.random.PCG64([seed])).permutation(100)[:80] >= 75).sum()

    seed = max(range(30), key=reserves_the_end)
    ours = sorted_failures(certify, seed)
    request.getfixturevalue("one_shuffle")
    assert ours <= most_failures(60, DELTA) < sorted_failures(certify, seed)


def test_a_sorted_table_gets_its_own_split_under_the_learned_prior():
    def certify(labels, rng, seed):
        losses = np.column_stack([labels, rng.random(100) < 0.9])
        return select_losses(losses, prior="learned", delta=DELTA, seed=seed).certificate.upper

    def by_seed_alone(labels, _, seed):
        rest = np.random.default_rng(seed).permutation(100)[20:]
        return upper_bound(int(labels[rest].sum()), 80, 0, DELTA)

    seed = max(
        range(3000), key=lambda n: (np.random.default_rng(n).permutation(100)[:20] >= 75).sum()
    )
    assert (
        sorted_failures(certify, seed)
        <= most_failures(60, DELTA)
        < sorted_failures(by_seed_alone, seed)
    )
