"""The race itself: call for a batch of rows, see who is left, and say what holds."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, field, replace
from decimal import Decimal
from numbers import Real
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np

from occamkit.certify.basis import Basis, Raced
from occamkit.errors import OccamError, counted, quoted
from occamkit.interrupts import on_interrupt
from occamkit.notes import cleared
from occamkit.racing.calling import Caller, CallFailed
from occamkit.racing.course import Course
from occamkit.racing.entries import Entries
from occamkit.racing.journal import Journal, sole_writer
from occamkit.racing.options import RaceOptions
from occamkit.racing.result import Race
from occamkit.racing.standing import Marks, Standing
from occamkit.racing.summary import summary
from occamkit.spelling import option

_ROWS_PER_THREAD = 20  # In a batch, once nobody is left to drop.


class BadMark(OccamError):
    """A call gave something that is no mark. ``result`` is the race so far, if it has a row."""

    result: Race | None = None


@dataclass
class Progress:
    """A race as it stands. It can be read from another thread while calls are made."""

    course: Course
    marks: Marks
    standing: Standing
    accept: Sequence[str] = ()
    basis: Basis | None = None
    caller: Caller | None = None

    def result(self, stopped: str | None, cause: str | None = None) -> Race:
        plan = self.course.plan
        basis = self.basis or Basis(Raced(plan.baseline is not None), whole_marks=not plan.graded)
        if self.standing.rows == self.course.length:
            stopped = "rows" if self.standing.rows < plan.planned else None
        notes, accepted = cleared(self.course.notes, self.accept)
        found = summary(self.standing, self.marks, basis, notes, stopped, cause)
        return replace(found, certificate=found.certificate.assuming(accepted))


def run(
    candidates: Entries,
    rows: Entries,
    evaluate: Callable[[Any, Any], Any],
    options: RaceOptions,
    watch: Callable[[Progress], None] | None = None,
    basis: Basis | None = None,
) -> Race:
    """``watch`` is called before each batch."""
    cleared(rows.notes, options.accept)  # Refuse before any call is paid for.
    course, marks = Course.of(candidates, rows, options), None
    if options.budget is not None and options.budget < len(candidates.names):
        raise OccamError(
            f"{option('budget')} allows {counted(options.budget, 'call')}, but one round of the "
            f"candidates takes {len(candidates.names):,}."
        )
    with ExitStack() as stack:
        journal = None
        if options.journal is not None:
            journal = stack.enter_context(sole_writer(Path(options.journal)))
            if stored := journal.read():
                course = stored[0].resumed(course, rows, options, str(journal.path))
                marks = stored[1].widened(course)
        caller = stack.enter_context(closing(Caller(evaluate, options)))
        start = Standing.at_start(course.plan)
        progress = Progress(course, marks or Marks(course), start, options.accept, basis, caller)
        values = _in_order(candidates, course.plan.names), _in_order(rows, _names(course))
        calls = stack.enter_context(closing(_Calls(progress, caller, journal, *values)))
        stopped, failure = "interrupt", None
        try:
            with suppress(KeyboardInterrupt), on_interrupt(caller.interrupt):
                stopped = _batches(progress, calls, options, watch)
        except (CallFailed, BadMark) as error:
            failure = None if caller.interrupted and isinstance(error, CallFailed) else error
    progress.standing = progress.standing.caught_up(progress.marks)
    found = None
    if progress.standing.rows:
        found = progress.result(*(("failure", str(failure)) if failure else (stopped, None)))
    if isinstance(failure, BadMark):
        failure.result = found
        raise failure
    if found is None:
        if failure is None:
            raise KeyboardInterrupt
        raise OccamError(failure) from failure.__cause__
    return found


def report(path: Path, accept: Sequence[str] = ()) -> Race:
    """The standing in a journal, which a race may be writing."""
    if not path.is_file():
        raise OccamError(f"Cannot read the journal {path}: there is no such file.")
    if stored := Journal(path).read():
        course, marks = stored
        if (standing := Standing.at_start(course.plan).caught_up(marks)).rows:
            return Progress(course, marks, standing, accept).result("unfinished")
    raise OccamError(f"{path} has no row yet on which every candidate was run.")


def _names(course: Course) -> list[str]:
    return [row.name for row in course.rows]


def _in_order(entries: Entries, names: Sequence[str]) -> list[Any]:
    by_name = dict(zip(entries.names, entries.values, strict=True))
    return [by_name[name] for name in names]


@dataclass
class _Calls:
    """Makes a call and keeps its mark. Once closed, it ignores calls that end late."""

    progress: Progress
    caller: Caller
    journal: Journal | None
    candidates: list[Any]
    rows: list[Any]
    _lock: Lock = field(default_factory=Lock)
    _closed: bool = False

    def make(self, row: int, candidate: int) -> None:
        course = self.progress.course
        try:
            given = self.caller.call(self.candidates[candidate], self.rows[row])
        except CallFailed as failure:
            raise CallFailed(f"{self._which(row, candidate)} {failure}") from failure.__cause__
        mark = _number(given)
        if mark not in (0, 1) and not (course.plan.graded and 0 < mark < 1):
            advice = "A mark is true or 1 if the answer is right, and false or 0 if it is wrong."
            if isinstance(given, str) and given:
                advice = f"That is text. {advice}"
            elif 0 < mark < 1:
                advice = f"For partial credit, pass {option('graded', True)}."
            elif course.plan.graded:
                advice = "A mark is a number from 0 to 1, where 1 is best."
            raise BadMark(f"{self._which(row, candidate)} gave {quoted(given)}. {advice}")
        with self._lock:
            if not self._closed:
                if self.journal:
                    self.journal.record(course, candidate, row, mark)
                self.progress.marks.add(candidate, row, mark)

    def close(self) -> None:
        with self._lock:
            self._closed = True

    def _which(self, row: int, candidate: int) -> str:
        course = self.progress.course
        name, where = course.plan.names[candidate], course.rows[row].name
        return f"The call for {quoted(name)} on row {quoted(where)}"


def _number(given: Any) -> float:
    """NaN for what is no number. An array or tensor of one number is one."""
    if type(given) is not bool and getattr(given, "shape", None) in ((), (1,)):
        given = given.item()
    try:
        return float(given) if isinstance(given, bool | Real | Decimal) else np.nan
    except OverflowError:
        return np.nan


def _batches(
    progress: Progress,
    calls: _Calls,
    options: RaceOptions,
    watch: Callable[[Progress], None] | None,
) -> str:
    """Why it stopped, unless the rows ran out."""
    while True:
        progress.standing = progress.standing.caught_up(progress.marks)
        if progress.standing.rows == progress.marks.known.shape[1]:
            return "rows"
        if calls.caller.interrupted:
            return "interrupt"
        if watch:
            watch(progress)
        if (
            options.until
            and progress.standing.rows
            and options.until(progress.result("unfinished"))
        ):
            return "until"
        if (jobs := _next_batch(progress.standing, progress.marks, options)) is None:
            return "budget"
        calls.caller.each(calls.make, jobs)


def _next_batch(
    standing: Standing, marks: Marks, options: RaceOptions
) -> Iterator[tuple[int, int]] | None:
    """The calls up to the next look, in as many whole rows as the budget allows."""
    end, called = standing.look, standing.called
    if len(standing.running) == 1 and options.until is None:
        end = max(end, standing.rows + _ROWS_PER_THREAD * (options.concurrency - 1))
    lacking = ~marks.known[called, standing.rows : end].T
    if options.budget is not None:
        lacking = lacking[marks.calls + lacking.sum(axis=1).cumsum() <= options.budget]
    rows, columns = np.nonzero(lacking)
    jobs = zip((rows + standing.rows).tolist(), called[columns].tolist(), strict=True)
    return jobs if len(rows) else None
