"""A race in plain words, the verdict first."""

from collections.abc import Callable, Iterator, Sequence

from rich.console import Group
from rich.text import Text

from occamkit.errors import counted
from occamkit.evidence.claims import Best, Gain, Level, Scope
from occamkit.jobs.race.result import Race, Runner
from occamkit.report import claims, warnings
from occamkit.report.columns import Board, board_lines
from occamkit.report.findings import assumption_lines, finding_lines
from occamkit.report.units import Units
from occamkit.report.words import (
    count,
    own_risk_finding,
    printable,
    shortened,
)

_LEADERS = 6
_WHY = {
    "budget": "the budget is spent",
    "failure": "it met an error",
    "interrupt": "it was interrupted",
    "rows": "there are no more rows",
    "unfinished": "the race is not over",
    "until": "you had seen enough",
}


def race_screen(found: Race, width: int, explain: bool = False) -> Group:
    lead = f"{title(found).capitalize()}:".ljust(11)
    said = findings(found, lambda name: shortened(name, 40))
    more = []
    if found.candidates > _LEADERS:
        more.append(Text(f"--json and --html list all {found.candidates:,}."))
    return Group(
        *warnings.above(found.warnings),
        Text.assemble(lead, (printable(found.winner.name), "bold green")),
        *finding_lines(said),
        Text(),
        *board_lines(board(found.table[:_LEADERS], Units(found.scale)), width),
        *more,
        Text(),
        *([Text(printable(found.reading))] if found.reading else []),
        *finding_lines([own_risk_finding(found.certificate.delta)]),
        *assumption_lines(found.certificate.assumes, explain),
        *warnings.below(found.warnings),
    )


def title(found: Race) -> str:
    """What to call the candidate that the result is about."""
    if found.candidates == 1:
        return "candidate"
    return "winner" if found.finished else "leader"


def board(runners: Sequence[Runner], units: Units) -> Board:
    rows = [[r.name, units.of_loss(r.error), f"{r.rows:,}", r.status] for r in runners]
    return Board(["Candidate", units.heading, "Rows", "Standing"], rows)


def findings(found: Race, show: Callable[[str], str]) -> Iterator[tuple[str, str]]:
    """Every statement, each with its standing."""
    units = Units(found.scale)
    certificate = found.certificate
    scope = Scope(scale=found.scale, unit=certificate.unit)
    size = counted(found.rows, certificate.unit)
    if certificate.upper >= 1:
        yield "Certified", f"nothing yet, after {size}."
    else:
        yield claims.level(Level.certified_by(certificate, scope), show)
    over = f" on average over {size}"
    if not found.graded:
        over = f", with {count(found.winner.mistakes)} of {size} wrong"
    yield "Observed", f"{units.of_loss(found.winner.error)}{over}."
    if found.candidates > 1:
        best = Best(scope, found.winner.name, found.contenders, found.candidates, found.within)
        yield claims.best(best, show)
    if (lead := found.baseline) is not None and lead.name == found.winner.name:
        yield "Observed", "it is the baseline itself."
    elif lead is not None:
        gain = Gain(scope, lead.name, lead.gain, lead.gain_at_least, 1.0, certificate.delta)
        yield from claims.gain_on_baseline(gain, show)
    saved = f", which saved {1 - found.calls / found.full_calls:.0%}" if found.finished else ""
    yield "Calls", f"{found.calls:,} of the {found.full_calls:,} that a full table takes{saved}."
    if (full := found.full_table) is not None:
        pick = "the same winner" if full.winner == found.winner.name else show(full.winner)
        limit = f"{units.side} {units.limit(full.upper)}"
        picks = f"picks {pick}, and " if found.candidates > 1 else ""
        yield "Compared", f"the full table {picks}certifies {limit}."
    if found.stopped is not None:
        place = f"at row {found.rows:,} of the {found.planned:,} planned"
        yield "Stopped", f"{place}, as {_WHY[found.stopped]}. The lines above hold all the same."
