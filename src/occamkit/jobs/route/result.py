"""What ``route`` returns. Attributes mirror the keys of ``--json``."""

from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple

from occamkit.evidence.claims import Gain, Qualification, Scope
from occamkit.notes import Note
from occamkit.records import to_json
from occamkit.scale import Scale


@dataclass(frozen=True)
class Check:
    """A requirement, and its measure as ``observed`` on the route, in the requirement's units."""

    requirement: str
    observed: float | None
    met: bool


@dataclass(frozen=True)
class Tried:
    """One cheap model's best certified route."""

    cheap: str
    confidence: str
    threshold: float | None
    kept: float
    cost: float | None


class Point(NamedTuple):
    """The share that some threshold keeps, and the loss that is observed there."""

    kept: float
    loss: float
    cost: float | None


@dataclass(frozen=True, repr=False)
class Route:
    """The ``cheap`` model answers where its ``confidence`` is at least the ``threshold``.

    The other rows go to the ``dear`` model, or get no answer. With groups or slices, the limits on
    the share that is kept are about an average one. With a column of costs, each row pays its own.

    Attributes:
        format: ``occamkit.route/1``
        met: Whether a threshold is certified. The result is true if so.
        cheap, confidence, threshold, dear: The rule. The threshold is null if the cheap model may
            keep nothing.
        kept, kept_at_least, kept_at_most: The cheap model's share of the rows, and its certified
            limits
        margin, requirements, delta: What is certified, and its risk
        measure, score, dear_score: What is observed for the route, and for the dear model alone
        cost, dear_cost, saved: The cost of a row for each of those, and the difference. The cheap
            model is paid for on every row.
        saved_at_least: The certified saving. It needs constant costs, and no groups or slices.
        rows_needed: The rows or groups that even a faultless route needs, if you have fewer
        tried: Each cheap model's route
        reading, rows, groups, positive, scale, assumes, warnings: As in ``select``
    """

    format: ClassVar[str] = "occamkit.route/1"

    reading: str
    cheap: str
    confidence: str
    dear: str | None
    rows: int
    groups: int | None
    measure: str
    positive: str | None
    scale: Scale | None
    margin: float | None
    requirements: tuple[Check, ...]
    delta: float
    met: bool
    threshold: float | None
    kept: float
    kept_at_least: float
    kept_at_most: float
    score: float | None
    dear_score: float | None
    cost: float | None
    dear_cost: float | None
    saved: float | None
    saved_at_least: float | None
    rows_needed: int | None
    tried: tuple[Tried, ...] = field(repr=False)
    assumes: tuple[str, ...]
    warnings: tuple[Note, ...]
    _call: str = field(repr=False, compare=False)
    _scope: Scope = field(repr=False, compare=False)
    _claims: tuple[Gain | Qualification, ...] = field(repr=False, compare=False)
    _curve: tuple[Point, ...] = field(repr=False, compare=False)

    def to_dict(self) -> dict[str, Any]:
        """The object that ``--json`` prints."""
        return {"format": self.format, **to_json(self)}

    def __bool__(self) -> bool:
        return self.met

    def __str__(self) -> str:
        from occamkit.report.route import route_text

        return route_text(self)

    def __repr__(self) -> str:
        from occamkit.report.route import route_line

        return route_line(self)

    def _repr_html_(self) -> str:
        from occamkit.report.route_page import route_view

        return route_view(self)
