"""What ``race`` returns. Attributes mirror the keys of ``--json``."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

from occamkit.certificate import Certificate
from occamkit.notes import Note
from occamkit.numerics.arrays import Floats, Ints
from occamkit.records import to_json
from occamkit.scale import Scale


@dataclass(frozen=True, slots=True)
class Runner:
    """A candidate's result on the ``rows`` that it ran. It is running, parked or dropped."""

    name: str
    status: str
    rows: int
    mistakes: float
    error: float


@dataclass(frozen=True)
class Lead:
    """The winner against the baseline. ``gain`` is observed, and the rest is certified."""

    name: str
    better: bool
    gain: float
    gain_at_least: float


@dataclass(frozen=True)
class FullTable:
    """In a replay, what ``select`` makes of every cell."""

    winner: str
    error: float
    upper: float


@dataclass(frozen=True)
class Race:
    """A race's leader and what is certified about it, whenever the race was stopped.

    If several candidates tie exactly for the best, some of them may be dropped.

    Attributes:
        format: ``occamkit.race/1``
        winner, table: The leader, and every candidate. Each has a ``name``, a ``status``
            (``running``, ``parked`` or ``dropped``), the ``rows`` that it ran, its ``mistakes`` and
            its observed ``error``.
        certificate: The bound on the winner's true error, as in ``select``
        contenders, within: The truly best is one of the ``contenders``, and its error is at most
            ``within`` below the winner's. The two are certified together.
        baseline: Its ``name``, the winner's observed ``gain``, the certified ``gain_at_least``, and
            whether that shows the winner to be ``better``
        calls, full_calls: The calls that gave a mark, and those that a full table takes
        finished, stopped: Whether it has finished, and if not, why: ``budget``, ``interrupt``,
            ``until``, ``failure``, ``rows`` (the plan needs more) or just ``unfinished``
        cause: Why a call failed. The JSON leaves out the error's own words.
        rows: How many rows the leader ran
        planned, candidates, graded, park, seed, scale, warnings: How the race was set up, and any
            warnings
        reading, full_table: In a replay: how the table was read, and the ``winner``, ``error`` and
            ``upper`` that the full table gives
    """

    format: ClassVar[str] = "occamkit.race/1"

    winner: Runner
    certificate: Certificate
    contenders: tuple[str, ...]
    within: float
    baseline: Lead | None
    calls: int
    full_calls: int
    finished: bool
    stopped: str | None
    cause: str | None
    rows: int
    planned: int
    candidates: int
    graded: bool
    park: bool
    seed: int
    table: tuple[Runner, ...] = field(repr=False)
    warnings: tuple[Note, ...]
    # Some numbers of rows, and the running error there of each in the table, or NaN.
    _curves: tuple[Ints, Floats] = field(repr=False, compare=False)
    reading: str | None = None
    scale: Scale | None = None
    full_table: FullTable | None = None
    # The cause without what the call itself said, which may hold keys and paths.
    _shared_cause: str | None = field(default=None, repr=False, compare=False)

    def to_dict(self) -> dict[str, Any]:
        """The object that ``--json`` prints."""
        return {"format": self.format, **to_json(self), "cause": self._shared_cause}

    def __str__(self) -> str:
        from occamkit.report.plain import race_text

        return race_text(self)

    def _repr_html_(self) -> str:
        from occamkit.report.race_page import race_view

        return race_view(self)
