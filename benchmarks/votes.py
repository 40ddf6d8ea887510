"""Votes learned on one half of a real table and tested on the other, and the cost of safe."""

import numpy as np
import polars as pl

import occamkit
from benchmarks.harness import real_table, report, seconds
from occamkit.jobs.vote.ballot import tally

HALVINGS = 10


def scored(chances, labels):
    """Test error, with ties shared, and log loss in bits."""
    truth = chances[np.arange(len(labels)), labels]
    best = chances >= chances.max(axis=1, keepdims=True) - 1e-12
    return 1 - (best[np.arange(len(labels)), labels] / best.sum(axis=1)).mean(), -np.log2(
        truth
    ).mean()


def equal_voters(said, table, labels, classes):
    """A plain majority, with the voters' mean error as its noise rate."""
    count = said.shape[1]
    return tally(
        said, np.full(count, 1 / count), np.full(count, (table != labels[:, None]).mean()), classes
    ).chances


def halves(path):
    frame = pl.read_csv(path)
    table, labels = frame.drop("id", "label").to_numpy(), frame["label"].to_numpy()
    classes, results = labels.max() + 1, {}
    for seed in range(HALVINGS):
        train, test = np.array_split(np.random.default_rng(seed).permutation(len(labels)), 2)
        best = [int(occamkit.select(table[train], labels[train], estimate=False).winner.name)]
        chances = {
            "winner": equal_voters(
                table[test][:, best], table[train][:, best], labels[train], classes
            ),
            "majority": equal_voters(table[test], table[train], labels[train], classes),
        }
        for rule in "bayes", "safe", "gibbs":
            chances[rule] = (
                occamkit.vote(table[train], labels[train], rule=rule)
                ._ballot.poll(table[test])
                .chances
            )
        for name, each in chances.items():
            results.setdefault(name, []).append(scored(each, labels[test]))
    for name, each in results.items():
        error, loss = np.mean(each, axis=0)
        print(f"{path.stem}, {name}: error {error:.2%}, log loss {loss:.3f}")


def run():
    for name in "sst2_prompts", "cifar10_1_models":
        if path := real_table(f"select/{name}.csv"):
            halves(path)
    rng = np.random.default_rng(0)
    labels, floats = rng.integers(0, 2, 10_000), rng.random((10_000, 1000))
    table = labels[:, None] ^ (floats < rng.uniform(0.1, 0.4, 1000))
    ours, peer = seconds(lambda: occamkit.vote(table, labels), lambda: np.exp(floats), repeats=2)
    report(
        "safe on 10,000 x 1,000, in passes of exp",
        ours / peer,
        at_most=100,
        detail=f"({ours:.2f} s)",
    )
