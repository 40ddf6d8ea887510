"""The race itself: call for a batch of rows, see who is left, and say what holds."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from occamkit.errors import OccamError, counted
from occamkit.evidence.basis import Basis, Raced
from occamkit.jobs.race.calling import Caller, Host
from occamkit.jobs.race.course import Course
from occamkit.jobs.race.entries import Entries
from occamkit.jobs.race.journal import Journal, sole_writer
from occamkit.jobs.race.journal_reading import read_journal
from occamkit.jobs.race.ledger import CallFailed, Failure, Ledger
from occamkit.jobs.race.options import RaceOptions
from occamkit.jobs.race.result import Race
from occamkit.jobs.race.standing import Marks, Standing
from occamkit.jobs.race.stopping import StopRequest
from occamkit.jobs.race.summary import summary
from occamkit.notes import cleared
from occamkit.spelling import option

_ROWS_PER_THREAD = 20  # In a batch, once nobody is left to drop.


@dataclass
class Progress:
    """A race as it stands. It can be read from another thread while calls are made."""

    course: Course
    marks: Marks
    standing: Standing
    accept: Sequence[str] = ()
    basis: Basis | None = None

    def result(self, stopped: str | None, cause: str | None = None) -> Race:
        plan = self.course.plan
        basis = self.basis or Basis(Raced(plan.baseline is not None, alone=len(plan.names) == 1))
        if self.standing.rows == self.course.length and cause is None:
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
    host: Host | None = None,
) -> Race:
    """``watch`` is called before each batch. Whoever gives a ``host`` listens for its signals.

    Raises:
        Failure: A call gave no mark, the journal failed, or calls failed before a row was whole.
        KeyboardInterrupt: It was stopped before a row was whole.
    """
    cleared(rows.notes, options.accept)  # Refuse before any call is paid for.
    course = Course.of(candidates, rows, options)
    if options.budget is not None and options.budget < len(candidates.names):
        raise OccamError(
            f"{option('budget')} allows {counted(options.budget, 'call')}, but one round of the "
            f"candidates takes {len(candidates.names):,}."
        )
    with ExitStack() as stack:
        if host is None:
            host = Host()
            stack.enter_context(host.stop.listening())
        course, marks, journal = _resumed(course, rows, options, stack)
        progress = Progress(course, marks, Standing.at_start(course.plan), options.accept, basis)
        ledger = Ledger(course, marks, journal, (candidates, rows), options.concurrency)
        caller = stack.enter_context(closing(Caller(evaluate, ledger, options, host)))
        stopped = _batches(progress, caller, options, watch, host.stop)
        if caller.distrusts_calls and ledger.take_back(host.stop.heard_at):
            stopped = "interrupt"
            progress.standing = Standing.at_start(course.plan)
    progress.standing = progress.standing.caught_up(progress.marks)
    if caller.failure:
        return _after_failure(progress, caller.failure)
    if not progress.standing.rows:
        raise KeyboardInterrupt
    return progress.result(stopped)


def report(path: Path, accept: Sequence[str] = ()) -> Race:
    """The standing in a journal, which a race may be writing."""
    if not path.is_file():
        raise OccamError(f"Cannot read the journal {path}: there is no such file.")
    if stored := read_journal(path):
        standing = Standing.at_start(stored.course.plan).caught_up(stored.marks)
        if standing.rows:
            return Progress(stored.course, stored.marks, standing, accept).result("unfinished")
    raise OccamError(f"{path} has no row yet on which every candidate was run.")


def _resumed(
    course: Course, rows: Entries, options: RaceOptions, stack: ExitStack
) -> tuple[Course, Marks, Journal | None]:
    """The race as its journal has it, if it has one. The stack will close that."""
    if options.journal is None:
        return course, Marks(course), None
    path = Path(options.journal)
    stack.enter_context(sole_writer(path))
    stored = read_journal(path)
    if stored:
        course = stored.course.resumed(course, rows, options, str(path))
    marks = stored.marks.widened(course) if stored else Marks(course)
    return course, marks, stack.enter_context(closing(Journal(path, course, stored)))


def _after_failure(progress: Progress, failure: Failure) -> Race:
    if progress.standing.rows:
        found = progress.result("failure", str(failure))
        failure.result = replace(found, _shared_cause=failure.shared)
        if isinstance(failure, CallFailed):
            return failure.result
    raise failure


def _batches(
    progress: Progress,
    caller: Caller,
    options: RaceOptions,
    watch: Callable[[Progress], None] | None,
    stop: StopRequest,
) -> str:
    """Why it stopped, unless the rows ran out."""
    while True:
        progress.standing = progress.standing.caught_up(progress.marks)
        if progress.standing.rows == progress.marks.known.shape[1]:
            return "rows"
        if caller.stopping:
            return "failure" if caller.failure else "interrupt"
        if watch:
            watch(progress)
        if options.until and progress.standing.rows:
            so_far = progress.result("unfinished")
            if stop.unless_interrupted(options.until, so_far):
                return "until"
        if (jobs := _next_batch(progress.standing, progress.marks, options)) is None:
            return "budget"
        caller.make(jobs)


def _next_batch(
    standing: Standing, marks: Marks, options: RaceOptions
) -> Iterator[tuple[int, int]] | None:
    """The calls up to the next look, in as many whole rows as the budget allows."""
    end = standing.look
    called = standing.called
    if len(standing.running) == 1 and options.until is None:
        end = max(end, standing.rows + _ROWS_PER_THREAD * (options.concurrency - 1))
    lacking = ~marks.known[called, standing.rows : end].T
    if options.budget is not None:
        lacking = lacking[marks.calls + lacking.sum(axis=1).cumsum() <= options.budget]
    rows, columns = np.nonzero(lacking)
    jobs = zip((rows + standing.rows).tolist(), called[columns].tolist(), strict=True)
    return jobs if len(rows) else None
