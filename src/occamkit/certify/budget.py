"""The chance of failure, and every way in which it is divided."""

import math
from dataclasses import dataclass

import numpy as np

from occamkit.numerics.arrays import Bools, Floats, floats
from occamkit.numerics.special import LN2
from occamkit.theory.certificates import budget_nats

_HEDGE = 0.09


@dataclass(frozen=True)
class Budget:
    """The chance ``delta 2^-bits`` with which one statement may fail.

    ``delta`` is what a certificate reports. ``bits`` pay for the choice of the statement among
    others, and may have an entry per candidate.

    >>> Budget(0.06).among(8).shared(3)
    Budget(delta=0.02, bits=3.0)
    """

    delta: float
    bits: Floats | float = 0.0

    def among(self, choices: int) -> "Budget":
        """For whichever of so many statements is made, having seen the rows."""
        return self.plus(math.log2(max(choices, 1)))

    def plus(self, bits: Floats | float) -> "Budget":
        """For a further choice, under a prior that gives it these bits."""
        return Budget(self.delta, self.bits + bits)

    def shared(self, statements: int) -> "Budget":
        """For each of several statements that are reported together, each with its own delta."""
        return Budget(self.delta / statements, self.bits)

    def hedged(self) -> tuple["Budget", "Budget"]:
        """For the lesser of two bounds. The first has 9% more nats, and the second all the rest.

        A margin is concave in the nats, so the first bound's grows by at most 9%.
        """
        extra = _HEDGE * self.nats
        return self.plus(extra / LN2), self.plus(-np.log2(-np.expm1(-extra)))

    def of(self, candidates: int | Bools) -> "Budget":
        """Only some candidates' entries."""
        return Budget(self.delta, floats(self.bits)[candidates])

    @property
    def nats(self) -> Floats:
        return budget_nats(self.bits, self.delta)
