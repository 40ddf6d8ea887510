"""How many rows a comparison of two candidates needs, before any exist."""

import math
from dataclasses import dataclass
from numbers import Real
from statistics import NormalDist
from typing import Any, ClassVar

from occamkit.errors import OccamError
from occamkit.evidence.budget import Budget
from occamkit.records import to_json
from occamkit.spelling import option
from occamkit.theory.exact_gain import least_gain
from occamkit.theory.paired import POWER


@dataclass(frozen=True)
class ComparisonPlan:
    """On ``rows`` rows, a candidate that is as good as the old one mostly passes the ``margin``.

    The two differ on the share ``differ`` of the rows, and it passes about four times in five.
    """

    format: ClassVar[str] = "occamkit.comparison-plan/1"

    rows: int
    margin: float
    differ: float
    tried: int
    delta: float

    def to_dict(self) -> dict[str, Any]:
        """The object that ``--json`` prints."""
        return {"format": self.format, **to_json(self)}


def plan_comparison(
    margin: float | None, rows: int | None, differ: float, tried: int, delta: float
) -> ComparisonPlan:
    """The rows for a margin, to within a percent, or the margin for some rows."""
    if not (isinstance(differ, Real) and 0 <= differ <= 1):
        raise OccamError(
            f"{option('differ')} is a share of the rows from 0 to 1, but is {differ!r}."
        )
    nats = float(Budget(delta).among(tried).nats)

    def allowed(rows: int) -> float:
        """The margin that passes a sample which is unluckier than four in five."""
        changed = math.ceil(differ * rows * (1 - 1e-14))
        wins = max(round((changed - NormalDist().inv_cdf(POWER) * math.sqrt(changed)) / 2), 0)
        return -least_gain(wins, changed - wins, rows, nats)

    if margin is None:
        assert rows is not None
        return ComparisonPlan(int(rows), allowed(rows), differ, tried, delta)
    short = 0
    enough = math.ceil(nats / margin + differ * 2 * nats / margin**2)
    while allowed(enough) >= margin:
        short, enough = enough, 2 * enough
    while enough - short > max(enough // 100, 1):
        middle = (short + enough) // 2
        short, enough = (short, middle) if allowed(middle) < margin else (middle, enough)
    return ComparisonPlan(enough, margin, differ, tried, delta)
