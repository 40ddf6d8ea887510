"""Rows as bits, laid out as the kernels want them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, pairwise

import numpy as np
from numpy.typing import NDArray

from occamkit.models.tree import Tree
from occamkit.models.trees.search import kernels
from occamkit.numerics.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class BitRows:
    """Column ``f`` of ``bits`` is the split numbered ``splits[f]``. Useless splits have none.

    A row counts as many times as its class's entry in ``weights``. A leaf needs ``least`` rows,
    so a split that leaves fewer on one side is useless.
    """

    bits: NDArray[np.uint64]
    starts: NDArray[np.int64]
    splits: Ints
    weights: Ints
    least: int

    @classmethod
    def of(
        cls, tests: Iterable[Bools], labels: Ints, weights: Ints, split_bits: Floats, least: int = 1
    ) -> "BitRows":
        """From each split's answers on all the rows."""
        return cls.asking(
            lambda places: (test[places] for test in tests), labels, weights, split_bits, least
        )

    @classmethod
    def asking(
        cls,
        tests: Callable[[Ints], Iterable[Bools]],
        labels: Ints,
        weights: Ints,
        split_bits: Floats,
        least: int,
    ) -> "BitRows":
        """``tests`` gives each split's answers on the rows at some places, in that order.

        Of splits that part the rows alike, only the one with the fewest bits is kept.
        """
        by_class = [np.flatnonzero(labels == label) for label in range(len(weights))]
        starts = np.cumsum([0, *(-(-len(rows) // 64) for rows in by_class)])
        places = np.full(64 * starts[-1], -1)  # The last row fills up each class's last word.
        for start, rows in zip(starts.tolist(), by_class, strict=False):
            places[64 * start : 64 * start + len(rows)] = rows
        answers = chain(tests(places), [places >= 0])
        table = np.array([np.packbits(each, bitorder="little") for each in answers]).view("<u8")
        everyone = table[-1].copy()
        table &= everyone
        others = table ^ everyone
        sizes_of = np.bitwise_count(table).sum(axis=1).tolist()
        cheapest: dict[bytes, int] = {}
        for f in np.argsort(split_bits, kind="stable").tolist():
            if least <= sizes_of[f] <= len(labels) - least:
                cheapest.setdefault(min(table[f].tobytes(), others[f].tobytes()), f)
        splits = np.array(sorted(cheapest.values()), np.intp)
        return cls(_padded(table.T, splits), starts, splits, weights, least)

    @cached_property
    def counts(self) -> NDArray[np.int64]:
        """The weight of each class's rows that pass each column. The last column is all of them."""
        running = np.zeros((len(self.bits) + 1, self.bits.shape[1]), np.int64)
        np.cumsum(np.bitwise_count(self.bits), axis=0, out=running[1:])
        return np.asarray(np.diff(running[self.starts], axis=0) * self.weights[:, None])

    @cached_property
    def sizes(self) -> list[int]:
        """The weight of each class's rows."""
        return self._weighed(self.bits[:, -1])

    @property
    def rows(self) -> int:
        return int(np.bitwise_count(self.bits[:, -1]).sum())

    @property
    def commonest(self) -> int:
        return self.sizes.index(max(self.sizes))

    def side(self, column: int, yes: bool) -> "BitRows":
        """The rows on one side of a split, with the splits that still part them."""
        mask = self.bits[:, column].copy() if yes else self.bits[:, -1] & ~self.bits[:, column]
        bits = np.empty((len(mask) + 1, self.bits.shape[1]), np.uint64)
        starts = np.empty_like(self.starts)
        kernels.pack(self.bits, self.starts, mask, bits, starts)
        bits = bits[: starts[-1]]
        sizes = np.bitwise_count(bits).sum(axis=0, dtype=np.int64)
        smaller = np.minimum(sizes, sizes[-1] - sizes)[: len(self.splits)]
        useful = np.flatnonzero(smaller >= self.least)
        return replace(self, bits=_padded(bits, useful), starts=starts, splits=self.splits[useful])

    def mistakes(self, tree: Tree, mask: NDArray[np.uint64] | None = None) -> int:
        """Their weight, for a tree made of this object's own splits."""
        mask = self.bits[:, -1] if mask is None else mask
        if isinstance(tree, int):
            return sum(sizes := self._weighed(mask)) - sizes[tree]
        test = self.bits[:, self.splits.searchsorted(tree.split)]
        return self.mistakes(tree.yes, mask & test) + self.mistakes(tree.no, mask & ~test)

    def _weighed(self, mask: NDArray[np.uint64]) -> list[int]:
        running = [0, *np.bitwise_count(mask).cumsum().tolist()]
        edges = pairwise(running[start] for start in self.starts.tolist())
        return [(b - a) * w for (a, b), w in zip(edges, self.weights.tolist(), strict=True)]


def _padded(bits: NDArray[np.uint64], columns: Ints) -> NDArray[np.uint64]:
    out = np.zeros((len(bits), len(columns) // 8 * 8 + 8), np.uint64)
    out[:, : len(columns)], out[:, -1] = bits[:, columns], bits[:, -1]
    return out
