"""What a sheet asks for, in sentences."""

from collections.abc import Iterator

from occamkit.errors import counted, listed
from occamkit.jobs.label.labelling import Labelling
from occamkit.jobs.label.planning import margin_if_equal
from occamkit.notes import mends
from occamkit.reading.sheets.entries import CANNOT_TELL
from occamkit.report.units import UP, Units
from occamkit.spelling import option

_FEW = 150  # A budget to suggest, where labelling all that differ takes over twice as many.


def forecast(job: Labelling) -> Iterator[str]:
    """Before the first label: how many it takes, and what they can show."""
    pool, plan, most = job.session.pool, job.session.form.plan, job.session.count().all
    rows = pool.outcomes.rows
    yield from (note.wording for note in mends(pool.outcomes.notes))
    if plan.kind == "judge":
        yield f"People mark {most:,} random rows of {rows:,}, for {listed(pool.outcomes.names)}."
    elif plan.kind == "pick" and len(pool.outcomes.names) == 1:
        yield f"This takes at most {most:,} labels, to certify one candidate on {rows:,} rows."
    elif plan.kind == "pick":
        candidates = counted(len(pool.outcomes.names), "candidate")
        yield f"This takes at most {most:,} labels, to pick among {candidates} on {rows:,} rows."
    else:
        yield from _of_a_gate(job)
    if pool.outcomes.has_gaps and not pool.is_judged:
        gaps = counted(int((pool.answers < 0).any(axis=1).sum()), "row")
        yield (
            f"An answer is missing on {gaps}. To leave such rows out, begin a new sheet with "
            f"{option('gaps', 'skip')} before you label any."
        )
    if most:
        shown = listed(list(job.session.shown), most=8) if job.session.shown else "only the ids"
        yield f"Whoever labels will see {shown}. A new sheet with {option('show')} can show others."


def _of_a_gate(job: Labelling) -> Iterator[str]:
    pool, budget = job.session.pool, job.session.form.plan.budget
    rows, differing = pool.outcomes.rows, int(pool.differing().sum())
    if not differing:
        yield f"The two give the same answer on all {counted(rows, 'row')}, so none needs a label."
        return
    takes = counted(job.session.count().all, "label")
    yield f"The two differ on {differing:,} of {counted(rows, 'row')}. This takes {takes}."
    if pool.outcomes.groups is not None or pool.outcomes.slices is not None:
        return

    def margin(budget: int | None) -> str:
        return Units(None).amount(margin_if_equal(rows, differing, budget, job.options.delta), UP)

    yield f"If they do equally well on those, that shows a margin of {margin(budget)}."
    if budget is None and differing > 2 * _FEW:
        yield f"A new sheet with {option('budget', _FEW)} would show {margin(_FEW)}."


def request(job: Labelling, sheet: str, waiting: int) -> str:
    done, most = job.session.count()
    what = "the marks" if job.session.pool.is_judged else "the label"
    so_far = f" {done:,} of at most {most:,} are done." if done else ""
    return (
        f"Fill in {what} of {counted(waiting, 'row')} in {sheet}, and run this again.{so_far} "
        f"Where you cannot tell, write {CANNOT_TELL}, which counts against the claim."
    )
