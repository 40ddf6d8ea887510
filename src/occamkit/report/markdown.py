"""The parts of a summary in Markdown. Users' text stays text in them."""

import re
from collections.abc import Iterable, Sequence

from occamkit.notes import Note, mends, remarks
from occamkit.report.words import printable, shortened

# An underscore inside a word is no emphasis, and a dot makes a link only after www.
_RISKY = re.compile(r"(?i)[^\w ,;=/%'+?().-]|(?<![^\W_])_|_(?![^\W_])|(?<=www)\.")


def literal(text: str) -> str:
    """Text that makes no markup, link or mention, even in a table.

    >>> literal("a|b @you")
    '<code>a&#124;b &#64;you</code>'
    """
    escaped = _RISKY.sub(lambda found: f"&#{ord(found[0])};", printable(text))
    return f"<code>{escaped}</code>"


def name(text: str) -> str:
    return literal(shortened(text, 80))


def mend_lines(notes: Sequence[Note]) -> list[str]:
    said = (f"> **Note:** {literal(note.message)}" for note in mends(notes))
    return [line for each in said for line in (each, "")]


def table_lines(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> list[str]:
    """Each row has a user's name for it, and then figures."""
    rule = ["---", *["---:"] * (len(headings) - 1)]
    named = ([name(first), *cells] for first, *cells in rows)
    return ["", *(f"| {' | '.join(row)} |" for row in (headings, rule, *named)), ""]


def details_lines(reading: str, assumes: Sequence[str], notes: Sequence[Note]) -> list[str]:
    details = [reading, *(f"It assumes that {each}." for each in assumes)]
    details += (f"Warning: {note.message}" for note in remarks(notes))
    opening = "<details><summary>How it was read, and what it assumes</summary>"
    return ["", opening, "", *(f"- {literal(text)}" for text in details), "", "</details>", ""]
