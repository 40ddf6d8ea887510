"""Whether missing results decide the winner, or whether it meets its requirements."""

from collections.abc import Iterator

from occamkit.errors import quoted
from occamkit.evidence.exam import Exam
from occamkit.jobs.common.gaps import better_elsewhere, gaps_decide, gaps_of, mostly_missing
from occamkit.jobs.select.certifying import SameRows
from occamkit.jobs.select.picking import by_measure
from occamkit.notes import Note
from occamkit.numerics.arrays import Floats
from occamkit.theory.rules import Profile


def decided_by_gaps(
    rows: SameRows, profile: Profile, winner: int, exam: Exam | None, costs: Floats | None
) -> Iterator[Note]:
    gauge, options, table = rows.gauge, rows.options, rows.gauge.table
    if not table.has_gaps:
        return
    yield from mostly_missing(table, gauge.sample)
    counted = gauge.counted(options.goal)
    if exam is None and counted is not None:
        yield from better_elsewhere(table, counted.weighed, winner)
        return
    # Such a pick is no contest row by row. So it is made again, as if every gap were right.
    hoped = rows.exam(options.requirements(table.options.units), at_best=True)
    shares = gauge.shares(options.goal, at_best=True)
    losses = {"bound": shares.upper(rows.each), "erm": shares.observed}
    rival, gaps = (
        by_measure(losses, profile, hoped, costs, options.rule).winner,
        gaps_of(gauge.sample),
    )
    if exam is not None and hoped is not None and not hoped.qualified.any():
        return
    if exam is not None and not exam.qualified.any():
        yield gaps_decide(
            table, table.names[rival], gaps[rival], "They decide whether it qualifies."
        )
    elif rival != winner and gaps[rival]:
        effect = f"They decide whether it beats {quoted(table.names[winner])}."
        yield gaps_decide(table, table.names[rival], gaps[rival], effect)
