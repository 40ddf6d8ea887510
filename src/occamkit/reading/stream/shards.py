"""Files as their first rows, and as shards that can be scored apart."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain

import numpy as np
import polars as pl

from occamkit.errors import quoted
from occamkit.notes import Note
from occamkit.reading.formats.csv import split_delimited
from occamkit.reading.formats.detect import only_results
from occamkit.reading.formats.source import Source
from occamkit.reading.grid import Grid, NoRows, Piece
from occamkit.reading.layout.roles import empty_rows_note
from occamkit.reading.names import cleaned
from occamkit.reading.options import ReadOptions
from occamkit.reading.stream.columns import tally_columns
from occamkit.reading.stream.context import packed_text
from occamkit.reading.stream.parquet import CELLS_AT_ONCE, RowRange, is_whole
from occamkit.reading.stream.plan import CannotStream, StreamPlan
from occamkit.reading.stream.size import cells_in_text
from occamkit.reading.stream.tallies import Tally, tally_grid

FIRST_CELLS = 2**19
_TEXT_CELLS = 2**22
_END_CELLS = 2**14


def tally_shard(shard: RowRange | Grid, plan: StreamPlan) -> list[Tally]:
    if isinstance(shard, Grid):
        return [_described(tally_grid(shard, plan), shard, plan)]
    if quick := tally_columns(shard, plan):
        return [_described(quick, shard, plan)]
    needed = sorted({*plan.columns.tolist(), *([] if plan.label is None else [plan.label])})
    label = None if plan.label is None else needed.index(plan.label)
    local = replace(plan, id=None, label=label, columns=np.searchsorted(needed, plan.columns))
    return [
        _described(tally_grid(part.grid(needed), local, part.ids(plan)), part, plan)
        for part in shard.split(CELLS_AT_ONCE // 2 // len(needed))
    ]


def _described(tally: Tally, shard: RowRange | Grid, plan: StreamPlan) -> Tally:
    """The tally, with the cells that describe its rows."""
    context = []
    for j in plan.context.values():
        cells = shard.cells(j) if isinstance(shard, Grid) else shard.read([j]).to_series()
        context.append(packed_text(cells if tally.kept is None else cells.filter(tally.kept)))
    return replace(tally, kept=None, context=context)


def _check_columns(name: str, header: Iterable[str], first: Iterable[str]) -> None:
    if list(header) != list(first):
        raise CannotStream(
            f"the files are not parts of one table: {quoted(name)} has other columns"
        )


@dataclass
class ParquetFiles:
    """The Parquet parts of a table. Workers read their own rows, so only ranges are sent."""

    files: Sequence[RowRange]
    progress: Callable[[float], None] | None
    notes: list[Note] = field(default_factory=list)

    @classmethod
    def of(cls, sources: Sequence[Source]) -> "ParquetFiles":
        files = [RowRange.of(source) for source in sources]
        for file in files:
            _check_columns(file.name, *(map(cleaned, f.schema) for f in (file, files[0])))
        if not any(map(len, files)):
            raise NoRows.at(files[0].name)
        return cls([file for file in files if len(file)], sources[0].progress)

    @property
    def cells(self) -> int:
        return sum(len(file) * len(file.schema) for file in self.files)

    def first(self) -> Grid:
        file = self.files[0]
        return replace(file, stop=min(file.stop, max(FIRST_CELLS // len(file.schema), 20))).grid()

    def sample(self, share: float) -> Iterator[Grid]:
        """Rows that are drawn evenly from the whole table."""
        rng = np.random.default_rng(0)
        for file in self.files:
            for part in file.split(CELLS_AT_ONCE // len(file.schema)):
                if (drawn := rng.random(len(part)) < share).any():
                    yield part.grid(only=drawn)

    def shards(self, plan: StreamPlan) -> Iterator[tuple[RowRange, StreamPlan]]:
        kinds = [] if plan.id is None else [file.schema.dtypes()[plan.id] for file in self.files]
        whole = all(is_whole(kind) and kind != pl.Boolean for kind in kinds)
        files = list(self.files)
        near = max(_END_CELLS // len(self.files[0].schema), 20)
        top = replace(files[0], stop=min(near, files[0].stop))
        bottom = replace(files[-1], start=max(files[-1].stop - near, 0))
        head, above = plan.without_totals(top.grid(), True, False)
        tail, below = plan.without_totals(bottom.grid(), False, True)
        files[0] = replace(files[0], start=int(head.lines[0]) - 1)
        files[-1] = replace(files[-1], stop=int(tail.lines[-1]))
        self.notes += (*below, *above)
        shards = [shard for file in files for shard in file.shards(plan)]
        for done, shard in enumerate(shards):
            if self.progress:
                self.progress(done / len(shards))
            yield shard, replace(plan, whole_ids=whole)


@dataclass
class TextFiles:
    """The CSV parts of a table.

    Only the reader of all earlier text knows where a row starts, so it is split here.
    """

    sources: Sequence[Source]
    options: ReadOptions
    notes: list[Note] = field(default_factory=list)

    @property
    def cells(self) -> int:
        return cells_in_text(self.sources)

    def first(self) -> Grid:
        for grid in self._grids(FIRST_CELLS):
            if not grid.filler().any(axis=0).all():
                return grid.without_empty_rows()
        raise NoRows.at(self.sources[0].name)

    def sample(self, share: float) -> Iterator[Grid]:
        """Rows that are drawn evenly from the whole table."""
        rng = np.random.default_rng(0)
        for grid in self._grids(_TEXT_CELLS):
            if (drawn := (rng.random(grid.rows) < share) & ~grid.filler().any(axis=0)).any():
                yield grid.keep_rows(drawn).compacted()

    def shards(self, plan: StreamPlan) -> Iterator[tuple[Grid, StreamPlan]]:
        held = None
        at_start = True
        empty = 0
        seen = 0
        header: Sequence[str] = ()
        for grid in chain(self._grids(_TEXT_CELLS), [None]):
            if grid is not None:
                header = grid.names
                (empty_rows, headers) = grid.filler()
                seen += int(empty_rows.sum())
                if not empty_rows.all():  # Those after the last full row may end the table.
                    empty = seen - int(empty_rows[::-1].argmin())
                if (empty_rows | headers).all():
                    continue
                grid = grid.keep_rows(~(empty_rows | headers))
            if held is not None:
                if at_start or grid is None:
                    held, notes = plan.without_totals(held, at_start, grid is None)
                    self.notes += notes
                at_start = False
                yield replace(held), plan  # Without what it has cached, to be sent.
            held = grid
        if empty and only_results(header, self.options):
            if self.options.gaps is not None:
                raise CannotStream("it has rows of empty cells")
            self.notes.append(empty_rows_note(empty))

    def _grids(self, cells: int) -> Iterator[Grid]:
        first = None
        for source in self.sources:
            header, pieces, remarks, _ = split_delimited(source.name, source.text(), self.options)
            first = first or header
            remarks = (*source.remarks, *remarks)
            _check_columns(source.name, header, first)
            batch: list[Piece] = []
            for piece in pieces:
                # The last piece waits, so that a total is never alone in its grid.
                if sum(each.codes.size for each in batch[:-1]) >= cells:
                    yield Grid(source.name, header, batch[:-1], remarks=remarks)
                    batch = batch[-1:]
                batch += [piece] if len(piece.lines) else []
            if batch:
                yield Grid(source.name, header, batch, remarks=remarks)
