"""What is observed and certified about a fixed model on one table."""

from dataclasses import dataclass

from occamkit.certificate import Certificate
from occamkit.reading.features.column import Label


@dataclass(frozen=True)
class MeasureLimit:
    """A measure on the certifying rows, unless none counts for it, and its own certified limit."""

    observed: float | None
    at_least: float


@dataclass(frozen=True)
class Met:
    """The model against one requirement. ``bound`` is its certified limit."""

    requirement: str
    observed: float | None
    bound: float
    met: bool


@dataclass(frozen=True)
class Required:
    """If no model has ``met`` them all, this is the one that came nearest."""

    met: bool
    checks: tuple[Met, ...]


@dataclass(frozen=True)
class Range:
    """A share on the certifying rows, unless none counts for it, and its certified limits."""

    observed: float | None
    at_least: float
    at_most: float


@dataclass(frozen=True)
class Risk(Range):
    """In a leaf or a band, which so many of the certifying ``rows`` reach.

    It is the share of the positive class, or without one, that of the mistakes.
    """

    rows: int


@dataclass(frozen=True)
class Slice:
    """The certifying ``rows`` that have one value of a column, and the measures on them."""

    name: str
    rows: int
    measures: dict[str, Range]


@dataclass(frozen=True)
class Breakdown:
    """A measure's gap is its greatest difference between two of the ``groups``.

    For each measure, the gap's limits and those of all the groups hold together.
    """

    column: str
    groups: tuple[Slice, ...]
    gaps: dict[str, Range]


@dataclass(frozen=True, kw_only=True)
class Assessment:
    """What is observed and certified about a model on one table.

    Attributes:
        certificate: The bound on the true error, with the keys that it has in ``select``.
        rows, mistakes, confusion: Counts of all rows, the last by true class and then by
            prediction.
        majority_error: The error of always guessing the commonest class.
        positive, measures: The class to find, and its recall, specificity and precision, each
            ``observed`` and ``at_least``.
        requirements: Whether they are ``met``, and each of the ``checks``; or null.
        risks: For each leaf or band, its certifying ``rows``, and its risk as ``observed``,
            ``at_least`` and ``at_most``.
        by: The ``column``, its ``groups`` with their ``measures``, and the ``gaps``; or null.
        period: The first and the last time of the rows that certify; or null.
    """

    rows: int
    mistakes: int
    majority_error: float
    certificate: Certificate
    positive: Label | None = None
    measures: dict[str, MeasureLimit] | None = None
    confusion: tuple[tuple[int, ...], ...] | None = None
    requirements: Required | None = None
    period: tuple[str, str] | None = None
    risks: tuple[Risk, ...] | None = None
    by: Breakdown | None = None

    @property
    def has_failed(self) -> bool:
        return self.requirements is not None and not self.requirements.met
