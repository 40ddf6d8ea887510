"""The job itself: from losses and confidences to the cheapest certified route."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from occamkit.evidence.basis import Routed, assumptions
from occamkit.evidence.budget import Budget
from occamkit.evidence.claims import Gain, Qualification
from occamkit.evidence.measures import Measure
from occamkit.evidence.routes import Condition, Share, mean_of, share_kept
from occamkit.jobs.common import cautions, patterns
from occamkit.jobs.common.gaps import gaps_decide, gaps_of
from occamkit.jobs.common.tables import JobTable
from occamkit.jobs.route.goal import Goal
from occamkit.jobs.route.inputs import Inputs
from occamkit.jobs.route.options import RouteOptions
from occamkit.jobs.route.result import Check, Point, Route, Tried
from occamkit.jobs.route.signs import about_confidence, not_called
from occamkit.notes import Note, cleared
from occamkit.numerics.arrays import Bools, Floats, floats
from occamkit.scale import Scale

_POINTS = 40


def decide(inputs: Inputs, options: RouteOptions, call: str) -> Route:
    info = inputs.info
    cleared(info.notes, options.accept)
    scale = info.options.units or Scale()
    wanted, margin = options.requirements(info.options.units), options.margin_on(scale)
    job = JobTable.of(info, info.sample, [one.measure for one in wanted])
    budget = Budget(options.delta).among(len(inputs.cheap))
    goal = Goal(inputs, job, margin and margin / scale.span, wanted, budget)
    tried = [_tried(goal, n, name) for n, name in enumerate(options.confidence)]
    n = min(range(len(tried)), key=lambda each: _rank(tried[each], goal))
    best = tried[n]
    met = best.threshold is not None
    warnings, accepted = cleared(_signs(goal, tried, n), options.accept)

    kept = _kept(inputs.confidences[n], best.threshold)
    share = share_kept(job.table.design, kept, budget) if met else Share(0.0, 0.0, 0.0)
    level = goal.level(n, goal.measure)
    loss, dear_loss = (_loss(level, goal.measure, rows) for rows in (kept, np.zeros_like(kept)))
    claims = [*_claims(goal, n, kept, met)]
    dear_cost = saved = saved_at_least = None
    if inputs.costs is not None and inputs.dear_name is not None and best.cost is not None:
        by_row = inputs.costs[inputs.dear_name]
        dear_cost = float(by_row.mean())
        saved = dear_cost - best.cost
        # The bill is paid by the row, but the share's limit is about an average group or slice.
        is_by_row = info.groups is None and info.slices is None
        if is_by_row and not any(np.ptp(each) for each in inputs.costs.values()):
            saved_at_least = saved - (share.observed - share.at_least) * dear_cost
    return Route(
        reading=info.reading,
        cheap=best.cheap,
        confidence=best.confidence,
        dear=inputs.dear_name,
        rows=info.rows,
        groups=None if info.groups is None else job.table.design.units,
        measure="score" if info.options.units else goal.measure.name,
        positive=job.positive if job.measures else None,
        scale=info.options.units,
        margin=margin,
        requirements=tuple(_check(one) for one in claims if isinstance(one, Qualification)),
        delta=float(options.delta),
        met=met,
        threshold=best.threshold,
        kept=best.kept,
        kept_at_least=share.at_least,
        kept_at_most=share.at_most,
        score=None if loss is None else scale.score(loss),
        dear_score=None if dear_loss is None else scale.score(dear_loss),
        cost=best.cost,
        dear_cost=dear_cost,
        saved=saved,
        saved_at_least=saved_at_least,
        rows_needed=None if met else goal.units_needed(),
        tried=tuple(tried),
        assumes=(*_assumes(goal, options, has_costs=saved_at_least is not None), *accepted),
        warnings=warnings,
        _call=call,
        _scope=job.scope(goal.measure),
        _claims=tuple(claims),
        _curve=tuple(_curve(level, goal.measure, inputs, n)),
    )


def _kept(confidence: Floats, threshold: float | None) -> Bools:
    return confidence >= (np.inf if threshold is None else threshold)


def _tried(goal: Goal, n: int, confidence: str) -> Tried:
    inputs = goal.inputs
    name, threshold = inputs.info.names[inputs.cheap[n]], goal.threshold(n)
    share = float(_kept(inputs.confidences[n], threshold).mean())
    return Tried(name, confidence, threshold, share, _cost(inputs, n, threshold))


def _cost(inputs: Inputs, n: int, threshold: float | None) -> float | None:
    """The cheap model runs on every row, since that is how its confidence is known."""
    if inputs.costs is None:
        return None
    cheap = inputs.costs[inputs.info.names[inputs.cheap[n]]]
    dear = inputs.costs.get(inputs.dear_name or "", 0.0)
    is_passed_on = ~_kept(inputs.confidences[n], threshold)
    return float(np.mean(cheap * (threshold is not None) + dear * is_passed_on))


def _rank(route: Tried, goal: Goal) -> tuple[bool, float, float]:
    """The cheapest; but where rows may get no answer, the one that answers most."""
    cost = route.cost or 0.0
    return route.threshold is None, 0.0 if goal.abstains else cost, -route.kept


def _loss(level: Condition, measure: Measure, kept: Bools) -> float | None:
    missed = level.observed(kept)
    return None if missed is None else float(measure.loss(floats(missed)))


def _claims(goal: Goal, n: int, kept: Bools, met: bool) -> Iterator[Gain | Qualification]:
    """The threshold paid no bits, so the target is certified, and no tighter limit."""
    if goal.margin is not None and met:
        level = goal.level(n, goal.measure)
        gain = mean_of(level.design, level.other) - (level.observed(kept) or 0.0)
        scope, dear = goal.job.scope(goal.measure), goal.inputs.dear_name or ""
        yield Gain(scope, dear, gain, -goal.margin, 1.0, goal.budget.delta)
    for one in goal.wanted:
        loss = _loss(goal.level(n, one.measure), one.measure, kept)
        yield Qualification(goal.job.scope(one.measure), one, met, loss, one.limit if met else 1.0)


def _check(claim: Qualification) -> Check:
    observed = None if claim.observed is None else claim.wanted.units.score(claim.observed)
    return Check(claim.wanted.text, observed, claim.met)


def _curve(level: Condition, measure: Measure, inputs: Inputs, n: int) -> Iterator[Point]:
    confidence = inputs.confidences[n]
    known = np.sort(confidence[~np.isnan(confidence)])
    some = np.linspace(0, len(known) - 1, min(_POINTS, len(known))).astype(np.intp)
    for threshold in [np.inf, *np.unique(known[some])[::-1].tolist()]:
        kept = _kept(confidence, threshold)
        if (loss := _loss(level, measure, kept)) is not None:
            yield Point(float(kept.mean()), loss, _cost(inputs, n, threshold))


def _assumes(goal: Goal, options: RouteOptions, has_costs: bool) -> Iterator[str]:
    yield from assumptions(replace(goal.job.basis(Routed()), whole_marks=False))
    if options.by_agreement:
        yield "the cells are the models' answers, and not marks for right and wrong"
    if has_costs:
        yield "a model costs the same on every row"


def _signs(goal: Goal, tried: list[Tried], chosen: int) -> Iterator[Note]:
    inputs, job = goal.inputs, goal.job
    info, cheap = inputs.info, inputs.cheap[chosen]
    yield from info.notes
    yield from cautions.leakage(info, info.sample, cheap)
    yield from cautions.about_classes(info, job.measures, None)
    yield from cautions.lacking_slices(job)
    for route, column, confidence in zip(tried, inputs.cheap, inputs.confidences, strict=True):
        yield from about_confidence(route.confidence, confidence, floats(info.losses[:, column]))
    if inputs.dear is not None and inputs.no_answer is not None:
        losses = floats(info.losses[:, inputs.dear])
        yield from not_called(info.names[inputs.dear], inputs.confidences, inputs.no_answer, losses)
    yield from patterns.in_losses(info, info.sample, cheap, inputs.dear)
    yield from patterns.in_classes(job, cheap)
    if info.has_gaps and tried[chosen].threshold is None:
        hopeful = replace(goal, hopeful=True)
        if any(hopeful.threshold(n) is not None for n in range(len(tried))):
            gaps = gaps_of(info.sample)
            effect = "They count against the route, and without them one might be certified."
            yield gaps_decide(info, info.names[int(gaps.argmax())], gaps.max(), effect)
