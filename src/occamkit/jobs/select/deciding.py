"""The job itself: read, derive thresholds, pick, and claim."""

from collections.abc import Sequence
from dataclasses import replace

from occamkit.evidence.budget import Budget
from occamkit.evidence.claims import Qualification
from occamkit.evidence.design import Design
from occamkit.evidence.limits import upper_limits
from occamkit.evidence.measures import ACCURACY
from occamkit.evidence.power import rows_for
from occamkit.evidence.qualifying import RequirementLimits
from occamkit.evidence.sample import Sample
from occamkit.evidence.terms import terms, terms_by_totals
from occamkit.jobs.common.classes import matrix_of
from occamkit.jobs.common.fresh import FreshRows
from occamkit.jobs.common.options import check_without_folds
from occamkit.jobs.common.prior import CandidatePrior, prior_of_table
from occamkit.jobs.common.tables import JobTable
from occamkit.jobs.select.certifying import SameRows, on_fresh_rows
from occamkit.jobs.select.options import SelectOptions
from occamkit.jobs.select.picking import Pick, by_measure, by_rules, in_order
from occamkit.jobs.select.result import Requirements, Selection
from occamkit.jobs.select.signs import in_fresh_rows, in_picking, in_same_rows
from occamkit.jobs.select.stating import check_of, qualifications
from occamkit.jobs.select.summary import summary
from occamkit.jobs.select.tuning import cut_at, tune
from occamkit.notes import cleared
from occamkit.numerics.arrays import Floats, floats
from occamkit.reading.costs import read_costs
from occamkit.reading.dependence import cannot_combine
from occamkit.reading.losses.outcomes import TableInfo
from occamkit.reading.names import find
from occamkit.theory.rules import Profile


def decide(
    info: TableInfo, sample: Sample, options: SelectOptions, fresh: FreshRows | None, call: str
) -> Selection:
    """Pick the winner and certify it. ``call`` says how to repeat this, for the notebook view."""
    cleared((*info.notes, *(fresh.notes if fresh else ())), options.accept)
    certifying = fresh.outcomes if fresh else info
    check_without_folds(
        certifying, planned_rows=options.planned_rows, tune_threshold=options.tune_threshold
    )
    if options.prior == "learned" and info.folds is not None:
        raise cannot_combine(info.dependence, "That does not go with the learned prior.")
    baseline = None
    if options.baseline is not None:
        baseline = find(str(options.baseline), info.names, info.source, "candidate")
    costs, reading = info.costs, (fresh or info).reading
    if costs is None and info.options.cost is not None:
        costs, how_priced = read_costs(info.names, info.rows, info.options)
        reading = f"{reading} {how_priced}".rstrip()

    prior = prior_of_table(info, options)
    # Fresh rows are the ones that grow. The pick must then be the same at every look.
    job = _job_table(info, sample, options, planned=None if fresh else options.planned_rows)
    rows, picked = _pick(job, prior, costs, options)
    notes = [*info.notes, *in_picking(rows, picked, certifying)]
    if fresh is None:
        said = rows.statements(picked.winner, baseline, picked.merit)
        required, claims = _required_on_same_rows(rows, picked)
        notes += in_same_rows(rows.job, prior, picked, baseline, options)
    else:
        if picked.thresholds is not None:
            fresh = replace(fresh, outcomes=cut_at(fresh.outcomes, info.names, picked.thresholds))
        later = _fresh_table(fresh, rows.job, options)
        said = on_fresh_rows(rows, fresh, later, picked.winner, baseline)
        column = fresh.column(info.names[picked.winner], "candidate to certify")
        required, claims = _required_on_fresh_rows(later, column, options)
        other = None if baseline is None else fresh.column(info.names[baseline], "baseline")
        notes += (*fresh.notes, *in_fresh_rows(later, column, other))
    return summary(rows, picked, said, required, claims, notes, certifying, reading, call)


def _job_table(
    info: TableInfo,
    sample: Sample,
    options: SelectOptions,
    planned: int | None,
    positive: str | None = None,
) -> JobTable:
    measures = options.by_class(info.options.units)
    return JobTable.of(
        info, sample, measures, positive=positive, prevalence=options.prevalence, planned=planned
    )


def _fresh_table(fresh: FreshRows, first: JobTable, options: SelectOptions) -> JobTable:
    if first.measures:
        fresh.check_classes(first.info, first.measures[0])
    outcomes = fresh.outcomes
    return _job_table(outcomes, outcomes.sample, options, options.planned_rows, first.positive)


def _pick(
    job: JobTable, prior: CandidatePrior, costs: Floats | None, options: SelectOptions
) -> tuple[SameRows, Pick]:
    """Where thresholds are tuned, the rows that come back have the answers at those."""
    each = Budget(options.delta, prior.bits)
    wanted = options.requirements(job.info.options.units)
    rows = SameRows(job, prior, options)
    thresholds = None
    if options.tune_threshold:
        thresholds, bits, merit, required = tune(job, each, wanted, options)
        cut = cut_at(job.info, job.info.names, thresholds)
        job = _job_table(cut, cut.sample, options, job.table.design.planned, job.positive)
        rows = SameRows(job, prior.with_cuts(bits), options)
    else:
        required = rows.required(wanted)
        merit = _merit(job, each, options)
    profile = Profile(_mistakes(job), prior.bits, job.table.design.units, job.info.classes)
    if job.info.steered is not None:
        losses = profile.mistakes + job.info.steered
        picks = by_measure({"bound": losses, "erm": losses}, profile, required, costs, options.rule)
    elif options.by_mistakes:
        are_counts = job.table.units.binary and not job.slice_names
        picks = by_rules(job.info, are_counts, profile, merit, options)
        losses = merit
    else:
        by_rule = {"bound": merit, "erm": terms(job.table, options.goal).observed()}
        picks = by_measure(by_rule, profile, required, costs, options.rule)
        losses = by_rule[options.rule]
    order = None if required is None else in_order(losses, profile, costs)
    matrix = matrix_of(job.info, picks.winner)
    return rows, Pick(picks, profile, merit, required, order, costs, thresholds, matrix)


def _mistakes(job: JobTable) -> Floats:
    """Each candidate's total loss. With slices or a judge, it is as if on so many plain units."""
    table = job.table
    if table.design.slices is None and table.design.labels is None:
        return floats(table.units.totals)
    as_they_are = replace(table, design=replace(table.design, prevalence=None))
    return terms(as_they_are, ACCURACY).observed() * table.design.units


def _merit(job: JobTable, each: Budget, options: SelectOptions) -> Floats:
    """The bounds that the rule ``bound`` picks by. They go by the totals alone."""
    goal = terms(job.table, options.goal).detailed_for()
    if job.slice_names and not (options.goal.by_class or options.prevalence):
        goal = terms_by_totals(_mistakes(job), Design(job.table.design.units), binary=False)
    return upper_limits(goal, each)


def _required_on_same_rows(
    rows: SameRows, picked: Pick
) -> tuple[Requirements | None, tuple[Qualification, ...]]:
    found, order, info = picked.required, picked.order, rows.job.info
    if found is None or order is None:
        return None, ()
    wanted = rows.options.requirements(info.options.units)
    qualified = [info.names[j] for j in order[found.qualified[order]].tolist()]
    claims = qualifications(rows.job, wanted, found, picked.winner)
    return _requirements(claims, qualified, found.growth(picked.winner), info.rows), claims


def _required_on_fresh_rows(
    job: JobTable, column: int, options: SelectOptions
) -> tuple[Requirements | None, tuple[Qualification, ...]]:
    if not (wanted := options.requirements(job.info.options.units)):
        return None, ()
    of_each = [terms(job.table, one.measure, column) for one in wanted]
    found = RequirementLimits.of(wanted, of_each, [Budget(options.delta)] * len(wanted))
    qualified = [job.info.names[column]] if found.qualified[0] else []
    claims = qualifications(job, wanted, found, 0)
    return _requirements(claims, qualified, found.growth(0), job.info.rows), claims


def _requirements(
    claims: Sequence[Qualification], qualified: Sequence[str], growth: float | None, rows: int
) -> Requirements:
    checks = tuple(map(check_of, claims))
    return Requirements(bool(qualified), tuple(qualified), checks, rows_for(growth, rows))
