"""What ``watch`` returns. Attributes mirror the keys of ``--json``."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

from occamkit.evidence.claims import Breach, Qualification
from occamkit.evidence.watching import Trace
from occamkit.notes import Note
from occamkit.records import to_json
from occamkit.scale import Scale


@dataclass(frozen=True)
class Alarm:
    """The ``row`` at which it rang, and an estimate of the one ``since`` which things are wrong.

    Rows count from 1. Each has its time, as the log writes it, if a column of times was named.
    """

    row: int
    since: int
    time: str | None
    since_time: str | None
    requirement: str
    slice: str | None


@dataclass(frozen=True, repr=False)
class Watch:
    """Whether a log shows that a requirement has stopped holding. It is true without an ``alarm``.

    A row waits for its label or its result, or for its group to end. Filling one in may move an
    alarm to an earlier row, but never takes it back.

    Attributes:
        format: ``occamkit.watch/1``
        alarm: Null, or its ``row``, the estimated row ``since`` which things are wrong, their
            ``time`` and ``since_time``, the ``requirement`` and the ``slice``. Rows count from 1,
            without any training rows.
        rows, waiting: All the rows, and those that cannot be judged yet
        candidate, requirements, delta: What is watched, and the risk of any false alarm
        model_delta: The risk that a saved model's level was wrong, which adds to ``delta``
        groups, slices: How many there are
        reading, positive, scale, assumes, warnings: As in ``select``
    """

    format: ClassVar[str] = "occamkit.watch/1"

    reading: str
    candidate: str
    rows: int
    waiting: int
    groups: int | None
    slices: int | None
    requirements: tuple[str, ...]
    positive: str | None
    scale: Scale | None
    delta: float
    model_delta: float | None
    alarm: Alarm | None
    assumes: tuple[str, ...]
    warnings: tuple[Note, ...]
    _call: str = field(repr=False, compare=False)
    _breach: Breach | None = field(repr=False, compare=False)
    _watched: tuple[tuple[Qualification, Trace], ...] = field(repr=False, compare=False)

    def to_dict(self) -> dict[str, Any]:
        """The object that ``--json`` prints."""
        return {"format": self.format, **to_json(self)}

    def __bool__(self) -> bool:
        return self.alarm is None

    def __str__(self) -> str:
        from occamkit.report.watch import watch_text

        return watch_text(self)

    def __repr__(self) -> str:
        from occamkit.report.watch import watch_line

        return watch_line(self)

    def _repr_html_(self) -> str:
        from occamkit.report.watch_page import watch_view

        return watch_view(self)
