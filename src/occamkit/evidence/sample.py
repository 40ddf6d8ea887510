"""Losses on the independent units, which are the rows or their groups, in memory or on disk."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

import numpy as np
import polars as pl
from numpy.typing import NDArray

from occamkit.numerics.arrays import Bools, Floats, Ints, column_counts, column_totals, floats
from occamkit.reading.grid import distinct
from occamkit.reading.losses.outcomes import Outcomes
from occamkit.reading.stream.plan import CannotStream
from occamkit.reading.stream.spool import Spool
from occamkit.reading.stream.tallies import ones, unpacked


class Sample(Protocol):
    """What a certificate can ask of each candidate's losses. Its length counts the units."""

    def __len__(self) -> int: ...

    @property
    def binary(self) -> bool:
        """Whether every loss is 0 or 1."""

    @property
    def totals(self) -> NDArray[Any]:
        """Each candidate's total loss."""

    def blocks(self, columns: Ints | None = None) -> Iterator["InMemory"]:
        """All the units, as many at a time as fit in memory; with only some candidates if given."""

    def discordant(self, leader: int) -> tuple[Ints, Ints]:
        """How often only each candidate errs, and how often only the leader, for 0/1 losses.

        A missing cell is a mistake of the leader, and no mistake of the other.
        """

    def whole(self) -> "InMemory":
        """All the units at once, to be shuffled."""

    @property
    def size(self) -> float:
        """The sum of the units' squared weights, which is their number where all count alike."""
        return len(self)

    def by_row(self) -> "Sample":
        """The rows behind the units."""
        return self

    def fingerprint(self) -> bytes | memoryview:
        """Bytes that differ where the losses do."""


@dataclass(frozen=True)
class InMemory(Sample):
    """A sample in arrays, with a row for each unit and a column for each candidate.

    ``losses`` and ``unknown`` are as in ``Outcomes``, and ``keys`` names the units. Where those are
    groups, ``rows`` holds the rows behind them. With ``weights``, of at most 1, the units count
    unequally, and ``totals`` are the weighted means times the number of units.
    """

    losses: Bools | Floats
    unknown: Bools | Floats | None
    keys: pl.Series | None
    rows: "InMemory | None" = None
    weights: Floats | None = None

    @classmethod
    def of(cls, outcomes: Outcomes) -> "InMemory":
        if outcomes.groups is None:
            return cls(outcomes.losses, outcomes.unknown, outcomes.ids)
        return cls(outcomes.losses, outcomes.unknown, None).grouped(outcomes.groups)

    def grouped(self, groups: pl.Series) -> "InMemory":
        """These rows as their groups' means."""
        group, keys = distinct(groups)
        order, sizes = np.argsort(group, kind="stable"), np.bincount(group)

        def means(values: Bools | Floats) -> Floats:
            starts = np.cumsum(sizes) - sizes
            return floats(np.add.reduceat(values[order], starts, dtype=np.float64) / sizes[:, None])

        unknown = None if self.unknown is None else means(self.unknown)
        return InMemory(means(self.losses), unknown, keys, self)

    def weighted(self, weights: Floats) -> "InMemory":
        unknown = None if self.unknown is None else floats(self.unknown)
        return InMemory(floats(self.losses), unknown, None, weights=weights)

    def __len__(self) -> int:
        return len(self.losses)

    @property
    def binary(self) -> bool:
        return bool(self.losses.dtype == bool)

    @cached_property
    def totals(self) -> NDArray[Any]:
        if self.weights is None:
            return column_totals(self.losses)
        return floats(np.minimum(self.weights @ self.losses / self.weights.mean(), len(self)))

    @property
    def size(self) -> float:
        return len(self) if self.weights is None else float(self.weights @ self.weights)

    def blocks(self, columns: Ints | None = None) -> Iterator["InMemory"]:
        which = slice(None) if columns is None else columns
        unknown = None if self.unknown is None else self.unknown[:, which]
        yield InMemory(self.losses[:, which], unknown, None, weights=self.weights)

    def discordant(self, leader: int) -> tuple[Ints, Ints]:
        others = self.at_best(slice(None)).astype(bool, copy=False)
        totals = self.totals if self.unknown is None else column_counts(others)
        both = column_counts(others[self.losses[:, leader].astype(bool)])
        return totals - both, self.totals[leader] - both

    def whole(self) -> "InMemory":
        return self

    def by_row(self) -> "InMemory":
        return self if self.rows is None else self.rows

    def fingerprint(self) -> memoryview:
        if self.binary:
            return np.packbits(self.losses.astype(bool, copy=False)).data
        return np.ascontiguousarray(self.losses).data

    def at_best(self, columns: Ints | slice | int) -> Bools | Floats:
        """Some candidates' losses, had every missing cell been right."""
        losses: Any = self.losses[:, columns]
        if self.unknown is None:
            return np.asarray(losses)
        unknown: Any = self.unknown[:, columns]
        return np.asarray(losses & ~unknown if self.binary else np.maximum(losses - unknown, 0.0))

    def with_gaps(self, gaps: str | None) -> "InMemory":
        """With the missing cells as sure mistakes, or with their units as ties that skip them."""
        if gaps is None or self.unknown is None:
            return self
        sure = ~self.unknown.any(axis=1, keepdims=True) | (gaps == "wrong")
        return InMemory(self.losses * sure, None, None, weights=self.weights)

    def ordered(self) -> Ints:
        """The units in an order that follows their names, and never their cells."""
        return np.arange(len(self)) if self.keys is None else self.keys.arg_sort().to_numpy()

    def split(self, share: float, seed: int) -> tuple["InMemory", "InMemory"]:
        """A random share of the units, and the rest.

        Files are often sorted by class, and so are their ids. One seed would then give every such
        file the same draw, good or bad, so the losses are part of the seed.
        """
        aside, order = np.zeros(len(self), bool), self.ordered()
        by_unit = self.losses.sum(axis=1, dtype=float)[order].round(6)
        salt = hashlib.sha256(by_unit.data).digest()[:16]
        shuffled = np.random.default_rng([seed, *salt]).permutation(order)
        aside[shuffled[: int(share * len(self))]] = True
        return InMemory(self.losses[aside], None, None), InMemory(self.losses[~aside], None, None)


_CELLS_AT_ONCE = 2**22


@dataclass(frozen=True)
class OnDisk(Sample):
    """The rows of a streamed table. Each question is one pass over the spool."""

    spool: Spool

    def __len__(self) -> int:
        return self.spool.rows

    @property
    def binary(self) -> bool:
        return self.spool.binary

    @property
    def totals(self) -> NDArray[Any]:
        return self.spool.totals

    def blocks(self, columns: Ints | None = None) -> Iterator[InMemory]:
        columns = np.arange(len(self.totals)) if columns is None else columns
        step = max(_CELLS_AT_ONCE // len(columns) // 64, 1) * 64
        for block in self.spool:
            for start in range(0, block.rows, step):
                rows, words = (
                    min(step, block.rows - start),
                    slice(start // 64, (start + step) // 64),
                )
                losses: Any = (
                    unpacked(block.losses[columns, words], rows)
                    if block.binary
                    else block.losses[columns, start : start + rows]
                )
                kind = bool if self.binary else float
                unknown: Any = None
                if block.unknown is not None:
                    unknown = unpacked(block.unknown[columns, words], rows).T.astype(kind)
                yield InMemory(losses.T.astype(kind), unknown, None)

    def discordant(self, leader: int) -> tuple[Ints, Ints]:
        both = np.zeros(len(self.totals), np.int64)
        for block in self.spool:
            surely = block.losses if block.unknown is None else block.losses & ~block.unknown
            both += ones(surely & block.losses[leader])
        return self.totals - self.spool.gaps - both, self.totals[leader] - both

    def whole(self) -> InMemory:
        raise CannotStream("its rows would have to be shuffled")

    def fingerprint(self) -> bytes:
        return self.spool.digest
