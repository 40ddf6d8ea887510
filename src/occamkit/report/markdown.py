"""The parts of a summary in Markdown. Users' text stays text in them, and they fit on GitHub."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate

from occamkit.errors import counted
from occamkit.notes import Note, mends, remarks
from occamkit.report.words import printable, shortened

# GitHub refuses a comment of over 65,536 characters, and a step's summary of over 1 MiB.
# A character takes at least a byte, so this suits both, and leaves room for a line of one's own.
MOST_BYTES = 65_000
_LONGEST_MESSAGE = 2_000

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


def message(text: str) -> str:
    """Sentences that may quote a user's text at any length. Their end, with the advice, is kept."""
    text = printable(text)
    shown = literal(shortened(text, _LONGEST_MESSAGE))
    if len(text) > _LONGEST_MESSAGE:
        shown += f" *(cut in the middle, from {len(text):,} characters)*"
    return shown


@dataclass(frozen=True)
class Part:
    """Lines of a summary. The last ``items`` may be cut, but not the ``opening`` or ``closing``.

    ``noun`` says what one item is.
    """

    opening: Sequence[str] = ()
    items: Sequence[str] = ()
    closing: Sequence[str] = ()
    noun: str = "line"

    def lines(self, kept: int) -> list[str]:
        lines = [*self.opening, *self.items[:kept]]
        if kept < len(self.items):
            left_out = f"the last {len(self.items) - kept:,}"
            whole = counted(len(self.items), self.noun)
            lines += ["", f"*Cut to fit on GitHub: {left_out} of {whole}.*", ""]
        return [*lines, *self.closing]


def document(parts: Sequence[Part]) -> str:
    """The parts in order, in at most ``MOST_BYTES``. Only the longest ones lose any items."""
    kept = [len(part.items) for part in parts]
    if _size(_lines(parts, kept)) > MOST_BYTES:
        kept = _items_that_fit(parts)
    return "\n".join(_lines(parts, kept))


def _items_that_fit(parts: Sequence[Part]) -> list[int]:
    """Each part gets an equal share of the room, and passes on what it does not need."""
    kept = [0] * len(parts)
    room = MOST_BYTES - _size(_lines(parts, kept))
    shortest_first = sorted(range(len(parts)), key=lambda index: _size(parts[index].items))
    for done, index in enumerate(shortest_first):
        items = parts[index].items
        share = room // (len(parts) - done)
        kept[index] = bisect_right(list(accumulate(_size([item]) for item in items)), share)
        room -= _size(items[: kept[index]])
    return kept


def _lines(parts: Sequence[Part], kept: Sequence[int]) -> list[str]:
    return [line for part, count in zip(parts, kept, strict=True) for line in part.lines(count)]


def _size(lines: Iterable[str]) -> int:
    """In bytes, with the line ends of Windows."""
    return sum(len(line.encode()) + line.count("\n") + len("\r\n") for line in lines)


def mends_part(notes: Sequence[Note]) -> Part:
    said = [f"> **Note:** {message(note.message)}\n" for note in mends(notes)]
    return Part(items=said, noun="note")


def verdict_part(headline: str, findings: Iterable[tuple[str, str]]) -> Part:
    said = [f"- **{word}:** {finding}" for word, finding in findings]
    return Part([f"### {headline}", ""], said, noun="finding")


def table_part(
    headings: Sequence[str], rows: Iterable[Sequence[str]], caption: str, noun: str
) -> Part:
    """Each row has a user's name for it, and then figures."""
    rule = ["---", *["---:"] * (len(headings) - 1)]
    named = [_row([name(first), *cells]) for first, *cells in rows]
    return Part(["", _row(headings), _row(rule)], named, ["", caption], noun)


def _row(cells: Sequence[str]) -> str:
    return f"| {' | '.join(cells)} |"


def details_part(reading: str, assumes: Sequence[str], notes: Sequence[Note]) -> Part:
    details = [reading, *(f"It assumes that {each}." for each in assumes)]
    details += (f"Warning: {note.message}" for note in remarks(notes))
    opening = "<details><summary>How it was read, and what it assumes</summary>"
    said = [f"- {message(text)}" for text in details]
    return Part(["", opening, ""], said, ["", "</details>", ""], "detail")
