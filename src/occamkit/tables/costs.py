"""What each candidate costs, in money or time: one number for each, or the mean of its cells."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from occamkit.errors import TableError, listed, quoted
from occamkit.numerics.arrays import Floats, Ints, floats
from occamkit.spelling import option
from occamkit.tables import names
from occamkit.tables.formats.detect import read_grid
from occamkit.tables.formats.in_memory import grid_of
from occamkit.tables.formats.source import opened
from occamkit.tables.grid import Grid
from occamkit.tables.lexicon import Lexicon, identities
from occamkit.tables.options import ReadOptions

_OWNERS = (*names.CANDIDATES, {"name"})


def amounts(grid: Grid, columns: Ints, decimal: str | None) -> Floats:
    """The cells of some columns, each of which must be a number of at least 0."""
    codes = grid.lookup(np.arange(len(grid.words), dtype=np.uint32), columns)
    used, place = np.unique(codes, return_inverse=True)
    texts, place = grid.words.gather(used), place.reshape(codes.shape)
    signs = texts.str.extract(r"(\p{Sc})").drop_nulls().unique().sort().to_list()
    if len(signs) > 1:
        raise TableError(f"{grid.source}: the costs mix the currencies {listed(signs)}.")
    read = Lexicon.of(texts.str.replace(r"\s*\p{Sc}\s*", ""), decimal)
    usable = read.number & (read.value >= 0) & (read.value < 1e100) & ~read.ambiguous
    if not usable.all():
        row, column = divmod(int(usable[place].argmin()), len(columns))
        word, where = int(place[row, column]), grid.place(row, int(columns[column]))
        if read.missing[word]:
            raise TableError(f"{where}: the cost is missing.")
        if read.ambiguous[word]:
            raise TableError(
                f"{where}: the comma in {quoted(texts[word])} could mark decimals or thousands. "
                f"Give the decimal mark with {option('decimal')}."
            )
        said = "must not be negative" if read.value[word] < 0 else "must be a finite number"
        raise TableError(f"{where}: a cost {said}, but this is {quoted(texts[word])}.")
    return floats(read.value[place])


def mean_by(owner: Ints, costs: Floats) -> Floats:
    return floats(np.bincount(owner, costs) / np.bincount(owner))


def read_costs(candidates: Sequence[str], options: ReadOptions) -> Floats:
    """From a file or from data: a column for each candidate, or a row for each that names it."""
    grid = _grid(options.cost, candidates, options)
    if not set(candidates) <= set(grid.names) and (owner := _owner(grid, candidates)) is not None:
        return _by_rows(grid, owner, candidates, options)
    _check_all(grid.source, candidates, grid.names)
    if len(set(grid.names) - {""}) < len([name for name in grid.names if name]):
        raise TableError(f"{grid.source} repeats a column name. Rename one.")
    place = {name: j for j, name in enumerate(grid.names)}
    if grid.rows > 1 and grid.names[0] not in candidates:
        is_total = grid.cells(0).str.strip_chars().str.to_lowercase().is_in(list(names.TOTALS))
        grid = grid if is_total.all() else grid.keep_rows(~is_total.to_numpy())
    return floats(
        amounts(grid, np.array([place[name] for name in candidates]), options.decimal).mean(axis=0)
    )


def _grid(given: Any, candidates: Sequence[str], options: ReadOptions) -> Grid:
    if isinstance(given, str | os.PathLike):
        with opened(Path(given), replace(options, progress=None)) as source:
            return read_grid(source, ReadOptions())
    if isinstance(given, Mapping) or (hasattr(given, "items") and np.ndim(given) == 1):
        return grid_of({name: np.atleast_1d(cells) for name, cells in given.items()}, "the costs")
    if not isinstance(given, Sequence | np.ndarray | pl.Series):
        return grid_of(given, "the costs")
    grid = grid_of(np.atleast_2d(np.array(given, dtype=object)), "the costs")
    if len(grid.names) != len(candidates):
        raise TableError(
            f"{option('cost')} has {len(grid.names):,} numbers in a row, for "
            f"{len(candidates):,} candidates."
        )
    return replace(grid, names=candidates)


def _owner(grid: Grid, candidates: Sequence[str]) -> int | None:
    """The column that names the most candidates."""
    named = identities(grid.words).is_in(list(candidates)).to_numpy()
    counts = grid.count(named, grid.all_columns)
    known = [j for j, name in enumerate(grid.names) if counts[j] and names.is_role(name, _OWNERS)]
    wide = len(set(candidates) & set(grid.names))
    return known[0] if known else int(counts.argmax()) if counts.any() and not wide else None


def _by_rows(grid: Grid, owner: int, candidates: Sequence[str], options: ReadOptions) -> Floats:
    others = [
        j
        for j, name in enumerate(grid.names)
        if j != owner and name and not names.is_role(name, names.IDS)
    ]
    found = [j for j in others if names.folded(grid.names[j]) == "cost"] or others
    if len(found) != 1:
        raise TableError(
            f"{grid.source} needs one column of costs beside {quoted(grid.names[owner])}, or one "
            f"named 'cost', but has {listed(grid.names)}."
        )
    whose = identities(grid.cells(owner))
    _check_all(grid.source, candidates, whose.unique().to_list())
    number = whose.cast(pl.Enum(candidates), strict=False).to_physical()
    cells = amounts(
        grid.keep_rows(number.is_not_null().to_numpy()), np.array(found), options.decimal
    )
    return mean_by(number.drop_nulls().to_numpy(), cells[:, 0])


def _check_all(source: str, candidates: Sequence[str], present: Sequence[str]) -> None:
    known = set(present)
    if absent := [name for name in candidates if name not in known]:
        raise TableError(f"{source}: the cost of the candidate {listed(absent)} is missing.")
