"""Several columns as one key."""

from collections.abc import Sequence

import polars as pl

from occamkit.reading.grid import Grid
from occamkit.reading.lexicon import identities


def together(grid: Grid, columns: Sequence[int]) -> pl.Series:
    """One text for each row's cells in some columns. It is empty if they all are."""
    cells = pl.DataFrame({str(j): identities(grid.cells(j)) for j in columns})
    escaped = pl.all().str.replace_all(r"[/\\]", r"\$0")
    return cells.select(pl.concat_str(escaped, separator="/").str.replace("^/+$", "")).to_series()
