"""The calls of a race: started at its pace, timed, repeated, and distrusted after a signal.

One thread decides all of this, and alone keeps the marks. As a rule it is the main thread, which
hears a signal before it sees the end of any call that the signal has spoiled.

A signal may also reach the processes that a call has started, and their death would look like a
wrong answer. So the calls under way get no mark, and the ledger takes back the very last ones.
Ctrl-C does not reach the commands of ``--run``, so those are awaited and kept, unless it is pressed
again.
"""

import asyncio
import logging
import signal
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from math import inf
from queue import Empty
from time import monotonic, sleep
from typing import Any

from occamkit.errors import counted
from occamkit.jobs.race.attempts import Attempt, AttemptRunner
from occamkit.jobs.race.faults import Fault, exception_fault, timed_out
from occamkit.jobs.race.ledger import CallFailed, Failure, Ledger
from occamkit.jobs.race.options import RaceOptions
from occamkit.jobs.race.pacing import Failures, Pace
from occamkit.jobs.race.stopping import StopRequest

_TICK = 0.05  # The longest wait. On Windows, Ctrl-C does not break into one.
_TIME_TO_CLEAN_UP = 1.0
_LONG_PAUSE = 10.0
_BETWEEN_MESSAGES = 60.0
_ALONE_AFTER = 2  # Failures. The crowd of calls may itself be why one fails.
_OTHER_LOOP = (
    "If it uses an async client that you made beforehand, write `await occamkit.race_async(...)`."
)


@dataclass(frozen=True)
class Host:
    """What a race needs from the program that runs it.

    ``say`` tells the user of a wait. ``loop`` is the event loop of a race that is awaited. Calls
    are ``sheltered`` if Ctrl-C at the terminal cannot reach them.
    """

    stop: StopRequest = field(default_factory=StopRequest)
    say: Callable[[str], None] = logging.getLogger("occamkit").warning
    loop: asyncio.AbstractEventLoop | None = None
    sheltered: bool = False


@dataclass(slots=True)
class _Call:
    row: int
    candidate: int
    failures: Failures | None = None
    deadline: float = inf
    overdue: bool = False

    def times_failed(self) -> int:
        return self.failures.total if self.failures else 0


class Caller:
    """Makes the calls of one race. After a ``failure`` or a signal, it starts no more."""

    def __init__(
        self,
        evaluate: Callable[[Any, Any], Any],
        ledger: Ledger,
        options: RaceOptions,
        host: Host,
    ) -> None:
        self.failure: Failure | None = None
        self._ledger = ledger
        self._host = host
        self._stop = host.stop
        self._concurrency = options.concurrency
        self._timeout = options.timeout
        self._pace = Pace(options.rate, options.retries)
        here = options.concurrency == 1 and not host.sheltered and host.loop is None
        self._attempts = AttemptRunner(
            evaluate, host.stop, here=here, timeout=options.timeout, loop=host.loop
        )
        self._fresh: deque[tuple[int, int]] = deque()
        self._to_repeat: list[_Call] = []  # The one that has failed most often comes last.
        self._under_way: dict[Attempt, _Call] = {}
        self._one_at_a_time = False
        self._next_check = 0.0
        self._next_message = self._announced_until = 0.0
        self._said_stopping = False

    @property
    def stopping(self) -> bool:
        return self.failure is not None or bool(self._stop.signals)

    @property
    def distrusts_calls(self) -> bool:
        """Whether a signal may have reached the calls."""
        if self._host.sheltered:
            return any(number != signal.SIGINT for number in self._stop.signals)
        return bool(self._stop.signals)

    @property
    def _abandons_calls(self) -> bool:
        """A second signal says that the user will not wait."""
        return self.distrusts_calls or len(self._stop.signals) > 1

    def make(self, jobs: Iterable[tuple[int, int]]) -> None:
        """Call for each row and candidate. After a stop, await the calls that can give a mark."""
        self._fresh = deque(jobs)
        while not self._abandons_calls:
            more = bool(self._fresh or self._to_repeat) and not self.stopping
            if not (more or self._under_way):
                return
            now = monotonic()
            delay = self._pace.next_start - now if more and self._has_room() else _TICK
            if delay <= 0:
                self._start(now)
            elif self._under_way:
                self._await_one(min(delay, _TICK))
            else:
                sleep(min(delay, _TICK))
            while not self._attempts.ended.empty():
                self._finish(self._attempts.ended.get())
            if self._timeout is not None and self._under_way:
                self._check_deadlines(self._timeout)

    def close(self) -> None:
        """End the calls that were abandoned, and give them a moment to clean up."""
        self._attempts.close()
        for attempt in self._under_way:
            self._attempts.cut_short(attempt)
        deadline = monotonic() + _TIME_TO_CLEAN_UP
        with suppress(Empty):
            while self._under_way:
                ended = self._attempts.ended.get(timeout=max(deadline - monotonic(), 0))
                self._under_way.pop(ended, None)

    def _has_room(self) -> bool:
        if not self._under_way:
            return True
        if self._to_repeat and self._to_repeat[-1].times_failed() >= _ALONE_AFTER:
            return False
        return len(self._under_way) < self._concurrency and not self._one_at_a_time

    def _start(self, now: float) -> None:
        call = self._to_repeat.pop() if self._to_repeat else _Call(*self._fresh.popleft())
        self._one_at_a_time = call.times_failed() >= _ALONE_AFTER
        if self._timeout is not None:
            call.deadline = now + self._timeout
            call.overdue = False
        attempt = Attempt(self._ledger.candidates[call.candidate], self._ledger.rows[call.row])
        self._under_way[attempt] = call
        self._pace.started(now)
        self._attempts.start(attempt, len(self._under_way))

    def _await_one(self, seconds: float) -> None:
        if self._stop.signals and not self._said_stopping:
            self._said_stopping = True
            calls = counted(len(self._under_way), "call")
            self._host.say(f"Waiting for {calls} under way. Press Ctrl-C again not to wait.")
        try:
            attempt = self._attempts.ended.get(timeout=seconds)
        except Empty:
            return
        self._finish(attempt)

    def _finish(self, attempt: Attempt) -> None:
        call = self._under_way.pop(attempt, None)
        error = attempt.error
        if not self._host.sheltered:
            self._stop.ask_witness()
        if isinstance(error, KeyboardInterrupt) and not self._stop.signals:
            self._stop.request()
        if call is None or self.distrusts_calls:
            return
        if attempt.cut:
            self._fail(call, timed_out(self._timeout or 0), None)
        elif error is None:
            self._keep(call, attempt.value)
        elif isinstance(error, Exception | SystemExit | asyncio.CancelledError):
            self._fail(call, self._fault_of(error, attempt), error)
        else:
            raise error

    def _keep(self, call: _Call, given: Any) -> None:
        try:
            self._ledger.keep(call.row, call.candidate, given)
        except Failure as failure:
            self.failure = self.failure or failure
        else:
            self._pace.succeeded()

    def _fault_of(self, error: BaseException, attempt: Attempt) -> Fault:
        fault = exception_fault(error)
        on_our_loop = attempt.task is not None and self._host.loop is None
        if on_our_loop and isinstance(error, RuntimeError) and _blocks_a_loop():
            return Fault(fault.what, f"{fault.said.removesuffix('.')}. {_OTHER_LOOP}", fault.kind)
        return fault

    def _fail(self, call: _Call, fault: Fault, error: BaseException | None) -> None:
        if self.stopping:
            return
        now = monotonic()
        call.failures = call.failures or Failures(now)
        pause = self._pace.failed(fault, call.failures, now)
        if pause is None:
            self._give_up(call, fault, error)
            return
        self._to_repeat.append(call)
        self._to_repeat.sort(key=_Call.times_failed)
        if pause and not self._pace.is_bug(fault):
            self._say_waiting(pause, f"A call failed ({fault}).", now)

    def _give_up(self, call: _Call, fault: Fault, error: BaseException | None) -> None:
        which = self._ledger.which(call.row, call.candidate)
        lead = f"{which} failed {counted(call.times_failed(), 'time')}"
        if fault.retry_after:
            lead += f", and was told to wait {fault.retry_after:,.0f} s"
        self.failure = CallFailed(f"{lead}: {fault}", f"{lead}: {fault.what}")
        self.failure.__cause__ = error

    def _say_waiting(self, pause: float, why: str, now: float) -> None:
        """Each long pause is announced once, and short ones now and then."""
        is_news = pause >= _LONG_PAUSE and now + pause > self._announced_until + _LONG_PAUSE
        if is_news or now >= self._next_message:
            self._next_message = now + _BETWEEN_MESSAGES
            self._announced_until = now + pause
            self._host.say(f"{why} Waiting {max(pause, 1):,.0f} s, and then going more slowly.")

    def _check_deadlines(self, timeout: float) -> None:
        """A late call is never repeated while it runs. If it will not end, the race does."""
        now = monotonic()
        if now < self._next_check:
            return
        self._next_check = now + _TICK
        for attempt, call in list(self._under_way.items()):
            if call.overdue and (now >= call.deadline or self.stopping):
                del self._under_way[attempt]
                which = self._ledger.which(call.row, call.candidate)
                cause = f"{which} failed: {timed_out(timeout)}, and cannot be ended."
                self.failure = self.failure or CallFailed(cause, cause)
            elif now >= call.deadline:
                overtime = self._pace.overtime(timeout)
                call.deadline = now + overtime
                call.overdue = True
                self._attempts.cut_short(attempt)
                if not attempt.cut and now >= self._next_message:
                    self._next_message = now + _BETWEEN_MESSAGES
                    self._host.say(
                        f"A call is past its {timeout:g} s, and its thread cannot be ended. "
                        f"Waiting up to {overtime:,.0f} s for it."
                    )


def _blocks_a_loop() -> bool:
    """Whether this thread has an event loop, as in a notebook, which the race keeps waiting."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True
