"""A selection in one screen of plain words."""

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from occamkit.report import verdict, warnings
from occamkit.report.words import count, printable, shortened, standing
from occamkit.selection.result import Candidate, Selection

_LEADERS = 5
_SLICES = 8
_NUMBERS_WIDTH = 39


def selection_screen(found: Selection, width: int) -> Group:
    assumes = f"{verdict.own_delta(found)} They assume that {'; '.join(found.certificate.assumes)}."
    shown = verdict.leaders(found, _LEADERS if found.baseline is None else _LEADERS - 2)
    unseen = len(set(found.contenders or ()) - {row.name for row in shown})
    parts: list[RenderableType] = [
        Text(printable(found.reading)),
        Text(),
        *warnings.above(found.warnings),
        Text.assemble("Winner:    ", (printable(found.winner.name), "bold green")),
        Text(f"{standing(found.warnings) + ':':11}{verdict.bound_sentence(found)}", style="bold"),
        *(Text(f"{word + ':':11}{said}") for word, said in verdict.findings(found)),
        Text(),
        _leaders(found, shown, width),
        Text(f"* --json lists {unseen:,} more. " * bool(unseen) + verdict.picks_sentence(found)),
        Text(),
        *_slices(found, width),
        Text(printable(assumes)),
    ]
    return Group(*parts, *warnings.below(found.warnings))


def _leaders(found: Selection, shown: list[Candidate], width: int) -> Table:
    table = Table(box=None, pad_edge=False, header_style="bold")
    skip = int(found.scale is not None)  # Ratings have no count of mistakes.
    table.add_column("  Leaders", overflow="fold")
    for heading in ("Mistakes", "Observed", verdict.side_of(found).capitalize(), "Bits")[skip:]:
        table.add_column(heading, justify="right", no_wrap=True)
    contenders = set(found.contenders or ())
    for row in shown:
        name = ("* " if row.name in contenders else "  ") + shortened(
            row.name, width - _NUMBERS_WIDTH
        )
        cells = (
            count(row.mistakes),
            verdict.observed_of(found, row.error),
            verdict.limit_of(found, row.upper),
        )
        table.add_row(Text(name), *cells[skip:], f"{row.bits:.1f}")
    return table


def _slices(found: Selection, width: int) -> list[RenderableType]:
    if not found.slices:
        return []
    table = Table(box=None, pad_edge=False, header_style="bold")
    for n, heading in enumerate(verdict.slice_headings(found)):
        table.add_column(heading, justify="right" if n else "left", overflow="fold")
    for name, *cells in verdict.worst_slices(found, _SLICES):
        table.add_row(Text(shortened(name, width - _NUMBERS_WIDTH)), *cells)
    more = f" --json and --html list all {len(found.slices):,}." * (len(found.slices) > _SLICES)
    return [table, Text(f"The slices' limits hold together.{more}"), Text()]
