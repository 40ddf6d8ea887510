"""Losses on the independent units: the rows, or their groups."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from occamkit.numerics.arrays import Bools, Floats, Ints, column_counts, column_totals, floats
from occamkit.tables.grid import distinct
from occamkit.tables.losses.outcomes import Outcomes
from occamkit.tables.stream.spool import Spool
from occamkit.tables.stream.tallies import ones, unpacked
from occamkit.theory.certificates import binomial_bound, kl_bound


class Sample(ABC):
    """What certificates ask of the losses, whether those are in memory or on disk."""

    @abstractmethod
    def __len__(self) -> int: ...

    @property
    @abstractmethod
    def binary(self) -> bool: ...

    @property
    @abstractmethod
    def totals(self) -> NDArray[Any]: ...

    @abstractmethod
    def blocks(self, columns: Ints | None = None) -> Iterator["InMemory"]:
        """All the units, as many at a time as fit in memory; with only some candidates if given."""

    @abstractmethod
    def discordant(self, leader: int) -> tuple[Ints, Ints]:
        """How often only each candidate errs, and how often only the leader, for 0/1 losses.

        A missing cell is a mistake of the leader, and no mistake of the other.
        """

    @property
    def method(self) -> str:
        return "binomial" if self.binary else "kl"

    def upper(self, bits: Floats | float, delta: float) -> Floats:
        """Each candidate's certificate."""
        if self.binary:
            return binomial_bound(self.totals, len(self), bits, delta)
        # Each addition may have rounded down by one part in 2^53.
        totals = np.minimum(self.totals * (1 + len(self) / 2**52), len(self))
        return kl_bound(totals, len(self), bits, delta)


@dataclass(frozen=True)
class InMemory(Sample):
    """``losses`` and ``unknown`` are as in ``Outcomes``, with a row for each unit in ``keys``."""

    losses: Bools | Floats
    unknown: Bools | Floats | None
    keys: pl.Series | None

    @classmethod
    def of(cls, outcomes: Outcomes) -> "InMemory":
        if outcomes.groups is None:
            return cls(outcomes.losses, outcomes.unknown, outcomes.ids)
        group, keys = distinct(outcomes.groups)
        order, sizes = np.argsort(group, kind="stable"), np.bincount(group)

        def means(values: Bools | Floats) -> Floats:
            starts = np.cumsum(sizes) - sizes
            return floats(np.add.reduceat(values[order], starts, dtype=np.float64) / sizes[:, None])

        unknown = None if outcomes.unknown is None else means(outcomes.unknown)
        return cls(means(outcomes.losses), unknown, keys)

    def __len__(self) -> int:
        return len(self.losses)

    @property
    def binary(self) -> bool:
        return bool(self.losses.dtype == bool)

    @cached_property
    def totals(self) -> NDArray[Any]:
        return column_totals(self.losses)

    def blocks(self, columns: Ints | None = None) -> Iterator["InMemory"]:
        which = slice(None) if columns is None else columns
        unknown = None if self.unknown is None else self.unknown[:, which]
        yield InMemory(self.losses[:, which], unknown, None)

    def discordant(self, leader: int) -> tuple[Ints, Ints]:
        others = self.at_best(slice(None)).astype(bool, copy=False)
        totals = self.totals if self.unknown is None else column_counts(others)
        both = column_counts(others[self.losses[:, leader].astype(bool)])
        return totals - both, self.totals[leader] - both

    def at_best(self, columns: Ints | slice | int) -> Bools | Floats:
        """Some candidates' losses, had every missing cell been right."""
        losses: Any = self.losses[:, columns]
        if self.unknown is None:
            return np.asarray(losses)
        unknown: Any = self.unknown[:, columns]
        return np.asarray(losses & ~unknown if self.binary else np.maximum(losses - unknown, 0.0))

    def ordered(self) -> Ints:
        """The units in an order that follows their names, and never their cells."""
        return np.arange(len(self)) if self.keys is None else self.keys.arg_sort().to_numpy()

    def split(self, share: float, seed: int) -> tuple["InMemory", "InMemory"]:
        """A seeded share of the units, and the rest."""
        aside = np.zeros(len(self), bool)
        aside[np.random.default_rng(seed).permutation(self.ordered())[: int(share * len(self))]] = (
            True
        )
        return InMemory(self.losses[aside], None, None), InMemory(self.losses[~aside], None, None)


_CELLS_AT_ONCE = 2**22


@dataclass(frozen=True)
class OnDisk(Sample):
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
