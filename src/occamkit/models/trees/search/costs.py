"""What leaves and splits cost, as integers, so that a search is exact and its ties are too."""

import math
from dataclasses import dataclass
from typing import ClassVar, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from occamkit.models.trees.search.bitrows import BitRows
from occamkit.models.trees.search.kernels import NEVER
from occamkit.numerics.arrays import Floats
from occamkit.theory.leaf_codes import LeafCode

Wholes: TypeAlias = NDArray[np.int64]

_BIT = 2**28


class Weighed(Protocol):
    @property
    def sizes(self) -> list[int]:
        """The weight of each class's rows."""


@dataclass(frozen=True)
class Prices:
    """What leaves and splits cost in a search for few mistakes and few bits.

    ``mistakes + rate * bits``, in 32 bits so that the inner loops vectorise.

    A split adds its own bits and one leaf's, and above the last level two flags, which cost
    ``extra``. Prices are rounded to at most ``rows / 2^28`` of a mistake.
    """

    never: ClassVar[int] = NEVER
    logs: ClassVar[None] = None

    scale: int
    mistake: int
    split: NDArray[np.int32]
    extra: int

    @classmethod
    def of(cls, rows: Weighed, split_bits: Floats, rate: float) -> "Prices":
        classes = len(rows.sizes)
        scale = 2 ** (29 - sum(rows.sizes).bit_length())
        mistake = 2 * scale if classes == 2 else scale
        split = np.minimum(np.ceil((split_bits + math.log2(classes)) * rate * mistake), NEVER)
        return cls(scale, mistake, split.astype(np.int32), min(round(2 * rate * mistake), NEVER))

    def tally(self, rows: BitRows) -> NDArray[np.int32]:
        """What a row of each class adds to each plane of a table."""
        worth = rows.weights * self.scale
        planes = [worth * [-1, 1]] if len(worth) == 2 else list(np.diag(worth))
        if rows.least > 1:
            planes.append(np.ones_like(worth))
        return np.array(planes, np.int32)

    def leaf(self, rows: Weighed) -> int:
        return (sum(rows.sizes) - max(rows.sizes)) * self.mistake

    def leaves(self, counts: Wholes) -> Wholes:
        """``counts`` has a row per class and a column per leaf."""
        return np.asarray((counts.sum(axis=0) - counts.max(axis=0)) * self.mistake)

    def fork(self, split: int, depth: int) -> int:
        return int(self.split[split]) + (self.extra if depth > 1 else 0)


@dataclass(frozen=True)
class LeafPrices:
    """The bits of each leaf's labels under a leaf code, plus ``weight`` times the tree's bits.

    A leaf of ``n`` rows costs ``logs[0, n]``, less ``logs[1, count]`` for each class. Both are sums
    of rounded steps, so that one more row never costs less than 0, nor more than ``mistake``. The
    rounding comes to at most ``rows / 2^28`` of a bit. A leaf with too few rows is priced out.
    """

    never: ClassVar[int] = 2**60
    scale: ClassVar[int] = 1

    logs: Wholes
    mistake: int
    split: Wholes
    extra: int

    @classmethod
    def of(
        cls, rows: BitRows, split_bits: Floats, code: LeafCode, weight: float = 1.0
    ) -> "LeafPrices":
        classes = len(rows.sizes)
        seen = np.arange(sum(rows.sizes) + 1)
        steps = _rounded(np.log2([seen + classes * code.alpha, seen + code.alpha]))
        split = _rounded(weight * split_bits + code.class_bits(classes))
        dearest = int(steps[0, -1] - steps[1, 0])
        logs = steps.cumsum(axis=1) - steps
        logs[0, 1 : rows.least if rows.least < len(seen) else 0] += cls.never // 16
        return cls(logs, dearest, split, round(2 * weight * _BIT))

    def tally(self, rows: BitRows) -> NDArray[np.int32]:
        return np.eye(len(rows.weights), dtype=np.int32)

    def leaf(self, rows: BitRows) -> int:
        return int(self.leaves(np.array(rows.sizes)))

    def leaves(self, counts: Wholes) -> Wholes:
        return np.asarray(self.logs[0, counts.sum(axis=0)] - self.logs[1, counts].sum(axis=0))

    def fork(self, split: int, depth: int) -> int:
        return int(self.split[split]) + (self.extra if depth > 1 else 0)


AnyPrices: TypeAlias = Prices | LeafPrices


def _rounded(bits: Floats) -> Wholes:
    return np.rint(bits * _BIT).astype(np.int64)
