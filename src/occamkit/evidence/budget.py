"""The chance of failure, and every way in which it is divided."""

import math
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from occamkit.numerics.arrays import Bools, Floats, floats
from occamkit.numerics.special import LN2
from occamkit.theory.certificates import budget_nats
from occamkit.theory.sequential import AT_THE_PLAN

_HEDGE = 0.09


class Look(NamedTuple):
    """One of any number of looks at a table that grows: at these ``rows``, of those ``planned``."""

    rows: int
    planned: int


@dataclass(frozen=True)
class Budget:
    """The chance ``delta 2^-bits`` with which one statement may fail.

    ``delta`` is what a certificate reports. ``bits`` pay for the choice of the statement among
    others, and may have an entry per candidate. With a ``look``, it is the chance that the
    statement fails at this look or at any other.

    >>> Budget(0.06).among(8).shared(3)
    Budget(delta=0.02, bits=3.0)
    """

    delta: float
    bits: Floats | float = 0.0
    look: Look | None = field(default=None, repr=False)

    @classmethod
    def looking(cls, delta: float, rows: int, planned: int | None) -> "Budget":
        return cls(delta, look=None if planned is None else Look(rows, planned))

    def among(self, choices: int) -> "Budget":
        """For whichever of so many statements is made, having seen the rows."""
        return self.plus(math.log2(max(choices, 1)))

    def plus(self, bits: Floats | float) -> "Budget":
        """For a further choice, under a prior that gives it these bits."""
        return replace(self, bits=self.bits + bits)

    def shared(self, statements: int) -> "Budget":
        """For each of several statements that are reported together, each with its own delta."""
        return replace(self, delta=self.delta / statements)

    def part(self, share: float) -> "Budget":
        """For one of several bounds behind one statement, whose shares add up to 1 at most."""
        return self.plus(-math.log2(share))

    def hedged(self) -> tuple["Budget", "Budget"]:
        """For the lesser of two bounds. The first has 9% more nats, and the second all the rest.

        A margin is concave in the nats, so the first bound's grows by at most 9%.
        """
        extra = _HEDGE * budget_nats(self.bits, self.delta)
        return self.plus(extra / LN2), self.plus(-np.log2(-np.expm1(-extra)))

    def of(self, candidates: int | Bools) -> "Budget":
        """Only some candidates' entries."""
        return replace(self, bits=floats(self.bits)[candidates])

    @property
    def ongoing(self) -> int | None:
        """The planned rows, if this is a look at any other number. It is best met by betting."""
        return self.look.planned if self.look and self.look.rows != self.look.planned else None

    @property
    def paid_bits(self) -> Floats | float:
        """For a bound that holds at one number of rows. A prior over all numbers pays for that."""
        if self.look is None:
            return self.bits
        rows, planned = self.look
        mass = (1 - AT_THE_PLAN) * planned / (planned + rows) / (planned + rows + 1)
        return self.part(mass if self.ongoing else AT_THE_PLAN).bits

    @property
    def nats(self) -> Floats:
        return budget_nats(self.paid_bits, self.delta)

    @property
    def sequential_nats(self) -> Floats:
        """For a bound that holds at all numbers of rows at once, while the looks are ongoing."""
        return budget_nats(self.part(1 - AT_THE_PLAN).bits, self.delta)
