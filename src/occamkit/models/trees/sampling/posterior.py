"""Exact draws from the posterior over all trees, with the noise rate integrated out.

A tree with ``k`` mistakes weighs its prior times ``M(k)``, the likelihood's integral over the noise
rate. ``M`` is a mixture of exponentials in ``k``, so ``ln M`` is convex and lies under its chords.
Along a chord the weight is ``exp(-rate * k)``, from which a ``TreeSum`` draws exactly. So we draw
from the chords' sum and reject the excess, and no quadrature is needed.
"""

import math
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from typing import cast

import numpy as np

from occamkit.models.tree import Tree
from occamkit.models.trees.sampling.partition import TreeSum, draw_index, running_totals
from occamkit.numerics.arrays import Floats, floats
from occamkit.numerics.special import LN2
from occamkit.theory.likelihood import chance_error, wrong_class_bits
from occamkit.theory.noise import Half

_SLACK_NATS = 1.0  # More would mean fewer chords, but more rejections.


def log_marginals(rows: int, classes: int, eta: float) -> Floats:
    """``ln M`` for every number of mistakes, with the likelihood raised to the power ``eta``."""
    tempered = eta * np.arange(rows + 1.0)
    bits = Half(chance_error(classes)).log2_marginal(tempered, cast(int, eta * rows))
    return floats(LN2 * (bits - wrong_class_bits(tempered, classes)))


def chords(logs: Floats) -> tuple[Floats, Floats]:
    """Lines ``height - rate * k`` whose maximum lies just above a convex, falling sequence."""

    def too_slack(start: int, stop: int) -> bool:
        middle = (start + stop) // 2
        line = logs[start] + (logs[stop] - logs[start]) * (middle - start) / (stop - start)
        return bool(line - logs[middle] > _SLACK_NATS)

    knots = [0]
    while (start := knots[-1]) < len(logs) - 1:
        stops = range(start + 2, len(logs))
        knots.append(start + 1 + bisect_left(stops, True, key=partial(too_slack, start)))
    rates = -np.diff(logs[knots]) / np.diff(knots)
    return floats(logs[knots[:-1]] + rates * knots[:-1]), floats(rates)


def bayes_draws(
    tree_sum: TreeSum, etas: Sequence[float], count: int, rng: np.random.RandomState
) -> Iterator[list[tuple[Tree, int]]]:
    """For each power of the likelihood, independent trees with their mistakes."""
    marginals = [log_marginals(tree_sum.rows, tree_sum.classes, eta) for eta in etas]
    lines = [chords(logs) for logs in marginals]
    tilted = iter(tree_sum.tilted(np.concatenate([rates for _, rates in lines])))
    for logs, (heights, rates) in zip(marginals, lines, strict=True):
        parts = list(islice(tilted, len(rates)))
        shares = running_totals(heights + [part.log_sum for part in parts])
        draws: list[tuple[Tree, int]] = []
        while len(draws) < count:
            tree, mistakes = parts[draw_index(rng, shares)].draw(rng)
            excess = np.logaddexp.reduce(heights - rates * mistakes) - logs[mistakes]
            if rng.random() < math.exp(-excess):
                draws.append((tree, mistakes))
        yield draws
