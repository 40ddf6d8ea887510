"""Standard output and error that outlast a full disk or a closed pipe, and remember the failure.

This keeps two promises: a command still saves its files, and its exit status tells of lost output.
Left alone, Click and Rich exit with status 1 on a closed pipe, which a gate would take for a failed
check, and unbuffered Python takes a write that was cut short for a whole one.
"""

import errno
import io
import os
from typing import Any, TextIO


def guarded(stream: TextIO | None, failures: list[OSError]) -> TextIO:
    """A stream to the same place. Its first error goes to ``failures``, and then it writes no more.

    Python gives ``None`` for a stream that was closed from the start.
    """
    descriptor = None
    if stream is not None:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # Names that it cannot encode.
        if stream.isatty():
            return stream
        try:
            descriptor = stream.fileno()
        except io.UnsupportedOperation:  # It is held in memory.
            return stream
    buffer = io.BufferedWriter(_Outlet(descriptor, failures))
    encoding = stream.encoding if stream else "utf-8"
    return io.TextIOWrapper(buffer, encoding, "backslashreplace", line_buffering=True)


class _Outlet(io.RawIOBase):
    def __init__(self, descriptor: int | None, failures: list[OSError]) -> None:
        self.descriptor = descriptor
        self.failures = failures

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        if self.descriptor is None:
            raise OSError(errno.EBADF, "It is closed")
        return self.descriptor

    def write(self, data: Any) -> int:
        try:
            return len(data) if self.failures else os.write(self.fileno(), data)
        except OSError as error:
            self.failures.append(error)
            return len(data)
