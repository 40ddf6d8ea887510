"""What every tool's export is brought to, before a metric is chosen."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from occamkit.notes import Note


class Case(NamedTuple):
    """One attempt at one example, with its value under each metric. None is no result.

    ``about`` describes the example. ``content``, if known, is a digest of what was asked.
    """

    id: str
    values: Mapping[str, float | None]
    place: str
    about: Mapping[str, str] = {}
    content: str | None = None


@dataclass(frozen=True)
class Run:
    """One file's ``cases``, with the attempts at an example in the order in which they were made.

    Where the file does not name its ``model``, it is called after the file. ``detail`` tells two
    runs of one model apart. ``verdict`` is the tool's own metric, if it has one, and ``checks``
    says what that rests on. ``higher_is_better`` has the metrics whose direction the file shows.

    The run counted ``lacks`` more examples than it names. ``unproven`` is a fault that holds unless
    another run has the very same examples. ``if_skipped`` are faults of dropping its gaps.
    """

    file: str
    cases: Sequence[Case]
    model: str = ""
    detail: str = ""
    task: str = ""
    verdict: str | None = None
    checks: frozenset[str] = frozenset()
    higher_is_better: Mapping[str, bool] = field(default_factory=dict)
    lacks: int = 0
    notes: Sequence[Note] = ()
    unproven: Note | None = None
    if_skipped: Sequence[Note] = ()

    @property
    def ids(self) -> set[str]:
        return {case.id for case in self.cases}

    @property
    def metrics(self) -> list[str]:
        return list(dict.fromkeys(name for case in self.cases for name in case.values))
