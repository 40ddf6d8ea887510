"""Warnings on the screen. Serious ones stand above the verdict, and change its wording."""

from collections.abc import Sequence

from rich.text import Text

from occamkit.notes import Note, doubts
from occamkit.report.words import printable


def above(notes: Sequence[Note]) -> list[Text]:
    """The serious warnings, and what they mean for the bounds below them."""
    if not (serious := doubts(notes)):
        return []
    lines = [_line(f"Serious warning ({note.code}): ", "bold red", note) for note in serious]
    waiver = " ".join(f"--accept {code}" for code in dict.fromkeys(note.code for note in serious))
    said = f"So what follows is in doubt. If that does not apply to your data, pass {waiver}."
    return [*lines, Text(printable(said)), Text()]


def below(notes: Sequence[Note]) -> list[Text]:
    """The other warnings."""
    return [_line(f"Warning ({note.code}): ", "yellow", note) for note in notes if not note.serious]


def _line(lead: str, style: str, note: Note) -> Text:
    return Text.assemble((printable(lead), style), printable(note.message))
