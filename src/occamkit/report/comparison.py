"""A comparison in one screen of plain words, the verdict first."""

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from occamkit.jobs.compare.result import Comparison
from occamkit.report import comparison_words as words
from occamkit.report import warnings
from occamkit.report.findings import assumption_lines, finding_lines
from occamkit.report.words import printable, shortened

_SLICES = 8


def comparison_screen(found: Comparison, width: int, explain: bool = False) -> Group:
    def show(name: str) -> str:
        return shortened(name, 40)

    style = "bold green" if found.passed else "bold red"
    if found.passed and found.verdict == "undecided":
        style = "bold yellow"
    parts: list[RenderableType] = [
        *warnings.above(found.warnings),
        Text(words.headline(found, show), style=style),
        Text(),
        *finding_lines(words.findings(found, show)),
        Text(),
    ]
    if shown := words.worst_slices(found, _SLICES):
        table = Table(box=None, pad_edge=False, header_style="bold")
        for n, heading in enumerate(words.SLICE_HEADINGS):
            table.add_column(heading, justify="right" if n else "left", overflow="fold")
        for each in shown:
            table.add_row(Text(shortened(each.name, width - 54)), *words.slice_cells(each, found))
        parts += [table, Text(words.slices_caption(found, len(shown))), Text()]
    return Group(
        *parts,
        Text(printable(found.reading)),
        *assumption_lines(found.assumes, explain),
        *warnings.below(found.warnings),
    )
