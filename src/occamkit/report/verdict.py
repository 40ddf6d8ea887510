"""A selection in sentences, for the screen, the page and Markdown alike.

Each view passes its own ``show``, which makes a user's text safe there.
"""

from occamkit.errors import counted
from occamkit.evidence.measures import measure_named
from occamkit.jobs.select.estimate import FEWEST_UNITS
from occamkit.jobs.select.result import Requirements, Selection
from occamkit.report import claims
from occamkit.report.claims import Findings, Show
from occamkit.report.judge import from_both, judge_findings
from occamkit.report.units import Units
from occamkit.report.words import amount, count, looking, own_risk, percent


def units_of(found: Selection) -> Units:
    return Units(found.scale, found.measure.name, found.positive)


def has_winner(found: Selection) -> bool:
    """If no candidate qualifies, the result is about the one that came nearest."""
    return found.requirements is None or bool(found.requirements.qualified)


def subject(found: Selection) -> str:
    """What to call the candidate that the result is about."""
    if found.candidates == 1:
        return "the candidate"
    return "the winner" if has_winner(found) else "the nearest candidate"


def headline(found: Selection, show: Show) -> str:
    winner = show(found.winner.name)
    required = found.requirements
    if required is None:
        return f"{subject(found).capitalize()} is {winner}."
    wanted = " and ".join(
        check.requirement if check.slice is None else f"{check.requirement} in every slice"
        for check in required.checks
    )
    if not required.qualified:
        if found.certificate.fresh:
            return f"Failed: the fresh rows do not certify that {winner} meets {wanted}."
        if found.candidates == 1:
            return f"Failed: {winner} is not certified to meet {wanted}."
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
    if found.judge is not None:
        yield from judge_findings(found.judge, found.scale, subject(found))
    yield from _estimated(found)
    if found.guess is not None:
        yield "Guessing", _guess(found, show)
    if found.table[0].cost is not None:
        yield "Cost", _cost(found, show)
    best, gain = found._claims.best, found._claims.gain
    if best is not None and found.candidates > 1 and found.requirements is None:
        yield claims.best(best, show)
    if gain is not None and gain.against == found.winner.name:
        yield (
            "Observed",
            f"{subject(found)} is the baseline itself. To test a change, use occamkit compare.",
        )
    elif gain is not None:
        yield from claims.gain_on_baseline(gain, show)
    if found.planned_rows is not None:
        certificate = found.certificate
        yield looking(certificate.rows, certificate.unit, found.planned_rows, certificate.fresh)


def _requirements(found: Selection, required: Requirements, show: Show) -> Findings:
    for claim in found._claims.requirements:
        is_said_below = claims.name_of(claim) == units_of(found).noun and claim.slice is None
        if not (claim.met and is_said_below and found.threshold is None):
            yield claims.qualification(claim, show)
    if required.rows_needed is not None:
        yield "Estimated", f"about {required.rows_needed:,} rows like these, in all, would show it."
    elif not required.qualified and all(check.observed is not None for check in required.checks):
        yield "Estimated", "more rows with these same results would not help."


def _measured(found: Selection, show: Show) -> Findings:
    units = units_of(found)
    level = found._claims.level
    certificate = found.certificate
    yield claims.level(level, show)
    if claims.is_plain(level.scope):
        yield "Observed", _observed(found, units)
    elif level.observed is not None:
        where = " on the fresh rows" if certificate.fresh else ""
        yield (
            "Observed",
            f"{units.of_loss(level.observed)}{claims.scope_words(level.scope)}{where}.",
        )
    if found.slices and not found.folds and not level.scope.measure.by_class:
        limit = f"{units.side} {units.limit(certificate.upper)}"
        yield "Certified", f"on an average {certificate.unit}, it is {limit}."


def _observed(found: Selection, units: Units) -> str:
    winner, certificate = found.winner, found.certificate
    if found.judge is not None:
        return f"{units.of_loss(winner.error)}, {from_both(found.judge, found.rows)}."
    mistakes = f"{count(winner.mistakes)} {'mistake' if winner.mistakes == 1 else 'mistakes'}"
    said = f"{units.of_loss(winner.error)}, with {mistakes} in {counted(found.rows, 'row')}"
    if found.labelled is not None:
        said += " that were drawn at random"
        if found.candidates > 1:
            said += f". It was picked on all {found.labelled:,} labels"
    if found._is_graded:
        size = counted(found.groups or found.rows, certificate.unit)
        said = f"{units.of_loss(winner.error)} on average over {size}"
    if certificate.fresh or certificate.rows != (found.groups or found.rows):
        unit = f"fresh {certificate.unit}" if certificate.fresh else certificate.unit
        which = counted(certificate.rows, unit)
        said += f"; {units.of_loss(certificate.error)} on the {which} that certify"
    return f"{said}."


def _estimated(found: Selection) -> Findings:
    if found.candidates == 1:  # The estimate corrects for a pick, and there was none.
        return
    if found.estimate is not None and not found.certificate.fresh:
        yield (
            "Estimated",
            f"{units_of(found).of_loss(found.estimate)}, without the luck of being picked.",
        )
    elif (found.groups or found.rows) < FEWEST_UNITS:
        yield "Estimated", f"nothing; that needs at least {FEWEST_UNITS} {found.certificate.unit}s."


def _guess(found: Selection, show: Show) -> str:
    assert found.guess is not None
    units = units_of(found)
    guess = found.guess
    said = (
        f"always answering '{show(guess.answer)}' is right on {percent(guess.accuracy)} of the rows"
    )
    if measure_named(units.measure).by_class and guess.observed is not None:
        said += f", and its {units.noun} is {units.score(guess.observed)}"
    return f"{said}."


def _cost(found: Selection, show: Show) -> str:
    costs = {row.name: row.cost or 0.0 for row in found.table}
    said = f"{amount(costs[found.winner.name])}, which is observed and not certified."
    if found.requirements is not None or not found.contenders or found.candidates == 1:
        return said
    cheapest = min(found.contenders, key=costs.__getitem__)
    if costs[cheapest] < costs[found.winner.name]:
        said += (
            f" The cheapest that may be as good is {show(cheapest)}, at {amount(costs[cheapest])}."
        )
    return f"{said} To pick by cost, add a requirement."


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


def shows_rules(found: Selection, explain: bool) -> bool:
    return found.candidates > 1 and (explain or found.rule != "bound" or rules_differ(found))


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
