"""What every reader of evaluation logs returns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from occamkit.notes import Note


class Attempt(NamedTuple):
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
    """

    what: str
    candidates: Sequence[str]
    attempts: Sequence[Attempt]
    notes: Sequence[Note] = ()
