"""The splits on offer, and their bits. They come from the reserved rows alone."""

import heapq
import math
from collections.abc import Sequence
from decimal import ROUND_CEILING, Decimal
from typing import NamedTuple

import numpy as np

from occamkit.numerics.arrays import Bools, Floats, Ints
from occamkit.tables.features import Column, level_key

_HALF = 0.5


class Split(NamedTuple):
    """A yes-or-no test of one column.

    ``test`` is ``<=``, ``is`` or ``missing``. A missing value fails the first two.
    """

    column: str
    test: str
    value: float | str | bool | None

    def passes(self, column: Column, rows: Ints | slice) -> Bools:
        values = column.values[rows]
        if self.value is None:
            return np.asarray(np.isnan(values))
        if not isinstance(self.value, str):
            return np.asarray(values <= self.value if self.test == "<=" else values == self.value)
        keys = [level_key(level) for level in column.levels]
        wanted = level_key(self.value)
        return np.asarray(values == (keys.index(wanted) if wanted in keys else -1))


def offer(column: Column, reserved: Ints, labels: Ints, most: int) -> list[Split]:
    """The splits of one column that a tree may use.

    ``labels`` are those of the reserved rows. A fixed cut at one half serves 0/1 columns.
    """
    values, name = column.values[reserved], column.name
    given = ~np.isnan(values)
    if column.type == "boolean":
        splits = [Split(name, "is", True)]
    elif column.type == "text":
        codes, counts = np.unique(values[given], return_counts=True)
        ranked = sorted(
            (-n, level_key(column.levels[int(c)]), int(c))
            for c, n in zip(codes, counts, strict=True)
        )
        splits = [Split(name, "is", column.levels[c]) for _, _, c in ranked[: 2 * most + 4]]
    else:
        finite = np.isfinite(values)
        cuts = {_HALF, *_thresholds(values[finite], labels[finite], most)}
        splits = [Split(name, "<=", cut) for cut in sorted(cuts)]
    return [*splits, Split(name, "missing", None)]


def split_bits(by_column: Sequence[Sequence[Split]], offered: int) -> Floats:
    """Bits to name the column among all those offered, then the split among that column's."""
    return np.array([math.log2(offered * len(splits)) for splits in by_column for _ in splits])


def _thresholds(values: Floats, labels: Ints, most: int) -> list[float]:
    """Up to ``most`` cuts: half where the classes change most, and the rest evenly spread."""
    levels, place = np.unique(values, return_inverse=True)
    gaps = set(range(len(levels) - 1))
    if len(gaps) > most:
        classes = int(labels.max()) + 1
        counts = np.bincount(place * classes + labels, minlength=len(levels) * classes)
        below = np.vstack([np.zeros(classes), counts.reshape(-1, classes).cumsum(axis=0)])
        gaps = set(_purest_gaps(below, (most + 1) // 2))
        parts = most - len(gaps) + 1
        shares = np.arange(1, parts) * (len(values) / parts)  # Stored models rest on its rounding.
        gaps.update(
            np.minimum(below.sum(axis=1)[1:].searchsorted(shares), len(levels) - 2).tolist()
        )
    return [roundest(float(levels[gap]), float(levels[gap + 1])) for gap in gaps]


def _purest_gaps(below: Floats, most: int) -> list[int]:
    """Cut the range again and again where Gini impurity falls most. ``below`` sums the classes."""

    def purity(counts: Floats) -> Floats:
        return np.asarray((counts**2).sum(axis=-1) / counts.sum(axis=-1))

    def push(start: int, stop: int) -> None:
        if stop - start > 1:
            inner = below[start + 1 : stop]
            gain = purity(inner - below[start]) + purity(below[stop] - inner)
            gain -= purity(below[stop] - below[start])
            heapq.heappush(heap, (-float(gain.max()), start + 1 + int(gain.argmax()), start, stop))

    heap: list[tuple[float, int, int, int]] = []
    gaps: list[int] = []
    push(0, len(below) - 1)
    while heap and len(gaps) < most and heap[0][0] < -1e-9:
        _, cut, start, stop = heapq.heappop(heap)
        gaps.append(cut - 1)
        push(start, cut)
        push(cut, stop)
    return gaps


def roundest(low: float, high: float) -> float:
    """A number with few digits in the middle half of a gap, and never at its upper end.

    >>> roundest(0, 1), roundest(39.1, 39.5), roundest(3700, 4800)
    (0.5, 39.3, 4000.0)
    """
    start, stop = Decimal(repr(low)), Decimal(repr(high))
    middle, reach = (start + stop) / 2, (stop - start) / 4
    for exponent in range(max(abs(start), abs(stop)).adjusted() + 1, reach.adjusted() - 2, -1):
        cut = (
            (middle.scaleb(-exponent) - Decimal("0.5")).to_integral(ROUND_CEILING).scaleb(exponent)
        )
        if abs(cut - middle) <= reach and low <= float(cut) < high:
            return float(cut) + 0.0
    return low
