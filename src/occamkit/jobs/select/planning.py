"""How many rows to label, before any exist."""

import math
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np

from occamkit.errors import OccamError
from occamkit.jobs.select.paired_plan import ComparisonPlan, plan_comparison
from occamkit.numerics.inversion import invert_binomial
from occamkit.records import to_json
from occamkit.spelling import option
from occamkit.theory.certificates import binomial_bound, budget_nats, check_delta
from occamkit.theory.priors import parse_count

_LEAST_MARGIN = 1e-4
_MOST_ROWS = 10**10


@dataclass(frozen=True)
class Plan:
    """On ``rows`` rows, a winner that errs at the rate ``error`` is certified at most ``upper``."""

    format: ClassVar[str] = "occamkit.plan/1"

    rows: int
    upper: float
    margin: float
    error: float
    tried: int
    delta: float

    def to_dict(self) -> dict[str, Any]:
        """The object that ``--json`` prints."""
        return {"format": self.format, **to_json(self)}


def plan(
    margin: float | None = None,
    *,
    error: float = 0.5,
    tried: float | str = 1,
    delta: float = 0.05,
    rows: int | None = None,
    differ: float | None = None,
) -> "Plan | ComparisonPlan":
    """The fewest rows whose certificate lies within ``margin`` of an expected ``error``.

    The expected number of mistakes is rounded up. An error near one half needs the most rows. Given
    ``rows`` in place of a margin, it finds the margin that they allow.

    With ``differ``, it plans a comparison of two candidates that differ on that share of the rows.
    If the new one is truly as good, it then passes four times in five.

    >>> plan(0.02, error=0.1, tried=100).rows
    2780
    """
    check_delta(delta)
    if (margin is None) == (rows is None):
        raise OccamError(f"Give either {option('margin')} or {option('rows')}.")
    if rows is not None and not (isinstance(rows, Integral) and 1 <= rows <= _MOST_ROWS):
        raise OccamError(f"{option('rows')} is a whole number from 1 to 1e10, but is {rows!r}.")
    size = parse_count(tried, option("tried"), 1000)
    if size < 1:
        raise OccamError(f"{option('tried')} must be at least 1, but is {tried}.")
    if differ is not None:
        _check_margin(margin, 1)
        return plan_comparison(margin, rows, differ, size, delta)
    if not (isinstance(error, Real) and 0 <= error < 1):
        raise OccamError(f"The error must be at least 0 and below 1, but is {error!r}.")
    _check_margin(margin, 1 - error)
    if margin is not None:
        return _rows_for(margin, error, size, delta)
    assert rows is not None
    upper = float(
        binomial_bound(math.ceil(error * rows * (1 - 1e-14)), rows, math.log2(size), delta)
    )
    return Plan(int(rows), upper, upper - error, error, size, delta)


def _check_margin(margin: float | None, most: float) -> None:
    if margin is not None and not (isinstance(margin, Real) and _LEAST_MARGIN <= margin < most):
        raise OccamError(
            f"The margin must be at least {_LEAST_MARGIN:g} and below {most:g}, but is {margin!r}. "
            "For 2 points, write 0.02."
        )


def _rows_for(margin: float, error: float, size: int, delta: float) -> Plan:
    bits = math.log2(size)
    wanted = error + margin

    # With fractional mistakes the bound falls steadily, and Hoeffding's size is surely enough.
    short = 0
    enough = math.ceil(float(budget_nats(bits, delta)) / (2 * margin**2))
    while enough - short > 1:
        rows = (short + enough) // 2
        fits = binomial_bound(error * rows, rows, bits, delta) <= wanted
        short, enough = (short, rows) if fits else (rows, enough)
    # Whole mistakes make it jagged, so the answer may lie a little further on.
    while True:
        sizes = np.arange(enough, enough + 1000)
        uppers = invert_binomial(
            np.ceil(error * sizes * (1 - 1e-14)), sizes, budget_nats(bits, delta)
        )
        if (uppers <= wanted).any():
            first = int((uppers <= wanted).argmax())
            return Plan(int(sizes[first]), float(uppers[first]), margin, error, size, delta)
        enough += len(sizes)
