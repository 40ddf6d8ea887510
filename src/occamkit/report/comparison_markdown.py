"""A comparison as a summary for a pull request."""

import re

from occamkit.comparison.result import Comparison
from occamkit.report import comparison_words as words
from occamkit.report.words import printable, shortened

_SLICES = 20
# An underscore inside a word is no emphasis, and a dot makes a link only after www.
_RISKY = re.compile(r"(?i)[^\w ,;=/%'+?().-]|(?<![^\W_])_|_(?![^\W_])|(?<=www)\.")


def literal(text: str) -> str:
    """Text that makes no markup, link or mention, even in a table.

    >>> literal("a|b @you")
    '<code>a&#124;b &#64;you</code>'
    """
    escaped = _RISKY.sub(lambda found: f"&#{ord(found[0])};", printable(text))
    return f"<code>{escaped}</code>"


def _name(text: str) -> str:
    return literal(shortened(text, 80))


def comparison_markdown(found: Comparison) -> str:
    lines = [f"### {'✅' if found.passed else '❌'} {words.headline(found, _name)}", ""]
    for note in found.warnings:
        if note.serious:
            lines += [f"> **Serious warning:** {literal(note.message)}", ""]
    lines += (f"- **{word}:** {said}" for word, said in words.findings(found, _name))
    if shown := words.worst_slices(found, _SLICES):
        rows = [words.SLICE_HEADINGS, ["---", *["---:"] * (len(words.SLICE_HEADINGS) - 1)]]
        rows += ([_name(each.name), *words.slice_cells(each, found)] for each in shown)
        lines += ["", *(f"| {' | '.join(row)} |" for row in rows)]
        lines += ["", words.slices_caption(found, len(shown))]
    details = [found.reading, *(f"It assumes that {each}." for each in found.assumes)]
    details += (f"Warning: {note.message}" for note in found.warnings if not note.serious)
    lines += ["", "<details><summary>How it was read, and what it assumes</summary>", ""]
    return "\n".join([*lines, *(f"- {literal(text)}" for text in details), "", "</details>", ""])
