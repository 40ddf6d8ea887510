"""A race in any language: candidates and rows from files, and a command that marks each pair."""

import os
import signal
import subprocess
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from occamkit.errors import OccamError, TableError, listed, quoted
from occamkit.racing.calling import CallFailed
from occamkit.racing.entries import Entries, candidates_of, rows_of
from occamkit.tables import names
from occamkit.tables.formats.records import read_records
from occamkit.tables.formats.source import opened
from occamkit.tables.options import ReadOptions

_WORDS = {"true": 1.0, "pass": 1.0, "false": 0.0, "fail": 0.0}
_NAMING = ({"name"}, *names.CANDIDATES[:1], {"id"}, *names.CANDIDATES[1:])


class Command:
    """Runs the user's command line, which never changes: their data goes to its standard input."""

    def __init__(self, line: str, timeout: float | None) -> None:
        self._line, self._timeout = line, timeout
        self._running: set[subprocess.Popen[bytes]] = set()

    def __call__(self, candidate: tuple[str, Any], row: Any) -> object:
        asked = {"name": candidate[0], "candidate": candidate[1], "row": row}
        text = msgspec.json.encode(asked) + b"\n"
        # In a session of its own, Ctrl-C does not reach it, and all that it starts can be ended.
        pipes: dict[str, Any] = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        with subprocess.Popen(self._line, shell=True, start_new_session=True, **pipes) as process:
            self._running.add(process)
            try:
                printed, complaint = map(_last_line, process.communicate(text, self._timeout))
            except BaseException as stop:
                _end(process)
                if isinstance(stop, subprocess.TimeoutExpired):
                    raise CallFailed(f"it took more than {self._timeout:g} s") from None
                raise
            finally:
                self._running.discard(process)
        if process.returncode:
            said = f", and said {quoted(complaint, 300)}" * bool(complaint)
            raise CallFailed(f"the command ended with status {process.returncode}{said}")
        with suppress(ValueError):
            return _WORDS[printed.lower()] if printed.lower() in _WORDS else float(printed)
        return printed

    def close(self) -> None:
        for process in list(self._running):
            _end(process)


def _last_line(output: bytes) -> str:
    return output.decode("utf-8-sig", "replace").strip().rpartition("\n")[2].strip()


def _end(process: subprocess.Popen[bytes]) -> None:
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL) if hasattr(os, "killpg") else process.kill()


def read_rows(path: Path, options: ReadOptions) -> Entries:
    with opened(path, options) as source:
        given = read_records(source, options)
    if not isinstance(given, list):
        raise TableError(f"{source.name} must hold a list of rows, or a row on each line.")
    return _from(source.name, rows_of, given)


def read_candidates(path: Path, options: ReadOptions) -> Entries:
    """Each value is the name together with what the file has for it."""
    with opened(path, options) as source:
        given = read_records(source, ReadOptions())
    if (
        isinstance(given, dict)
        and all(isinstance(each, list) for each in given.values())
        and (len(given) == 1 or any(names.is_role(name, _NAMING) for name in given))
    ):
        raise TableError(
            f"{source.name} must hold a list of candidates, or map their names to them."
        )
    if isinstance(given, list):
        given = [each.strip() if isinstance(each, str) else each for each in given]
        keys = [_name(each, source.name) for each in given]
        _from(source.name, candidates_of, keys)
        given = dict(zip(keys, given, strict=True))
    found = _from(source.name, candidates_of, given)
    return found._replace(values=list(zip(found.names, found.values, strict=True)))


def _name(candidate: Any, source: str) -> Any:
    if not isinstance(candidate, dict):
        return candidate
    found = [key for tier in _NAMING for key in candidate if names.folded(key) in tier]
    if not found:
        raise TableError(
            f"{source} needs a column 'name', but has {listed(list(candidate))}. A plain list of "
            "names belongs in a .txt file."
        )
    return candidate[found[0]]


def _from(source: str, make: Callable[[Any], Entries], given: Any) -> Entries:
    try:
        return make(given)
    except OccamError as error:
        raise TableError(f"{source}: {error.wording}") from None
