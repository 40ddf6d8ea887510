"""What is certified: a level, a gain, a requirement or a best. That is all that a report needs.

Their figures are losses from 0 to 1, or differences of such. The scope has the user's own units.
"""

import math
from dataclasses import dataclass

from occamkit.certificate import Certificate
from occamkit.evidence.basis import Basis, assumptions
from occamkit.evidence.limits import Limits
from occamkit.evidence.measures import ACCURACY, Measure
from occamkit.evidence.requirements import Requirement
from occamkit.scale import Scale


@dataclass(frozen=True)
class Scope:
    """What a claim is about: a measure, perhaps of a ``positive`` class, as a mean over units.

    It may be a mean over so many ``slices``, which may be ``folds``, or over so many ``runs``. It
    may hold only at a ``prevalence``, or on rows like those of a ``period``. Where a judge
    marked the rows, it may be about the marks that would be given ``by_people``.
    """

    measure: Measure = ACCURACY
    positive: str | None = None
    scale: Scale | None = None
    unit: str = "row"
    slices: int = 0
    folds: bool = False
    runs: int | None = None
    prevalence: float | None = None
    period: tuple[str, str] | None = None
    by_people: bool = False


@dataclass(frozen=True)
class Level:
    """One candidate's true loss lies between two limits, each of which fails with ``delta``.

    Nothing is ``observed`` if none of the table's ``units`` counts.
    """

    scope: Scope
    observed: float | None
    lower: float
    upper: float
    delta: float
    units: int

    @classmethod
    def of(cls, limits: Limits, scope: Scope, units: int) -> "Level":
        observed, lower, upper = (float(each[0]) for each in limits[:3])
        seen = None if math.isnan(observed) else observed
        return cls(scope, seen, lower, upper, limits.delta, units)

    @classmethod
    def certified_by(cls, certificate: Certificate, scope: Scope) -> "Level":
        error, upper = certificate.error, certificate.upper
        return cls(scope, error, 0.0, upper, certificate.delta, certificate.rows)


@dataclass(frozen=True)
class Gain:
    """By how much a candidate's true loss is below that of the one that it is set ``against``.

    Nothing is ``observed`` if no row counts for one of the two. ``rows_needed`` estimates the rows
    in all that would settle an open question.
    """

    scope: Scope
    against: str
    observed: float | None
    at_least: float
    at_most: float
    delta: float
    rows_needed: int | None = None

    @classmethod
    def of(cls, limits: Limits, scope: Scope, against: str) -> "Gain":
        observed, at_most, at_least = (0.0 - float(each[0]) for each in limits[:3])
        seen = None if math.isnan(observed) else observed
        return cls(scope, against, seen, at_least, at_most, limits.delta)


@dataclass(frozen=True)
class Qualification:
    """Whether a candidate is certified to meet a requirement, and the ``upper`` limit on its loss.

    For a requirement on each slice, the figures are those of the worst ``slice``.
    """

    scope: Scope
    wanted: Requirement
    met: bool
    observed: float | None
    upper: float
    slice: str | None = None


@dataclass(frozen=True)
class Best:
    """The truly best of so many ``candidates`` is among the ``contenders``.

    The ``winner`` may also be certified to be ``within`` so much of it.
    """

    scope: Scope
    winner: str
    contenders: tuple[str, ...]
    candidates: int
    within: float | None = None


@dataclass(frozen=True)
class Breach:
    """A requirement is shown to have failed at some time up to a ``row``, perhaps in one ``slice``.

    While it holds, the chance that this is ever claimed is ``delta``.
    """

    scope: Scope
    wanted: Requirement
    row: int
    delta: float
    slice: str | None = None


def issue(limits: Limits, units: int, basis: Basis) -> Certificate:
    """The one place where a certificate is made: from one candidate's limits on so many units."""
    return Certificate(
        upper=float(limits.upper[0]),
        delta=limits.delta,
        method=limits.method,
        rows=int(units),
        unit=basis.unit,
        error=float(limits.observed[0]),
        fresh=basis.fresh,
        assumes=assumptions(basis),
    )
