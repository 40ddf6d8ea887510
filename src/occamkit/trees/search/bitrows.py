"""Rows as bits, laid out as the kernels want them."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from occamkit.numerics.arrays import Bools, Floats, Ints
from occamkit.trees.search import kernels
from occamkit.trees.tree import Tree


@dataclass(frozen=True)
class BitRows:
    """Column ``f`` of ``bits`` is the split numbered ``splits[f]``. Useless splits have none."""

    bits: NDArray[np.uint64]
    starts: NDArray[np.int64]
    splits: Ints

    @classmethod
    def of(
        cls, tests: Iterable[Bools], labels: Ints, classes: int, split_bits: Floats
    ) -> "BitRows":
        """Of splits that part the rows alike, only the one with the fewest bits is kept."""
        sizes = np.bincount(labels, minlength=classes)
        starts = np.r_[0, np.cumsum(-(-sizes // 64))]
        order = np.argsort(labels, kind="stable")
        slots = np.empty(len(labels), np.intp)
        slots[order] = np.arange(len(labels)) + np.repeat(
            64 * starts[:-1] - np.cumsum(sizes) + sizes, sizes
        )
        spread = np.zeros(64 * starts[-1], bool)

        def packed(test: Bools | bool) -> NDArray[np.uint64]:
            spread[slots] = test
            return np.packbits(spread, bitorder="little").view("<u8")

        columns, everyone = [packed(test) for test in tests], packed(True)
        cheapest: dict[bytes, int] = {}
        for f in np.argsort(split_bits, kind="stable").tolist():
            side = (
                columns[f] ^ everyone
                if columns[f].tobytes() > (columns[f] ^ everyone).tobytes()
                else columns[f]
            )
            if side.any():
                cheapest.setdefault(side.tobytes(), f)
        splits = np.array(sorted(cheapest.values()), np.intp)
        bits = np.column_stack([*(columns[f] for f in splits), everyone])
        return cls(_padded(bits, np.arange(len(splits))), starts, splits)

    @cached_property
    def counts(self) -> NDArray[np.int64]:
        """How many rows of each class pass each column. The last column is all of them."""
        running = np.zeros((len(self.bits) + 1, self.bits.shape[1]), np.int64)
        np.cumsum(np.bitwise_count(self.bits), axis=0, out=running[1:])
        return running[self.starts[1:]] - running[self.starts[:-1]]

    @cached_property
    def sizes(self) -> list[int]:
        """How many rows each class has."""
        running = [0, *np.bitwise_count(self.bits[:, -1]).cumsum().tolist()]
        edges = [running[start] for start in self.starts.tolist()]
        return [after - before for before, after in pairwise(edges)]

    @property
    def commonest(self) -> int:
        return self.sizes.index(max(self.sizes))

    def side(self, column: int, yes: bool) -> "BitRows":
        """The rows on one side of a split, with the splits that still part them."""
        mask = self.bits[:, column].copy() if yes else self.bits[:, -1] & ~self.bits[:, column]
        bits, starts = (
            np.empty((len(mask) + 1, self.bits.shape[1]), np.uint64),
            np.empty_like(self.starts),
        )
        kernels.pack(self.bits, self.starts, mask, bits, starts)
        bits = bits[: starts[-1]]
        tests = bits[:, : len(self.splits)]
        useful = np.flatnonzero(tests.any(axis=0) & (tests != bits[:, -1:]).any(axis=0))
        return BitRows(_padded(bits, useful), starts, self.splits[useful])

    def mistakes(self, tree: Tree, mask: NDArray[np.uint64] | None = None) -> int:
        """For a tree made of this object's own splits."""
        mask = self.bits[:, -1] if mask is None else mask
        if isinstance(tree, int):
            ones = np.bitwise_count(mask)
            return int(ones.sum()) - int(ones[self.starts[tree] : self.starts[tree + 1]].sum())
        test = self.bits[:, self.splits.searchsorted(tree.split)]
        return self.mistakes(tree.yes, mask & test) + self.mistakes(tree.no, mask & ~test)


def _padded(bits: NDArray[np.uint64], columns: Ints) -> NDArray[np.uint64]:
    out = np.zeros((len(bits), len(columns) // 8 * 8 + 8), np.uint64)
    out[:, : len(columns)], out[:, -1] = bits[:, columns], bits[:, -1]
    return out
