"""Small random tables, for the tests of what occamkit mends and refuses."""

import numpy as np
import polars as pl


def marks(rows, candidates=2, seed=0, rate=0.7):
    """Columns m0, m1 and so on. ``rate`` is the chance of a right answer, perhaps by row."""
    cells = np.random.default_rng(seed).random((rows, candidates)) < np.reshape(rate, (-1, 1))
    return pl.DataFrame(cells, [f"m{j}" for j in range(candidates)], orient="row")


def predictions(rows, errors=(0.1, 0.3), seed=0, classes=("ham", "spam"), shares=None):
    """A column of labels, and m0, m1 and so on, which err at these rates."""
    rng, names = np.random.default_rng(seed), np.array(classes)
    truth = rng.choice(len(names), rows, p=shares)
    table = {"label": names[truth]}
    for j, error in enumerate(errors):
        shift = (rng.random(rows) < error) * rng.integers(1, len(names), rows)
        table[f"m{j}"] = names[(truth + shift) % len(names)]
    return pl.DataFrame(table)


def named(prefix, numbers):
    return pl.Series([f"{prefix}{n}" for n in numbers])


def hard_by(group, seed=0):
    """A chance of a right answer for each row, which differs widely by group."""
    return np.random.default_rng(seed).uniform(0.2, 1, np.max(group) + 1)[group]
