"""Scores and gains in the user's own units. Limits are rounded outward."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Decimal

from occamkit.evidence.measures import measure_named
from occamkit.scale import Scale

UP, DOWN = ROUND_CEILING, ROUND_FLOOR


@dataclass(frozen=True)
class Units:
    """A scale's units. Without one, scores are percentages and gains are points.

    ``measure`` is the name of what is scored, and ``positive`` the class that it may be about.
    """

    scale: Scale | None
    measure: str = "accuracy"
    positive: str | None = None

    @property
    def noun(self) -> str:
        return "mean score" if self.scale else measure_named(self.measure).noun

    @property
    def heading(self) -> str:
        return self.noun[0].upper() + self.noun[1:]

    def subject(self, show: Callable[[str], str]) -> str:
        """The noun, with its class if it is about one."""
        if self.positive is None or not measure_named(self.measure).of_one_class:
            return self.noun
        return f"{self.noun} for the class '{show(self.positive)}'"

    @property
    def points(self) -> str:
        return "" if self.scale else " points"

    @property
    def rising(self) -> bool:
        """Whether a higher score is a better one."""
        return self.scale is None or self.scale.best > self.scale.worst

    def number(self, value: float, rounding: str = ROUND_HALF_EVEN, sign: str = "-") -> str:
        """To about a ten-thousandth of the scale.

        >>> Units(None).number(-0.00912, DOWN), Units(Scale(1, 5)).number(3.05999, DOWN)
        ('-0.92', '3.059')
        """
        exact = Decimal(repr(float(value))).scaleb(0 if self.scale else 2)
        last = math.floor(math.log10(self.scale.span)) - 3 if self.scale else -2
        return f"{exact.quantize(Decimal(1).scaleb(last), rounding) + 0:{sign}f}"

    def score(self, value: float | None, rounding: str = ROUND_HALF_EVEN) -> str:
        if value is None:
            return "none"
        return self.number(value, rounding) + ("" if self.scale else "%")

    def gain(self, value: float, rounding: str = ROUND_HALF_EVEN) -> str:
        return self.number(value, rounding, "+")

    def amount(self, value: float, rounding: str = ROUND_HALF_EVEN) -> str:
        return self.number(value, rounding) + self.points

    def stated(self, value: float) -> str:
        """An amount that the user gave, as it is."""
        shown = f"{value * (1 if self.scale else 100):.10g}"
        return shown + (" point" if shown == "1" and not self.scale else self.points)

    def of_loss(self, loss: float) -> str:
        return self.score((self.scale or Scale()).score(loss))

    def limit(self, loss: float) -> str:
        """The score that an upper bound on the loss certifies."""
        return self.score((self.scale or Scale()).score(loss), DOWN if self.rising else UP)

    def worst(self, at_least: float, at_most: float) -> str:
        """The limit on a score's bad side."""
        return self.score(at_least, DOWN) if self.rising else self.score(at_most, UP)

    def limits(self, at_least: float | None, at_most: float | None) -> tuple[str, str]:
        """The limit on the bad side, then the other. One that is not known is left empty."""
        low = "" if at_least is None else self.score(at_least, DOWN)
        high = "" if at_most is None else self.score(at_most, UP)
        return (low, high) if self.rising else (high, low)

    @property
    def sides(self) -> tuple[str, str]:
        return ("At least", "At most") if self.rising else ("At most", "At least")

    @property
    def side(self) -> str:
        return "at least" if self.rising else "at most"
