"""Columns that a table has twice under one name, as a join leaves them.

The first of each name is kept. The header alone decides which that is, so no candidate is dropped
for how it scored, and the name counts once among those tried. Columns that differ are refused.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from occamkit.errors import TableError, listed, quoted
from occamkit.numerics.arrays import Ints
from occamkit.reading.formats.header import reads_as_data
from occamkit.reading.grid import Grid, Piece
from occamkit.reading.lexicon import as_shown
from occamkit.reading.options import ReadOptions


@dataclass(frozen=True)
class RepeatedColumns:
    """The places of the ``copies`` in a header, and of the ``originals`` that they must equal."""

    header: Sequence[str]
    copies: Ints
    originals: Ints

    @classmethod
    def among(cls, header: Sequence[str], options: ReadOptions) -> "RepeatedColumns | None":
        """In a transposed table, a repeated name is another attempt at an example."""
        if options.transpose or len(set(header)) == len(header) or reads_as_data(header):
            return None
        first: dict[str, int] = {}
        pairs = [(j, first.setdefault(name, j)) for j, name in enumerate(header) if name]
        repeats = [(copy, original) for copy, original in pairs if copy != original]
        return cls(header, *np.array(repeats).T) if repeats else None

    @property
    def names(self) -> list[str]:
        """The header without the copies."""
        copies = set(self.copies.tolist())
        return [name for j, name in enumerate(self.header) if j not in copies]

    @property
    def remark(self) -> str:
        repeated = list(dict.fromkeys(self.header[j] for j in self.copies.tolist()))
        return f"Skipped identical copies of {listed(repeated)}."

    def dropped(self, piece: Piece, source: str, unit: str = "line") -> Piece:
        """Some rows without the copies."""
        if not len(piece.lines):
            return piece._replace(codes=np.empty((0, len(self.names)), np.uint8))
        copied, original = (
            as_shown(piece.words.gather(piece.codes[:, columns].ravel()))
            for columns in (self.copies, self.originals)
        )
        if (differ := (copied != original).to_numpy()).any():
            row, place = divmod(int(differ.argmax()), len(self.copies))
            raise TableError(
                f"{source} repeats the column name {quoted(self.header[self.copies[place]])}, and "
                f"the two differ in {unit} {piece.lines[row]}. Rename one."
            )
        return piece._replace(codes=np.delete(piece.codes, self.copies, axis=1))


def without_repeated_columns(grid: Grid, options: ReadOptions) -> Grid:
    if (repeated := RepeatedColumns.among(grid.names, options)) is None:
        return grid
    pieces = [repeated.dropped(piece, grid.source, grid.unit) for piece in grid.pieces]
    return replace(grid, names=repeated.names, pieces=pieces).remarked(repeated.remark)
