"""The splits on offer, and their bits. They come from the reserved rows alone."""

import heapq
import math
from collections.abc import Sequence
from decimal import ROUND_CEILING, Decimal
from typing import NamedTuple, TypeAlias

import numpy as np

from occamkit.errors import OccamError
from occamkit.numerics.arrays import Bools, Floats, Ints, floats
from occamkit.reading.features.column import MOMENTS, Column, level_key
from occamkit.reading.features.moments import seconds_of, written

Value: TypeAlias = float | str | bool | tuple[str, ...] | None

TEACHING_ROWS = 20_000  # So many of the reserved rows supply the splits.
_HALF = 0.5
_SET_CLASSES = 3
_LARGEST_SET = 60


class Split(NamedTuple):
    """A yes-or-no test of one column.

    ``test`` is ``<=``, ``before``, ``is``, ``in`` or ``missing``. A missing value fails all but
    the last.
    """

    column: str
    test: str
    value: Value

    def passes(self, column: Column, rows: Ints | slice) -> Bools:
        return self.passes_on(column, column.values[rows])

    def passes_on(self, column: Column, values: Floats) -> Bools:
        """For some of the column's values."""
        value = self.value
        if value is None:
            return np.asarray(np.isnan(values))
        if isinstance(value, tuple):
            passed = np.zeros(len(values), bool)
            for level in value:
                passed |= values == column.place_of(level)
            return passed
        if self.test == "before":
            return np.asarray(values < seconds_of(str(value)))
        value = column.place_of(value) if isinstance(value, str) else value
        return np.asarray(values <= value if self.test == "<=" else values == value)


class NotOffered(OccamError):
    """A stored model that its prior could not have given."""


class Offer(NamedTuple):
    """A split, and the bits that it costs beyond its share of its column's."""

    split: Split
    extra_bits: float = 0.0


def offer(
    column: Column, reserved: Ints, labels: Ints, weights: Ints, most: int, sets: bool
) -> list[Offer]:
    """The splits of one column that a tree may use.

    ``labels`` are those of the reserved rows, and ``weights`` those of the classes. A fixed cut at
    one half serves 0/1 columns.
    """
    values = column.values[reserved]
    name = column.name
    offers = []
    finite = np.isfinite(values)
    levels, place = np.unique(values[finite], return_inverse=True)
    counts = np.bincount(
        place * len(weights) + labels[finite], minlength=len(levels) * len(weights)
    )
    counts = counts.reshape(-1, len(weights))
    if column.type == "boolean":
        splits = [Split(name, "is", True)]
    elif column.type == "text":
        seen = [column.levels[int(code)] for code in levels.tolist()]
        keys = [level_key(level, column.exact) for level in seen]
        ranked = sorted(zip((-counts.sum(axis=1)).tolist(), keys, range(len(seen)), strict=True))
        order = [n for _, _, n in ranked]
        splits = [Split(name, "is", seen[n]) for n in order[: 2 * most + 4]]
        offers = _sets(name, [seen[n] for n in order], counts[order], weights, most) if sets else []
    else:
        gaps = [(float(levels[n]), float(levels[n + 1])) for n in _gaps(counts * weights, most)]
        splits = _cuts(column, gaps)
    return [*map(Offer, splits), *offers, Offer(Split(name, "missing", None))]


def _cuts(column: Column, gaps: list[tuple[float, float]]) -> list[Split]:
    name, kind = column.name, column.type
    if kind == "ordered":
        return [Split(name, "<=", column.levels[int(low)]) for low, _ in gaps]
    if kind in MOMENTS:
        return [Split(name, "before", written(roundest_moment(*gap), kind)) for gap in gaps]
    return [Split(name, "<=", cut) for cut in sorted({_HALF, *(roundest(*gap) for gap in gaps)})]


def _sets(name: str, levels: list[str], counts: Ints, weights: Ints, most: int) -> list[Offer]:
    """Cuts of the categories, in the order of their share of a class. Each names its smaller side.

    The labels chose such a set, so it costs what it would take to name one of its size. Otherwise
    the reserved rows would trust it too much.
    """
    if len(levels) < 4:
        return []
    sizes, totals = counts.sum(axis=1), counts.sum(axis=0)
    classes = np.argsort(-totals, kind="stable")[: 1 if len(totals) == 2 else _SET_CLASSES]
    found: dict[tuple[int, ...], None] = {}
    for k in classes.tolist():
        order = np.argsort((counts[:, k] + totals[k] / totals.sum()) / (sizes + 1), kind="stable")
        for gap in _gaps((counts * weights)[order], max(most // len(classes), 1)):
            sides = order[: gap + 1], order[gap + 1 :]
            if min(map(len, sides)) > 1:
                smaller = min(sides, key=lambda side: sizes[side].sum())
                found[tuple(sorted(smaller.tolist()))] = None
    return [
        Offer(
            Split(name, "in", tuple(sorted(levels[n] for n in side))),
            math.log2(math.comb(len(levels), len(side))) - math.log2(len(levels)),
        )
        for side in found
        if len(side) <= _LARGEST_SET
    ]


def split_bits(by_column: Sequence[Sequence[Offer]], offered: int) -> Floats:
    """Bits to name the column among all those offered, then the split among that column's."""
    masses = [math.fsum(2**-each.extra_bits for each in offers) for offers in by_column]
    return floats(
        [
            math.log2(offered * mass) + each.extra_bits
            for offers, mass in zip(by_column, masses, strict=True)
            for each in offers
        ]
    )


def _gaps(counts: Ints, most: int) -> list[int]:
    """Up to ``most`` gaps between some levels, given each one's rows by class.

    Half are where the classes change most, and the rest are evenly spread.
    """
    if len(counts) - 1 <= most:
        return list(range(len(counts) - 1))
    below = np.vstack([np.zeros(counts.shape[1]), counts.cumsum(axis=0)])
    gaps = set(_purest_gaps(below, (most + 1) // 2))
    parts = most - len(gaps) + 1
    shares = np.arange(1, parts) * (
        int(counts.sum()) / parts
    )  # Stored models rest on its rounding.
    evenly = np.minimum(below.sum(axis=1)[1:].searchsorted(shares), len(counts) - 2)
    return sorted(gaps.union(evenly.tolist()))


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


def roundest_moment(low: float, high: float) -> float:
    """The start of a year, a month, a day or a smaller unit, after one moment and up to another.

    >>> written(roundest_moment(0, 70 * 86400), "date"), written(roundest_moment(0, 86400), "date")
    ('1970-02-01', '1970-01-02')
    """
    middle = np.datetime64(int((low + high) // 2), "s")
    reach = (high - low) / 4
    for unit in "YMDhm":
        before = middle.astype(f"M8[{unit}]")
        starts = np.array([before, before + 1]).astype("M8[s]").astype(float)
        off = np.where((low < starts) & (starts <= high), np.abs(starts - (low + high) / 2), np.inf)
        if off.min() <= (reach if unit in "YM" else 2 * reach):
            return float(starts[off.argmin()])
    return math.ceil((low + high) / 2)
