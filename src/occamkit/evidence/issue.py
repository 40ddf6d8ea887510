"""The one place where a certificate is made, and the bounds that it can use."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from occamkit.certificate import Certificate
from occamkit.evidence.basis import Basis, assumptions
from occamkit.evidence.budget import Budget
from occamkit.numerics.arrays import Floats, Ints, floats
from occamkit.theory.betting import Spread, mean_at_least
from occamkit.theory.certificates import binomial_bound, kl_bound
from occamkit.theory.sequential import Purse, ever_at_least, ever_at_most


class Bound(NamedTuple):
    """A theorem: from the total loss on so many units, and a budget, to a limit on the true one."""

    name: str
    upper: Callable[[ArrayLike, int | Ints, Budget], Floats]


def _binomial(totals: ArrayLike, count: int | Ints, budget: Budget) -> Floats:
    if planned := budget.ongoing:
        return ever_at_most(totals, count, planned, budget.sequential_nats)
    return binomial_bound(totals, count, budget.paid_bits, budget.delta)


def _kl(totals: ArrayLike, count: int | Ints, budget: Budget) -> Floats:
    # Each addition may have rounded down by one part in 2^53.
    totals = np.minimum(floats(totals) * (1 + count / 2**52), count)
    if planned := budget.ongoing:
        return ever_at_most(totals, count, planned, budget.sequential_nats)
    return kl_bound(totals, count, budget.paid_bits, budget.delta)


def by_betting(spread: Spread, budget: Budget) -> float:
    """The least that the true mean of some values can be, given their spread."""
    if planned := budget.ongoing:
        return ever_at_least([Purse(spread)], planned, float(budget.sequential_nats))
    return mean_at_least(spread, float(budget.nats))


SEQUENTIAL = "sequential"  # The name of any bound that holds at all numbers of rows at once.
BINOMIAL = Bound("binomial", _binomial)  # For losses of 0 or 1.
KL = Bound("kl", _kl)  # For losses anywhere between.


def issue(total: float, count: int, budget: Budget, *, bound: Bound, basis: Basis) -> Certificate:
    """Certify a classifier whose losses on ``count`` independent units add up to ``total``."""
    return Certificate(
        upper=float(bound.upper(total, count, budget)),
        delta=float(budget.delta),
        method=SEQUENTIAL if budget.ongoing else bound.name,
        rows=int(count),
        unit=basis.unit,
        error=float(total / count),
        fresh=basis.fresh,
        assumes=assumptions(basis, budget),
    )
