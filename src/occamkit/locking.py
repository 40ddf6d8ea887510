"""Taking turns at a file with other processes of occamkit."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import filelock

from occamkit.errors import OccamError


@contextmanager
def locked(path: Path, *, seconds: float, if_busy: str) -> Iterator[None]:
    """The lock is on a file beside this one, which may itself be replaced or copied meanwhile."""
    real = Path(os.path.realpath(path))
    lock = filelock.FileLock(real.with_name(f".{real.name}.lock"), timeout=seconds)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise OccamError(if_busy) from None
    except NotImplementedError:
        raise OccamError(f"The drive of {path} has no locks. Keep the file elsewhere.") from None
    except OSError as error:
        raise OccamError(f"Cannot write {path}: {error.strerror or error}.") from None
    try:
        yield
    finally:
        with suppress(OSError):  # While it is held, so that whoever waits locks a new file.
            Path(lock.lock_file).unlink()
        lock.release()
