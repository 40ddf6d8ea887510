"""The labelling of a line that errs least, at every number of switches at once.

Walk along the cells, up for each 1 and down for each 0. A labelling that says 1 from one cut to
another saves as many mistakes as the walk climbs between them, so the best one switches at every
turn of the walk. A stretch no longer than either neighbour is the cheapest to give up: both of its
switches go, and the three stretches become one. Cancelling such stretches pairs off all the turns.
With the labels at both ends fixed, the best labelling with ``k`` pairs keeps the ``k`` longest.
"""

from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from occamkit.numerics.arrays import Floats, Ints

_FAR = 2**60  # Beyond any walk, and a stretch this long can still be doubled.


class _Chain(NamedTuple):
    """The best labellings with given end labels: each adds one pair of switches to the last.

    Cut ``i`` lies before cell ``i``. If the ends differ, all switch at the one cut in ``middle``.
    """

    last: int
    middle: Ints
    peaks: Ints
    troughs: Ints

    def climbs(self, walk: NDArray[Any]) -> NDArray[Any]:
        before = walk[self.middle].sum()
        start = walk[-1] - before if self.last else before
        return np.cumsum(np.append(start, walk[self.peaks] - walk[self.troughs]))


@dataclass(frozen=True)
class Ladder:
    """Each rung is a labelling that errs less than any with fewer switches.

    No labelling does better than a rung without having as many switches as the next one.
    ``saved`` counts the mistakes that each rung makes fewer than saying 0 everywhere.
    """

    switches: Ints
    saved: Floats
    _chains: list[_Chain]
    _chain_of: Ints

    def climbs(self, walk: NDArray[Any]) -> Floats:
        """What each rung saves on another walk, given by its height at each cut, from 0."""
        return _by_switches(self._chains, walk)[self._chain_of, self.switches]


def search(margins: Ints) -> Ladder:
    """The best unions of intervals on a line, for each number of switches.

    ``margins`` holds each cell's ones less its zeros, from left to right. None may be 0.

    >>> ladder = search(np.array([1, 1, -1, 1, 1, -1, -1, -1]))
    >>> ladder.switches.tolist(), ladder.saved.tolist()
    ([0, 1, 3], [0.0, 3.0, 4.0])
    """
    walk = np.zeros(len(margins) + 1, np.int64)
    np.cumsum(margins, out=walk[1:])
    rising = margins > 0
    turning = np.ones(len(walk), bool)
    turning[1:-1] = rising[1:] != rising[:-1]
    turns: Ints = np.flatnonzero(turning)

    # Nearly every pair cancels whatever the end labels are, so the four chains share that work.
    turns, shared = _cancel(turns, walk[turns])
    shared = _in_order(shared, walk)
    chains = []
    for first, last in product((0, 1), repeat=2):
        rest, own = _cancel(*_with_ends(turns, walk[turns], first, last))
        pairs = _in_order(np.hstack([shared, own]), walk)
        chains.append(_Chain(last, rest[1:-1], *pairs[:, ::-1]))

    table = _by_switches(chains, walk)
    best = table.max(axis=0)
    switches = np.flatnonzero(np.diff(np.maximum.accumulate(best), prepend=-np.inf))
    return Ladder(switches, best[switches], chains, table[:, switches].argmax(axis=0))


def _cancel(turns: Ints, heights: Ints) -> tuple[Ints, Ints]:
    """The turns that remain, and the peak and the trough of each pair in the order of cancelling.

    Each round takes every inner stretch that is shorter than both neighbours. Lengths are whole
    numbers, so a round takes few only when few are left: the work is O(n log n) at worst.
    """
    pairs = [np.empty((2, 0), np.intp)]
    while True:
        # Among equal lengths every other one counts as shorter, so that no two taken are adjacent.
        lengths = 2 * np.abs(heights[1:] - heights[:-1])
        lengths[1::2] += 1
        inner = lengths[1:-1]
        left = np.flatnonzero((inner < lengths[:-2]) & (inner < lengths[2:])) + 1
        if not len(left):
            return turns, np.hstack(pairs)
        rises = heights[left + 1] > heights[left]
        pairs.append(turns[np.array([left + rises, left + ~rises])])
        stays = np.ones(len(turns), bool)
        stays[left] = stays[left + 1] = False
        kept = np.flatnonzero(stays)
        turns, heights = turns[kept], heights[kept]


def _with_ends(turns: Ints, heights: Ints, first: int, last: int) -> tuple[Ints, Ints]:
    """Force the end labels, by a stretch at each end that is too long to give up."""
    heights = np.concatenate([[-_FAR if first else _FAR], heights, [_FAR if last else -_FAR]])
    rising = heights[1:] > heights[:-1]
    turning = np.concatenate([[True], rising[1:] != rising[:-1], [True]])
    return np.concatenate([turns[:1], turns, turns[-1:]])[turning], heights[turning]


def _in_order(pairs: Ints, walk: Ints) -> Ints:
    """Shortest first. The sort is stable, so a pair is given up before any that encloses it."""
    return pairs.take(np.argsort(walk[pairs[0]] - walk[pairs[1]], kind="stable"), axis=1)


def _by_switches(chains: list[_Chain], walk: NDArray[Any]) -> Floats:
    """What each chain saves at each number of switches that it has."""
    table = np.full((len(chains), 2 * max(len(chain.peaks) for chain in chains) + 2), -np.inf)
    for row, chain in zip(table, chains, strict=True):
        climbs = chain.climbs(walk)
        row[len(chain.middle) :: 2][: len(climbs)] = climbs
    return table
