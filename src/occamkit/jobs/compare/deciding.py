"""The job itself: from two candidates' losses to a verdict."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from occamkit.errors import TableError, listed, quoted
from occamkit.evidence.basis import Compared, assumptions
from occamkit.evidence.budget import Budget
from occamkit.evidence.claims import Gain
from occamkit.evidence.limits import Limits, limits, lower_limits, worst_limit
from occamkit.evidence.measures import FOUND, Measure
from occamkit.evidence.power import growth, rows_for
from occamkit.evidence.prevalence import prevalence_clause
from occamkit.evidence.sample import Sample
from occamkit.evidence.terms import Terms, terms
from occamkit.jobs.common import cautions, patterns
from occamkit.jobs.common.classes import matrix_of
from occamkit.jobs.common.few_labels import judge_in
from occamkit.jobs.common.options import check_without_folds
from occamkit.jobs.common.tables import JobTable
from occamkit.jobs.compare.changes import count_changes, list_changes, rows_that_count
from occamkit.jobs.compare.gaps import decided_by_gaps, may_exceed_the_cap
from occamkit.jobs.compare.margins import USUAL, default_margin, least_margin
from occamkit.jobs.compare.options import CompareOptions
from occamkit.jobs.compare.result import Comparison, SliceGain
from occamkit.notes import Note, cleared
from occamkit.reading.losses.outcomes import Outcomes, TableInfo
from occamkit.scale import Scale
from occamkit.spelling import option

_CERTIFIED_TO_PASS = ("better", "not-worse")


class _Gate(NamedTuple):
    """The ``verdict``, the bound on the gain that decides it, and the limits in each slice."""

    verdict: str
    at_least: float
    slices: Limits | None


def verdict_of(at_least: float, at_most: float, margin: float) -> str:
    """The first of these that the limits on a gain certify.

    >>> [verdict_of(low, low + 0.02, 0.01) for low in (0.001, -0.005, -0.015, -0.03)]
    ['better', 'not-worse', 'undecided', 'worse']
    """
    if at_least > 0:
        return "better"
    if at_least > -margin:
        return "not-worse"
    return "worse" if at_most < 0 else "undecided"


def decide(
    info: TableInfo, sample: Sample, old: int, new: int, options: CompareOptions, call: str
) -> Comparison:
    """Gains are losses from -1 to 1 here, and only the result has the scale's units."""
    scale = info.options.units or Scale()
    goal = options.goal
    budget = Budget(options.delta)
    cleared(info.notes, options.accept)
    check_without_folds(info, planned_rows=options.planned_rows, each=options.each)
    job = JobTable.of(
        info, sample, [goal], prevalence=options.prevalence, planned=options.planned_rows
    )
    pair = terms(job.table, goal, new, old)
    if info.labelled is None:
        _check_some_count(job, goal, old, new)
    fixed, broken, missing = count_changes(job.table, goal, old, new)
    if missing and info.labelled is None:
        _check_shared(job, goal, old, new)
    least = least_margin(pair, options.each, budget, scale)
    margin = options.margin_on(scale)
    if margin is None:
        margin = default_margin(pair, least, budget, scale)
    found = limits(pair, budget)
    # No loss is observed if the two never differ, so that no row needed a label.
    old_loss, new_loss = np.nan_to_num(terms(job.table, goal, [old, new]).observed())
    gain = Gain.of(found, job.scope(goal), info.names[old])
    observed = float(old_loss - new_loss)
    gain = replace(gain, observed=observed)
    gate = _gate(pair, gain, options, margin, scale)

    is_scored = not (isinstance(info, Outcomes) and info.only_gain)
    notes = [*_signs(job, old, new, is_scored)]
    if gate.verdict == "undecided":
        # With more rows, a default margin shrinks to the usual one.
        to_reach = USUAL if options.margin is None else margin / scale.span
        times = growth(pair.by_slice() if options.each else pair, -to_reach, budget)
        times = times or growth(terms(job.table, goal, old, new), 0.0, budget)
        gain = replace(gain, rows_needed=rows_for(times, info.rows))
        if missing:
            notes += decided_by_gaps(job, old, new, options, margin / scale.span)
    is_certified = gate.verdict in _CERTIFIED_TO_PASS
    passed = is_certified or (gate.verdict, options.fail_on) == ("undecided", "worse")
    if options.most_broken is not None and broken > options.most_broken:
        passed = False
    if passed and missing and options.most_broken is not None:
        notes += may_exceed_the_cap(job, old, new, options)
    warnings, accepted = cleared(notes, options.accept)
    slices = _by_slice(job, goal, old, new, gate.slices, margin)
    if not is_scored:
        slices = tuple(replace(each, old_score=None, new_score=None) for each in slices)
    changes = None
    if isinstance(info, Outcomes):
        changes = list_changes(info, old, new, *next(rows_that_count(job.table, goal, old, new)))
    return Comparison(
        reading=info.reading,
        old=info.names[old],
        new=info.names[new],
        rows=info.rows,
        groups=None if info.groups is None else job.table.design.units,
        measure="score" if info.options.units else goal.name,
        positive=job.positive if goal.of_one_class or options.prevalence else None,
        scale=info.options.units,
        by=info.options.by or info.folds,
        each=bool(options.each),
        margin=margin,
        least_margin=least,
        most_broken=options.most_broken,
        fail_on=options.fail_on,
        planned_rows=options.planned_rows,
        prevalence=options.prevalence,
        folds=None if info.folds is None else len(slices),
        runs=info.runs,
        labelled=info.labelled,
        judge=judge_in(job.table, info.options.units, budget, new, old),
        delta=float(options.delta),
        verdict=gate.verdict,
        passed=passed,
        old_score=scale.score(old_loss) if is_scored else None,
        new_score=scale.score(new_loss) if is_scored else None,
        gain=observed * scale.span,
        gain_at_least=gain.at_least * scale.span,
        gain_at_most=gain.at_most * scale.span,
        fixed=fixed,
        broken=broken,
        missing=missing,
        margin_needed=None if is_certified else 0.0 - gate.at_least * scale.span,
        rows_needed=gain.rows_needed,
        slices=slices,
        method=found.method,
        assumes=(
            *assumptions(job.basis(Compared())),
            *prevalence_clause(options.prevalence),
            *accepted,
        ),
        warnings=warnings,
        _call=call,
        _changes=changes,
        _claim=gain,
        _is_graded=not job.table.rows.binary,
    )


def _gate(pair: Terms, gain: Gain, options: CompareOptions, margin: float, scale: Scale) -> _Gate:
    budget = Budget(options.delta)
    verdict = verdict_of(gain.at_least * scale.span, gain.at_most, margin)
    if pair.losses.design.slices is None:
        return _Gate(verdict, gain.at_least, None)
    within = pair.by_slice()
    if not options.each:
        return _Gate(verdict, gain.at_least, limits(within, budget.among(len(within))))
    # That some slice is worse can show in that slice, or in their mean. The two ways share delta.
    either = budget.among(2)
    each = limits(within, either.among(len(within)))
    is_worse_on_average = verdict == "worse" and lower_limits(pair, either)[0] > 0
    is_worse_somewhere = any(
        worst_limit(within.at(np.array([n])), budget) * scale.span >= margin
        for n in np.flatnonzero((each.lower > 0) & (each.upper * scale.span >= margin))
    )
    least = 0.0 - worst_limit(within, budget)
    at_most = -1.0 if is_worse_on_average or is_worse_somewhere else 1.0
    return _Gate(verdict_of(least * scale.span, at_most, margin), least, each)


def _by_slice(
    job: JobTable, goal: Measure, old: int, new: int, found: Limits | None, margin: float
) -> tuple[SliceGain, ...]:
    if found is None:
        return ()
    scale = job.info.options.units or Scale()
    losses = terms(job.table, goal, [old, new]).by_slice().observed()
    rows = _rows_by_slice(job, goal, old, new)
    slices = []
    for n, (before, after) in enumerate(losses.reshape(-1, 2).tolist()):
        scores = scale.score(before), scale.score(after), (before - after) * scale.span
        low, high = (0.0 - float(side[n]) * scale.span for side in (found.upper, found.lower))
        verdict = verdict_of(low, high, margin)
        slices.append(SliceGain(job.slice_names[n], rows[n], *scores, low, high, verdict))
    return tuple(slices)


def _rows_by_slice(job: JobTable, goal: Measure, old: int, new: int) -> list[int]:
    """Those that count for either candidate."""
    slices = job.table.design.slices
    assert slices is not None
    _, kept = next(rows_that_count(job.table, goal, old, new))
    place = slices.place if kept is None else slices.place[kept]
    return [int(rows) for rows in np.bincount(place, minlength=len(slices))]


def _signs(job: JobTable, old: int, new: int, is_scored: bool) -> Iterator[Note]:
    info, rows = job.info, job.table.rows
    yield from (note for note in info.notes if note not in info.column_notes)
    if is_scored:
        yield from cautions.never_predicts(info, new, matrix_of(info, new))
        yield from cautions.leakage(replace(info, named=True), rows, new)
    yield from cautions.lacking_slices(job)
    yield from cautions.growing_groups(job)
    yield from cautions.about_classes(info, job.measures, job.table.design.prevalence)
    yield from patterns.in_gains(info, rows, old, new)
    yield from patterns.in_classes(job, new, old)


def _check_some_count(job: JobTable, measure: Measure, old: int, new: int) -> None:
    """A measure that no row counts for has no value, and so there is no gain in it."""
    for column in old, new:
        own = terms(job.table, measure, column)
        if own.units.all():
            continue
        if measure.is_mean or own.losses.prevalence is not None:
            raise _class_without_rows(job, own)
        what = "F1 for some class" if measure.each_class else measure.noun
        where = ""
        if job.slice_names:
            empty = np.flatnonzero(~own.by_slice().units.all(axis=0))
            where = f" in {listed([job.slice_names[n] for n in empty])}"
        raise TableError(
            f"{job.info.source}: {quoted(job.info.names[column])} has no {what}{where}, because no "
            f"row counts for it. Add rows, or compare by another {option('measure')}."
        )


def _class_without_rows(job: JobTable, own: Terms) -> TableError:
    measure = own.losses.measure
    is_positive = FOUND in measure.hits
    if own.losses.prevalence is not None:
        is_positive = not own.units[0::2].all()
    which = f"{'the class' if is_positive else 'any class but'} {quoted(job.positive)}"
    return TableError(
        f"{job.info.source}: nothing can be certified about {measure.noun}, because "
        f"{'some slice has no row' if job.slice_names else 'no row is'} of "
        f"{'some class' if measure.each_class else which}."
    )


def _check_shared(job: JobTable, goal: Measure, old: int, new: int) -> None:
    """A candidate without any result has simply failed. Two that never meet are the wrong pair."""
    has_results = np.zeros(2, bool)
    for pair, _ in rows_that_count(job.table, goal, old, new):
        given = np.ones(pair.losses.shape, bool) if pair.unknown is None else pair.unknown < 1
        if given.all(axis=1).any():
            return
        has_results |= given.any(axis=0)
    if has_results.all():
        names = job.info.names
        raise TableError(
            f"{job.info.source}: {quoted(names[old])} and {quoted(names[new])} share no example. "
            "Run both on the same ones."
        )
