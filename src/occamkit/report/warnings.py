"""Warnings on the screen. Mends stand above the verdict, and remarks at the end."""

from collections.abc import Sequence

from rich.text import Text

from occamkit.notes import Note, mends, remarks
from occamkit.report.words import printable


def above(notes: Sequence[Note]) -> list[Text]:
    lines = [_line(f"Note ({note.code}): ", "bold yellow", note) for note in mends(notes)]
    return [*lines, Text()] if lines else []


def below(notes: Sequence[Note]) -> list[Text]:
    return [_line(f"Warning ({note.code}): ", "yellow", note) for note in remarks(notes)]


def _line(lead: str, style: str, note: Note) -> Text:
    return Text.assemble((printable(lead), style), printable(note.message))
