"""Ending the processes that calls start.

Run as a program, this file is the *keeper*, which ends the commands of a race that was killed. It
imports nothing of occamkit, so that it starts quickly.

Only a daemon that has detached itself escapes. A race of a Python file sends SIGTERM to its
remaining descendants as it exits, which it cannot do after SIGKILL. On Windows, which has
Ctrl-Break in place of SIGTERM and SIGHUP, a background process is not ended once its command has
exited. The code for macOS and Windows follows Python's documentation, and has not been run.
"""

import asyncio
import os
import signal
import subprocess
import sys
from collections.abc import Iterable
from contextlib import suppress
from threading import Lock
from types import FrameType
from typing import Any

import psutil  # type: ignore[import-untyped, unused-ignore]

# Keywords of Popen. Ctrl-C at the terminal does not reach a process that is started with them.
if sys.platform == "win32":
    _APART: dict[str, Any] = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
else:
    _APART: dict[str, Any] = {"start_new_session": True}


class Groups:
    """Commands, each in a process group of its own, none of which outlives the race.

    What a command leaves in the background may serve later calls, so it stays until then.
    """

    def __init__(self) -> None:
        self._running: set[int] = set()
        self._left_behind: set[int] = set()
        self._lock = Lock()
        self._closed = False
        self._keeper = subprocess.Popen(
            [sys.executable, "-P", __file__],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            **_APART,
        )

    def start(self, line: str, stdout: int, stderr: int) -> subprocess.Popen[bytes]:
        with self._lock:
            if self._closed:
                raise ChildProcessError("The race is over.")
            process = subprocess.Popen(
                line, shell=True, stdin=subprocess.PIPE, stdout=stdout, stderr=stderr, **_APART
            )
            self._running.add(process.pid)
            self._tell_keeper(b"+%d\n" % process.pid)
        return process

    def ended(self, process: subprocess.Popen[bytes]) -> None:
        """An empty group is forgotten at once, since its number may go to another program."""
        with self._lock:
            self._running.remove(process.pid)
            self._left_behind.add(process.pid)
            for group in [each for each in self._left_behind if not _has_members(each)]:
                self._left_behind.remove(group)
                self._tell_keeper(b"-%d\n" % group)

    def close(self) -> None:
        with self._lock, self._keeper:
            self._closed = True
            for group in self._running | self._left_behind:
                end_group(group)
            self._keeper.kill()

    def _tell_keeper(self, line: bytes) -> None:
        assert self._keeper.stdin
        if not self._closed:
            with suppress(OSError):  # Whoever ends all our processes ends the keeper too.
                self._keeper.stdin.write(line)


def end_group(leader: int) -> None:
    """End a command, its group, and those of its descendants that have left the group."""
    family = _family(leader)
    if sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):  # macOS denies it if all are dead.
            os.killpg(leader, signal.SIGKILL)
    _end(family)


def end_descendants() -> None:
    """They are only asked to end, since some, such as multiprocessing's, must clean up after us."""
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            process.terminate()


def awaited_in(frames: Iterable[FrameType]) -> set[int]:
    """The processes that these frames of a call are waiting for, as in ``subprocess.run``.

    Nothing else tells which of our children belongs to which call, and the others may be in use.
    """
    owners = [frame.f_locals.get("self") for frame in frames]
    kinds = subprocess.Popen, asyncio.subprocess.Process
    return {each.pid for each in owners if isinstance(each, kinds) and _is_running(each)}


def end_families(parents: Iterable[int]) -> None:
    for parent in parents:
        _end(_family(parent))


def _is_running(process: subprocess.Popen[Any] | asyncio.subprocess.Process) -> bool:
    """One that is still being made has no ``pid``."""
    return bool(getattr(process, "pid", None)) and getattr(process, "returncode", 0) is None


def _family(parent: int) -> list[psutil.Process]:
    try:
        process = psutil.Process(parent)
        return [process, *process.children(recursive=True)]
    except psutil.Error:
        return []


def _end(processes: Iterable[psutil.Process]) -> None:
    for process in processes:
        with suppress(psutil.Error):
            process.kill()


def _has_members(group: int) -> bool:
    if sys.platform == "win32":  # There, a group cannot be reached once its leader has ended.
        return False
    try:
        os.killpg(group, 0)
    except (ProcessLookupError, PermissionError):
        return False
    return True


def _keep() -> None:
    """Standard input names groups as they come and go, and ends when the race does."""
    groups: set[int] = set()
    for line in sys.stdin:
        if line.startswith("+"):
            groups.add(int(line[1:]))
        else:
            groups.remove(int(line[1:]))
    for group in groups:
        end_group(group)


if __name__ == "__main__":
    _keep()
