"""A selection in sentences, for the screen and the page alike."""

from collections.abc import Iterator

from occamkit.errors import counted
from occamkit.notes import doubts
from occamkit.report.words import (
    confidence,
    count,
    percent,
    percent_down,
    percent_up,
    shortened,
    standing,
)
from occamkit.selection.estimate import FEWEST_UNITS
from occamkit.selection.result import Baseline, Candidate, Selection


def bound_sentence(found: Selection) -> str:
    certificate = found.certificate
    what = "true error" if certificate.unit == "row" else "true error on an average group"
    if certificate.upper >= 1:
        size = counted(certificate.rows, certificate.unit)
        return f"nothing. Its {what} could be 100%, for all that {size} can show."
    sure = confidence(certificate.delta)
    return f"its {what} is at most {percent_up(certificate.upper)} with {sure} confidence."


def findings(found: Selection) -> Iterator[tuple[str, str]]:
    """Every statement after the bound, each with its standing: certified, estimated or observed."""
    winner, certificate = found.winner, found.certificate
    observed = (
        f"{percent(winner.error)}, or {count(winner.mistakes)} of {counted(found.rows, 'row')}"
    )
    if found.groups is not None:
        observed = f"{percent(winner.error)} on average over {counted(found.groups, 'group')}"
    fresh = certificate.fresh
    if fresh or certificate.rows != (found.groups or found.rows):
        which = counted(
            certificate.rows, f"fresh {certificate.unit}" if fresh else certificate.unit
        )
        observed += f"; {percent(certificate.error)} on the {which} that certify"
    yield "Observed", f"{observed}."
    if found.estimate is not None:
        yield "Estimated", f"{percent(found.estimate)}, without the luck of being picked."
    elif found.streamed:
        yield "Estimated", "nothing; a streamed table cannot be resampled."
        yield "Unchecked", "whether its later rows are copies, or come in clusters."
    elif (found.groups or found.rows) < FEWEST_UNITS:
        yield "Estimated", f"nothing; that needs at least {FEWEST_UNITS} {certificate.unit}s."
    if found.contenders is not None and found.candidates > 1:
        yield standing(found.warnings), _scope(found) + _contenders(found, found.contenders)
    if found.baseline is not None:
        yield from _baseline(found, found.baseline)


def _scope(found: Selection) -> str:
    return "" if found.groups is None else "on an average group, "


def _contenders(found: Selection, contenders: tuple[str, ...]) -> str:
    if contenders == (found.winner.name,):
        return f"it is truly the best of the {found.candidates:,}."
    if len(contenders) == found.candidates:
        return f"none of the {found.candidates:,} can be ruled out as the truly best."
    if len(contenders) == 1:
        return f"the truly best is another candidate, {shortened(contenders[0], 40)} (*)."
    return f"the truly best is one of {len(contenders):,} contenders (*)."


def _baseline(found: Selection, baseline: Baseline) -> Iterator[tuple[str, str]]:
    name, certified = shortened(baseline.name, 30), standing(found.warnings)
    if baseline.name == found.winner.name:
        yield "Observed", "the winner is the baseline itself."
    elif baseline.better:
        points = percent_down(baseline.gain_at_least).removesuffix("%")
        by = f", by at least {points} points" if baseline.gain_at_least > 0 else ""
        yield certified, f"{_scope(found)}it beats {name}{by}."
    else:
        behind = percent_up(abs(baseline.gain_at_least)).removesuffix("%")
        yield "Unsettled", f"it is not shown to beat {name}."
        yield certified, f"{_scope(found)}it is at most {behind} points worse than that baseline."
        if baseline.rows_needed is not None:
            yield (
                "Estimated",
                f"settling it would take {baseline.rows_needed:,} rows in all, or more.",
            )


def own_delta(found: Selection) -> str:
    risk = f"{found.certificate.delta * 100:.10g}%"
    which = "line in doubt would have" if doubts(found.warnings) else "certified line has"
    return f"Each {which} its own risk of being wrong, at most {risk}."


def leaders(found: Selection, most: int) -> list[Candidate]:
    """The best few, then the baseline, the first contender, and each rule's pick."""
    wanted = {
        *found.picks.values(),
        found.baseline and found.baseline.name,
        *(found.contenders or ())[:1],
    }
    return [*found.table[:most], *(row for row in found.table[most:] if row.name in wanted)]


def rules_by_pick(found: Selection) -> dict[str | None, list[str]]:
    rules: dict[str | None, list[str]] = {}
    for rule, name in found.picks.items():
        rules.setdefault(name, []).append(rule)
    return rules


def picks_sentence(found: Selection) -> str:
    groups = rules_by_pick(found)
    if len(groups) == 1:
        return f"All {len(found.picks)} rules pick the winner."
    clauses = []
    for name, rules in groups.items():
        one = len(rules) == 1
        if name is None:
            verdict = "does not apply" if one else "do not apply"
        else:
            whom = "the winner" if name == found.winner.name else shortened(name, 60)
            verdict = f"{'picks' if one else 'pick'} {whom}"
        clauses.append(f"{', '.join(rules)} {verdict}")
    return f"Rules: {'; '.join(clauses)}."
