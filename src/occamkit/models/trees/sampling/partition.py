"""All trees to depth 3 at once: the sum ``Z`` of ``prior * exp(-rate * mistakes)``, and draws.

This is the search's recursion with a sum in place of the minimum. It may neither prune nor drop a
useless split, since either would lose mass.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from occamkit.models.tree import Fork, Tree
from occamkit.models.trees.sampling.kernel import sum_depth_one
from occamkit.numerics.arrays import Bools, Floats, Ints, floats
from occamkit.numerics.special import LN2

Words = NDArray[np.uint64]
_NEGLIGIBLE = 1e-200  # Beside a term of 1. Subnormal numbers would be slow.


def sum_cost(splits: int, rows: int, classes: int, depth: int) -> tuple[float, float]:
    """Roughly the nanoseconds and the table entries that the Bayes posterior takes."""
    rates = 0.55 * math.sqrt(rows) + 4
    nodes = 2 * splits * (splits if depth == 3 else 1)
    per_stump = 0.4 * rows / 64 + 0.5 * classes * rates + 5 * classes
    return nodes * splits * per_stump, (2 * nodes + rows) * rates


@dataclass(frozen=True)
class TreeSum:
    """Splits that part the rows alike form a group, which has their joint prior ``mass``.

    ``sides[2 * g]`` holds the rows that pass group ``g`` as bits, class by class, and the next
    entry holds the others. Every row passes group 0. ``members`` lists each group's splits, and
    whether they have yes and no the other way round.
    """

    sides: Words
    starts: NDArray[np.int64]
    members: list[list[tuple[int, bool]]]
    mass: Floats
    split_bits: Floats
    depth: int
    rows: int

    @classmethod
    def of(
        cls, tests: Iterable[Bools], labels: Ints, classes: int, split_bits: Floats, depth: int
    ) -> "TreeSum":
        by_class = [np.flatnonzero(labels == c) for c in range(classes)]
        # Each class gets a word even without rows, as ``reduceat`` cannot sum nothing.
        starts = np.cumsum([0, *(len(rows) // 64 + 1 for rows in by_class)], dtype=np.int64)
        slots = np.empty(len(labels), np.intp)
        for start, rows in zip(starts, by_class, strict=False):
            slots[rows] = 64 * start + np.arange(len(rows))
        padded = np.zeros(64 * starts[-1], bool)

        def packed(test: Bools | bool) -> bytes:
            padded[slots] = test
            return np.packbits(padded).tobytes()

        groups: dict[bytes, list[tuple[int, bool]]] = {packed(True): []}
        for split, test in enumerate(tests):
            groups.setdefault(packed(test == test[0]), []).append((split, not test[0]))
        yes = np.array([np.frombuffer(key, np.uint64) for key in groups])
        sides = np.stack([yes, yes ^ yes[0]], axis=1).reshape(2 * len(yes), -1)
        mass = floats([sum(2.0 ** -split_bits[f] for f, _ in each) for each in groups.values()])
        return cls(sides, starts, list(groups.values()), mass, split_bits, depth, len(labels))

    @property
    def classes(self) -> int:
        return len(self.starts) - 1

    @cached_property
    def member_totals(self) -> list[Floats]:
        return [np.cumsum([2.0 ** -self.split_bits[f] for f, _ in each]) for each in self.members]

    def mistakes(self, masks: Words) -> Ints:
        """Those of a leaf of each class, along the last axis."""
        counts = np.add.reduceat(np.bitwise_count(masks), self.starts[:-1], -1, np.intp)
        return np.asarray(counts.sum(axis=-1, keepdims=True) - counts)

    def leaf(self, masks: Words, rate: float) -> Floats:
        """``ln Z`` of depth 0."""
        return floats(np.logaddexp.reduce(-rate * self.mistakes(masks), -1) - np.log(self.classes))

    def choices(self, leaf: Floats, below: Floats) -> Floats:
        """The log weights of each group and then of a leaf, given ``ln Z`` below every side."""
        with np.errstate(divide="ignore"):
            forks = np.log(self.mass) + below[..., ::2] + below[..., 1::2]
        return floats(np.concatenate([forks, leaf[..., None]], axis=-1) - LN2)

    def tilted(self, rates: Floats) -> list["Tilted"]:
        """One pass over the rows serves all the rates, which are in nats per mistake."""
        firsts = len(self.sides) if self.depth == 3 else 1
        ones = np.zeros((firsts, len(self.sides), len(rates)))
        if self.depth > 1:
            powers = np.exp(-np.outer(np.arange(self.rows + 1), rates))
            powers[powers < _NEGLIGIBLE] = 0
            sum_depth_one(self.sides, self.starts, self.mass, rates, powers, ones)
        found = []
        for q, rate in enumerate(rates.tolist()):
            leaves = self.leaf(self.sides, rate)
            twos = _log_sum(self.choices(leaves[:firsts], ones[..., q]))
            below = (leaves, leaves, ones[0, :, q], twos)[self.depth]
            whole = _log_sum(self.choices(leaves[0], below)) if self.depth else leaves[0]
            found.append(Tilted(self, rate, float(whole), ones[..., q], twos))
        return found


@dataclass(frozen=True)
class Tilted:
    """The prior times ``exp(-rate * mistakes)``, with ``ln Z`` of depths 1 and 2 below sides."""

    tree_sum: TreeSum
    rate: float
    log_sum: float
    ones: Floats
    twos: Floats
    _nodes: dict[tuple[bytes, int], tuple[Floats, Floats, Ints]] = field(default_factory=dict)

    def draw(self, rng: np.random.RandomState) -> tuple[Tree, int]:
        """An exact draw, and its mistakes."""
        return self._draw(rng, self.tree_sum.sides[0], 0, self.tree_sum.depth)

    def _draw(
        self, rng: np.random.RandomState, mask: Words, side: int, depth: int
    ) -> tuple[Tree, int]:
        tree_sum = self.tree_sum
        options, labels, mistakes = self._node(mask, side, depth)
        group = draw_index(rng, options) if depth else len(tree_sum.mass)
        if group == len(tree_sum.mass):
            label = draw_index(rng, labels)
            return label, int(mistakes[label])
        (yes, wrong_yes), (no, wrong_no) = (
            self._draw(rng, mask & tree_sum.sides[s], s, depth - 1)
            for s in (2 * group, 2 * group + 1)
        )
        split, turned = tree_sum.members[group][draw_index(rng, tree_sum.member_totals[group])]
        return Fork(split, no, yes) if turned else Fork(split, yes, no), wrong_yes + wrong_no

    def _node(self, mask: Words, side: int, depth: int) -> tuple[Floats, Floats, Ints]:
        """The running totals of a node's choices and of its leaf's classes, and their mistakes."""
        tree_sum = self.tree_sum
        key = (mask.tobytes(), depth)
        if key not in self._nodes:  # Draws keep coming back to the same few nodes.
            mistakes = tree_sum.mistakes(mask)
            options = labels = running_totals(floats(-self.rate * mistakes))
            if depth:
                below = self.ones[side] if depth == 2 else self.twos
                if depth == 1:
                    below = tree_sum.leaf(tree_sum.sides & mask, self.rate)
                options = running_totals(tree_sum.choices(tree_sum.leaf(mask, self.rate), below))
            self._nodes[key] = options, labels, mistakes
        return self._nodes[key]


def running_totals(log_weights: Floats) -> Floats:
    return floats(np.exp(log_weights - log_weights.max()).cumsum())


def draw_index(rng: np.random.RandomState, totals: Floats) -> int:
    return int(totals.searchsorted((1 - rng.random()) * totals[-1]))


def _log_sum(logs: Floats) -> Floats:
    top = logs.max(axis=-1)
    return floats(top + np.log(np.exp(logs - top[..., None]).sum(axis=-1)))
