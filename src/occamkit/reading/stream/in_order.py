"""One candidate's results in the order of a log's rows, in stretches that are read one by one."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from occamkit.keywords import one_or_more
from occamkit.numerics.arrays import Bools, Floats, floats
from occamkit.reading import names
from occamkit.reading.formats.source import opened
from occamkit.reading.grid import Grid, Piece
from occamkit.reading.layout.read import table_files
from occamkit.reading.losses.outcomes import Outcomes
from occamkit.reading.options import LOG_OPTIONS, ReadOptions
from occamkit.reading.stream.columns import tally_columns
from occamkit.reading.stream.parquet import RowRange
from occamkit.reading.stream.plan import CannotStream, FirstRows, StreamPlan, make_plan
from occamkit.reading.stream.shards import ParquetFiles, TextFiles
from occamkit.reading.stream.streaming import files_of
from occamkit.reading.stream.tallies import tally_grid, unpacked

LONG_CELLS = 2**22
_ROWS_AT_ONCE = 2**18


class Stretch(NamedTuple):
    """Consecutive rows. The ``losses`` and ``gaps`` are those of the ones that are ``labelled``.

    So are the texts of the true answers and of the candidate's, which ``said`` holds if there
    are classes. ``groups``, ``slices`` and ``times`` have a text for every row.
    """

    labelled: Bools
    losses: Floats
    gaps: Bools
    said: tuple[pl.Series, pl.Series] | None = None
    times: pl.Series | None = None
    groups: pl.Series | None = None
    slices: pl.Series | None = None


class Log(NamedTuple):
    """What its ``first`` rows show, or all of them if it is not ``streamed``, and all its rows."""

    first: Outcomes
    stretches: Iterator[Stretch]
    streamed: bool = False


@contextmanager
def long_log(paths: Sequence[Path], options: ReadOptions, time: str | None) -> Iterator[Log]:
    """Raises ``CannotStream`` for a log that is short, or that must be read whole."""
    whole = ("group", "by", "scores", "transpose", "long", *LOG_OPTIONS)
    found = table_files(paths)
    if any(getattr(options, flag) for flag in whole) or len(found) != 1 or not found[0].is_file():
        raise CannotStream("it is needed whole")
    with ExitStack() as stack:
        files = files_of([stack.enter_context(opened(found[0], options))], options)
        if files.cells < LONG_CELLS:
            raise CannotStream("it is short")
        grid = files.first()
        clock = None if time is None else names.find(time, grid.names, grid.source)
        ignore = [*options.ignore, *one_or_more(time)]
        plan, first = make_plan(grid, replace(options, gaps=None, ignore=ignore))
        _check_plain(first)
        plan = replace(plan, id=None, answers=first.outcomes.answer_source is not None)
        yield Log(first.outcomes, _stretches(files, plan, clock), streamed=True)


def _check_plain(first: FirstRows) -> None:
    if first.cells.any_of or first.cells.sheet.dependence is not None:
        raise CannotStream("its rows are not plain ones")


def _stretches(
    files: ParquetFiles | TextFiles, plan: StreamPlan, clock: int | None
) -> Iterator[Stretch]:
    for shard, _ in files.shards(plan):
        for part in [shard] if isinstance(shard, Grid) else shard.split(_ROWS_AT_ONCE):
            yield _stretch(part, plan)._replace(
                times=None if clock is None else _cells(part, clock)
            )


def _cells(part: Grid | RowRange, column: int) -> pl.Series:
    return part.cells(column) if isinstance(part, Grid) else part.read([column]).to_series()


def _stretch(part: Grid | RowRange, plan: StreamPlan) -> Stretch:
    tally = None if isinstance(part, Grid) else tally_columns(part, plan)
    if tally is None:
        needed = [int(plan.columns[0]), *([] if plan.label is None else [plan.label])]
        grid = _only(part, needed) if isinstance(part, Grid) else part.grid(needed)
        label = None if plan.label is None else 1
        tally = tally_grid(grid, replace(plan, columns=np.zeros(1, np.intp), label=label))
    block = tally.block
    assert tally.kept is not None
    losses = unpacked(block.losses[0], block.rows) if block.binary else block.losses[0]
    gaps = np.zeros(block.rows, bool)
    if block.unknown is not None:
        gaps = unpacked(block.unknown[0], block.rows)
    said = None
    if block.said is not None:
        words = pl.Series(tally.words, dtype=pl.String).fill_null("")
        said = words.gather(block.said[:, 0]), words.gather(block.said[:, 1])
    return Stretch(tally.kept, floats(losses), gaps, said)


def _only(grid: Grid, columns: list[int]) -> Grid:
    """Without the other columns' words, such as ids, which would take most of the time."""
    pieces = [Piece(codes[:, columns], words, lines) for codes, words, lines in grid.pieces]
    return replace(grid, names=[grid.names[j] for j in columns], pieces=pieces).compacted()
