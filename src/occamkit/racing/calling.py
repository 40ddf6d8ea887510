"""Calls of the user's ``evaluate``: several at once, plain or async, timed and repeated.

The threads are daemons, which a library's pool would not give: a call that hangs must not keep the
program from ending. Coroutines get a loop of their own, since a notebook's is already running.
"""

import asyncio
import inspect
import traceback
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import Future
from functools import partial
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
        self._loop: tuple[asyncio.AbstractEventLoop, asyncio.Event] | None = None

    @property
    def stopping(self) -> bool:
        return self._stop.is_set()

    def each(self, work: Callable[[int, int], None], jobs: Iterator[tuple[int, int]]) -> None:
        """Calls in flight are paid for, so they are awaited, unless Ctrl-C comes a second time."""
        if self._options.concurrency == 1:
            for job in jobs:
                work(*job)
            return
        workers: list[Future[None]] = []
        try:
            for _ in range(self._options.concurrency):
                workers.append(_in_thread(partial(self._work, work, jobs)))
            _wait_for(workers)
        except KeyboardInterrupt:
            self._stop.set()
            _wait_for(workers)
            raise
        for worker in workers:
            worker.result()

    def call(self, candidate: Any, row: Any) -> Any:
        attempts = 0
        while True:
            try:
                return self._attempt(candidate, row)
            except Exception as error:
                pause = min(_FIRST_PAUSE * 4 ** min(attempts - 1, 9), _LONGEST_PAUSE)
                attempts += 1
                if attempts > self._options.retries or self._stop.wait(pause * (attempts > 1)):
                    said = "".join(traceback.format_exception_only(error)).strip()[:500]
                    said = str(error) if isinstance(error, CallFailed) else said
                    raise CallFailed(f"failed {counted(attempts, 'time')}: {said}") from error

    def close(self) -> None:
        self._stop.set()
        if self._loop is not None:
            self._loop[0].call_soon_threadsafe(self._loop[1].set)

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
        value = self._in_time(asyncio.run_coroutine_threadsafe(_settled(value), self._own_loop()))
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

    def _own_loop(self) -> asyncio.AbstractEventLoop:
        with self._lock:
            if self._loop is None:
                started: Future[tuple[asyncio.AbstractEventLoop, asyncio.Event]] = Future()
                _in_thread(partial(asyncio.run, _serve(started)))
                self._loop = started.result()
            return self._loop[0]


def _in_thread(function: Callable[[], Any]) -> Future[Any]:
    future: Future[Any] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(function())
        except BaseException as error:
            future.set_exception(error)

    Thread(target=run, daemon=True).start()
    return future


def _wait_for(workers: list[Future[None]]) -> None:
    for worker in workers:
        worker.exception()


async def _serve(started: Future[tuple[asyncio.AbstractEventLoop, asyncio.Event]]) -> None:
    ended = asyncio.Event()
    started.set_result((asyncio.get_running_loop(), ended))
    await ended.wait()


async def _settled(call: Awaitable[Any]) -> Any:
    """These two would end the loop for all calls, so they are handed to the caller as values."""
    try:
        return await call
    except (KeyboardInterrupt, SystemExit) as stop:
        return stop
