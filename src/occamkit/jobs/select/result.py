"""What ``select`` returns. Attributes mirror the keys of ``--json``."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

from occamkit.certificate import Certificate
from occamkit.evidence.claims import Best, Gain, Level, Qualification
from occamkit.jobs.common.few_labels import Judge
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
    """A row of the ranked table.

    ``observed``, ``at_least`` and ``at_most`` are about the measure, and ``upper`` about the error.
    Each of those limits holds for all the rows together, as do the best and the worst of ``ranks``.
    """

    name: str
    mistakes: float
    error: float
    bits: float
    upper: float | None
    posterior: float | None
    observed: float | None = None
    at_least: float | None = None
    at_most: float | None = None
    ranks: tuple[int, int] | None = None
    cost: float | None = None
    threshold: float | None = None


@dataclass(frozen=True)
class Baseline:
    """The winner against a baseline. A gain is in the measure, and good where it is positive.

    ``better`` and ``gain_at_least`` are certified, ``gain`` is observed, and ``rows_needed`` is an
    optimistic estimate of the rows in all that would settle an open question.
    """

    name: str
    better: bool
    gain: float | None
    gain_at_least: float
    rows_needed: int | None


@dataclass(frozen=True)
class Score:
    """The winner's result, in the scale's units if there is one. Each limit has its own delta.

    Nothing is ``observed`` where no row counts.
    """

    name: str
    observed: float | None
    at_least: float
    at_most: float


@dataclass(frozen=True, slots=True)
class Slice:
    """The winner's measure in one slice. All the slices' limits on one side hold together."""

    name: str
    rows: int
    observed: float | None
    at_least: float
    at_most: float


@dataclass(frozen=True)
class RequirementCheck:
    """The winner against one requirement. ``bound`` is its certified limit, with its own delta.

    If the requirement is about every slice, the figures are those of the worst ``slice``.
    """

    requirement: str
    observed: float | None
    bound: float
    met: bool
    slice: str | None


@dataclass(frozen=True)
class Requirements:
    """The candidates that are certified to meet every requirement, the winner first.

    If there are none, the winner is the one that came nearest, and ``rows_needed`` estimates the
    rows in all that would qualify it.
    """

    met: bool
    qualified: tuple[str, ...]
    checks: tuple[RequirementCheck, ...]
    rows_needed: int | None


@dataclass(frozen=True)
class Guess:
    """What always giving the commonest ``answer`` scores on these rows, also in the measure."""

    answer: str
    accuracy: float
    observed: float | None


@dataclass(frozen=True)
class ConfusionMatrix:
    """The winner's answers. ``counts`` has a row per true class, and a column per answer.

    The last column is for answers that are missing, or are no class.
    """

    classes: tuple[str, ...]
    counts: tuple[tuple[int, ...], ...]


@dataclass(frozen=True)
class SelectionClaims:
    """What is certified about the winner, as a report needs it."""

    level: Level
    requirements: tuple[Qualification, ...]
    best: Best | None
    gain: Gain | None


@dataclass(frozen=True, repr=False)
class Selection:
    """The winner, its certificate, and how it compares with the other candidates.

    It is false if it failed its requirements.
    """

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
    _claims: SelectionClaims = field(repr=False, compare=False)
    _is_graded: bool = field(repr=False, compare=False)  # So its losses are no count of mistakes.
    measure: Score
    scale: Scale | None = None
    by: str | None = None
    slices: tuple[Slice, ...] = field(default=(), repr=False)
    positive: str | None = None
    requirements: Requirements | None = None
    threshold: float | None = None
    guess: Guess | None = None
    confusion: ConfusionMatrix | None = field(default=None, repr=False)
    planned_rows: int | None = None
    prevalence: float | None = None
    folds: int | None = None
    runs: int | None = None
    labelled: int | None = None
    judge: Judge | None = None

    def to_dict(self) -> dict[str, Any]:
        """The object that ``--json`` prints."""
        return {"format": self.format, **to_json(self)}

    def __bool__(self) -> bool:
        """So that ``assert select(..., require=...)`` is a gate, and not always true."""
        return self.requirements is None or self.requirements.met

    def __str__(self) -> str:
        from occamkit.report.plain import selection_text

        return selection_text(self)

    def __repr__(self) -> str:
        from occamkit.report.plain import selection_line

        return selection_line(self)

    def _repr_html_(self) -> str:
        from occamkit.report.selection_page import selection_view

        return selection_view(self)
