"""A streamed table's losses, as the sample that certificates ask their questions of."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from occamkit.evidence.sample import InMemory, Sample
from occamkit.numerics.arrays import Ints
from occamkit.reading.stream.plan import CannotStream
from occamkit.reading.stream.spool import Spool
from occamkit.reading.stream.tallies import ones, unpacked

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
    def has_unknown(self) -> bool:
        return bool(self.spool.gaps.any())

    @property
    def totals(self) -> NDArray[Any]:
        return self.spool.totals

    def blocks(self, columns: Ints | None = None) -> Iterator[InMemory]:
        columns = np.arange(len(self.totals)) if columns is None else columns
        step = max(_CELLS_AT_ONCE // len(columns) // 64, 1) * 64
        for block in self.spool:
            for start in range(0, block.rows, step):
                rows = min(step, block.rows - start)
                words = slice(start // 64, (start + step) // 64)
                losses: Any = (
                    unpacked(block.losses[columns, words], rows)
                    if block.binary
                    else block.losses[columns, start : start + rows]
                )
                kind = bool if self.binary else float
                unknown: Any = None
                if block.unknown is not None:
                    unknown = unpacked(block.unknown[columns, words], rows).T.astype(kind)
                yield InMemory(losses.T.astype(kind), unknown)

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
