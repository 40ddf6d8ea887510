"""A table on the screen."""

from collections.abc import Collection
from typing import NamedTuple

from rich.cells import cell_len, set_cell_size
from rich.text import Text

from occamkit.report.words import shortened


class Board(NamedTuple):
    """Each row has a user's name for it, and then figures."""

    headings: list[str]
    rows: list[list[str]]


def board_lines(board: Board, width: int, starred: Collection[str] = ()) -> list[Text]:
    """Laid out here, since Rich takes seconds over a table of some thousand rows."""
    rows = [board.headings, *board.rows]
    sizes = [max(map(len, column)) + 2 for column in zip(*rows, strict=True)][1:]
    blank = "  " if starred else ""
    stars = [blank, *("* " if row[0] in starred else blank for row in board.rows)]
    room = width - sum(sizes) - len(stars[0])
    names = [star + _fitted(row[0], room) for star, row in zip(stars, rows, strict=True)]
    longest = max(map(cell_len, names))
    lines = [
        (set_cell_size(name, longest) + "".join(map(str.rjust, row[1:], sizes))).rstrip()
        for name, row in zip(names, rows, strict=True)
    ]
    return [Text(lines[0], style="bold"), Text("\n".join(lines[1:]))]


def _fitted(name: str, room: int) -> str:
    """Some characters take two cells of the screen."""
    short = shortened(name, room)
    return short if cell_len(short) <= max(room, 12) else shortened(name, room // 2)
