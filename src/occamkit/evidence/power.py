"""About how many more units would settle an open question. These are estimates, and no limits."""

import math

import numpy as np

from occamkit.evidence.budget import Budget
from occamkit.evidence.histogram import for_bettors
from occamkit.evidence.limits import at_this_look, theorem_for, upper_limits
from occamkit.evidence.terms import Terms
from occamkit.theory.betting import WeightedCounts
from occamkit.theory.paired import rows_for_power

_FOR_POWER = 1.8  # The rows at which a test passes four times in five, over those for half.
_ROUNDING = 1e-12


def growth(pairs: Terms, beyond: float, budget: Budget) -> float | None:
    """About how many times these units would show every gain to exceed ``beyond``, if any."""
    if not all(each.units.all() for each in pairs.sides()):
        return None  # More rows like these would leave the same strata empty.
    theorem = theorem_for(pairs)
    if theorem.leads is None or not pairs.losses.measure.is_mean:
        return _by_margins(pairs, beyond, budget)
    nats = float(at_this_look(pairs, budget).nats)
    is_exact = theorem.name in ("exact", "dirichlet")
    each = [_by_moments(sample, beyond, nats, is_exact) for sample in for_bettors(pairs)]
    return max(filter(None, each)) if all(each) else None


def _by_margins(pairs: Terms, beyond: float, budget: Budget) -> float | None:
    """A margin falls with the root of the units."""
    gains, least = -pairs.observed(), -upper_limits(pairs, budget)
    if (gains <= beyond + _ROUNDING).any():
        return None
    return float(_FOR_POWER * (((gains - least) / (gains - beyond)) ** 2).max())


def _by_moments(sample: WeightedCounts, beyond: float, nats: float, is_exact: bool) -> float | None:
    excess, mass = 2 * sample.values - 1 - beyond, sample.counts * sample.weights
    mean, square = (float(np.average(excess**power, weights=mass)) for power in (1, 2))
    needed = rows_for_power(mean, square, nats, exact=is_exact)
    return None if needed is None else needed * sample.size / float(mass.sum()) ** 2


def rows_for(times: float | None, rows: int) -> int | None:
    """The rows in all that so much growth comes to. An open question needs at least one more."""
    return None if times is None else max(math.ceil(times * rows), rows + 1)
