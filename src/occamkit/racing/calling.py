"""Calls of the user's ``evaluate``: several at once, plain or async, timed and repeated.

The threads are daemons, which a library's pool would not give: a call that hangs must not keep the
program from ending. Coroutines get a loop of their own, since a notebook's is already running.
"""

import asyncio
import inspect
import os
import traceback
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import Future
from contextvars import copy_context
from functools import cache, partial
from threading import Event, Lock, Thread
from typing import Any

from occamkit.errors import counted
from occamkit.racing.options import RaceOptions

_FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 60.0


class CallFailed(Exception):
    """Every attempt at a call failed. The message says how the last one did."""


class Caller:
    """Makes the calls of one race. After a failure or Ctrl-C, it starts no more."""

    def __init__(self, evaluate: Callable[[Any, Any], Any], options: RaceOptions) -> None:
        self._evaluate, self._options = evaluate, options
        self._stop, self._lock = Event(), Lock()
        self._awaited: set[Future[Any]] = set()
        self.interrupted = False

    def interrupt(self) -> None:
        self.interrupted = True
        self._stop.set()

    @property
    def stopping(self) -> bool:
        return self._stop.is_set()

    def each(self, work: Callable[[int, int], None], jobs: Iterator[tuple[int, int]]) -> None:
        """Calls in flight are paid for, so they are awaited even after a stop."""
        if self._options.concurrency == 1:
            self._work(work, jobs)
            return
        share = partial(self._work, work, jobs)
        workers = [_in_thread(share) for _ in range(self._options.concurrency)]
        for worker in workers:
            worker.exception()
        for worker in workers:
            worker.result()

    def call(self, candidate: Any, row: Any) -> Any:
        attempts = 0
        while True:
            try:
                return self._attempt(candidate, _copied(row))
            except (Exception, SystemExit) as error:
                pause = min(_FIRST_PAUSE * 4 ** min(attempts - 1, 9), _LONGEST_PAUSE)
                attempts += 1
                if attempts > self._options.retries or self._stop.wait(pause * (attempts > 1)):
                    said = "".join(traceback.format_exception_only(error)).strip()[:500]
                    said = str(error) if isinstance(error, CallFailed) else said
                    raise CallFailed(f"failed {counted(attempts, 'time')}: {said}") from error

    def close(self) -> None:
        self._stop.set()
        for future in list(self._awaited):
            future.cancel()

    def _work(self, work: Callable[[int, int], None], jobs: Iterator[tuple[int, int]]) -> None:
        try:
            while job := self._next(jobs):
                work(*job)
        except BaseException:
            self._stop.set()
            raise

    def _next(self, jobs: Iterator[tuple[int, int]]) -> tuple[int, int] | None:
        with self._lock:
            return None if self.stopping else next(jobs, None)

    def _attempt(self, candidate: Any, row: Any) -> Any:
        if self._options.timeout is None:
            value = self._evaluate(candidate, row)
        else:
            value = self._in_time(_in_thread(partial(self._evaluate, candidate, row)))
        if type(value) in (bool, int, float) or not inspect.isawaitable(value):
            return value
        with self._lock:
            future = asyncio.run_coroutine_threadsafe(_settled(value), _loop_of(os.getpid()))
        self._awaited.add(future)
        future.add_done_callback(self._awaited.discard)
        value = self._in_time(future)
        if isinstance(value, BaseException):
            raise value
        return value

    def _in_time(self, future: Future[Any]) -> Any:
        try:
            future.exception(self._options.timeout)
        except TimeoutError:
            future.cancel()
            raise CallFailed(f"it took more than {self._options.timeout:g} s") from None
        return future.result()


def _in_thread(function: Callable[[], Any]) -> Future[Any]:
    future: Future[Any] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(function())
        except BaseException as error:
            future.set_exception(error)

    Thread(target=copy_context().run, args=[run], daemon=True).start()
    return future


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


async def _settled(call: Awaitable[Any]) -> Any:
    """These two would end the loop for all calls, so they are handed to the caller as values."""
    try:
        return await call
    except (KeyboardInterrupt, SystemExit) as stop:
        return stop
