"""How a race learns that it is to stop, in time to distrust the calls that a signal has reached."""

import signal
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from time import monotonic
from typing import Any

from occamkit.interrupts import in_main_thread, on_stop_signals


class Stop:
    """The ``signals`` that asked a race to stop, and the time at which it heard the first.

    While the main thread runs the user's code, ``break_off`` is set, and a signal calls it.
    """

    def __init__(self) -> None:
        self.signals: list[int] = []
        self.heard_at = 0.0
        self.break_off: Callable[[], None] | None = None
        self._witness: _Witness | None = None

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
                with suppress(OSError):  # Where cat cannot be run, nor can a call's shell.
                    self._witness = _Witness()
                    stack.callback(self._witness.close)
            yield

    def ask_witness(self) -> None:
        """Call this before trusting what a call gave."""
        if self._witness and not self.signals and self._witness.saw_ctrl_c():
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


if sys.platform != "win32":
    import resource

    class _Witness:
        """An idle child, which dies of the same Ctrl-C as the children of the calls.

        We ourselves do not hear it during ``os.system``, or if the race is not in the main thread.
        """

        def __init__(self) -> None:
            self._usage = resource.getrusage(resource.RUSAGE_CHILDREN)
            self._cat = subprocess.Popen(
                ["cat", "-u"], bufsize=0, stdin=subprocess.PIPE, stdout=subprocess.PIPE
            )

        def saw_ctrl_c(self) -> bool:
            """It is asked only if a child has ended since the last time, as asking is slow."""
            before, self._usage = self._usage, resource.getrusage(resource.RUSAGE_CHILDREN)
            if before == self._usage or self._answers():
                return False
            return self._cat.wait() == -signal.SIGINT

        def close(self) -> None:
            with self._cat:
                self._cat.kill()

        def _answers(self) -> bool:
            assert self._cat.stdin
            assert self._cat.stdout
            try:
                self._cat.stdin.write(b"?")
            except BrokenPipeError:
                return False
            return bool(self._cat.stdout.read(1))
