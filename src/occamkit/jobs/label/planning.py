"""The plan for a new sheet, and what its labels will be able to show.

A pick's sheet has four rounds. A page or a function has one for every ten rows, which steers a
little better.
"""

import math

import numpy as np

from occamkit.errors import OccamError, TableError, counted, quoted
from occamkit.evidence.budget import Budget
from occamkit.evidence.design import Design
from occamkit.evidence.few_labels import Differing
from occamkit.evidence.limits import upper_limits
from occamkit.evidence.measures import ACCURACY
from occamkit.evidence.sample import InMemory
from occamkit.evidence.table import Table
from occamkit.evidence.terms import terms
from occamkit.jobs.label.options import PlanOptions
from occamkit.reading.names import find
from occamkit.reading.sheets.entries import LABEL, MARK_FOR, Form
from occamkit.reading.sheets.marks import choices_of
from occamkit.reading.sheets.plan import LabelPlan
from occamkit.reading.sheets.pool import Pool
from occamkit.spelling import option

_FEWEST = 10  # Of the rows that certify.
_BATCH = 10
_ROUNDS_BY_HAND = 4  # Each round of a sheet is opened and saved again, so there are few.


def plan_for(pool: Pool, given: PlanOptions, *, by_hand: bool) -> LabelPlan:
    names, source, rows = pool.outcomes.names, pool.outcomes.source, pool.outcomes.rows
    old = new = None
    if given.old is not None and given.new is not None:
        old, new = (names[find(str(n), names, source, "candidate")] for n in (given.old, given.new))
        if old == new:
            raise OccamError(
                f"The old and the new candidate are the same, {quoted(old)}. Name two."
            )
    budget, seed = None if given.budget is None else int(given.budget), int(given.seed or 0)
    is_pick = old is None and not pool.is_judged
    if budget is None and (is_pick or pool.is_judged):
        is_guessed = pool.is_judged and pool.outcomes.options.cells is None
        other = f" If these cells are such answers, pass {option('cells', 'predictions')}."
        raise OccamError(
            f"Say how many rows you will {'mark' if pool.is_judged else 'label'}, as in "
            f"{option('budget', 200)}. Only a gate on predictions can do without."
            f"{other if is_guessed else ''}"
        )
    fewest = 2 * _FEWEST if is_pick else _FEWEST
    if budget is not None and budget < min(fewest, rows):
        raise OccamError(
            f"A budget of {counted(budget, 'row')} can show next to nothing. Give at least "
            f"{fewest}."
        )
    if not is_pick:
        kind = "judge" if pool.is_judged else "gate"
        return LabelPlan(kind=kind, table=pool.digest, seed=seed, budget=budget, old=old, new=new)  # type: ignore[arg-type]
    assert budget is not None
    has_choice = budget < rows and bool(pool.alike.any())
    random = math.ceil(budget / 2) if has_choice else budget
    batch = max(math.ceil((budget - random) / _ROUNDS_BY_HAND), _BATCH) if by_hand else _BATCH
    return LabelPlan(
        kind="pick", table=pool.digest, seed=seed, budget=budget, random=random, batch=batch
    )


def check_same(plan: LabelPlan, given: PlanOptions, source: str) -> None:
    for name in "budget", "seed", "old", "new":
        was, now = getattr(plan, name), getattr(given, name)
        if now is not None and str(now).casefold() != str(was).casefold():
            began = f"without {option(name)}" if was is None else f"with {option(name, was)}"
            raise TableError(
                f"{source} was begun {began}. A plan that changes after some labels are known "
                f"certifies nothing, so leave out {option(name)} to go on with it."
            )


def form_for(pool: Pool, plan: LabelPlan) -> Form:
    if pool.is_judged:
        return Form(plan, tuple(MARK_FOR + name for name in pool.outcomes.names), choices_of(pool))
    return Form(plan, (LABEL,), tuple(sorted(pool.classes)) if pool.has_few_classes else ())


def margin_if_equal(rows: int, differing: int, budget: int | None, delta: float) -> float:
    """The margin that a gate on independent rows passes, if each wins half of its labelled rows."""
    labelled = np.arange(differing if budget is None else min(budget, differing))
    losses = np.zeros((rows, 2), bool)
    losses[labelled, labelled % 2] = True
    design = Design(rows, labels=None if budget is None else Differing(differing, labelled))
    pair = terms(Table(InMemory(losses), design, right_or_wrong=True), ACCURACY, 0, against=1)
    return float(upper_limits(pair, Budget(delta))[0])
