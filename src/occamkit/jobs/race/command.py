"""A race in any language: a command that marks each pair of a candidate and a row."""

import subprocess
from contextlib import closing, suppress
from threading import Lock, Thread
from typing import IO, Any

import msgspec

from occamkit.jobs.race.command_words import without_keys
from occamkit.jobs.race.faults import AttemptFailed, command_fault, timed_out
from occamkit.jobs.race.processes import Groups, end_group
from occamkit.jobs.race.tails import Tail

_WORDS = {"true": 1.0, "pass": 1.0, "false": 0.0, "fail": 0.0}
_LATE_OUTPUT = 0.25  # Seconds for a filter, such as tee, to pass on what the command printed.
_MOST_OPEN_PIPES = 40


class Command:
    """Runs the user's command line, which never changes: their data goes to its standard input."""

    def __init__(self, line: str, timeout: float | None) -> None:
        self._line = line
        self._timeout = timeout
        self._groups = Groups()
        self._open: list[Tail] = []
        self._lock = Lock()

    def __call__(self, candidate: tuple[str, Any], row: Any) -> float | str:
        asked = msgspec.json.encode({"name": candidate[0], "candidate": candidate[1], "row": row})
        with closing(Tail()) as output:
            with closing(Tail()) as complaint:
                process = self._groups.start(self._line, output.inlet, complaint.inlet)
            Thread(target=_feed, args=[process.stdin, asked + b"\n"], daemon=True).start()
            status = self._wait(process)
            mark = self._mark_in(output.so_far())
        output_ended = output.ends_within(_LATE_OUTPUT)
        if not (output_ended and complaint.ends_within(_LATE_OUTPUT)):
            self._left_open(process, output, complaint)
        if status:
            raise AttemptFailed(command_fault(status, without_keys(complaint.latest(), self._line)))
        return _either(mark, self._mark_in(output.latest())) if output_ended else mark

    def close(self) -> None:
        self._groups.close()

    def _wait(self, process: subprocess.Popen[bytes]) -> int:
        try:
            return process.wait(self._timeout)
        except subprocess.TimeoutExpired as late:
            end_group(process.pid)
            process.wait()
            raise AttemptFailed(timed_out(late.timeout)) from None
        finally:
            self._groups.ended(process)

    def _left_open(self, process: subprocess.Popen[bytes], *pipes: Tail) -> None:
        """Something in the background holds a pipe. We can keep only so many files open."""
        with self._lock:
            self._open = [pipe for pipe in self._open if not pipe.ends_within(0)]
            if len(self._open) < _MOST_OPEN_PIPES:
                self._open += pipes
            else:
                end_group(process.pid)

    def _mark_in(self, output: str) -> float | str:
        """The last line, as a number if it is one."""
        line = output.strip().rpartition("\n")[2].strip()
        with suppress(ValueError):
            return _WORDS[line.lower()] if line.lower() in _WORDS else float(line)
        return without_keys(line, self._line)


def _either(at_exit: float | str, later: float | str) -> float | str:
    """What comes after the exit may be the command's own output, or a background process's."""
    if isinstance(at_exit, str):
        return later
    if isinstance(later, str) or str(later) == str(at_exit):
        return at_exit
    return f"{at_exit:g}, and then {later:g} from a background process"


def _feed(stdin: IO[bytes], text: bytes) -> None:
    with suppress(OSError), stdin:  # A command need not read it.
        stdin.write(text)
