"""Rows of a Parquet file, which any worker that sees the file can score."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from occamkit.numerics.arrays import Bools
from occamkit.reading.formats.detect import within_limits
from occamkit.reading.formats.in_memory import fits_numpy
from occamkit.reading.formats.parquet import flat, parquet_faults, parquet_grid, scan
from occamkit.reading.formats.source import Source
from occamkit.reading.grid import Grid
from occamkit.reading.stream.plan import StreamPlan

# Writers end their row groups at powers of two, and half a group costs as much as a whole one.
MOST_ROWS = 2**20
_BITS = 2**27  # In one shard's losses.
CELLS_AT_ONCE = 2**23


@dataclass(frozen=True)
class RowRange:
    """The rows from ``start`` to ``stop`` of a file that has these columns."""

    name: str
    path: Path
    schema: pl.Schema
    start: int
    stop: int

    @classmethod
    def of(cls, source: Source) -> "RowRange":
        path = source.path.absolute()
        with parquet_faults(source.name):
            table = flat(scan(path))
            rows = table.select(pl.len()).collect().item()
            return cls(source.name, path, table.collect_schema(), 0, rows)

    def __len__(self) -> int:
        return self.stop - self.start

    def place(self, row: int) -> str:
        return f"{self.name}, row {self.start + row + 1}"

    def read(
        self, columns: Sequence[int] | None = None, enum: pl.Enum | None = None
    ) -> pl.DataFrame:
        """As an ``enum``, any other word is null."""
        cells = pl.all() if columns is None else pl.nth(columns)
        with parquet_faults(self.name):
            table = flat(scan(self.path)).slice(self.start, len(self))
            return table.select(cells if enum is None else cells.cast(enum, strict=False)).collect()

    def grid(self, columns: Sequence[int] | None = None, only: Bools | None = None) -> Grid:
        cells = self.read(columns)
        lines = np.arange(self.start, self.stop) + 1
        if only is not None:
            cells = cells.filter(only)
            lines = lines[only]
        grid = parquet_grid(cells, self.name, self.path)
        pieces = [piece._replace(lines=lines[piece.lines - 1]) for piece in grid.pieces]
        return within_limits(replace(grid, pieces=pieces))

    def split(self, most: int) -> Iterator["RowRange"]:
        """At the multiples of the greatest power of two that is at most ``most``."""
        step = min(2 ** (max(most, 1).bit_length() - 1), MOST_ROWS)
        for start in range(self.start // step * step, self.stop, step):
            if max(start, self.start) < self.stop:
                yield replace(self, start=max(start, self.start), stop=min(start + step, self.stop))

    def shards(self, plan: StreamPlan) -> Iterator["RowRange"]:
        """Their sizes depend on the table alone, so that the workers never change a result."""
        kinds = self.schema.dtypes()
        exact = plan.label is not None or all(is_whole(kinds[j]) for j in plan.columns)
        return self.split(_BITS // len(plan.columns) // (1 if exact and not plan.answers else 32))

    def ids(self, plan: StreamPlan) -> pl.Series | None:
        return None if plan.id is None else self.read([plan.id]).to_series().alias("")


def is_whole(kind: pl.DataType) -> bool:
    return fits_numpy(kind) or kind == pl.Boolean
