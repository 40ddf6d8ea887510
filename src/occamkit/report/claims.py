"""Claims in sentences, for every job and every view alike.

Each view passes its own ``show``, which makes a user's text safe there.
"""

from collections.abc import Callable, Iterator
from typing import TypeAlias

from occamkit.errors import counted
from occamkit.evidence.claims import Best, Breach, Gain, Level, Qualification, Scope
from occamkit.evidence.measures import ACCURACY
from occamkit.report.units import DOWN, UP, Units
from occamkit.report.words import confidence, percent_up, printable
from occamkit.scale import Scale

Show: TypeAlias = Callable[[str], str]
Finding: TypeAlias = tuple[str, str]  # Its standing, such as certified or observed, and a sentence.
Findings: TypeAlias = Iterator[Finding]


def units_in(scope: Scope) -> Units:
    return Units(scope.scale, scope.measure.name, scope.positive)


def scope_words(scope: Scope, in_every_slice: bool = False) -> str:
    """What a claim is a mean over, or is confined to, as words that follow its subject."""
    said = ""
    if scope.measure.each_class:
        said += " over the classes in these rows"
    if scope.unit == "group":
        said += _on_groups(scope)
    if in_every_slice:
        said += " in every slice"
    elif scope.slices:
        said += f" on average over {counted(scope.slices, slice_noun(scope))}"
    if scope.period is not None:
        first, last = map(printable, scope.period)
        said += f" on rows like those from {first} to {last}"
    if scope.by_people:
        said += " by people's marks"
    if scope.runs is not None:
        said += f" as the mean of these {scope.runs} runs"
    if scope.prevalence is not None:
        said += f" at a prevalence of {scope.prevalence * 100:.10g}%"
    return said


def _on_groups(scope: Scope) -> str:
    if scope.measure.f1:  # It is worked out from the groups' mean share, and is not their mean F1.
        return " where each group that has such rows counts equally"
    if scope.measure.by_class:
        return " on an average group that has such rows"
    return " on an average group"


def slice_noun(scope: Scope) -> str:
    return "fold" if scope.folds else "slice"


def is_plain(scope: Scope) -> bool:
    """Whether a claim is simply about the mean loss of the units."""
    return not (scope.slices or scope.prevalence or scope.measure.by_class)


def level(claim: Level, show: Show) -> Finding:
    """As a score, on its bad side."""
    units = units_in(claim.scope)
    scope = claim.scope
    what = f"true {units.subject(show)}{scope_words(scope)}"
    if claim.upper >= 1:
        why = f"for all that {counted(claim.units, scope.unit)} can show"
        if claim.observed is None:
            why = "as no row counts for it"
        return "Certified", f"nothing. Its {what} could be {units.of_loss(1.0)}, {why}."
    limit = f"{units.side} {units.limit(claim.upper)}"
    if is_plain(scope) and not (scope.scale or scope.measure.passing):
        limit += f" (error at most {percent_up(claim.upper)})"
    return "Certified", f"its {what} is {limit}, with {confidence(claim.delta)} confidence."


def error_level(claim: Level, whose: str = "its") -> Finding:
    """As an error, for the jobs that speak of that."""
    limit = f"at most {percent_up(claim.upper)}, with {confidence(claim.delta)} confidence"
    return "Certified", f"{whose} true error{scope_words(claim.scope)} is {limit}."


def gain_between(claim: Gain) -> Finding:
    """With both of its limits."""
    units = Units(claim.scope.scale)
    span = _span(claim.scope)
    low, high = units.gain(claim.at_least * span, DOWN), units.gain(claim.at_most * span, UP)
    limits = f"at least {low} and at most {high}{units.points}"
    sure = f"each with {confidence(claim.delta)} confidence"
    return "Certified", f"the true gain{scope_words(claim.scope)} is {limits}, {sure}."


def gain_on_baseline(claim: Gain, show: Show) -> Findings:
    units = Units(claim.scope.scale)
    span = _span(claim.scope)
    name = show(claim.against)
    if claim.observed is None:
        yield "Observed", f"no gain on {name}, as one of the two has no {claim.scope.measure.noun}."
    else:
        yield "Observed", f"it gains {units.gain(claim.observed * span)}{units.points} on {name}."
    if claim.at_least > 0:
        by = units.amount(claim.at_least * span, DOWN)
        yield "Certified", f"{_leading_words(claim.scope)}it beats {name}, by at least {by}."
        return
    behind = units.amount(abs(claim.at_least) * span, UP)
    yield "Unsettled", f"it is not shown to beat {name}."
    yield "Certified", f"{_leading_words(claim.scope)}it is at most {behind} worse than {name}."
    if claim.rows_needed is not None:
        yield "Estimated", f"settling it would take {claim.rows_needed:,} rows in all, or more."


def best(claim: Best, show: Show) -> Finding:
    lead = _leading_words(claim.scope)
    count = len(claim.contenders)
    if claim.contenders == (claim.winner,):
        return "Certified", f"{lead}it is truly the best of the {claim.candidates:,}."
    if count == 1:
        other = show(claim.contenders[0])
        return "Certified", f"{lead}the truly best is another candidate, {other}."
    among = f"one of {count:,} contenders"
    if claim.within is not None and claim.within < 1:
        near = Units(claim.scope.scale).amount(claim.within * _span(claim.scope), UP)
        return "Certified", f"{lead}it is within {near} of the truly best, which is {among}."
    if count == claim.candidates:
        return "Unsettled", f"{lead}any of the {claim.candidates:,} may be the truly best."
    return "Certified", f"{lead}the truly best is {among}."


def qualification(claim: Qualification, show: Show) -> Finding:
    wanted, scope = claim.wanted, claim.scope
    units = Units(scope.scale)
    name, side, target = _required(claim, show)
    outward = DOWN if side == "at least" else UP
    said = f"its true {name} is {side} {target}{scope_words(scope, claim.slice is not None)}"
    where = "" if claim.slice is None else f" in the slice {show(claim.slice)}"
    if claim.observed is None:
        return _standing(claim, f"{said}; no row counts for it{where}.")
    seen = f"{units.score(wanted.units.score(claim.observed))} was observed{where}"
    if not claim.met:
        seen += f", which certifies {units.score(wanted.units.score(claim.upper), outward)}"
    return _standing(claim, f"{said}; {seen}.")


def route_words(scope: Scope) -> str:
    """A route weighs its rows, and then takes the measure on those that count."""
    equal = ["group"] if scope.unit == "group" else []
    if scope.slices:
        equal.append(slice_noun(scope))
    said = f", where each {' and each '.join(equal)} has the same weight" if equal else ""
    return said + ("" if scope.runs is None else f", as the mean of these {scope.runs} runs")


def route_loss(claim: Gain, show: Show) -> Finding:
    """Against the dear model alone."""
    units = Units(claim.scope.scale)
    most = units.stated(-claim.at_least * _span(claim.scope))
    lost = f"it loses at most {most} of {units.noun} against {show(claim.against)} alone"
    return "Certified", f"{lost}{route_words(claim.scope)}."


def route_requirement(claim: Qualification, show: Show, about: str = "") -> Finding:
    """``about`` follows the measure's name."""
    name, side, target = _required(claim, show)
    return _standing(claim, f"its true {name}{about} is {side} {target}{route_words(claim.scope)}.")


def breach(claim: Breach, show: Show) -> Finding:
    name, side, target = _required(claim, show)
    where = "" if claim.slice is None else f" in the slice {show(claim.slice)}"
    what = f"the true {name}{scope_words(claim.scope)}{where}"
    past = "below" if side == "at least" else "above"
    when = f"at some time up to row {claim.row:,}"
    return "Shown", f"{what} was {past} {target} {when}, with {confidence(claim.delta)} confidence."


def so_far(claim: Qualification, show: Show) -> Finding:
    """What was seen of a requirement, which certifies nothing."""
    name, side, target = _required(claim, show)
    seen = "not known yet"
    if claim.observed is not None:
        seen = Units(claim.scope.scale).score(claim.wanted.units.score(claim.observed))
    return "Observed", f"the {name} over the whole log is {seen}, and must be {side} {target}."


def _required(claim: Qualification | Breach, show: Show) -> tuple[str, str, str]:
    """The name of what is required, the side of the target that it must be on, and the target."""
    wanted, scope = claim.wanted, claim.scope
    name = name_of(claim)
    if wanted.measure.of_one_class:
        name += f" for the class '{show(scope.positive or '')}'"
    side = "at least" if wanted.units.best > wanted.units.worst else "at most"
    return name, side, f"{wanted.target:.10g}" if scope.scale else f"{wanted.target * 100:.10g}%"


def _standing(claim: Qualification, sentence: str) -> Finding:
    return ("Certified", sentence) if claim.met else ("Not shown", f"that {sentence}")


def name_of(claim: Qualification | Breach) -> str:
    """What the user required: a measure, or a rate such as fpr."""
    measure = claim.wanted.measure
    name = claim.wanted.text.replace("<", ">").split(">")[0]
    return measure.noun if name == measure.name else name


def _leading_words(scope: Scope) -> str:
    """The scope of a comparison, in short, as words that begin a sentence."""
    by = "" if scope.measure == ACCURACY else f"by {scope.measure.noun}, "
    if scope.by_people:
        return "by people's marks, "
    if scope.slices:
        return f"{by}on average over the {slice_noun(scope)}s, "
    return f"{by}on an average group, " if scope.unit == "group" else by


def _span(scope: Scope) -> float:
    return (scope.scale or Scale()).span
