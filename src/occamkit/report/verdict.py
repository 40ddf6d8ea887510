"""A selection in sentences, for the screen, the page and Markdown alike.

Each view passes its own ``show``, which makes a user's text safe there.
"""

from collections.abc import Callable, Iterator
from typing import TypeAlias

from occamkit.errors import counted
from occamkit.evidence.measures import measure_named
from occamkit.evidence.requirements import Requirement
from occamkit.jobs.select.estimate import FEWEST_UNITS
from occamkit.jobs.select.result import Baseline, Requirements, Selection
from occamkit.report.units import DOWN, UP, Units
from occamkit.report.words import (
    amount,
    circumstances,
    confidence,
    count,
    looking,
    own_risk,
    percent,
    percent_up,
    slice_noun,
)
from occamkit.scale import Scale

Show: TypeAlias = Callable[[str], str]
Findings: TypeAlias = Iterator[tuple[str, str]]


def units_of(found: Selection) -> Units:
    return Units(found.scale, found.measure.name, found.positive)


def has_winner(found: Selection) -> bool:
    """If no candidate qualifies, the result is about the one that came nearest."""
    return found.requirements is None or bool(found.requirements.qualified)


def headline(found: Selection, show: Show) -> str:
    winner, required = show(found.winner.name), found.requirements
    if required is None:
        return f"The winner is {winner}."
    wanted = " and ".join(
        check.requirement + " in every slice" * (check.slice is not None)
        for check in required.checks
    )
    if not required.qualified:
        if found.certificate.fresh:
            return f"Failed: the fresh rows do not certify that {winner} meets {wanted}."
        return f"Failed: no candidate is certified to meet {wanted}. The nearest is {winner}."
    said = f"{winner} is certified to meet {wanted}."
    if len(required.qualified) > 1:
        best = "best" if found.table[0].cost is None else "cheapest"
        said += f" It is the {best} of the {len(required.qualified):,} that are."
    return f"Passed: {said}"


def findings(found: Selection, show: Show) -> Findings:
    """Every statement, each with its standing, such as certified, estimated or observed."""
    if found.threshold is not None:
        yield (
            "Threshold",
            f"answer '{show(found.positive or '')}' for a score of {found.threshold:.12g} or more.",
        )
    if found.requirements is not None:
        yield from _requirements(found, found.requirements, show)
    yield from _measured(found, show)
    yield from _estimated(found)
    if found.guess is not None:
        yield "Guessing", _guess(found, show)
    if found.table[0].cost is not None:
        yield "Cost", _cost(found, show)
    if found.contenders is not None and found.candidates > 1 and found.requirements is None:
        yield _contenders(found, found.contenders, show)
    if found.baseline is not None:
        yield from _baseline(found, found.baseline, show)
    if found.planned_rows is not None:
        yield looking(found.certificate.rows, found.planned_rows, found.certificate.fresh)


def _requirements(found: Selection, required: Requirements, show: Show) -> Findings:
    for check in required.checks:
        wanted = Requirement.parse(check.requirement, found.scale)
        units, rising = Units(found.scale), wanted.units.best > wanted.units.worst
        name = check.requirement.split(">" if rising else "<")[0]
        name = wanted.measure.noun if name == wanted.measure.name else name
        named = name
        if wanted.measure.of_one_class:
            named += f" for the class '{show(found.positive or '')}'"
        side, outward = ("at least", DOWN) if rising else ("at most", UP)
        target = f"{wanted.target:.10g}" if found.scale else f"{wanted.target * 100:.10g}%"
        every = "" if check.slice is None else " in every slice"
        claim = f"its true {named} is {side} {target}{_over(found, wanted.measure.name, every)}"
        where = "" if check.slice is None else f" in the slice {show(check.slice)}"
        seen = f"{units.score(check.observed)} was observed{where}"
        if check.met:
            if every or found.threshold is not None or name != units_of(found).noun:
                yield "Certified", f"{claim}; {seen}."
        elif check.observed is None:
            yield "Not shown", f"that {claim}; no row counts for it{where}."
        else:
            yield (
                "Not shown",
                f"that {claim}; {seen}, which certifies {units.score(check.bound, outward)}.",
            )
    if required.rows_needed is not None:
        yield "Estimated", f"about {required.rows_needed:,} rows like these, in all, would show it."
    elif not required.qualified and all(check.observed is not None for check in required.checks):
        yield "Estimated", "more rows with these same results would not help."


def _over(found: Selection, name: str, slices: str = "") -> str:
    """What a measure is a mean over, unless that is the rows."""
    measure, group = measure_named(name), ""
    if found.certificate.unit == "group":
        group = " on an average group" + " that has such rows" * measure.by_class
    if found.slices and not slices:
        slices = f" on average over {counted(len(found.slices), slice_noun(found.folds))}"
    classes = " over the classes in these rows" * measure.each_class
    return classes + group + slices + circumstances(found.runs, found.prevalence)


def _measured(found: Selection, show: Show) -> Findings:
    units, measure, certificate = units_of(found), found.measure, found.certificate
    plain = not (found.slices or found.prevalence or measure_named(measure.name).by_class)
    scope = _over(found, measure.name)
    what, worst = f"true {units.subject(show)}{scope}", (found.scale or Scale()).worst
    if worst in (measure.at_least, measure.at_most):
        why = f"for all that {counted(certificate.rows, certificate.unit)} can show"
        why = "as no row counts for it" if measure.observed is None else why
        yield "Certified", f"nothing. Its {what} could be {units.score(worst)}, {why}."
    else:
        limit = f"{units.side} {units.worst(measure.at_least, measure.at_most)}"
        if plain and not found.scale:
            limit += f" (error at most {percent_up(certificate.upper)})"
        sure = f"with {confidence(certificate.delta)} confidence"
        yield "Certified", f"its {what} is {limit}, {sure}."
    if plain:
        yield "Observed", _observed(found, units)
    elif measure.observed is not None:
        fresh = " on the fresh rows" * certificate.fresh
        yield "Observed", f"{units.score(measure.observed)}{scope}{fresh}."
    if found.slices and not found.folds and not measure_named(measure.name).by_class:
        limit = f"{units.side} {units.limit(certificate.upper)}"
        yield "Certified", f"on an average {certificate.unit}, it is {limit}."


def _observed(found: Selection, units: Units) -> str:
    winner, certificate = found.winner, found.certificate
    mistakes = f"{count(winner.mistakes)} {'mistake' if winner.mistakes == 1 else 'mistakes'}"
    said = f"{units.of_loss(winner.error)}, with {mistakes} in {counted(found.rows, 'row')}"
    if found.groups is not None or found.scale:
        size = counted(found.groups or found.rows, certificate.unit)
        said = f"{units.of_loss(winner.error)} on average over {size}"
    if certificate.fresh or certificate.rows != (found.groups or found.rows):
        which = counted(certificate.rows, "fresh " * certificate.fresh + certificate.unit)
        said += f"; {units.of_loss(certificate.error)} on the {which} that certify"
    return f"{said}."


def _estimated(found: Selection) -> Findings:
    if found.estimate is not None and not found.certificate.fresh:
        yield (
            "Estimated",
            f"{units_of(found).of_loss(found.estimate)}, without the luck of being picked.",
        )
    elif (found.groups or found.rows) < FEWEST_UNITS:
        yield "Estimated", f"nothing; that needs at least {FEWEST_UNITS} {found.certificate.unit}s."


def _guess(found: Selection, show: Show) -> str:
    assert found.guess is not None
    units, guess = units_of(found), found.guess
    said = (
        f"always answering '{show(guess.answer)}' is right on {percent(guess.accuracy)} of the rows"
    )
    if measure_named(units.measure).by_class and guess.observed is not None:
        said += f", and its {units.noun} is {units.score(guess.observed)}"
    return f"{said}."


def _cost(found: Selection, show: Show) -> str:
    costs = {row.name: row.cost or 0.0 for row in found.table}
    said = f"{amount(costs[found.winner.name])}, which is observed and not certified."
    if found.requirements is not None or not found.contenders:
        return said
    cheapest = min(found.contenders, key=costs.__getitem__)
    if costs[cheapest] < costs[found.winner.name]:
        said += (
            f" The cheapest that may be as good is {show(cheapest)}, at {amount(costs[cheapest])}."
        )
    return f"{said} To pick by cost, add a requirement."


def _scope(found: Selection) -> str:
    measure = measure_named(found.measure.name)
    by = f"by {measure.noun}, " * measure.by_class
    if found.slices:
        return f"{by}on average over the {slice_noun(found.folds)}s, "
    return by if found.groups is None else f"{by}on an average group, "


def _contenders(found: Selection, contenders: tuple[str, ...], show: Show) -> tuple[str, str]:
    if len(contenders) == found.candidates:
        return "Unsettled", f"{_scope(found)}any of the {found.candidates:,} may be the truly best."
    said = f"the truly best is one of {len(contenders):,} contenders"
    if contenders == (found.winner.name,):
        said = f"it is truly the best of the {found.candidates:,}"
    elif len(contenders) == 1:
        said = f"the truly best is another candidate, {show(contenders[0])}"
    return "Certified", f"{_scope(found)}{said}."


def _baseline(found: Selection, baseline: Baseline, show: Show) -> Findings:
    name = show(baseline.name)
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
        yield "Certified", f"{_scope(found)}it beats {name}{by}."
        return
    behind = units.amount(abs(baseline.gain_at_least) * span, UP)
    yield "Unsettled", f"it is not shown to beat {name}."
    yield "Certified", f"{_scope(found)}it is at most {behind} worse than that baseline."
    if baseline.rows_needed is not None:
        yield "Estimated", f"settling it would take {baseline.rows_needed:,} rows in all, or more."


def own_delta(found: Selection) -> str:
    return own_risk(found.certificate.delta)


def rules_by_pick(found: Selection) -> dict[str | None, list[str]]:
    rules: dict[str | None, list[str]] = {}
    for rule, name in found.picks.items():
        rules.setdefault(name, []).append(rule)
    return rules


def rules_differ(found: Selection) -> bool:
    """Whether the paper's rules disagree. Under a measure, only two plain ones apply."""
    return found.picks["orb"] is not None and len({*found.picks.values()} - {None}) > 1


def picks_sentence(found: Selection, show: Show) -> str:
    groups = rules_by_pick(found)
    if len(groups) == 1:
        return f"All {len(found.picks)} rules for picking agree on the winner."
    clauses = []
    for name, rules in groups.items():
        one = len(rules) == 1
        if name is None:
            verdict = "does not apply" if one else "do not apply"
        else:
            whom = "the winner" if name == found.winner.name else show(name)
            verdict = f"{'picks' if one else 'pick'} {whom}"
        clauses.append(f"{', '.join(rules)} {verdict}")
    return f"Rules: {'; '.join(clauses)}."
