"""What becomes of the value that a call gives: a mark, in memory and in the journal."""

from collections import deque
from collections.abc import Sequence
from decimal import Decimal
from math import nan
from numbers import Real
from time import monotonic
from typing import Any

from occamkit.errors import OccamError, quoted
from occamkit.jobs.race.course import Course
from occamkit.jobs.race.entries import Entries
from occamkit.jobs.race.journal import Journal
from occamkit.jobs.race.result import Race
from occamkit.jobs.race.standing import Marks
from occamkit.spelling import option

# Whoever signals processes one by one may reach a call's child this many seconds before us.
_SIGNAL_LAG = 0.1


class Failure(OccamError):
    """What stopped a race. ``result`` is the race so far, if it has a whole row.

    ``shared`` is the message without any words of the call's own, which may hold keys and paths.
    """

    result: Race | None = None

    def __init__(self, wording: str, shared: str = "") -> None:
        super().__init__(wording)
        self.shared = shared


class CallFailed(Failure):
    """Every attempt at a call failed. The message says how the last one did."""


class Ledger:
    """Checks and keeps each mark. ``candidates`` and ``rows`` are in the course's order."""

    def __init__(
        self,
        course: Course,
        marks: Marks,
        journal: Journal | None,
        entries: tuple[Entries, Entries],
        concurrency: int,
    ) -> None:
        self.candidates = _in_order(entries[0], course.plan.names)
        self.rows = _in_order(entries[1], [row.name for row in course.rows])
        self._course = course
        self._marks = marks
        self._journal = journal
        self._latest: deque[tuple[float, int, int]] = deque(maxlen=concurrency)

    def keep(self, row: int, candidate: int, given: Any) -> None:
        mark = _number(given)
        if mark not in (0, 1) and not (self._course.plan.graded and 0 < mark < 1):
            which = self.which(row, candidate)
            advice = self._advice(given, mark)
            raise Failure(f"{which} gave {quoted(given)}. {advice}", f"{which} gave no mark.")
        self._marks.add(candidate, row, mark)
        self._latest.append((monotonic(), row, candidate))
        if self._journal:
            try:
                self._journal.record(row, candidate, mark)
            except OccamError as error:
                self._journal = None
                raise Failure(error.wording, "The journal could not be written.") from None

    def take_back(self, signal_heard_at: float) -> bool:
        """Forget the calls that ended so shortly before a signal that it may have ended them."""
        doubted = [call for ended, *call in self._latest if ended >= signal_heard_at - _SIGNAL_LAG]
        for row, candidate in doubted:
            self._marks.remove(candidate, row)
        if doubted and self._journal:
            self._journal.take_back(len(doubted))
        return bool(doubted)

    def which(self, row: int, candidate: int) -> str:
        name = self._course.plan.names[candidate]
        where = self._course.rows[row].name
        return f"The call for {quoted(name)} on row {quoted(where)}"

    def _advice(self, given: Any, mark: float) -> str:
        plain = "A mark is true or 1 if the answer is right, and false or 0 if it is wrong."
        if isinstance(given, str) and given:
            return f"That is text. {plain}"
        if 0 < mark < 1:
            return f"For partial credit, pass {option('graded', True)}."
        if self._course.plan.graded:
            return "A mark is a number from 0 to 1, where 1 is best."
        return plain


def _in_order(entries: Entries, names: Sequence[str]) -> list[Any]:
    by_name = dict(zip(entries.names, entries.values, strict=True))
    return [by_name[name] for name in names]


def _number(given: Any) -> float:
    """NaN for what is no number. An array or tensor of one number is one."""
    if type(given) is not bool and getattr(given, "shape", None) in ((), (1,)):
        given = given.item()
    try:
        return float(given) if isinstance(given, bool | Real | Decimal) else nan
    except (OverflowError, ValueError):
        return nan
