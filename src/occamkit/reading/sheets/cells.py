"""A sheet's file as rows of text, and the text that its cells can hold."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

from occamkit.reading.sheets.entries import ID, KEY, LABEL, MARK_FOR, PLAN, Form

MOST_CHARACTERS = 32_767  # In a cell of Excel, which counts in UTF-16.
_CONTROL = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f]")
_MARK_OF_TEXT = re.compile(r"^'(\s*[=+\-@\t\r])|([\r\n]\s*)'(::)")


class Formula(str):
    """What a cell holds that is calculated, and not typed."""


class Row(NamedTuple):
    """``at`` is the number of its worksheet and its own. ``place`` says that in words."""

    at: tuple[int, int]
    place: str
    cells: list[str]

    def cell(self, column: int | None) -> str:
        return self.cells[column] if column is not None and column < len(self.cells) else ""


class Document(Protocol):
    """A file in memory. Its ``pages`` are the worksheets, or the one table of a CSV file."""

    pages: list[list[Row]]

    def put(self, row: Row, cells: Mapping[int, str]) -> None:
        """Change some cells of a row, by column."""

    def append(self, page: int, rows: Sequence[Sequence[str]]) -> None: ...

    def dress(self, header: Row, form: Form) -> None:
        """Make the rows below a header easy to label, as far as the format allows."""

    def saved(self) -> bytes: ...


def heading(cell: str) -> str:
    """A header's cell as it is compared. Files that were joined have a BOM in their midst."""
    return " ".join(cell.strip('\ufeff" ').casefold().split())


def shown_heading(name: str) -> str:
    """The heading of a table's column, which must not pass for one of the sheet's own."""
    plain = heading(name)
    is_taken = plain in ("", ID, LABEL, KEY, PLAN) or plain.startswith((MARK_FOR, "shown:"))
    return displayed(f"shown: {name}".strip() if is_taken else name)


def fits(text: str) -> bool:
    return len(text.encode("utf-16-le", "replace")) <= 2 * MOST_CHARACTERS


def displayed(text: str) -> str:
    r"""Text for people to read: with signs for control characters, and cut to fit a cell.

    >>> displayed("a\x1bb")
    'a␛b'
    """
    text = _CONTROL.sub(lambda found: chr(0x2400 + ord(found[0])), text.replace("\r\n", "\n"))
    if fits(f"'{text}"):
        return text
    return text.encode("utf-16-le")[: 2 * (MOST_CHARACTERS - 2)].decode("utf-16-le", "ignore") + "…"


def as_typed(cell: str) -> str:
    """Without blanks around it, or the apostrophe that keeps a spreadsheet from running it."""
    return (_MARK_OF_TEXT.sub(r"\1\2\3", cell) if "'" in cell else cell).strip()
