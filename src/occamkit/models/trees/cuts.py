"""Every threshold of a column, for ``thresholds="all"``. They are too many to list as splits."""

import math
import sys
from typing import NamedTuple

import numpy as np

from occamkit.models.splits import Split
from occamkit.numerics.arrays import Floats, Ints, floats
from occamkit.reading.features.column import MOMENTS, Column
from occamkit.reading.features.moments import DAY, seconds_of, written

HAS_CUTS = ("number", *MOMENTS)
_ONE = 22  # Up to here, a power of ten is a double.
_POWERS = floats([float(f"1e{exponent}") for exponent in range(-_ONE, _ONE + 1)])


class ColumnCuts(NamedTuple):
    """A column's thresholds in rising order, each of which costs these ``bits``.

    ``named`` holds the value of a row from which each was made, if it was.
    """

    column: Column
    values: Floats
    bits: float
    named: Floats | None = None

    def split(self, place: int) -> Split:
        name = self.column.name
        kind = self.column.type
        value = float(self.values[place])
        if kind in MOMENTS:
            return Split(name, "before", written(value, kind))
        return Split(name, "<=", value + 0.0)

    def place_of(self, split: Split) -> int | None:
        if split.column != self.column.name or split.test not in ("<=", "before"):
            return None
        value = seconds_of(split.value) if isinstance(split.value, str) else split.value
        return next(iter(np.flatnonzero(self.values == value).tolist()), None)

    def keys(self, rows: Ints) -> Ints:
        """The first threshold that each row passes. A missing value passes none."""
        moment = self.column.type in MOMENTS
        return self.values.searchsorted(self.column.values[rows], "right" if moment else "left")


def levels_of(values: Floats) -> Floats:
    return floats(np.unique(finite(values[~np.isnan(values)])))


def finite(values: Floats) -> Floats:
    return floats(np.clip(values, -sys.float_info.max, sys.float_info.max))


def just_above(levels: Floats) -> Floats:
    """A threshold for each value: that value, or one a little above, which costs a bit to choose.

    A row then stays on its side as a 32-bit float, and as the text of one.
    """
    size = np.where((levels % 1 == 0) & (np.abs(levels) < 2**24), 0, np.abs(levels))
    with np.errstate(over="ignore"):
        low, high = (finite(levels + size * share) for share in (1.3e-7, 3e-6))
    above = _round_between(low, high)
    return floats(np.where(above < np.append(levels[1:], np.inf), above, levels))


def between(levels: Floats, kind: str) -> Floats:
    """A round threshold in each gap, in its middle half if it is a number.

    >>> between(np.array([0, 1, 39.1, 39.5, 3700, 4800]), "number").tolist()
    [0.5, 20.0, 39.3, 2000.0, 4000.0]
    """
    low, high = levels[:-1], levels[1:]
    if kind not in MOMENTS:
        return _round_between(low, high)
    cuts = np.ceil(middle := (low + high) / 2)
    for unit in 60, 3600, DAY:
        start = np.floor(middle / unit + 0.5) * unit
        cuts = np.where((low < start) & (start <= high), start, cuts)
    return floats(cuts)


def _round_between(low: Floats, high: Floats) -> Floats:
    cuts = low
    middle = low / 2 + high / 2
    reach = high / 4 - low / 4
    exponent = _POWERS.searchsorted(reach * 2, "right") - 1
    for step in np.clip([exponent, exponent + 1], 0, len(_POWERS) - 1):
        # Whole numbers and one division give the double that is nearest to the decimal.
        times, parts = _POWERS[np.maximum(step, _ONE)], _POWERS[np.maximum(2 * _ONE - step, _ONE)]
        with np.errstate(over="ignore"):
            cut = np.ceil(middle * parts / times - 0.5) * times / parts
        sound = (np.abs(cut - middle) <= reach) & (low <= cut) & (cut < high)
        cuts = np.where(sound, cut, cuts)
    return floats(cuts)


def cut_bits(offered: int, choices: int) -> float:
    """To name the column, then that the split is a threshold, and then which."""
    return math.log2(offered * max(choices, 1)) + 1
