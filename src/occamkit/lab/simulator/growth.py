"""Samples that grow, seen at a grid of sizes.

The hard rows, the good classifier and the head keep their history from one size to the next. The
classifiers after the head are drawn anew at each size, given the hard rows so far. So each size has
its exact law, and only the dependence of those far classifiers between sizes is lost.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from occamkit.lab.problems import Problem
from occamkit.lab.simulator.family import Family
from occamkit.lab.simulator.trials import Counts, Trials, draw_counts, with_far_classifiers

GROWTH = 1.2


def grid(rows: int, growth: float = GROWTH) -> list[int]:
    """Sizes from 0 to ``rows``: every one at first, then in a geometric series.

    >>> grid(20)
    [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 14, 16, 19, 20]
    """
    sizes = [0]
    while sizes[-1] < rows:
        sizes.append(min(max(int(sizes[-1] * growth), sizes[-1] + 1), rows))
    return sizes


def growing_trials(
    problem: Problem, family: Family, sizes: Sequence[int], count: int, rng: np.random.Generator
) -> Iterator[Trials]:
    counts = draw_counts(problem, family, 0, count, rng)
    seen = 0
    for size in sizes:
        more = draw_counts(problem, family, size - seen, count, rng)
        counts = Counts(*map(np.add, counts, more))
        seen = size
        yield with_far_classifiers(problem, family, size, counts, rng)
