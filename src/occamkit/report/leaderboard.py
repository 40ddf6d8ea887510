"""A selection's candidates and slices as tables of text, for any view."""

from collections.abc import Callable, Sequence

from occamkit.jobs.select.result import Candidate, Selection, Slice
from occamkit.report.columns import Board
from occamkit.report.verdict import rules_differ, units_of
from occamkit.report.words import amount


def is_ranked(found: Selection) -> bool:
    return found.table[0].ranks is not None


def bits_differ(found: Selection) -> bool:
    """Those of tuned thresholds always do, and mean little to a reader."""
    bits = [row.bits for row in found.table]
    return found.threshold is None and max(bits) - min(bits) > 0.05


def leaders(found: Selection, most: int) -> list[Candidate]:
    """All that are ranked. Otherwise the best few, and those that the verdict names."""
    qualified = found.requirements.qualified if found.requirements else ()
    wanted = {
        found.winner.name,
        *qualified[:3],
        *(found.picks.values() if rules_differ(found) else ()),
        *(found.contenders or ())[:1],
    }
    if found.baseline:
        wanted.add(found.baseline.name)
    most = len(found.table) if is_ranked(found) else most
    return [*found.table[:most], *(row for row in found.table[most:] if row.name in wanted)]


def board(
    found: Selection, rows: Sequence[Candidate], both_limits: bool, bits: bool = False
) -> Board:
    units = units_of(found)
    first = rows[0]
    columns: dict[str, Callable[[Candidate], str]] = {
        units.heading: lambda row: units.score(row.observed),
        units.sides[0]: lambda row: units.limits(row.at_least, row.at_most)[0],
    }
    if both_limits:
        columns[units.sides[1]] = lambda row: units.limits(row.at_least, row.at_most)[1]
    if first.ranks is not None:
        columns["Rank"] = lambda row: " to ".join(map(str, dict.fromkeys(row.ranks or ())))
    if first.threshold is not None:
        columns["Threshold"] = lambda row: f"{row.threshold:.12g}"
    if first.cost is not None:
        columns["Cost"] = lambda row: amount(row.cost or 0.0)
    if found.requirements is not None:
        qualified = set(found.requirements.qualified)
        columns["Qualifies"] = lambda row: "yes" if row.name in qualified else ""
    if bits or bits_differ(found):
        columns["Bits"] = lambda row: f"{row.bits:.1f}"
    cells = [[row.name, *(cell(row) for cell in columns.values())] for row in rows]
    return Board(["Candidate", *columns], cells)


def caption(found: Selection, bits: bool = False) -> str:
    said = []
    if is_ranked(found) and found.candidates > 1:
        said.append("The ranks hold for all candidates at once, and so does each column of limits.")
    if found.certificate.fresh and not is_ranked(found):
        said.append("These figures are from the first table, which certifies nothing.")
    if (bits and found.table[0].bits > 0) or bits_differ(found):
        said.append("Bits are the price of having tried many: more bits widen the limits.")
    return " ".join(said)


def worst_slices(found: Selection, most: int) -> list[Slice]:
    sign = 1 if units_of(found).rising else -1
    return sorted(found.slices, key=lambda s: (s.observed is not None, sign * (s.observed or 0)))[
        :most
    ]


def slice_board(found: Selection, slices: Sequence[Slice]) -> Board:
    units = units_of(found)
    rows = [
        [s.name, f"{s.rows:,}", units.score(s.observed), units.worst(s.at_least, s.at_most)]
        for s in slices
    ]
    return Board(["Slices, worst first", "Rows", units.heading, units.sides[0]], rows)
