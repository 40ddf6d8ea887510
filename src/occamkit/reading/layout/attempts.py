"""What a column that numbers the attempts at each example, or their seeds, says of them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from occamkit.numerics.arrays import Bools
from occamkit.reading.grid import Grid
from occamkit.reading.layout.keys import together
from occamkit.reading.lexicon import identities


class OrderedAttempts(NamedTuple):
    """The ``grid`` with its rows in the order of the attempts. The rest is as in a ``Sheet``."""

    grid: Grid
    ordered: bool = False
    planned: bool = False
    runs: int | None = None


def attempts_in(
    grid: Grid, keys: Sequence[int], counters: Sequence[int], seeds: Sequence[int]
) -> OrderedAttempts:
    """Rows that agree in the ``keys`` are one candidate's attempts at one example."""
    if not counters:
        return OrderedAttempts(grid)
    key = together(grid, keys)
    runs = _runs(key, identities(grid.cells(seeds[0]))) if seeds else None
    number = grid.cells(counters[0]).str.strip_chars().cast(pl.Float64, strict=False)
    if runs is not None and counters[0] not in seeds:
        first = _first_tries(together(grid, [*keys, seeds[0]]), number)
        if first is not None:
            grid = grid.keep_rows(first).remarked("With each seed, only the first attempt counts.")
            return attempts_in(grid, keys, seeds, seeds)
    is_unique = together(grid, [*keys, counters[0]]).n_unique() == grid.rows
    planned = runs is not None and counters[0] in seeds and is_unique
    rows = pl.DataFrame({"key": key, "n": number})
    if number.has_nulls() or not is_unique:
        return OrderedAttempts(grid, False, planned, runs)
    if rows.select((pl.col("n").diff().over("key") < 0).any()).item():
        grid = grid.reordered(np.argsort(number.to_numpy(), kind="stable"))
    # A few first attempts may be lost. Many may have been dropped for failing.
    lowest = rows.group_by("key").min()["n"].to_numpy()
    ordered = bool((lowest == lowest.min()).mean() >= 0.9)
    return OrderedAttempts(grid, ordered, planned or _have_holes(rows), runs)


def _first_tries(run: pl.Series, number: pl.Series) -> Bools | None:
    """The rows of the first attempts, if each run has one, and only some runs have more."""
    first = number == number.min()
    is_uneven = run.unique_counts().n_unique() > 1
    if (
        number.has_nulls()
        or not is_uneven
        or not run.filter(first).sort().equals(run.unique().sort())
    ):
        return None
    return first.to_numpy()


def _runs(key: pl.Series, seed: pl.Series) -> int | None:
    """The most seeds with which a candidate was run on one example, if there are several."""
    seeds = pl.DataFrame({"key": key, "seed": seed}).group_by("key").n_unique()
    most = int(seeds["seed"].to_numpy().max())
    return most if most > 1 else None


def _have_holes(rows: pl.DataFrame) -> bool:
    """Retries stop early. Attempts that were lost are missing at the start and in between too."""
    each = rows.with_columns(pl.col("n").rank("dense")).group_by("key").agg(pl.len(), pl.max("n"))
    made, last = each["len"].to_numpy(), each["n"].to_numpy()
    short, holed = (made < last.max()).sum(), (made < last).sum()
    return bool(holed * 4 > short and made.mean() >= 0.6 * last.max())
