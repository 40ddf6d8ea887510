"""Noticing a Ctrl-C that Python does not hear: during ``os.system``, or outside the main thread.

This is not for Windows.
"""

import resource
import signal
import subprocess


class Witness:
    """An idle child, which dies of the same Ctrl-C as the children of the calls."""

    def __init__(self) -> None:
        self._usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        self._cat = subprocess.Popen(
            ["cat", "-u"], bufsize=0, stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )

    def saw_ctrl_c(self) -> bool:
        """It is asked only if a child has ended since the last time, as asking is slow."""
        before = self._usage
        self._usage = resource.getrusage(resource.RUSAGE_CHILDREN)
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
