"""The job itself: from a table's losses to a pick, and from the pick to what is certified."""

import hashlib
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from occamkit.evidence.budget import Budget
from occamkit.evidence.confusion import classes_in, matrix_of, positive_class
from occamkit.evidence.gauge import Gauge
from occamkit.evidence.means import by_totals
from occamkit.evidence.measures import MEASURES
from occamkit.evidence.prevalence import prevalence_clause
from occamkit.evidence.sample import InMemory, Sample
from occamkit.jobs.common import cautions, patterns
from occamkit.jobs.common.fresh import FreshRows
from occamkit.jobs.common.options import check_independent
from occamkit.jobs.common.prior import prior_of_table
from occamkit.jobs.select.certifying import SameRows, Statements, on_fresh_rows
from occamkit.jobs.select.classes import by_class
from occamkit.jobs.select.estimate import estimate_error
from occamkit.jobs.select.gaps import decided_by_gaps
from occamkit.jobs.select.measuring import known, requirements_of
from occamkit.jobs.select.options import SelectOptions
from occamkit.jobs.select.picking import Picks, by_measure, by_rules, in_order
from occamkit.jobs.select.result import Candidate, Score, Selection, Winner
from occamkit.jobs.select.tuning import cut_at, tune
from occamkit.notes import Note, cleared
from occamkit.numerics.arrays import Floats, Ints, floats
from occamkit.reading.costs import read_costs
from occamkit.reading.dependence import cannot_combine
from occamkit.reading.losses.outcomes import TableInfo
from occamkit.reading.names import find
from occamkit.theory.rules import Profile


def decide(
    table: TableInfo, sample: Sample, options: SelectOptions, fresh: FreshRows | None, call: str
) -> Selection:
    """Pick the winner and certify it. ``call`` says how to repeat this, for the notebook view."""
    names, scale, goal = table.names, table.options.units, options.goal
    cleared((*table.notes, *(fresh.notes if fresh else ())), options.accept)
    certifying = fresh.outcomes if fresh else table
    check_independent(certifying, options.planned_rows, tune_threshold=options.tune_threshold)
    if options.prior == "learned" and table.folds is not None:
        raise cannot_combine(table.dependence, "That does not go with the learned prior.")
    baseline, costs = None, table.costs
    if options.baseline is not None:
        baseline = find(str(options.baseline), names, table.source, "candidate")
    priced = ""
    if costs is None and table.options.cost is not None:
        costs, priced = read_costs(names, table.rows, table.options)
    prior, wanted = prior_of_table(table, options), options.requirements(scale)
    gauge = Gauge.of(table, sample, _positive(table, options), options.prevalence)
    # Fresh rows are the ones that grow. The pick must then be the same at every look.
    each = (Budget(options.delta) if fresh else options.budget(table.rows)).plus(prior.bits)

    tuned = tune(gauge, each, wanted, options) if options.tune_threshold else None
    if tuned is not None:
        table = cut_at(table, names, tuned.thresholds)
        gauge = Gauge.of(table, sample := InMemory.of(table), gauge.positive, gauge.prevalence)
        fresh = fresh and replace(fresh, outcomes=cut_at(fresh.outcomes, names, tuned.thresholds))
    rows = SameRows(gauge, prior.with_cuts(tuned.bits) if tuned else prior, options)
    weighed = gauge.slices.balanced if gauge.slices else sample
    profile = Profile(floats(weighed.totals), prior.bits, len(sample), table.classes)
    exam = tuned.exam if tuned else rows.exam(wanted)
    if tuned or goal.by_class or options.prevalence:
        merit = tuned.merit if tuned else gauge.shares(goal).upper(each)
    else:
        merit = by_totals(weighed, each)
    if options.by_mistakes:
        picks = by_rules(table, weighed, profile, merit, options)
    else:
        losses = {"bound": merit, "erm": gauge.shares(goal).observed}
        picks = by_measure(losses, profile, exam, costs, options.rule)

    winner, matrix = picks.winner, matrix_of(table, picks.winner)
    notes, estimate = [*_cautions(gauge, options, picks, profile, merit, matrix)], None
    notes += decided_by_gaps(rows, profile, picks.winner, exam, costs)
    notes += cautions.about_classes(certifying, options.by_class(scale), options.prevalence)
    if fresh is None:
        said = rows.statements(winner, baseline, merit)
        notes += cautions.sorted_by_score(
            prior, profile, options.tried is not None or table.is_grid
        )
        notes += patterns.in_losses(table, sample, winner, baseline)
        notes += patterns.in_classes(gauge, options.by_class(scale), winner)
        # Luck among candidates that are not in the table cannot be resampled.
        if prior.tried == len(names) + table.left_out:
            estimate = _estimate(gauge, options, profile, winner)
    else:
        said = on_fresh_rows(rows, fresh, winner, baseline)
        estimate, notes = said.certificate.error, [*notes, *fresh.notes]
        notes += _fresh_patterns(fresh, gauge, options, winner, baseline)
    warnings, accepted = cleared([*table.notes, *notes], options.accept)
    required = said.requirements
    if exam is not None and required is None:
        order = in_order(losses[options.rule], profile, costs)
        qualified = [names[j] for j in order[exam.qualified[order]].tolist()]
        required = requirements_of(gauge, wanted, exam, winner, qualified)

    listed = _listed(gauge, said, picks.weights, costs, tuned and tuned.thresholds)
    best, digest = listed[winner], hashlib.sha256("\0".join(names).encode())
    digest.update(sample.by_row().fingerprint())
    own: list[Any] = [values[0] for values in said.own.stated(scale)]
    guess, confusion = by_class(gauge, goal, matrix)
    return Selection(
        reading=f"{(fresh or table).reading} {priced}".rstrip(),
        rows=table.rows,
        groups=None if table.groups is None else len(sample),
        streamed=table.streamed,
        candidates=len(names),
        tried=prior.tried,
        cells=table.cells,
        rule=options.rule,
        prior=prior.name,
        noise=options.noise,
        penalty=float(options.penalty),
        seed=int(options.seed),
        winner=Winner(best.name, best.mistakes, best.error, best.bits),
        certificate=said.certificate.assuming([*prevalence_clause(options.prevalence), *accepted]),
        estimate=estimate,
        contenders=said.contenders,
        baseline=said.baseline,
        picks={rule: None if j is None else names[j] for rule, j in picks.by_rule.items()},
        table=tuple(listed[j] for j in np.lexsort((prior.bits, weighed.totals, merit)).tolist()),
        warnings=warnings,
        _call=call,
        _digest=digest.hexdigest(),
        measure=Score("score" if scale else goal.name, *own),
        scale=scale,
        by=table.options.by or certifying.folds,
        slices=said.slices,
        positive=gauge.positive,
        requirements=required,
        threshold=best.threshold,
        guess=guess,
        confusion=confusion,
        planned_rows=options.planned_rows,
        prevalence=options.prevalence,
        folds=None if certifying.folds is None else len(said.slices),
        runs=certifying.runs,
    )


def _positive(table: TableInfo, options: SelectOptions) -> str | None:
    measures = options.by_class(table.options.units)
    if of_one := [each for each in measures if each.of_one_class]:
        return positive_class(table, of_one[0])
    if options.prevalence:
        return positive_class(table, MEASURES["recall"])
    if measures:
        classes_in(table, measures[0])
    return table.answers.classes[1] if table.answers and table.cells == "scores" else None


def _cautions(
    gauge: Gauge,
    options: SelectOptions,
    picks: Picks,
    profile: Profile,
    upper: Floats,
    matrix: Ints | None,
) -> Iterator[Note]:
    table = gauge.table
    yield from cautions.fooled(table.names, picks.by_rule, profile, upper)
    yield from cautions.leakage(table, gauge.sample, picks.winner)
    yield from cautions.constant(table, gauge.sample, picks.winner)
    yield from gauge.slices.lacking(table) if gauge.slices else ()
    yield from cautions.never_predicts(table, picks.winner, matrix)
    for measure in options.by_class(table.options.units) if gauge.slices else ():
        yield from gauge.uncounted(measure, picks.winner)


def _fresh_patterns(
    fresh: FreshRows, first: Gauge, options: SelectOptions, winner: int, baseline: int | None
) -> Iterator[Note]:
    table, sample, names = fresh.outcomes, InMemory.of(fresh.outcomes), first.table.names
    column = fresh.column(names[winner], "winner")
    other = None if baseline is None else fresh.column(names[baseline], "baseline")
    gauge, measures = Gauge.of(table, sample, first.positive), options.by_class(table.options.units)
    for note in (
        *patterns.in_losses(table, sample, column, other),
        *patterns.in_classes(gauge, measures, column),
    ):
        yield note.prefixed("In the fresh rows: ")


def _estimate(gauge: Gauge, options: SelectOptions, profile: Profile, winner: int) -> float | None:
    sample, table = gauge.sample, gauge.table
    if not (options.estimate and options.by_mistakes) or table.streamed or gauge.slices:
        return None
    rule = options.rule if sample.binary or options.rule != "bound" else "orb"
    settings = options.settings(table.classes)
    return estimate_error(sample.whole(), profile, winner, rule, settings, options.seed)


def _listed(
    gauge: Gauge,
    said: Statements,
    weights: Floats | None,
    costs: Floats | None,
    thresholds: Floats | None,
) -> list[Candidate]:
    """In the order of the table's columns."""
    table, sample, blank = gauge.table, gauge.sample, [None] * len(gauge.table.names)
    columns: list[Any] = [
        sample.by_row().totals.tolist(),
        (sample.totals / len(sample)).tolist(),
        said.bits.tolist(),
        known(said.upper),
        blank if weights is None else weights.tolist(),
        *said.limits.stated(table.options.units),
        blank if said.ranks is None else map(tuple, said.ranks.tolist()),
        *(blank if values is None else values.tolist() for values in (costs, thresholds)),
    ]
    return list(map(Candidate, table.names, *columns))
