"""Evidence that a mean loss has risen above a limit, at some time that is not known.

A bettor who starts at unit ``k`` multiplies their wealth by ``1 + s(x/limit - 1)`` on each loss
``x``. The starts have a prior, and the stakes ``s`` are mixed evenly. While each expected loss,
given the past, is within the limit, all the wealth is a supermartingale that starts at 1. By
Ville's inequality it ever reaches ``1/delta`` with a chance of at most ``delta``.

Those who start after unit ``t`` have the mass ``ln(100)/ln(100 + t)``, which counts as wealth until
they do. The stakes are 0.01, 0.02, 0.04, ..., 0.64. Several requirements share delta, and the
``k``-th slice to appear has ``4/((k + 3)(k + 4))`` of it. Wealth rises with every loss, so taking
an unknown loss as 0 rings only if the finished log would.
"""

import math
from typing import NamedTuple

import numpy as np

from occamkit.numerics.arrays import Floats, Ints, floats

STAKES = 0.01 * 2.0 ** np.arange(7)
_EARLY = 100
_LEAST_LIMIT = 1e-12  # Raising a limit only makes an alarm rarer.
_AT_ONCE = 2**13
_ROUNDING = 1e-6  # In nats: far more than the sums can gain.


class Rang(NamedTuple):
    """The row ``at`` which the evidence sufficed, and the one ``since`` which most was won."""

    at: int
    since: int


def yet_to_start(units: Floats) -> Floats:
    """The prior mass of the bettors who start after so many units."""
    return floats(math.log(_EARLY) / np.log(_EARLY + units))


class Bettors:
    """All starts at all stakes, in a few numbers for each stake. They ring once, at ``nats``."""

    def __init__(self, limit: float, nats: float) -> None:
        self.limit, self.nats = max(limit, _LEAST_LIMIT), nats
        self.units = 0
        self.rang: Rang | None = None
        self._log_wealth = np.full(len(STAKES), -np.inf)
        self._log_richest = np.full(len(STAKES), -np.inf)  # Of a single start.
        self._richest_since = np.zeros(len(STAKES), np.int64)

    @property
    def rows_of_note(self) -> list[int]:
        """The only rows so far that its alarm names, or may come to name."""
        return [*self.rang] if self.rang else self._richest_since.tolist()

    def bet(self, losses: Floats, first_rows: Ints, last_rows: Ints) -> Floats:
        """The log of all the wealth after each of some further units. NaN is no bet."""
        runs = (slice(start, start + _AT_ONCE) for start in range(0, len(losses), _AT_ONCE))
        found = [self._bet(losses[some], first_rows[some], last_rows[some]) for some in runs]
        return np.concatenate([np.zeros(0), *found])

    def _bet(self, losses: Floats, first_rows: Ints, last_rows: Ints) -> Floats:
        waiting = yet_to_start(floats(self.units + np.arange(len(losses) + 1)))
        steps = np.log1p(STAKES[:, None] * np.nan_to_num(losses / self.limit - 1))
        growth = steps.cumsum(axis=1)
        # Each new bettor's mass, as the wealth before these units that would grow to the same.
        entering = np.log(-np.diff(waiting)) - (growth - steps)
        entered = np.logaddexp.accumulate(np.column_stack([self._log_wealth, entering]), axis=1)
        log_wealth = growth + entered[:, 1:]
        most = np.maximum(log_wealth.max(axis=0), 0)
        mixed = np.exp(np.maximum(log_wealth - most, -60)).mean(axis=0)
        total = most + np.log(mixed + waiting[1:] * np.exp(-np.minimum(most, 60)))
        if self.rang is None:
            rings = total >= self.nats + _ROUNDING
            end = int(rings.argmax()) if rings.any() else len(losses) - 1
            self._follow_richest(entering[:, : end + 1], growth[:, end], first_rows)
            if rings.any():
                since = self._richest_since[log_wealth[:, end].argmax()]
                self.rang = Rang(int(last_rows[end]), int(since))
        self._log_wealth = log_wealth[:, -1].copy()
        self.units += len(losses)
        return floats(total)

    def _follow_richest(self, entering: Floats, growth: Floats, first_rows: Ints) -> None:
        best = entering.max(axis=1)
        newest = first_rows[entering.argmax(axis=1)]
        self._richest_since = np.where(best > self._log_richest, newest, self._richest_since)
        self._log_richest = np.maximum(best, self._log_richest) + growth
