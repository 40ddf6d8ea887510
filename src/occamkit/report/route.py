"""A route in plain words: the rule to deploy, the share that is kept, and the money saved."""

from dataclasses import replace

from occamkit.errors import counted
from occamkit.evidence.claims import Gain
from occamkit.evidence.measures import ACCURACY
from occamkit.jobs.route.result import Route
from occamkit.report import claims
from occamkit.report.claims import Findings, Show
from occamkit.report.plain import as_text
from occamkit.report.units import Units
from occamkit.report.verdict_screen import Verdict, cut_to, verdict_screen
from occamkit.report.words import amount, own_risk_finding, percent, percent_down, percent_up


def route_verdict(found: Route, width: int = 40) -> Verdict:
    show = cut_to(width)
    standing = "passed" if found.met else "failed"
    if found.met and found.saved is not None and found.saved <= 0:
        standing = "open"
    told = found.assumes, found.reading, found.warnings
    return Verdict(_headline(found, show), standing, [*_findings(found, show)], *told)


def route_text(found: Route) -> str:
    return as_text(verdict_screen(route_verdict(found)))


def route_line(found: Route) -> str:
    return f"<Route: {_headline(found, cut_to(30))}>"


def score_noun(found: Route) -> str:
    return "mean score" if found.scale else found._scope.measure.noun


def _headline(found: Route, show: Show) -> str:
    if not found.met:
        whose = show(found.cheap) if len(found.tried) == 1 else "any cheap model"
        instead = "" if found.dear is None else f" Send every row to {show(found.dear)}."
        return f"Failed: no threshold is certified for {whose}.{instead}"
    rest = "give no answer" if found.dear is None else f"ask {show(found.dear)}"
    said = (
        f"Use {show(found.cheap)} where {show(found.confidence)} >= {found.threshold!r}, and "
        f"otherwise {rest}. It keeps {percent(found.kept)} of the rows"
    )
    if found.saved is None or not found.dear_cost:
        return f"{said}."
    if found.saved <= 0:
        return f"{said}, but saves nothing: {show(found.dear or '')} alone costs no more."
    return f"{said}, and saves {percent(found.saved / found.dear_cost)} of the cost."


def _findings(found: Route, show: Show) -> Findings:
    about = " on the rows that it answers" if found.dear is None else ""
    if found.measure == "agreement":
        about = f" with {show(found.dear or '')}"
    for claim in found._claims:
        if isinstance(claim, Gain):
            yield claims.route_loss(claim, show)
        else:
            yield claims.route_requirement(claim, show, about)
    if not found.met:
        yield from _why_not(found, show)
        return
    limits = f"at least {found.kept_at_least:.0%} and at most {found.kept_at_most:.0%}"
    over = claims.scope_words(replace(found._scope, measure=ACCURACY))
    yield "Certified", f"the true share that it keeps{over} is {limits}."
    yield from _money(found, show)
    units = Units(found.scale)
    seen = f"its {score_noun(found)} is {units.score(found.score)}"
    if found.dear is not None and found.measure != "agreement":
        seen += f", and that of {show(found.dear)} alone is {units.score(found.dear_score)}"
    yield "Observed", f"{seen}."
    for other in found.tried:
        if (other.cheap, other.confidence) != (found.cheap, found.confidence):
            said = "has no certified threshold"
            if other.threshold is not None:
                said = f"would keep {percent(other.kept)}"
                said += "" if other.cost is None else f", at {amount(other.cost)} a row"
            yield "Tried", f"{show(other.cheap)} by {show(other.confidence)} {said}."
    yield own_risk_finding(found.delta)


def _money(found: Route, show: Show) -> Findings:
    if found.cost is None:
        return
    said = f"a row costs {amount(found.cost)}"
    if found.dear_cost is not None:
        said += f", against {amount(found.dear_cost)} with {show(found.dear or '')} alone"
    yield "Observed", f"{said}."
    if found.dear_cost and found.saved_at_least is not None:
        share = found.saved_at_least / found.dear_cost
        if share > 0:
            yield "Certified", f"it saves at least {percent_down(share)} of the cost."
        else:
            yield "Unsettled", f"it may cost up to {percent_up(-share)} more."


def _why_not(found: Route, show: Show) -> Findings:
    unit, units = found._scope.unit, Units(found.scale)
    if found.rows_needed is not None:
        has = counted(found.groups or found.rows, unit)
        needs = f"even a faultless route needs about {found.rows_needed:,}"
        yield "Too few", f"the table has {has}, and for this target {needs}."
    elif found.margin is not None:
        lost = f"a loss of at most {units.stated(found.margin)}"
        yield "Not shown", f"{lost}, even on its surest rows. Add {unit}s, or widen the margin."
    elif found.dear is not None and found.measure != "agreement":
        alone = f"{show(found.dear)} alone, whose {score_noun(found)} is"
        yield "Observed", f"the search starts from {alone} {units.score(found.dear_score)}."
