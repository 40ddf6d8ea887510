"""The exact search against STreeD on one thread, and its cost at a million rows."""

import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from pystreed import STreeDClassifier

from benchmarks.harness import OCCAMKIT, real_table, report, seconds, time_and_memory
from benchmarks.q8 import q8
from benchmarks.trees import TABLES, geometric_mean
from occamkit.models.trees.search.bitrows import BitRows
from occamkit.models.trees.search.costs import Prices
from occamkit.models.trees.search.exact import solve
from occamkit.models.trees.search.parallel import Effort, Stop

PEER_SECONDS = 30  # A peer that is cut off makes our ratio an underestimate.


def packed(tests, labels):
    return BitRows.of(tests, labels, np.ones(labels.max() + 1, int), np.ones(len(tests)))


def fewest_mistakes(tests, labels, depth):
    """From plain arrays, as the peers start."""
    rows = packed(tests, labels)
    return rows.mistakes(
        solve(rows, depth, Prices.of(rows, np.ones(len(tests)), 0), Effort(Stop()))[1]
    )


def timed(function):
    start = time.perf_counter()
    return function(), time.perf_counter() - start


def against_streed(paths):
    for depth, target in (3, 8), (4, 5):
        ratios, slow = [], []
        for path in paths:
            tests, labels = q8(path)
            tests = tests[packed(tests, labels).splits]
            (ours,) = seconds(partial(fewest_mistakes, tests, labels, depth), repeats=2)
            peer = STreeDClassifier(max_depth=depth, cost_complexity=0.0, time_limit=PEER_SECONDS)
            theirs = timed(partial(peer.fit, np.ascontiguousarray(tests.T, np.int32), labels))[1]
            print(f"depth {depth}, {path.stem}: {ours:.4f} s against {theirs:.3f} s")
            ratios.append(theirs / ours)
            slow += [theirs / ours] * (theirs > 0.1)
        report(f"depth {depth}, times faster than STreeD", geometric_mean(ratios), at_least=target)
        report(f"depth {depth}, the same at worst where it takes over 0.1 s", min(slow), at_least=1)


def large_tables():
    rng, times = np.random.default_rng(0), {}
    with tempfile.TemporaryDirectory() as folder:
        for rows in 10**5, 10**6:
            X = rng.standard_normal((rows, 20))
            label = (X[:, 0] * X[:, 1] + X[:, 2] + rng.standard_normal(rows) > 0).astype(int)
            table = pl.DataFrame(X).with_columns(label=label)
            table.write_parquet(Path(folder) / "parquet")
            table.write_csv(Path(folder) / "csv", float_precision=6)
            for kind in "parquet", "csv":
                command = (*OCCAMKIT, "fit", Path(folder) / kind, "--thresholds", "16")
                times[kind, rows] = time_and_memory(*command)
        for kind in "parquet", "csv":
            (small, _), (large, memory) = times[kind, 10**5], times[kind, 10**6]
            report(
                f"{kind}, a million rows, times 100,000",
                large / small,
                at_most=12,
                detail=f"({large:.1f} s)",
            )
            report(f"{kind}, a million rows, MB", memory, at_most=900)


def run():
    paths = [real_table(f"fit/{name}.csv") for name in TABLES]
    if all(paths):
        fewest_mistakes(*q8(paths[0]), 3)
        against_streed(paths)
    large_tables()
