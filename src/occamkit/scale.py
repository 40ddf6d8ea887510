"""The units in which people state their scores. Inside, a score is a loss from 0 to 1."""

import math
from dataclasses import dataclass
from typing import Any

from occamkit.errors import TableError, quoted
from occamkit.spelling import option


@dataclass(frozen=True)
class Scale:
    """The worst and the best score. The best is the lower one where the cells are losses."""

    worst: float = 0.0
    best: float = 1.0

    @classmethod
    def parse(cls, given: Any, rising: bool = True) -> "Scale":
        """From text such as ``1:5``, or from a pair of numbers."""
        try:
            low, high = map(float, given.split(":") if isinstance(given, str) else given)
        except (TypeError, ValueError, OverflowError):
            low = high = math.nan
        if not (-1e100 < low < high < 1e100 and high - low > 1e-9 * max(-low, high)):
            raise TableError(
                f"{option('scale')} is the lowest and the highest score, as in "
                f"{option('scale', '1:5')}, but is {quoted(given)}."
            )
        return cls(low, high) if rising else cls(high, low)

    @property
    def span(self) -> float:
        return abs(self.best - self.worst)

    def score(self, loss: float) -> float:
        """The score that a loss stands for.

        >>> Scale(1, 5).score(0.25)
        4.0
        """
        return float(self.best + loss * (self.worst - self.best))

    def __str__(self) -> str:
        return f"{min(self.worst, self.best):.10g} to {max(self.worst, self.best):.10g}"
