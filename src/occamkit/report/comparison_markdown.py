"""A comparison as a summary for a pull request."""

from occamkit.jobs.compare.result import Comparison
from occamkit.report import comparison_words as words
from occamkit.report.markdown import details_lines, mend_lines, name, table_lines

_SLICES = 20


def comparison_markdown(found: Comparison) -> str:
    lines = mend_lines(found.warnings)
    lines += [f"### {'✅' if found.passed else '❌'} {words.headline(found, name)}", ""]
    lines += (f"- **{word}:** {said}" for word, said in words.findings(found, name))
    if shown := words.worst_slices(found, _SLICES):
        rows = ([each.name, *words.slice_cells(each, found)] for each in shown)
        lines += [*table_lines(words.SLICE_HEADINGS, rows), words.slices_caption(found, len(shown))]
    return "\n".join(lines + details_lines(found.reading, found.assumes, found.warnings))
