"""Testing thresholds in a fixed order, from the highest down, until one fails.

Every floating-point number is a threshold, so the order cannot depend on the confidences that
occur. If any unfit threshold passes, the first unfit one after a start does. So only starts pay.

A route with a dear model has one start, at the top. One that abstains has 384, which are fixed
beforehand and have equal shares of delta. A run of passes gathers the shares of the starts that it
meets, and a failure loses them. The first unfit threshold to pass had only the shares since the
unfit one before it. Those add up to delta at most.
"""

import math
from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from occamkit.numerics.arrays import Floats
from occamkit.theory.cuts import cuts_for

FROM_THE_TOP = (math.inf,)
_STARTS = {True: 255, False: 128}  # For probabilities, and for scores on any other scale.


@cache
def spread_starts() -> tuple[float, ...]:
    """Falling starts for where the top holds too few rows: even steps of the thresholds' prior."""
    starts = [-1e101]  # Below any confidence.
    for probabilities, count in _STARTS.items():
        cuts = cuts_for(probabilities)
        below = np.exp2(-cuts.bits).cumsum()
        starts += cuts.values[below.searchsorted((np.arange(count) + 0.5) / count)].tolist()
    return tuple(sorted(starts, reverse=True))


def lowest_passing(
    confidences: Floats, starts: Sequence[float], passes: Callable[[int, int, float], bool]
) -> float | None:
    """The lowest threshold that an unbroken run of passes reaches from one of the ``starts``.

    ``confidences`` are distinct and falling. ``passes(first, last, share)`` says whether every
    threshold that keeps from ``first`` to ``last`` of them passes, at this share of the budget.
    Each start has an equal share, and a run gathers the shares of the starts that it meets.
    """
    reached, above = (
        np.searchsorted(-confidences, -np.asarray(starts), side).tolist()
        for side in ("right", "left")
    )
    found = None
    gathered = 0
    for start, first, end in zip(starts, reached, [*above[1:], len(confidences)], strict=True):
        gathered += 1
        last = _last_passing(first, end, gathered / len(starts), passes)
        if last >= max(first, 1):
            below = confidences[last] if last < len(confidences) else -math.inf
            lowest_kept = float(confidences[last - 1])
            found = round_between(float(below), min(lowest_kept, start))
            if last == len(confidences):
                break
        if last < max(first, end):
            gathered = 0
    return found


def _last_passing(
    first: int, end: int, share: float, passes: Callable[[int, int, float], bool]
) -> int:
    """Whole stretches are tested at once, so that a long run takes few tests."""
    if not passes(first, first, share):
        return first - 1
    last, stride = first, end - first
    while last < end and stride:
        stride = min(stride, end - last)
        if passes(last + 1, last + stride, share):
            last += stride
            stride *= 2
        else:
            stride //= 2
    return last


def round_between(low: float, high: float) -> float:
    """A short decimal above ``low`` and at most ``high``, clear of both where there is room.

    Then it splits the rows alike, whether they are stored in 32 bits or in 64.

    >>> round_between(0.71, 0.93), round_between(0.9999996, 0.9999999)
    (0.8, 0.9999997)
    """
    if low == -math.inf:
        return float(math.floor(high))
    low, high = _in_32_bits_too(low, high)
    middle, room = low / 2 + high / 2, (high - low) / 4
    for digits in range(1, 18):
        rounded = float(f"{middle:.{digits}g}")
        if abs(rounded - middle) <= room and low < rounded <= high:
            return rounded
    return high


def _in_32_bits_too(low: float, high: float) -> tuple[float, float]:
    """The part of a gap that lies in it also when all is rounded to 32 bits, if any does."""
    with np.errstate(over="ignore"):
        below, above = np.float32(low), np.float32(high)
    rounds_up = (float(below) + float(np.nextafter(below, np.float32(np.inf)))) / 2
    inner = max(low, rounds_up), min(high, float(above))
    return inner if inner[0] < inner[1] else (low, high)
