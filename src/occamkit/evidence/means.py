"""Which bound a candidate's mean loss gets.

Losses of 0 or 1 get the exact tail. Any others get the lesser of two bounds: one that takes each
loss for a coin flip, and one that bets on their spread.
"""

from functools import partial, reduce

import numpy as np
from numpy.typing import ArrayLike

from occamkit.evidence.budget import Budget
from occamkit.evidence.issue import BINOMIAL, KL, Bound, by_betting
from occamkit.evidence.sample import Sample
from occamkit.numerics.arrays import Floats, Ints, floats
from occamkit.theory.betting import Spread

_MOST_BETS = 50  # For the candidates in one table. The others keep the bound for coin flips.


def spreads(sample: Sample, columns: Ints) -> list[Spread]:
    """The spread of each of some candidates' losses."""
    blocks = (
        [Spread.of(floats(each), b.weights) for each in b.losses.T] for b in sample.blocks(columns)
    )
    return reduce(lambda before, more: list(map(Spread.plus, before, more)), blocks)


def betting(spread: Spread) -> Bound:
    return Bound("betting", partial(_lesser, spread))


def _lesser(spread: Spread, total: ArrayLike, count: int | Ints, budget: Budget) -> Floats:
    most, rest = budget.hedged()
    return np.minimum(KL.upper(total, count, most), 1 - by_betting(spread.turned(), rest))


def bound_for(sample: Sample, column: int) -> Bound:
    return BINOMIAL if sample.binary else betting(spreads(sample, np.array([column]))[0])


def by_totals(sample: Sample, budget: Budget) -> Floats:
    """Every candidate's bound from its total alone. The rule ``bound`` picks by these."""
    return (BINOMIAL if sample.binary else KL).upper(sample.totals, len(sample), budget)


def upper_bounds(sample: Sample, budget: Budget) -> Floats:
    """Every candidate's bound, from a budget with an entry for each. They hold together."""
    if sample.binary:
        return by_totals(sample, budget)
    upper = by_totals(sample, budget.hedged()[0])
    leaders = np.argsort(upper, kind="stable")[:_MOST_BETS]
    for j, spread in zip(leaders.tolist(), spreads(sample, leaders), strict=True):
        upper[j] = betting(spread).upper(sample.totals[j], len(sample), budget.of(j))
    return upper
