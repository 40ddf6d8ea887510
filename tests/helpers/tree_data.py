"""Made-up tables for the tests of trees."""

import math
from functools import cache

import numpy as np
import polars as pl

from occamkit.models.data import Data
from occamkit.models.tree import classify
from occamkit.models.trees.search.parallel import Effort, Stop
from occamkit.reading.features.column import Column

WAYS = ["learned", "code", "holdout:0.3"]
SERIAL = Effort(Stop())


def subset(data, rows):
    columns = [Column(c.name, c.type, c.values[rows], c.levels) for c in data.columns]
    return Data(columns, data.labels[rows], data.classes, data.label, data.offered)


def true_error(model, population):
    tree, splits = model.numbered()
    columns = {column.name: column for column in population.columns}

    def passes(f, rows):
        return splits[f].passes(columns[splits[f].column], rows)

    return (classify(tree, len(population.labels), passes) != population.labels).mean()


def noise(rng, rows, columns):
    table = [
        Column(f"x{j}", "number", rng.integers(0, 2, rows).astype(float)) for j in range(columns)
    ]
    return Data(table, np.arange(rows) % 2, [0, 1], "y", columns)


def weak_signal():
    rng = np.random.default_rng(0)
    values = rng.standard_normal((4, 5000))
    labels = (values[0] + values[1] ** 2 + rng.standard_normal(5000) > 1).astype(int)
    return Data(
        [Column(f"x{j}", "number", v) for j, v in enumerate(values)], labels, [0, 1], "y", 4
    )


def random_data(seed, rows, classes, columns=3):
    rng = np.random.default_rng(seed)
    values = rng.integers(0, 3, (columns, rows)).astype(float)
    labels = (values[0] + values[1] * (values[2] > 0)).astype(int) % classes
    labels = np.where(rng.random(rows) < 0.25, rng.integers(classes, size=rows), labels)
    values[0, rng.random(rows) < 0.1] = np.nan
    kinds = [("text", "abc"), *[("number", ())] * columns]
    table = [Column(f"x{j}", kinds[j][0], v, kinds[j][1]) for j, v in enumerate(values)]
    return Data(table, labels, list(range(classes)), "y", columns)


def patients(rows=400, seed=0):
    """The outcome follows the ward, the age and a missing test, without noise."""
    rng = np.random.default_rng(seed)
    age, ward = rng.integers(2, 9, rows) * 10, rng.choice(["north", "south", "O'Hare"], rows)
    test = np.where(rng.random(rows) < 0.3, np.nan, rng.random(rows).round(2))
    outcome = np.where(
        ward == "O'Hare",
        np.where(age > 50, "stay", "home"),
        np.where(np.isnan(test), "=retest", "home"),
    )
    columns = {"id": np.arange(rows), "age": age, "ward": ward, "test": test, "outcome": outcome}
    return pl.DataFrame(columns, nan_to_null=True)


def frontier(prior, rows):
    """For every number of mistakes, the fewest bits of any tree, by trying them all."""
    tests = np.array([prior.passes(f, rows) for f in range(len(prior.splits))])
    labels, classes = prior.data.labels[rows], len(prior.data.classes)
    weights, least = prior.weights[labels], prior.options.min_leaf

    @cache
    def trees(reached, depth):
        reached, flag = np.frombuffer(reached, bool), depth > 0
        found = {
            int(weights[reached & (labels != c)].sum()): flag + math.log2(classes)
            for c in range(classes)
        }
        for test, own in zip(tests, prior.split_bits, strict=True) if depth else ():
            if min((reached & test).sum(), (reached & ~test).sum()) < least:
                continue
            yes, no = (trees((reached & side).tobytes(), depth - 1) for side in (test, ~test))
            for k, bits in (
                (j + k, 1 + own + a + b) for j, a in yes.items() for k, b in no.items()
            ):
                found[k] = min(found.get(k, math.inf), bits)
        # More mistakes for no fewer bits cannot help a larger tree either.
        return {k: b for k, b in found.items() if all(j >= k or a > b for j, a in found.items())}

    return np.array(list(trees(np.ones(len(rows), bool).tobytes(), prior.options.depth).items())).T


def loans(rows=1500, seed=0):
    """About one in six goes bad: more often with a high rate, little income, or no house."""
    rng = np.random.default_rng(seed)
    rate, income = rng.uniform(4, 24, rows).round(2), rng.lognormal(10.8, 0.5, rows).round()
    home = rng.choice(["own", "rent", "family"], rows)
    late = rng.random(rows) < 0.2
    log_odds = -2.6 + (rate - 14) / 4 - np.log(income / 50_000) + (home != "own") / 2 + 1.5 * late
    columns = {
        "rate": rate,
        "income": np.where(rng.random(rows) < 0.05, np.nan, income),
        "home": home,
        "late": late,
        "region": rng.choice(["north", "south", "west"], rows),
        "age": rng.integers(20, 70, rows),
        "label": np.where(rng.logistic(size=rows) < log_odds, "bad", "good"),
    }
    return pl.DataFrame(columns, nan_to_null=True)
