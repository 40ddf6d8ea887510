"""Whether missing results decide the winner, or whether it meets its requirements."""

from collections.abc import Iterator

from occamkit.errors import quoted
from occamkit.evidence.limits import upper_limits
from occamkit.evidence.qualifying import RequirementLimits
from occamkit.evidence.terms import terms
from occamkit.jobs.common.gaps import better_elsewhere, gaps_decide, gaps_of, mostly_missing
from occamkit.jobs.select.certifying import SameRows
from occamkit.jobs.select.picking import by_measure
from occamkit.notes import Note
from occamkit.numerics.arrays import Floats
from occamkit.theory.rules import Profile


def decided_by_gaps(
    rows: SameRows,
    profile: Profile,
    winner: int,
    required: RequirementLimits | None,
    costs: Floats | None,
) -> Iterator[Note]:
    job, options, info = rows.job, rows.options, rows.job.info
    if not info.has_gaps:
        return
    yield from mostly_missing(info, job.table.rows)
    goal = terms(job.table, options.goal)
    is_row_by_row = options.goal.is_mean and goal.losses.prevalence is None and goal.units.all()
    if required is None and is_row_by_row:
        yield from better_elsewhere(job, options.goal, winner)
        return
    # Any other pick is made again, as if every gap were right.
    hoped = rows.required(options.requirements(info.options.units), at_best=True)
    at_best = goal.at_best().detailed_for()
    losses = {"bound": upper_limits(at_best, rows.each), "erm": at_best.observed()}
    rival = by_measure(losses, profile, hoped, costs, options.rule).winner
    name, gaps = info.names[rival], gaps_of(job.table.rows)[rival]
    if hoped is not None and not hoped.qualified.any():
        return
    if required is not None and not required.qualified.any():
        yield gaps_decide(info, name, gaps, "They decide whether it qualifies.")
    elif rival != winner and gaps:
        effect = f"They decide whether it beats {quoted(info.names[winner])}."
        yield gaps_decide(info, name, gaps, effect)
