"""What ``select`` returns. Attributes mirror the keys of ``--json``."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

from occamkit.certificate import Certificate
from occamkit.notes import Note
from occamkit.records import to_json
from occamkit.scale import Scale


@dataclass(frozen=True, slots=True)
class Winner:
    """The pick. Its ``error`` is the observed one, which selection makes too good."""

    name: str
    mistakes: float
    error: float
    bits: float


@dataclass(frozen=True, slots=True)
class Candidate:
    """A row of the ranked table. All the ``upper`` bounds that are given hold together."""

    name: str
    mistakes: float
    error: float
    bits: float
    upper: float | None
    posterior: float | None


@dataclass(frozen=True)
class Baseline:
    """The winner against a baseline. A gain is the baseline's error less the winner's.

    ``better`` and ``gain_at_least`` are certified, ``gain`` is observed, and ``rows_needed`` is an
    optimistic estimate of the rows in all that would settle an open question.
    """

    name: str
    better: bool
    gain: float
    gain_at_least: float
    rows_needed: int | None


@dataclass(frozen=True)
class Measure:
    """The winner's accuracy, or its score in the scale's units. Each limit has its own delta."""

    name: str
    observed: float
    at_least: float
    at_most: float


@dataclass(frozen=True, slots=True)
class Slice:
    """The winner's measure in one slice. All the slices' limits on one side hold together."""

    name: str
    rows: int
    observed: float
    at_least: float
    at_most: float


@dataclass(frozen=True)
class Selection:
    """The winner, its certificate, and how it compares with the other candidates."""

    format: ClassVar[str] = "occamkit.selection/1"

    reading: str
    rows: int
    groups: int | None
    streamed: bool
    candidates: int
    tried: int
    cells: str
    rule: str
    prior: str
    noise: str
    penalty: float
    seed: int
    winner: Winner
    certificate: Certificate
    estimate: float | None
    contenders: tuple[str, ...] | None
    baseline: Baseline | None
    picks: dict[str, str | None]
    table: tuple[Candidate, ...] = field(repr=False)
    warnings: tuple[Note, ...]
    _call: str = field(repr=False, compare=False)
    _digest: str = field(repr=False, compare=False)
    # Results that were pickled before these existed have the defaults.
    measure: Measure | None = None
    scale: Scale | None = None
    by: str | None = None
    slices: tuple[Slice, ...] = field(default=(), repr=False)

    def to_dict(self) -> dict[str, Any]:
        """The object that ``--json`` prints."""
        return {"format": self.format, **to_json(self)}

    def _repr_html_(self) -> str:
        from occamkit.report.selection_page import selection_view

        return selection_view(self)
