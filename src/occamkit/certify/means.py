"""Which bound a candidate's mean loss gets.

Losses of 0 or 1 get the exact tail. Any others get the lesser of two bounds: one that takes each
loss for a coin flip, and one that bets on their spread.
"""

from collections.abc import Sequence
from functools import partial, reduce

import numpy as np
from numpy.typing import ArrayLike

from occamkit.certify.budget import Budget
from occamkit.certify.issue import BINOMIAL, KL, Bound
from occamkit.certify.sample import InMemory, Sample
from occamkit.certify.slices import Slices
from occamkit.numerics.arrays import Floats, Ints, floats
from occamkit.theory.betting import Spread, mean_at_least
from occamkit.theory.strata import strata_bound

_MOST_BETS = 50  # For the candidates in one table. The others keep the bound for coin flips.
_MOST_SLICE_BETS = 200


def spreads(sample: Sample, columns: Ints) -> list[Spread]:
    """The spread of each of some candidates' losses."""
    blocks = (
        [Spread.of(floats(each), b.weights) for each in b.losses.T] for b in sample.blocks(columns)
    )
    return reduce(lambda before, more: list(map(Spread.plus, before, more)), blocks)


def betting(spread: Spread, coins: Bound = KL) -> Bound:
    return Bound("betting", partial(_lesser, spread, coins))


def _lesser(spread: Spread, coins: Bound, total: ArrayLike, count: int, budget: Budget) -> Floats:
    most, rest = budget.hedged()
    return np.minimum(
        coins.upper(total, count, most), 1 - mean_at_least(spread.turned(), float(rest.nats))
    )


def bound_for(sample: Sample, column: int) -> Bound:
    return BINOMIAL if sample.binary else betting(spreads(sample, np.array([column]))[0])


def by_totals(sample: Sample, budget: Budget) -> Floats:
    """Every candidate's bound from its total alone. The rule ``bound`` picks by these."""
    upper, counts = np.empty(len(sample.totals)), sample.counts
    for count in np.unique(counts).tolist():
        same = counts == count
        upper[same] = (BINOMIAL if sample.binary else KL).upper(
            sample.totals[same], count, budget.of(same)
        )
    return upper


def upper_bounds(sample: Sample, budget: Budget) -> Floats:
    """Every candidate's bound, from a budget with an entry for each. They hold together."""
    if sample.binary:
        return by_totals(sample, budget)
    upper = by_totals(sample, budget.hedged()[0])
    leaders = np.argsort(upper, kind="stable")[:_MOST_BETS]
    for j, spread in zip(leaders.tolist(), spreads(sample, leaders), strict=True):
        upper[j] = betting(spread).upper(sample.totals[j], len(sample), budget.of(j))
    return upper


def interval(sample: Sample, column: int, budget: Budget, slices: Slices | None = None) -> Floats:
    """The least and the most that a true mean loss can be. Each limit has the whole budget.

    With ``slices``, it is the mean over those.
    """
    if slices is None and sample.binary:
        return _both_ways(BINOMIAL, sample.totals[column], len(sample), budget)
    coins, weighed = KL, sample
    if slices is not None:
        coins, weighed = Bound("strata", partial(_strata, slices.sizes)), slices.balanced
    total, count = weighed.totals[column], len(sample)
    if sample.binary:
        return _both_ways(coins, total, count, budget)
    (spread,) = spreads(weighed, np.array([column]))
    low = 1 - betting(spread.turned(), coins).upper(count - total, count, budget)
    return floats([low, betting(spread, coins).upper(total, count, budget)])


def intervals(parts: Sequence[InMemory], budget: Budget) -> Floats:
    """The same for each of several samples of one candidate, with the budget shared among them."""
    budget = budget.among(len(parts))
    if not parts[0].binary and len(parts) <= _MOST_SLICE_BETS:
        return floats([interval(part, 0, budget) for part in parts])
    totals, sizes = floats([part.totals[0] for part in parts]), np.array([*map(len, parts)])
    found = np.empty((len(parts), 2))
    for size in np.unique(sizes).tolist():
        bound = BINOMIAL if parts[0].binary else KL
        found[sizes == size] = _both_ways(bound, totals[sizes == size], size, budget).T
    return found


def _both_ways(bound: Bound, total: ArrayLike, count: int, budget: Budget) -> Floats:
    gained, lost = bound.upper(np.stack([count - floats(total), floats(total)]), count, budget)
    return floats([1 - gained, lost])


def _strata(sizes: Ints, totals: ArrayLike, count: int, budget: Budget) -> Floats:
    means = np.minimum(floats(totals) / count * (1 + count / 2**52), 1)  # For the sum's rounding.
    return floats([strata_bound(mean, sizes, float(budget.nats)) for mean in means.flat]).reshape(
        means.shape
    )
