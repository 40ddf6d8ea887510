"""Whether missing results decide a verdict, or could let a change that crashes through."""

from collections.abc import Iterator

import numpy as np

from occamkit.errors import quoted
from occamkit.evidence.budget import Budget
from occamkit.evidence.limits import lower_limits, worst_limit
from occamkit.evidence.terms import Terms, terms
from occamkit.jobs.common.gaps import MISSING_DECIDES, gaps_decide
from occamkit.jobs.common.tables import JobTable
from occamkit.jobs.compare.changes import rows_that_count
from occamkit.jobs.compare.options import CompareOptions
from occamkit.notes import Note
from occamkit.numerics.arrays import Floats
from occamkit.spelling import option

_MANY_GAPS = 0.05


def decided_by_gaps(
    job: JobTable, old: int, new: int, options: CompareOptions, margin: float
) -> Iterator[Note]:
    """For a verdict that is undecided. Any other holds whatever the missing results are."""
    if not job.info.has_gaps:
        return
    gaps = np.zeros(2)
    rows = 0
    for block, _ in rows_that_count(job.table, options.goal, old, new):
        rows += len(block)
        gaps += 0 if block.unknown is None else np.count_nonzero(block.unknown, axis=0)
    pair = terms(job.table, options.goal, new, old)
    budget = Budget(options.delta)
    gates = pair.by_slice() if options.each else pair
    if options.fail_on == "worse" and (
        gaps.sum() >= _MANY_GAPS * rows or _is_worse(pair, budget) or _is_worse(gates, budget)
    ):
        effect = "They could hide that the new candidate is worse."
    elif any(
        worst_limit(gates.with_gaps(reading), budget) < margin
        or _is_worse(pair.with_gaps(reading), budget)
        for reading in ("wrong", "skip")
    ):
        effect = "What they mean decides the verdict."
    else:
        return
    yield _gaps_decide(job, old, new, gaps, effect)


def _gaps_decide(job: JobTable, old: int, new: int, gaps: Floats, effect: str) -> Note:
    """``gaps`` counts the old one's and the new one's."""
    most, fewer = (old, new) if gaps[0] > gaps[1] else (new, old)
    if gaps.min():
        effect = f"{quoted(job.info.names[fewer])} has none on {gaps.min():,.0f}. {effect}"
    return gaps_decide(job.info, job.info.names[most], gaps.max(), effect)


def may_exceed_the_cap(
    job: JobTable, old: int, new: int, options: CompareOptions
) -> Iterator[Note]:
    """A row without a result is not counted as broken, so a crash could slip under the cap."""
    at_worst, gaps = 0, np.zeros(2)
    for block, _ in rows_that_count(job.table, options.goal, old, new):
        at_worst += int(np.count_nonzero(block.losses[:, 1] > block.at_best()[:, 0] + 1e-12))
        gaps += 0 if block.unknown is None else np.count_nonzero(block.unknown, axis=0)
    if options.most_broken is not None and at_worst > options.most_broken:
        effect = f"They decide whether more rows are broken than {option('most_broken')} allows."
        if job.info.has_gaps:
            yield _gaps_decide(job, old, new, gaps, effect)
        else:
            said = f"The outcome of some rows is not known. {effect} Give those their labels."
            yield Note(MISSING_DECIDES, said, serious=True)


def _is_worse(pairs: Terms, budget: Budget) -> bool:
    """Whether the new one is shown to be, with the missing results filled in as they are here."""
    return bool((lower_limits(pairs, budget, as_filled=True) > 0).any())


def skipped_failures(name: str) -> Note:
    """Where a change passes only because the rows on which it has no result were left out."""
    return Note(
        MISSING_DECIDES,
        f"{quoted(name)} lacks some results, and is worse if those are its "
        f"own failures. So {option('fail_on', 'worse')} cannot pass it without them. If they are, "
        f"pass {option('gaps', 'wrong')}. If they are not, as when a judge was down, also pass "
        f"{option('accept', MISSING_DECIDES)}.",
        serious=True,
    )
