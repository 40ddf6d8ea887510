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
    """The pick. Its ``error`` is the observed one, which selection makes too good.

    With groups, ``error`` is that of an average group, while ``mistakes`` still counts rows.
    """

    name: str
    mistakes: float
    error: float
    bits: float


@dataclass(frozen=True, slots=True)
class Candidate:
    """A row of the ranked table.

    ``observed``, ``at_least`` and ``at_most`` are about the measure, and ``upper`` about the error.
    Each of those limits holds for all the rows together, as do the best and the worst of ``ranks``.
    If fresh rows certify, only the winner has an ``upper``.

    The ranks come from comparing each pair of candidates row by row. Above 1,000 candidates, or on
    a very large table, they come from the limits instead, and are wider.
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
    optimistic estimate of the rows in all that would settle an open question. There is no ``gain``
    if no row counts for one of the two.
    """

    name: str
    better: bool
    gain: float | None
    gain_at_least: float
    rows_needed: int | None


@dataclass(frozen=True)
class Score:
    """The winner's result, in the scale's units if there is one. Each limit has its own delta.

    Its ``name`` is ``score`` for ratings. With slices it is their mean. Nothing is ``observed``
    where no row counts, and nothing is then certified.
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

    The last column is for answers that are missing, or are no class. Like a ``Guess``, there is
    none for marks, above 100 classes or a quarter as many as rows, or in a stream of accuracy.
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

    Attributes:
        winner: Its ``name``, ``mistakes``, observed ``error``, and ``bits``, which are the price of
            having tried many candidates
        certificate: ``upper`` bounds the true error on an average row or group, with its ``delta``,
            its ``method`` and what it ``assumes``. ``rows`` counts what certifies it, ``unit`` says
            whether each is a ``row`` or a ``group``, and ``fresh`` whether they had no part in the
            pick. ``error`` is the winner's error on them.
        measure: Its ``name``, and the winner's ``observed`` value and certified limits,
            ``at_least`` and ``at_most``
        estimate: A fair guess at the winner's true error
        contenders: Their names, the best observed first
        baseline: Its ``name``, whether the winner is certified ``better``, the observed ``gain``,
            the certified ``gain_at_least``, and an optimistic guess at the ``rows_needed``
        requirements: Whether they are ``met``, and the names that ``qualified``, or else a guess at
            the ``rows_needed``. Each of the winner's ``checks`` has the ``requirement``, its
            ``observed`` value, its certified ``bound``, its worst ``slice``, and ``met``.
        table: Every candidate, best first, with the keys of ``winner`` and ``measure``, and the
            bound ``upper``. ``ranks``, ``cost`` and ``threshold`` are there if you asked for them.
            ``posterior`` is its weight under Bayes's rule, which is no guarantee.
        by, slices: The column of slices, and each slice's ``rows`` and the winner's measure there
        positive, threshold: The positive class, and the winner's tuned threshold
        guess: What always giving the commonest ``answer`` would score: its ``accuracy``, and its
            ``observed`` measure
        confusion: The ``classes``, and the winner's ``counts`` by true class and then by answer.
            The last column counts answers that are missing or are no class.
        picks: Each rule's pick
        rows, groups, folds, runs, candidates: How many there are of each
        tried: The number of candidates that the certificate allows for
        labelled, judge: With few labels, their number, and how the judge did
        reading, cells, streamed: How the table was read. The cells are ``predictions``,
            ``scores``, ``marks`` or ``losses``.
        rule, prior, noise, penalty, seed, planned_rows, prevalence, scale: The options used. A
            scale has its ``worst`` and ``best`` score.
        warnings: Each has a ``code`` and a ``message``.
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
