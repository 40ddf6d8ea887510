"""The chance of failure, and every way in which it is divided."""

import math
from dataclasses import dataclass, replace

import numpy as np

from occamkit.numerics.arrays import Bools, Floats, Ints, floats
from occamkit.numerics.special import LN2
from occamkit.theory.certificates import budget_nats
from occamkit.theory.sequential import AT_THE_PLAN

_HEDGE = 0.09
_FIRST_FEW = 4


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

    @property
    def nats(self) -> Floats:
        return budget_nats(self.bits, self.delta)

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

    def in_turn(self, place: int) -> "Budget":
        """For one of an endless row of statements, counted from 0, such as slices that appear."""
        return self.part(_FIRST_FEW / (_FIRST_FEW + place) / (_FIRST_FEW + place + 1))

    def hedged(self) -> tuple["Budget", "Budget"]:
        """For the lesser of two bounds. The first has 9% more nats, and the second all the rest.

        A margin is concave in the nats, so the first bound's grows by at most 9%.
        """
        extra = _HEDGE * self.nats
        return self.plus(extra / LN2), self.plus(-np.log2(-np.expm1(-extra)))

    def at_look(self, units: int, planned: int) -> "Budget":
        """For a bound that holds at one size of a growing table. A prior over all sizes pays."""
        if units == planned:
            return self.part(AT_THE_PLAN)
        return self.off_the_plan().part(planned / (planned + units) / (planned + units + 1))

    def off_the_plan(self) -> "Budget":
        """For all the looks at other sizes than the planned one, together."""
        return self.part(1 - AT_THE_PLAN)

    def of(self, candidates: int | slice | Bools | Ints) -> "Budget":
        """Only some candidates' entries."""
        return replace(self, bits=floats(self.bits)[candidates]) if np.ndim(self.bits) else self
