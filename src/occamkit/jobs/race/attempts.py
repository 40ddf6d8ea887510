"""Where an attempt at a call runs: in the race's own thread, in a worker, or on an event loop.

The workers are daemons, which a library's pool would not give: a call that hangs must not keep the
program from ending.

When its time is up, a command is killed with the processes that it started, and an async function
is cancelled. A plain function in the main thread has an exception raised inside it, except on
Windows. In any other thread it cannot be ended, so the race waits, and keeps its mark if that comes
within ``Pace.overtime``. A process that a function is waiting for is killed too. A call is never
repeated while its earlier attempt still runs.
"""

import asyncio
import inspect
import os
import signal
import sys
from collections.abc import Awaitable, Callable, Iterator
from contextlib import ExitStack
from contextvars import copy_context
from dataclasses import dataclass
from functools import cache
from queue import SimpleQueue
from threading import Event, Lock, Thread, get_ident
from time import monotonic
from traceback import walk_stack
from types import FrameType
from typing import Any

from occamkit.interrupts import in_main_thread
from occamkit.jobs.race.processes import awaited_in, end_families
from occamkit.jobs.race.stopping import StopRequest

_TICK = 0.02
_TIME_TO_CLEAN_UP = 1.0


class _TimeIsUp(BaseException):
    """Raised inside a call. It is no ``Exception``, so that the call does not swallow it."""


@dataclass(eq=False, slots=True)
class Attempt:
    """One run of ``evaluate``, which ends with a ``value`` or an ``error``.

    It is ``cut`` if we have tried to end it. Whatever it gives then is no mark.
    """

    candidate: Any
    row: Any
    value: Any = None
    error: BaseException | None = None
    cut: bool = False
    awaited: bool = False
    thread: int | None = None  # While a plain function runs in it.
    task: asyncio.Task[None] | None = None


class AttemptRunner:
    """Starts attempts, and puts each on the queue ``ended`` once it has really ended.

    A plain function runs ``here``, in the thread that starts it, or else in a worker. Whatever must
    be awaited goes to the ``loop``, which by default is one of our own.
    """

    def __init__(
        self,
        evaluate: Callable[[Any, Any], Any],
        stop: StopRequest,
        *,
        here: bool,
        timeout: float | None,
        loop: asyncio.AbstractEventLoop | None,
    ) -> None:
        self.ended: SimpleQueue[Attempt] = SimpleQueue()
        self._evaluate = evaluate
        self._stop = stop
        self._loop = loop
        self._here = here or inspect.iscoroutinefunction(evaluate)
        self._hears_signals = in_main_thread()
        self._running_here: Attempt | None = None
        self._for_workers: SimpleQueue[Attempt | None] = SimpleQueue()
        self._workers = 0
        self._making_loop = Lock()
        self._closed = Event()
        self._clean_up = ExitStack()
        if here and timeout is not None:
            self._start_timer(timeout)

    def start(self, attempt: Attempt, under_way: int) -> None:
        """``under_way`` counts this attempt too."""
        if self._here:
            self._run_here(attempt)
            return
        if self._workers < under_way:
            self._workers += 1
            _in_thread(self._work)
        self._for_workers.put(attempt)

    def cut_short(self, attempt: Attempt) -> None:
        """End the processes that it waits for, and cancel it. A thread cannot be cancelled."""
        if attempt.awaited:
            attempt.cut = True
            self._event_loop().call_soon_threadsafe(_cancel, attempt)
        elif attempt.thread and (frame := sys._current_frames().get(attempt.thread)):
            children = awaited_in(_frames_of_call(frame))
            if children and attempt.thread:  # Or the thread has gone on to another call.
                attempt.cut = True
                end_families(children)

    def close(self) -> None:
        self._closed.set()
        for _ in range(self._workers):
            self._for_workers.put(None)
        self._clean_up.close()

    def _work(self) -> None:
        while (attempt := self._for_workers.get()) and not self._closed.is_set():
            attempt.thread = get_ident()
            try:
                attempt.value = _call(self._evaluate, attempt)
            except BaseException as error:
                attempt.error = error
            self._hand_on(attempt)

    def _run_here(self, attempt: Attempt) -> None:
        """The handlers of signals raise their exceptions only inside this ``try``."""
        attempt.thread = get_ident()
        try:
            self._running_here = attempt
            if self._hears_signals:
                self._stop.break_off = self._interrupt
            attempt.value = _call(self._evaluate, attempt)
            self._running_here = self._stop.break_off = None
        except BaseException as error:
            self._running_here = self._stop.break_off = None
            attempt.error = error
        self._hand_on(attempt)

    def _hand_on(self, attempt: Attempt) -> None:
        attempt.thread = None
        value = attempt.value
        if type(value) in (bool, int, float) or not inspect.isawaitable(value):
            self.ended.put(attempt)
        elif not self._closed.is_set():
            self._event_loop().call_soon_threadsafe(self._make_task, attempt)
            attempt.awaited = True

    def _make_task(self, attempt: Attempt) -> None:
        attempt.task = asyncio.create_task(_settle(attempt, attempt.value))
        attempt.task.add_done_callback(lambda _: self.ended.put(attempt))

    def _event_loop(self) -> asyncio.AbstractEventLoop:
        with self._making_loop:
            return self._loop or _loop_of(os.getpid())

    def _interrupt(self) -> None:
        if self._running_here:
            self.cut_short(self._running_here)
        raise KeyboardInterrupt

    def _start_timer(self, timeout: float) -> None:
        """The race's own thread is busy with the call, so another one watches the clock.

        Only a signal breaks into a call that waits. SIGALRM is left to the call's own use.
        """
        alarm = None
        if self._hears_signals and sys.platform != "win32":
            alarm = signal.SIGVTALRM
            before = signal.signal(alarm, self._hear_alarm)
            self._clean_up.callback(signal.signal, alarm, before)
        timer = _in_thread(self._keep_time, timeout, get_ident(), alarm)
        self._clean_up.callback(timer.join)

    def _keep_time(self, timeout: float, thread: int, alarm: int | None) -> None:
        timed = None
        deadline = 0.0
        while not self._closed.wait(_TICK):
            attempt = self._running_here
            if attempt is not timed:
                timed = attempt
                deadline = monotonic() + timeout
            elif attempt and monotonic() >= deadline:
                deadline = monotonic() + _TIME_TO_CLEAN_UP
                self.cut_short(attempt)
                if sys.platform != "win32" and alarm and attempt is self._running_here:
                    attempt.cut = True
                    signal.pthread_kill(thread, alarm)

    def _hear_alarm(self, *_: object) -> None:
        if self._running_here and self._running_here.cut:
            raise _TimeIsUp


def _call(evaluate: Callable[[Any, Any], Any], attempt: Attempt) -> Any:
    return evaluate(attempt.candidate, _copied(attempt.row))


def _frames_of_call(innermost: FrameType) -> Iterator[FrameType]:
    for frame, _ in walk_stack(innermost):
        if frame.f_code is _call.__code__:
            return
        yield frame


def _frames_of_task(task: asyncio.Task[None]) -> Iterator[FrameType]:
    awaited: Any = task.get_coro()
    while inspect.iscoroutine(awaited) and awaited.cr_frame:
        yield awaited.cr_frame
        awaited = awaited.cr_await


def _cancel(attempt: Attempt) -> None:
    """A task that is cancelled before its first step would never await the call."""
    if attempt.task:
        end_families(awaited_in(_frames_of_task(attempt.task)))
        attempt.task.get_loop().call_soon(attempt.task.cancel)


async def _settle(attempt: Attempt, call: Awaitable[Any]) -> None:
    """KeyboardInterrupt and SystemExit are caught too, as they would end the loop for all calls."""
    try:
        attempt.value = await call
    except BaseException as error:
        attempt.error = error


def _in_thread(function: Callable[..., None], *arguments: Any) -> Thread:
    thread = Thread(target=copy_context().run, args=[function, *arguments], daemon=True)
    thread.start()
    return thread


@cache
def _loop_of(process: int) -> asyncio.AbstractEventLoop:
    """One for all of a process's races, since a client's connections are tied to their loop."""
    loop = asyncio.new_event_loop()
    _in_thread(loop.run_forever)
    return loop


def _copied(row: Any) -> Any:
    """A call that changes its row must not change it for the other candidates."""
    if type(row) is dict:
        return {key: _copied(value) for key, value in row.items()}
    return [*map(_copied, row)] if type(row) is list else row
