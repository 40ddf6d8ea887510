"""The end of what a command prints, however much that is, and whoever else holds its pipe."""

import os
import secrets
import time
from threading import Event, Thread

_KEPT = 2**16


class Tail:
    """A pipe that a thread keeps draining. The command writes to ``inlet``.

    A background process may hold the pipe open, so its end does not tell when the command's own
    output is all in. For that, we send a marker after it.
    """

    def __init__(self) -> None:
        self._outlet, self.inlet = os.pipe()
        self._marker = secrets.token_hex().encode()
        self._marked = Event()
        self._latest = self._before_marker = b""
        self._reader = Thread(target=self._drain, daemon=True)
        self._reader.start()

    def so_far(self) -> str:
        """What has been written until now. Ask once, before closing."""
        while not self._send_marker():
            time.sleep(0.001)
        self._marked.wait()
        return _decoded(self._before_marker)

    def close(self) -> None:
        os.close(self.inlet)

    def ends_within(self, seconds: float) -> bool:
        """Whether everybody else closes the pipe, too."""
        self._reader.join(seconds)
        return not self._reader.is_alive()

    def latest(self) -> str:
        return _decoded(self._latest)

    def _send_marker(self) -> bool:
        """The command may have made the pipe non-blocking, and left it full."""
        try:
            os.write(self.inlet, self._marker)
        except BlockingIOError:
            return False
        return True

    def _drain(self) -> None:
        while block := os.read(self._outlet, _KEPT):
            before, marker, after = (self._latest + block).partition(self._marker)
            self._latest = (before + after)[-_KEPT:]
            if marker:
                self._before_marker = before
                self._marked.set()
        os.close(self._outlet)


def _decoded(output: bytes) -> str:
    return output.decode("utf-8-sig", "replace")
