"""A race in plain words, the verdict first."""

from collections.abc import Callable, Iterator, Sequence

from rich.console import Group
from rich.text import Text

from occamkit.errors import counted
from occamkit.jobs.race.result import Lead, Race, Runner
from occamkit.report import warnings
from occamkit.report.columns import Board, board_lines
from occamkit.report.units import DOWN, UP, Units
from occamkit.report.words import (
    confidence,
    count,
    own_risk,
    percent_up,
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


def race_screen(found: Race, width: int) -> Group:
    lead = f"{'Winner:' if found.finished else 'Leader:':11}"
    said = findings(found, lambda name: shortened(name, 40))
    more = [Text(f"--json and --html list all {found.candidates:,}.")] * (
        found.candidates > _LEADERS
    )
    risk = own_risk(found.certificate.delta)
    return Group(
        *warnings.above(found.warnings),
        Text.assemble(lead, (printable(found.winner.name), "bold green")),
        *(Text(f"{word + ':':11}{sentence}") for word, sentence in said),
        Text(),
        *board_lines(board(found.table[:_LEADERS], Units(found.scale)), width),
        *more,
        Text(),
        *([Text(printable(found.reading))] if found.reading else []),
        Text(printable(f"{risk} They assume that {'; '.join(found.certificate.assumes)}.")),
        *warnings.below(found.warnings),
    )


def board(runners: Sequence[Runner], units: Units) -> Board:
    rows = [[r.name, units.of_loss(r.error), f"{r.rows:,}", r.status] for r in runners]
    return Board(["Candidate", units.heading, "Rows", "Standing"], rows)


def findings(found: Race, show: Callable[[str], str]) -> Iterator[tuple[str, str]]:
    """Every statement, each with its standing."""
    units, certificate = Units(found.scale), found.certificate
    what = f"true {units.noun}{' on an average group' * (certificate.unit == 'group')}"
    size = counted(found.rows, certificate.unit)
    if certificate.upper >= 1:
        yield "Certified", f"nothing yet, after {size}."
    else:
        error = "" if found.scale else f" (error at most {percent_up(certificate.upper)})"
        limit = f"{units.side} {units.limit(certificate.upper)}{error}"
        yield (
            "Certified",
            f"its {what} is {limit}, with {confidence(certificate.delta)} confidence.",
        )
    over = f" on average over {size}"
    if not found.graded:
        over = f", with {count(found.winner.mistakes)} of {size} wrong"
    yield "Observed", f"{units.of_loss(found.winner.error)}{over}."
    if found.candidates > 1:
        yield _near_the_best(found, units)
    if found.baseline is not None:
        yield from _baseline(found, found.baseline, units, show)
    saved = f", which saved {1 - found.calls / found.full_calls:.0%}" * found.finished
    yield "Calls", f"{found.calls:,} of the {found.full_calls:,} that a full table takes{saved}."
    if (full := found.full_table) is not None:
        pick = "the same winner" if full.winner == found.winner.name else show(full.winner)
        limit = f"{units.side} {units.limit(full.upper)}"
        yield "Compared", f"the full table picks {pick}, and certifies {limit}."
    if found.stopped is not None:
        place = f"at row {found.rows:,} of the {found.planned:,} planned"
        yield "Stopped", f"{place}, as {_WHY[found.stopped]}. The lines above hold all the same."


def _near_the_best(found: Race, units: Units) -> tuple[str, str]:
    if len(found.contenders) == 1:
        return "Certified", f"it is truly the best of the {found.candidates:,}."
    if found.within >= 1:
        return "Unsettled", f"any of {len(found.contenders):,} contenders may be the truly best."
    near = units.amount(found.within * (found.scale.span if found.scale else 1), UP)
    among = f"which is one of {len(found.contenders):,} contenders"
    return "Certified", f"it is within {near} of the truly best, {among}."


def _baseline(
    found: Race, lead: Lead, units: Units, show: Callable[[str], str]
) -> Iterator[tuple[str, str]]:
    name, span = show(lead.name), found.scale.span if found.scale else 1
    if lead.name == found.winner.name:
        yield "Observed", "the baseline itself leads."
        return
    yield "Observed", f"it gains {units.gain(lead.gain * span)}{units.points} on {name}."
    if lead.better:
        by = units.amount(lead.gain_at_least * span, DOWN)
        yield "Certified", f"it beats {name}, by at least {by}."
    else:
        behind = units.amount(abs(lead.gain_at_least) * span, UP)
        yield "Certified", f"it is at most {behind} worse than {name}."
