"""A selection in sentences, for the screen and the page alike."""

from collections.abc import Iterator

from occamkit.errors import counted
from occamkit.notes import doubts
from occamkit.report.units import DOWN, UP, Units
from occamkit.report.words import (
    confidence,
    count,
    percent,
    percent_up,
    shortened,
    standing,
)
from occamkit.selection.estimate import FEWEST_UNITS
from occamkit.selection.result import Baseline, Candidate, Selection


def bound_sentence(found: Selection) -> str:
    """About the mean over slices if there are any, else about an average row or group."""
    if found.measure is None or not found.slices:
        return _average(found)
    units, measure = Units(found.scale), found.measure
    return (
        f"its true {units.noun}, on average over {counted(len(found.slices), 'slice')}, is "
        f"{units.side} {units.worst(measure.at_least, measure.at_most)} with "
        f"{confidence(found.certificate.delta)} confidence."
    )


def _average(found: Selection) -> str:
    certificate, units = found.certificate, Units(found.scale)
    what = "true mean score" if found.scale else "true error"
    if certificate.unit == "group" or found.slices:
        what += f" on an average {certificate.unit}"
    if certificate.upper >= 1:
        size, worst = (
            counted(certificate.rows, certificate.unit),
            units.of_loss(1) if found.scale else "100%",
        )
        return f"nothing. Its {what} could be {worst}, for all that {size} can show."
    limit = f"{side_of(found)} {limit_of(found, certificate.upper)}"
    return f"its {what} is {limit} with {confidence(certificate.delta)} confidence."


def observed_of(found: Selection, loss: float) -> str:
    """A loss as an error, or as a score where there is a scale."""
    return Units(found.scale).of_loss(loss) if found.scale else percent(loss)


def limit_of(found: Selection, upper: float | None) -> str:
    if upper is None:
        return ""
    return Units(found.scale).limit(upper) if found.scale else percent_up(upper)


def side_of(found: Selection) -> str:
    return Units(found.scale).side if found.scale else "at most"


def worst_slices(found: Selection, most: int) -> list[tuple[str, str, str, str]]:
    """The name, rows, observed measure and limit of each."""
    units = Units(found.scale)
    worst = sorted(found.slices, key=lambda each: each.observed, reverse=not units.rising)[:most]
    return [
        (s.name, f"{s.rows:,}", units.score(s.observed), units.worst(s.at_least, s.at_most))
        for s in worst
    ]


def slice_headings(found: Selection) -> tuple[str, str, str, str]:
    units = Units(found.scale)
    return "Slices, worst first", "Rows", units.noun.capitalize(), units.side.capitalize()


def findings(found: Selection) -> Iterator[tuple[str, str]]:
    """Every statement after the bound, each with its standing: certified, estimated or observed."""
    winner, certificate = found.winner, found.certificate
    if found.measure is not None and found.slices:
        units, which = Units(found.scale), " of the fresh rows" if certificate.fresh else ""
        yield (
            "Observed",
            f"{units.score(found.measure.observed)} on average over the slices{which}.",
        )
        yield standing(found.warnings), _average(found)
    observed = (
        f"{percent(winner.error)}, or {count(winner.mistakes)} of {counted(found.rows, 'row')}"
    )
    if found.groups is not None or found.scale:
        size = counted(found.groups or found.rows, certificate.unit)
        observed = f"{observed_of(found, winner.error)} on average over {size}"
    fresh = certificate.fresh
    if fresh or certificate.rows != (found.groups or found.rows):
        which = counted(
            certificate.rows, f"fresh {certificate.unit}" if fresh else certificate.unit
        )
        observed += f"; {observed_of(found, certificate.error)} on the {which} that certify"
    yield "Observed", f"{observed}."
    if found.estimate is not None:
        yield (
            "Estimated",
            f"{observed_of(found, found.estimate)}, without the luck of being picked.",
        )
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
    if found.slices:
        return "on average over the slices, "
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
        yield (
            "Observed",
            "the winner is the baseline itself. To test a change, use occamkit compare.",
        )
        return
    units, span = Units(found.scale), found.scale.span if found.scale else 1
    yield "Observed", f"it gains {units.gain(baseline.gain * span)}{units.points} on {name}."
    if baseline.better:
        by = f", by at least {units.amount(baseline.gain_at_least * span, DOWN)}"
        yield certified, f"{_scope(found)}it beats {name}{by}."
    else:
        behind = units.amount(abs(baseline.gain_at_least) * span, UP)
        yield "Unsettled", f"it is not shown to beat {name}."
        yield certified, f"{_scope(found)}it is at most {behind} worse than that baseline."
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
