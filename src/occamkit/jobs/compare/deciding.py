"""The job itself: from two candidates' losses to a verdict."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from occamkit.errors import TableError, quoted
from occamkit.evidence.basis import Basis, Compared, assumptions
from occamkit.evidence.budget import Budget
from occamkit.evidence.confusion import matrix_of, positive_class
from occamkit.evidence.gains import Gains, WeightedGains, each_at_least, least, rows_for
from occamkit.evidence.gauge import Gauge
from occamkit.evidence.measures import MEASURES
from occamkit.evidence.prevalence import prevalence_clause
from occamkit.evidence.sample import InMemory, Sample
from occamkit.evidence.slices import Slices
from occamkit.jobs.common import cautions, patterns
from occamkit.jobs.common.options import check_independent
from occamkit.jobs.compare.changes import count_changes, list_changes
from occamkit.jobs.compare.gaps import decided_by_gaps
from occamkit.jobs.compare.options import CompareOptions
from occamkit.jobs.compare.pair import Pair
from occamkit.jobs.compare.result import Comparison, SliceGain
from occamkit.notes import cleared
from occamkit.reading.losses.outcomes import Outcomes, TableInfo
from occamkit.scale import Scale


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
    table: TableInfo, sample: Sample, old: int, new: int, options: CompareOptions, call: str
) -> Comparison:
    """Gains are losses from -1 to 1 here, and only the result has the scale's units."""
    scale = table.options.units or Scale()
    budget = Budget.looking(options.delta, table.rows, options.planned_rows)
    margin = options.margin_on(scale)
    cleared(table.notes, options.accept)
    check_independent(table, options.planned_rows, each=options.each and table.folds)
    goal, every_row = options.goal, sample
    needs_class = goal.of_one_class or options.prevalence is not None
    positive = (
        positive_class(table, goal if goal.by_class else MEASURES["recall"])
        if needs_class
        else None
    )
    gauge = Gauge.of(table, sample, positive, options.prevalence)
    pair = Pair.of(gauge, goal, old, new)
    sample, slices = pair.counted.sample, pair.counted.slices
    fixed, broken, missing = count_changes(sample.by_row(), old, new)
    if missing == len(sample.by_row()):
        _check_shared(table, sample, old, new)
    # Each claim has the missing cells against it, so the two are not each other's negative.
    ahead, behind = pair.ahead(), pair.behind()
    at_least, at_most = ahead.at_least(budget), 0.0 - behind.at_least(budget)
    verdict = verdict_of(at_least * scale.span, at_most, margin)
    parts = list(slices.each(np.array([old, new]))) if slices else []
    within = [Gains.of(part, 1, 0) for part in parts]
    # That some slice is worse can show in that slice, or in their mean. The two ways share delta.
    either = budget.among(2) if options.each else budget
    each = _by_slice(slices, parts, within, either, scale, margin) if slices else ()
    gates: Sequence[Gains | WeightedGains] = [ahead]
    deciding = at_least
    if options.each:
        gates, deciding = within, least(within, budget)
        shown_worse = (verdict == "worse" and behind.at_least(either) > 0) or any(
            _is_worse(part, gate, budget, scale, margin)
            for part, gate in zip(each, within, strict=True)
        )
        verdict = verdict_of(deciding * scale.span, -float(shown_worse), margin)
    growth = None
    if verdict == "undecided":
        to_pass = [gate.growth(-margin / scale.span, budget) for gate in gates]
        growth = max(filter(None, to_pass)) if all(to_pass) else behind.growth(0.0, budget)

    notes = [note for note in table.notes if note not in table.column_notes]
    is_scored = not (isinstance(table, Outcomes) and table.only_gain)
    if is_scored:
        notes += cautions.never_predicts(table, new, matrix_of(table, new))
        notes += cautions.leakage(replace(table, named=True), every_row, new)
    notes += slices.lacking(table) if slices else ()
    notes += cautions.about_classes(table, [goal] * goal.by_class, options.prevalence)
    notes += patterns.in_gains(table, every_row, old, new)
    notes += patterns.in_classes(gauge, [goal], new, old)
    if verdict == "undecided" and missing:
        notes += decided_by_gaps(table, pair, options, budget, margin / scale.span)
    warnings, accepted = cleared(notes, options.accept)
    passing = ("better", "not-worse", "undecided" if options.fail_on == "worse" else "")
    losses = pair.losses
    basis = Basis.of(Compared(), table, every_row.binary).measuring([goal], table)
    return Comparison(
        reading=table.reading,
        old=table.names[old],
        new=table.names[new],
        rows=table.rows,
        groups=None if table.groups is None else len(every_row),
        measure="score" if table.options.units else goal.name,
        positive=positive,
        scale=table.options.units,
        by=table.options.by or table.folds,
        each=bool(options.each),
        margin=margin,
        fail_on=options.fail_on,
        planned_rows=options.planned_rows,
        prevalence=options.prevalence,
        folds=None if table.folds is None else len(each),
        runs=table.runs,
        delta=float(options.delta),
        verdict=verdict,
        passed=verdict in passing,
        old_score=scale.score(losses[0]) if is_scored else None,
        new_score=scale.score(losses[1]) if is_scored else None,
        gain=float(losses[0] - losses[1]) * scale.span,
        gain_at_least=at_least * scale.span,
        gain_at_most=at_most * scale.span,
        fixed=fixed,
        broken=broken,
        missing=missing,
        margin_needed=None if verdict in passing[:2] else 0.0 - deciding * scale.span,
        rows_needed=rows_for(growth, table.rows),
        slices=each,
        method=ahead.method(budget),
        assumes=(*assumptions(basis, budget), *prevalence_clause(options.prevalence), *accepted),
        warnings=warnings,
        _call=call,
        _changes=list_changes(table, pair.counted, old, new)
        if isinstance(table, Outcomes)
        else None,
    )


def _by_slice(
    slices: Slices,
    parts: list[InMemory],
    gains: list[Gains],
    budget: Budget,
    scale: Scale,
    margin: float,
) -> tuple[SliceGain, ...]:
    low = each_at_least(gains, budget) * scale.span
    high = 0.0 - each_at_least([Gains.of(part, 0, 1) for part in parts], budget) * scale.span
    found = []
    for n, part in enumerate(parts):
        old, new = (part.totals / len(part)).tolist()
        scores = scale.score(old), scale.score(new), (old - new) * scale.span
        limits = float(low[n]), float(high[n])
        found.append(
            SliceGain(
                slices.names[n], int(slices.rows[n]), *scores, *limits, verdict_of(*limits, margin)
            )
        )
    return tuple(found)


def _is_worse(part: SliceGain, gains: Gains, budget: Budget, scale: Scale, margin: float) -> bool:
    """Shown to be worse, with delta shared among the slices, and not within the margin."""
    return part.verdict == "worse" and gains.at_least(budget) * scale.span <= -margin


def _check_shared(table: TableInfo, sample: Sample, old: int, new: int) -> None:
    """A candidate without any result has simply failed. Two that never meet are the wrong pair."""
    has_results, meet = np.zeros(2, bool), False
    for pair in sample.by_row().blocks(np.array([old, new])):
        given = np.asarray(pair.unknown) < 1
        has_results, meet = has_results | given.any(axis=0), meet or bool(given.all(axis=1).any())
    if has_results.all() and not meet:
        raise TableError(
            f"{table.source}: {quoted(table.names[old])} and {quoted(table.names[new])} share no "
            "example. Run both on the same ones."
        )
