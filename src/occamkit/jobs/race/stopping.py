"""How a race learns that it is to stop, in time to distrust the calls that a signal has reached."""

import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from time import monotonic
from typing import Any

from occamkit.interrupts import in_main_thread, on_stop_signals


class StopRequest:
    """The ``signals`` that asked a race to stop, and the time at which it heard the first.

    While the main thread runs the user's code, ``break_off`` is set, and a signal calls it.
    """

    def __init__(self) -> None:
        self.signals: list[int] = []
        self.heard_at = 0.0
        self.break_off: Callable[[], None] | None = None
        self._saw_ctrl_c: Callable[[], bool] | None = None

    def request(self, number: int = signal.SIGINT) -> None:
        if not self.signals:
            self.heard_at = monotonic()
        self.signals.append(number)

    @contextmanager
    def listening(self, *, witness: bool = False) -> Iterator[None]:
        """Hear the signals. A ``witness`` is for calls that share our process group."""
        with ExitStack() as stack:
            stack.enter_context(on_stop_signals(self._hear))
            if witness and sys.platform != "win32":
                from occamkit.jobs.race.witness import Witness

                with suppress(OSError):  # Where cat cannot be run, nor can a call's shell.
                    self._saw_ctrl_c = stack.enter_context(closing(Witness())).saw_ctrl_c
            yield

    def ask_witness(self) -> None:
        """Call this before trusting what a call gave."""
        if self._saw_ctrl_c and not self.signals and self._saw_ctrl_c():
            self.request()

    def unless_interrupted(self, function: Callable[[Any], object], argument: Any) -> object:
        """Run the user's function so that a signal ends it. It then gives None."""
        try:
            self.break_off = _interrupt if in_main_thread() else None
            return function(argument)
        except KeyboardInterrupt:
            if not self.signals:
                self.request()
            return None
        finally:
            self.break_off = None

    def _hear(self, number: int) -> None:
        self.request(number)
        if self.break_off:
            self.break_off()


def _interrupt() -> None:
    raise KeyboardInterrupt
