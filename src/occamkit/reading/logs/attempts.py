"""What every reader of evaluation logs returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from occamkit.notes import Note


class LoggedAttempt(NamedTuple):
    """One candidate's mark on one example: 1 is right, 0 is wrong, and None is no result.

    ``place`` names the file and the line or sample, for messages.
    """

    id: str
    candidate: str
    mark: float | None
    place: str


@dataclass(frozen=True)
class Log:
    """The results in some evaluation logs, whichever tool wrote them.

    ``attempts`` at one id by one candidate are in the order in which they were made.

    ``candidates`` lists every one that was run, even if it left no attempt. ``what`` says what was
    read, as in "2 Inspect logs (task 'sums', metric 'match')".

    ``about`` holds each id's metadata or variables. ``group`` is the key among them by which the
    log itself groups its examples. ``if_ungrouped`` are warnings that the user's groups settle.
    ``if_skipped`` are faults that arise only if the rows without a result are dropped for all.
    """

    what: str
    candidates: Sequence[str]
    attempts: Sequence[LoggedAttempt]
    notes: Sequence[Note] = ()
    about: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    group: str | None = None
    if_ungrouped: Sequence[Note] = ()
    metric: str = ""
    if_skipped: Sequence[Note] = ()
