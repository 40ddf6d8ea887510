"""Tests of whether some values follow a grouping or an order of their rows."""

import math
from collections.abc import Callable

import numpy as np

from occamkit.numerics.arrays import Bools, Floats, Ints, floats
from occamkit.numerics.special import deviance

_SHUFFLES = 999
_MOST_SHUFFLED = 20_000  # On more rows, the limiting distributions are near enough.
_LEAST_INFLATION = 1.2
_CUTS = np.array([0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95])
_SURPRISE = 9.0  # In nats: about one in ten thousand.


def is_clustered(values: Floats, group: Ints, least: float = 0.0) -> bool:
    """Whether rows of one group correlate by ``least``, by enough to matter, and beyond chance.

    It matters if the variance of the mean grows by a fifth or more.
    """
    values = values - values.mean()
    sizes = np.bincount(group)
    squares = float(values @ values)
    pairs = float(sizes @ (sizes - 1))
    if squares < 1e-12 or not pairs:
        return False

    def inflation(values: Floats) -> float:
        """How many times the variance of the mean is that of independent rows."""
        return float((np.bincount(group, values) ** 2).sum() / squares)

    if inflation(values) < max(_LEAST_INFLATION, 1 + least * pairs / len(values)):
        return False
    return _beyond_chance(inflation, values, enough=1 + 8 * math.sqrt(2 * pairs) / len(values))


def turning_point(values: Floats, times: Floats) -> float | None:
    """The time from which the values have another mean than before, if that is beyond chance.

    The rows are cut at ten places. The means on the two sides of some cut must differ by four
    standard errors, and by more than in every shuffle.
    """
    order = np.argsort(times, kind="stable")
    values = values[order] - values.mean()
    times = times[order]
    count = len(values)
    before = np.unique(times.searchsorted(times[(_CUTS * count).astype(np.intp)]))
    before = before[before > 0]
    variance = float(values @ values) / count
    if variance < 1e-12 or not len(before):
        return None
    noise = np.sqrt(variance * before * (1 - before / count))

    def contrasts(values: Floats) -> Floats:
        """In standard errors, between the rows before each cut and those after it."""
        return floats(np.abs(values.cumsum()[before - 1]) / noise)

    found = contrasts(values)
    if found.max() < 4 or not _beyond_chance(lambda v: contrasts(v).max(), values, enough=4.5):
        return None
    return float(times[before[found.argmax()]])


def _beyond_chance(statistic: Callable[[Floats], float], values: Floats, enough: float) -> bool:
    """Whether it exceeds that of every shuffle. On many rows, whether it reaches ``enough``."""
    found = statistic(values)
    if len(values) > _MOST_SHUFFLED:
        return found >= enough
    rng = np.random.default_rng(0)
    return all(statistic(rng.permutation(values)) < found * (1 - 1e-9) for _ in range(_SHUFFLES))


def jumps_between(values: Floats, numbers: Floats) -> bool:
    """Whether rows with the very same number are far more alike than those with the next one.

    That is so where the numbers name things. Where they measure something, neighbours are alike.
    """
    shuffled = np.random.default_rng(0).permutation(len(values))
    order = shuffled[np.argsort(numbers[shuffled], kind="stable")]
    steps = np.diff(values[order]) ** 2
    same = np.diff(numbers[order]) == 0
    within, between = steps[same], steps[~same]
    if min(len(within), len(between)) < 10:
        return False
    noise = steps.std() * math.sqrt(1 / len(within) + 1 / len(between))
    # Fractions seldom name things, and a few copied rows make equal ones somewhat alike.
    times = 4 if (numbers % 1).any() else 1.4
    if between.mean() > max(times * within.mean(), within.mean() + 4.5 * noise):
        return True
    # Few large groups have few such neighbours, but their means are known well.
    _, group, sizes = np.unique(numbers, return_inverse=True, return_counts=True)
    means = np.bincount(group, values) / sizes
    variance = values.var()
    jumps = np.diff(means) ** 2 > 9 * variance * (1 / sizes[1:] + 1 / sizes[:-1])
    return bool(jumps.sum() >= max(4, 0.15 * len(jumps)))


def is_related(flags: Bools, kind: Ints) -> bool:
    """Whether the share of flagged rows differs by kind, by a likelihood-ratio test."""
    sizes = np.bincount(kind)
    share = float(flags.mean()) if len(flags) else 0
    flagged, rows = floats(np.bincount(kind, flags)[sizes > 0]), floats(sizes[sizes > 0])
    if len(rows) < 2 or not 0 < share < 1:
        return False
    nats = deviance(flagged, rows * share) + deviance(rows - flagged, rows * (1 - share))
    freedom = len(rows) - 1
    return bool(nats.sum() > freedom / 2 + math.sqrt(freedom * _SURPRISE) + _SURPRISE)
