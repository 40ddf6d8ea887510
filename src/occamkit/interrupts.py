"""Ctrl-C and its kin as a request to stop, where the work so far is worth keeping."""

import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

# Windows has no SIGHUP, and only Windows has SIGBREAK.
_STOPPING = [
    each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")
]
# A process has one handler for each signal, which jobs that overlap must share.
_listeners: list[Callable[[int], None]] = []
_displaced: dict[int, Any] = {}


def in_main_thread() -> bool:
    """Python runs the handlers of signals there, and lets no other thread set one."""
    return threading.current_thread() is threading.main_thread()


@contextmanager
def on_interrupt(action: Callable[[], None]) -> Iterator[None]:
    """The first Ctrl-C only calls the action, and a second one does what it did before.

    Only the main thread hears it, and a program that ignores it goes on doing so.
    """
    before = signal.getsignal(signal.SIGINT)
    if not in_main_thread() or not callable(before):
        yield
        return

    def handle(*_: object) -> None:
        signal.signal(signal.SIGINT, before)
        action()

    signal.signal(signal.SIGINT, handle)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)


@contextmanager
def on_stop_signals(listener: Callable[[int], None]) -> Iterator[None]:
    """Ctrl-C, a request to terminate and a hang-up only call the listener, with their number.

    Only the main thread hears them. One that is ignored, as under ``nohup``, stays ignored.
    """
    if not in_main_thread():
        yield
        return
    _listeners.append(listener)
    try:
        for number in _STOPPING:
            if number not in _displaced and signal.getsignal(number) not in (signal.SIG_IGN, None):
                _displaced[number] = signal.signal(number, _tell_listeners)
        yield
    finally:
        _listeners.remove(listener)
        if not _listeners:
            _restore_handlers()


def _tell_listeners(number: int, _: object) -> None:
    """All are told, even if one raises an exception."""
    with ExitStack() as stack:
        for listener in _listeners:
            stack.callback(listener, number)


def _restore_handlers() -> None:
    while _displaced:
        signal.signal(*_displaced.popitem())


if hasattr(os, "register_at_fork"):  # Or multiprocessing could not terminate its workers.
    os.register_at_fork(after_in_child=_restore_handlers)
