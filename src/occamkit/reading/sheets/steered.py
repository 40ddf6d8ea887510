"""The rows of a pick that follow its leaders. The rows that certify have no part in any of this."""

import numpy as np

from occamkit.numerics.arrays import Floats, Ints, floats
from occamkit.reading.classes import class_numbers
from occamkit.reading.sheets.matching import Matched, drawn_rows
from occamkit.reading.sheets.plan import LabelPlan
from occamkit.reading.sheets.pool import Pool
from occamkit.theory.steering import chances_to_differ, next_rows


def mistakes_on(matched: Matched) -> Floats:
    """Each candidate's, on the steered rows that have a label."""
    pool, rows = matched.pool, matched.steered
    truth = class_numbers(matched.labels(rows), pool.classes, pool.outcomes.options)
    is_wrong = (pool.answers[rows] != truth[:, None]) & (truth >= 0)[:, None]
    return floats(is_wrong.sum(axis=0))


def next_round(pool: Pool, plan: LabelPlan, steered: Ints, mistakes: Floats) -> Ints:
    """There is none once the budget is spent, or if all candidates agree on every row left."""
    assert plan.budget is not None
    assert plan.random is not None
    assert plan.batch is not None
    count = min(plan.batch, plan.budget - plan.random - len(steered))
    if count <= 0:
        return np.zeros(0, np.intp)
    is_taken = np.zeros(pool.outcomes.rows, bool)
    is_taken[drawn_rows(pool, plan)] = is_taken[steered] = True
    left = pool.by_id[~is_taken[pool.by_id]]
    rng = np.random.default_rng([plan.seed, int(plan.table, 16), len(steered)])
    chances = chances_to_differ(pool.alike[left], mistakes)
    return np.asarray(
        left[next_rows(chances, pool.patterns[left], pool.patterns[steered], count, rng)]
    )
