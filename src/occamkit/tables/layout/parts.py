"""Files that hold more rows of one table, as opposed to more candidates on the same rows.

Taking the second for the first would count each example many times. So it needs either ids that
show it, or the names that programs give to the parts of a table.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from occamkit.tables import names
from occamkit.tables.grid import Grid
from occamkit.tables.lexicon import identities
from occamkit.tables.options import ReadOptions

# Before the part's number, the number, and after it.
_PARTS = [
    r"((?:part|shard)[-_.]?)(\d+)(.*?)(?:-c\d{3})?((?:\.[a-z]\w*)+)",
    r"((?:train|test|validation|data|predictions)-)(\d{5})(-of-\d{5}).*(\.\w+)",
    r"([\da-f]{32}-|(?=0[\da-f]{7}\.))([\da-f]+)(\.)(parquet)",
]


def _numbered(file: str) -> tuple[str, tuple[object, ...]] | None:
    """A part's number, and the rest of its path."""
    path = Path(file)
    for pattern in _PARTS:
        if found := re.fullmatch(pattern, path.name.lower()):
            return found[2].lstrip("0"), (path.parent, found[1], found[3], found[4])
    return None


def named_like_parts(files: Sequence[str]) -> bool:
    return all(map(_numbered, files))


def surely_parts(files: Sequence[str]) -> bool:
    """Their paths differ in the number alone. Any other difference could name a candidate."""
    found = [each for each in map(_numbered, files) if each]
    return len({number for number, _ in found}) == len(files) and len({r for _, r in found}) == 1


def telling_ids(header: Sequence[str], options: ReadOptions) -> int | None:
    """The column whose values, if no two files share any, show that the files are parts.

    An index may run on through copies of a table. And a lone column of values is a candidate per
    file, whose ids may carry its name.
    """
    found = [j for j, name in enumerate(header) if names.is_role(name, names.IDS[:3])]
    found = found if options.id is None else names.matches(options.id, header)
    lone = sum(names.is_role(name, names.VALUES) for name in header) == 1
    return found[0] if len(found) == 1 and not lone else None


def called(files: Sequence[str]) -> str:
    return files[0] if len(files) == 1 else f"the table in {len(files):,} parts"


def are_parts(grids: Sequence[Grid], options: ReadOptions) -> bool:
    header = list(grids[0].names)
    if options.transpose or any(list(grid.names) != header for grid in grids):
        return False
    if surely_parts([grid.source for grid in grids]):
        return True
    if (id := telling_ids(header, options)) is None:
        return False
    ids = pl.concat(identities(grid.words.gather(grid.column(id))).unique() for grid in grids)
    return ids.n_unique() == len(ids)


def stacked(source: str, grids: Sequence[Grid]) -> Grid:
    """One grid, whose rows still know their files."""
    starts = np.cumsum([0, *(grid.rows for grid in grids)])
    pieces, row = [], 0
    for piece in (piece for grid in grids for piece in grid.pieces):
        pieces.append(piece._replace(lines=np.arange(row, row + len(piece.lines))))
        row += len(piece.lines)

    def locate(row: int, column: int | None) -> str:
        part = int(starts.searchsorted(row, "right")) - 1
        return grids[part].place(row - int(starts[part]), column)

    return replace(
        grids[0],
        source=source,
        pieces=pieces,
        remarks=tuple(dict.fromkeys(remark for grid in grids for remark in grid.remarks)),
        locate=locate,
        empty_rows=sum(grid.empty_rows for grid in grids),
    )
