"""A comparison as a summary for a pull request."""

from occamkit.jobs.compare.result import Comparison
from occamkit.report import comparison_words as words
from occamkit.report.markdown import (
    details_part,
    document,
    mends_part,
    name,
    table_part,
    verdict_part,
)

_SLICES = 20


def comparison_markdown(found: Comparison) -> str:
    headline = f"{_mark(found)} {words.headline(found, name)}"
    parts = [mends_part(found.warnings), verdict_part(headline, words.findings(found, name))]
    if shown := words.worst_slices(found, _SLICES):
        rows = ([each.name, *words.slice_cells(each, found)] for each in shown)
        caption = words.slices_caption(found, len(shown))
        parts.append(table_part(words.SLICE_HEADINGS, rows, caption, "slice"))
    return document([*parts, details_part(found.reading, found.assumes, found.warnings)])


def _mark(found: Comparison) -> str:
    """A tick or a cross would be taken for a finding, and an undecided comparison has none."""
    if found.verdict == "undecided":
        return "⚠️"
    return "✅" if found.passed else "❌"
