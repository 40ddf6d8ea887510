"""What each candidate costs, in money or time: one number for each, or the mean of its cells."""

import os
import re
from collections.abc import Mapping, Sequence, ValuesView
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from occamkit.errors import TableError, counted, listed, quoted
from occamkit.numerics.arrays import Floats, Ints, floats
from occamkit.reading import names
from occamkit.reading.formats.detect import read_grid
from occamkit.reading.formats.in_memory import grid_of
from occamkit.reading.formats.source import opened
from occamkit.reading.grid import Grid
from occamkit.reading.lexicon import Lexicon, identities
from occamkit.reading.options import ReadOptions
from occamkit.spelling import option

_OWNERS = (*names.CANDIDATES, {"name"})
_GIVEN = "the costs"
_A_UNIT = re.compile(r"(?:.*_)?(?:currency|units?)|per")
_A_COST = re.compile(
    r"(?:(?:mean|avg|average|median|total|api|inference|response|p\d\d)_)*"
    r"(?:(?:costs?|price|spend|usd|eur|dollars|latency|duration|runtime|time)"
    r"(?:_(?:usd|eur|ms|s|secs?|seconds|mean|avg|p\d\d|per_.*))*|ms|secs?|seconds|tokens)"
)


def amounts(grid: Grid, columns: Ints, decimal: str | None) -> Floats:
    """The cells of some columns, each of which must be a number of at least 0."""
    codes = grid.lookup(np.arange(len(grid.words), dtype=np.uint32), columns)
    used, place = np.unique(codes, return_inverse=True)
    texts = grid.words.gather(used)
    place = place.reshape(codes.shape)
    bare = texts.str.replace(r"\s*\p{Sc}\s*", "").str.strip_chars()
    read = Lexicon.of(bare, decimal)
    usable = read.number & (read.value >= 0) & (read.value < 1e100) & ~read.ambiguous
    if not usable.all():
        row, column = divmod(int(usable[place].argmin()), len(columns))
        word = int(place[row, column])
        where = grid.place(row, int(columns[column]))
        if read.missing[word]:
            raise TableError(f"{where}: the cost is missing.")
        if read.ambiguous[word]:
            raise TableError(
                f"{where}: the comma in {quoted(texts[word])} could mark decimals or thousands. "
                f"Give the decimal mark with {option('decimal')}."
            )
        said = "must not be negative" if read.value[word] < 0 else "must be a finite number"
        raise TableError(f"{where}: a cost {said}, but this is {quoted(texts[word])}.")
    signs = texts.filter(read.value > 0).str.extract(r"(\p{Sc})").fill_null("no sign").unique()
    if len(signs) > 1:
        raise TableError(f"{grid.source}: the costs mix the currencies {listed(sorted(signs))}.")
    dotted = bare.filter(bare.str.contains("[.,]"))
    mixed = decimal is None and grid.unit == "line" and 0 < len(dotted) < len(bare)
    if mixed and dotted.str.contains(r"^[1-9]\d{0,2}\.\d{3}$").all():
        raise TableError(
            f"{grid.source}: the dot in {quoted(dotted[0])} could mark decimals or thousands. "
            f"Give the decimal mark with {option('decimal')}."
        )
    return floats(read.value[place])


def mean_by(owner: Ints, costs: Floats) -> Floats:
    return floats(np.bincount(owner, costs) / np.bincount(owner))


def read_costs(candidates: Sequence[str], rows: int, options: ReadOptions) -> tuple[Floats, str]:
    """The costs for a table of so many rows, and a sentence on how they were read.

    A file or a frame has a column for each candidate, or rows that name them.
    """
    grid = _grid(options.cost, candidates, options)
    if not set(candidates) <= set(grid.names) and (owner := _owner(grid, candidates)) is not None:
        return _by_rows(grid, owner, candidates, options)
    _check_all(grid.source, candidates, grid.names)
    if len(set(grid.names) - {""}) < len([name for name in grid.names if name]):
        raise TableError(f"{grid.source} repeats a column name. Rename one.")
    if grid.rows > 1 and grid.names[0] not in candidates:
        grid = _rows_of_costs(grid, rows)
    place = {name: j for j, name in enumerate(grid.names)}
    cells = amounts(grid, np.array([place[name] for name in candidates]), options.decimal)
    how = f"means of {grid.rows:,} rows" if grid.rows > 1 else "one row"
    said = f"Costs are {how} of {grid.source}."
    return floats(cells.mean(axis=0)), ("" if grid.source == _GIVEN else said)


def _rows_of_costs(grid: Grid, examples: int) -> Grid:
    """Rows with captions may be examples, to be averaged, or be different quantities."""
    captions = grid.cells(0).str.strip_chars().str.to_lowercase()
    if (named := (captions == "cost").to_numpy()).sum() == 1:
        return grid.keep_rows(named)
    kept = ~captions.is_in(list(names.TOTALS)).to_numpy()
    are_ids = names.is_role(grid.names[0], names.IDS) or captions.str.contains(r"^\d+$").all()
    if kept.any() and (are_ids or kept.sum() == examples):
        return grid.keep_rows(kept)
    raise TableError(
        f"{grid.source} has the rows {listed(captions.to_list())}. Keep only the one with the "
        "costs, or call it 'cost'. If they are examples, name their column 'id'."
    )


def _grid(given: Any, candidates: Sequence[str], options: ReadOptions) -> Grid:
    if isinstance(given, str | os.PathLike):
        with opened(Path(given), replace(options, progress=None)) as source:
            return read_grid(source, ReadOptions())
    if isinstance(given, Mapping) or (hasattr(given, "items") and np.ndim(given) == 1):
        pairs = [(str(name), x) for name, cells in given.items() for x in np.atleast_1d(cells)]
        return grid_of({"name": [n for n, _ in pairs], "cost": [x for _, x in pairs]}, _GIVEN)
    if hasattr(given, "reset_index"):  # The names may be in an index that has no name.
        return grid_of(given if given.index.dtype.kind == "i" else given.reset_index(), _GIVEN)
    if hasattr(given, "schema"):
        return grid_of(given, _GIVEN)
    numbers = list(given) if isinstance(given, ValuesView) else given
    grid = grid_of(np.atleast_2d(np.array(numbers, dtype=object)), _GIVEN)
    if len(grid.names) != len(candidates):
        raise TableError(
            f"{option('cost')} has {counted(len(grid.names), 'number')} in a row, for "
            f"{len(candidates):,} candidates."
        )
    return replace(grid, names=candidates)


def _owner(grid: Grid, candidates: Sequence[str]) -> int | None:
    """The column that names the most candidates."""
    named = (
        identities(grid.words).is_in(identities(pl.Series(list(candidates))).implode()).to_numpy()
    )
    counts = grid.count(named, grid.all_columns)
    known = [j for j, name in enumerate(grid.names) if counts[j] and names.is_role(name, _OWNERS)]
    wide = len(set(candidates) & set(grid.names))
    if known or wide or not counts.any():
        return known[0] if known else None
    if len(most := np.flatnonzero(counts == counts.max()).tolist()) > 1:
        raise TableError(
            f"{grid.source}: any of {listed([grid.names[j] for j in most])} could name the "
            "candidates. Call the one that does 'name'."
        )
    return int(most[0])


def _by_rows(
    grid: Grid, owner: int, candidates: Sequence[str], options: ReadOptions
) -> tuple[Floats, str]:
    plain_names = {j: names.folded(name) for j, name in enumerate(grid.names) if j != owner}
    found = [j for j, plain_name in plain_names.items() if plain_name == "cost"]
    found = found or [j for j, plain_name in plain_names.items() if _A_COST.fullmatch(plain_name)]
    if len(found) != 1:
        raise TableError(
            f"{grid.source} needs one column of costs beside {quoted(grid.names[owner])}, where "
            f"less is better, but has {listed(grid.names)}. Call that one 'cost'."
        )
    whose, wanted = identities(grid.cells(owner)), identities(pl.Series(list(candidates)))
    if wanted.n_unique() < len(wanted):
        whose = grid.cells(owner)
        wanted = pl.Series(list(candidates))
    if (nameless := (whose == "") & (grid.cells(found[0]) != "")).any():
        raise TableError(f"{grid.place(nameless.arg_true()[0])}: this cost names no candidate.")
    _check_all(grid.source, wanted.to_list(), whose.unique().to_list())
    number = whose.cast(pl.Enum(wanted), strict=False).to_physical()
    grid = grid.keep_rows(number.is_not_null().to_numpy())
    for j, plain_name in plain_names.items():
        if _A_UNIT.fullmatch(plain_name) and len(units := grid.cells(j).unique()) > 1:
            raise TableError(f"{grid.source}: the costs mix the units {listed(sorted(units))}.")
    cells = amounts(grid, np.array(found), options.decimal)[:, 0]
    means = mean_by(number.drop_nulls().to_numpy(), cells)
    if grid.source == _GIVEN:
        return means, ""
    how = "each candidate's mean of " if grid.rows > len(candidates) else ""
    return means, f"Costs are {how}{quoted(grid.names[found[0]])} in {grid.source}."


def _check_all(source: str, candidates: Sequence[str], present: Sequence[str]) -> None:
    known = set(present)
    if absent := [name for name in candidates if name not in known]:
        raise TableError(
            f"{source}: the cost of the candidate {listed(absent)} is missing. Under a header, "
            "each needs a row with its name, or a column."
        )
