"""Each candidate's loss on each row or group, in memory or on disk."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

import numpy as np
import polars as pl
from numpy.typing import NDArray

from occamkit.evidence.design import Partition
from occamkit.numerics.arrays import Bools, Floats, Ints, column_counts, column_totals, floats


class Sample(Protocol):
    """What can be asked of the candidates' losses. Its length counts the rows, or the groups."""

    def __len__(self) -> int: ...

    @property
    def binary(self) -> bool:
        """Whether every loss is 0 or 1."""

    @property
    def has_unknown(self) -> bool:
        """Whether some loss stands for a result that is not known, and might be better."""

    @property
    def totals(self) -> NDArray[Any]:
        """Each candidate's total loss."""

    def blocks(self, columns: Ints | None = None) -> Iterator["InMemory"]:
        """All the rows, as many at a time as fit in memory; with only some candidates if given."""

    def discordant(self, leader: int) -> tuple[Ints, Ints]:
        """How often only each candidate errs, and how often only the leader, for 0/1 losses.

        A missing cell is a mistake of the leader, and no mistake of the other.
        """

    def whole(self) -> "InMemory":
        """All the rows at once, to be shuffled or grouped."""

    def fingerprint(self) -> bytes | memoryview:
        """Bytes that differ where the losses do."""


@dataclass(frozen=True)
class InMemory(Sample):
    """A sample in arrays, with a column for each candidate.

    The ``losses`` are boolean where each is right or wrong, and else floats from 0 to 1.
    ``unknown`` is the part of each that stands for a missing cell. ``keys`` names the rows.
    """

    losses: Bools | Floats
    unknown: Bools | Floats | None = None
    keys: pl.Series | None = None

    def __len__(self) -> int:
        return len(self.losses)

    @property
    def binary(self) -> bool:
        return bool(self.losses.dtype == bool)

    @property
    def has_unknown(self) -> bool:
        return self.unknown is not None

    @cached_property
    def totals(self) -> NDArray[Any]:
        return column_totals(self.losses)

    def blocks(self, columns: Ints | None = None) -> Iterator["InMemory"]:
        which = slice(None) if columns is None else columns
        unknown = None if self.unknown is None else self.unknown[:, which]
        yield InMemory(self.losses[:, which], unknown)

    def discordant(self, leader: int) -> tuple[Ints, Ints]:
        others = self.at_best().astype(bool, copy=False)
        totals = self.totals if self.unknown is None else column_counts(others)
        both = column_counts(others[self.losses[:, leader].astype(bool)])
        return totals - both, self.totals[leader] - both

    def whole(self) -> "InMemory":
        return self

    def fingerprint(self) -> memoryview:
        if self.binary:
            return np.packbits(self.losses.astype(bool, copy=False)).data
        return np.ascontiguousarray(self.losses).data

    def at_best(self) -> Bools | Floats:
        """The losses, had every missing cell been right."""
        losses: Any = self.losses
        if self.unknown is None:
            return self.losses
        if self.binary:
            return np.asarray(losses & ~self.unknown.astype(bool, copy=False))
        return floats(np.maximum(losses - self.unknown, 0.0))

    def at(self, rows: Ints) -> "InMemory":
        return InMemory(self.losses[rows], None if self.unknown is None else self.unknown[rows])

    def grouped(self, groups: Partition) -> "InMemory":
        """These rows as their groups' means."""

        def means(values: Bools | Floats) -> Floats:
            return floats(totals_by_part(values, groups) / groups.sizes[:, None])

        unknown = None if self.unknown is None else means(self.unknown)
        return InMemory(means(self.losses), unknown, groups.names)

    def ordered(self) -> Ints:
        """The rows in an order that follows their names, and never their cells."""
        return np.arange(len(self)) if self.keys is None else self.keys.arg_sort().to_numpy()

    def split(self, share: float, seed: int) -> tuple["InMemory", "InMemory"]:
        """A random share of the rows, and the rest.

        Files are often sorted by class, and so are their ids. One seed would then give every such
        file the same draw, good or bad, so the losses are part of the seed.
        """
        aside = np.zeros(len(self), bool)
        order = self.ordered()
        by_row = self.losses.sum(axis=1, dtype=float)[order].round(6)
        salt = hashlib.sha256(by_row.data).digest()[:16]
        shuffled = np.random.default_rng([seed, *salt]).permutation(order)
        aside[shuffled[: int(share * len(self))]] = True
        return InMemory(self.losses[aside]), InMemory(self.losses[~aside])


def totals_by_part(values: Bools | Floats, parts: Partition) -> Floats:
    """A row for each part, with the sum of its rows."""
    return floats(np.add.reduceat(values[parts.order], parts.starts, dtype=np.float64))
