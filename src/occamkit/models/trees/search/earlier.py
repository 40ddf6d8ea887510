"""What searches of the same rows at other rates have shown, for the search over every threshold."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from occamkit.models.trees.search.costs import Prices, Wholes


class Tried(NamedTuple):
    """A first split, and the least that each of its sides costs."""

    feature: int
    size: int
    yes: int
    no: int


@dataclass
class Earlier:
    """The first splits that were tried, with the prices of the time, and those that were best."""

    searches: list[tuple[Prices, list[Tried]]] = field(default_factory=list)
    winners: set[tuple[int, int]] = field(default_factory=set)

    def at(self, prices: Prices, depth: int) -> Wholes:
        """A row for each that was tried, in order, with bounds that hold at these prices.

        A side saves at most what a full subtree would, if each of its splits fell most in price.
        """
        found = [np.empty((0, 4), np.int64)]
        for old, tried in self.searches:
            per_split = int((old.split - prices.split).max(initial=0))
            per_extra = max(old.extra - prices.extra, 0)
            saved = (2 ** (depth - 1) - 1) * per_split + (2 ** (depth - 2) - 1) * per_extra
            rows = np.array(tried, np.int64).reshape(-1, 4)
            found.append(np.maximum(rows - [0, 0, saved, saved], 0))
        return np.unique(np.concatenate(found), axis=0)


def tightened(yes: Wholes, no: Wholes, moved: Wholes) -> tuple[Wholes, Wholes]:
    """The bounds of one feature's splits, in order, each raised as far as the others prove.

    A side's cost only grows as it gains rows, and by at most what those have ``moved``.

    >>> [each.tolist() for each in tightened(*np.array([[5, 0, 9], [9, 0, 4], [0, 8, 10]]))]
    [[5, 7, 9], [9, 4, 4]]
    """

    def onward(values: Wholes) -> Wholes:
        return np.maximum.accumulate(values)

    def backward(values: Wholes) -> Wholes:
        return onward(values[::-1])[::-1]

    return (
        np.maximum(onward(yes), backward(yes - moved) + moved),
        np.maximum(backward(no), onward(no + moved) - moved),
    )
