"""Why an attempt at a call failed, and what that says about trying again.

Clients of services share no class of errors, and a command has only its output. So this goes by the
attributes and words that they have in common. It decides only how long a race waits, never a mark.
"""

import re
import time
from contextlib import suppress
from dataclasses import dataclass
from email.utils import mktime_tz, parsedate_tz
from enum import Enum, auto
from traceback import format_exception_only

_LONGEST_QUOTE = 500
_DEEPEST_CAUSE = 8
_BEFORE_A_STATUS = r"http(?:/[\d.]+)?|status|code|(?:api|http|\w*server|\w*status)?error"
_STATUS = re.compile(rf"\b(?:{_BEFORE_A_STATUS})\W{{1,3}}([45]\d\d)\b", re.I)
_BUSY = re.compile(r"rate[ -]?limit(?!er\b)|too many requests|overloaded|throttl(ed|ing)", re.I)
_DOWN = re.compile(r"connection ?(error|refused|reset|aborted)|ECONN|timed out", re.I)
_RETRY_AFTER = re.compile(r"retry[- ]after:? *(\d+(?:\.\d+)?(?![\d.]* ?m)|\w{3}, .*? GMT)", re.I)


class FaultKind(Enum):
    BUSY = auto()  # The service asks us to slow down.
    DOWN = auto()  # It is out of order, or out of reach.
    REJECTED = auto()  # It finds fault with the request, so waiting will not help.
    UNKNOWN = auto()


@dataclass(frozen=True)
class Fault:
    """A failed attempt. ``what`` is in our own words, and may be shared.

    ``said`` is in the call's words, which may hold keys and paths.
    """

    what: str
    said: str = ""
    kind: FaultKind = FaultKind.UNKNOWN
    retry_after: float | None = None

    def __str__(self) -> str:
        return f"{self.what}: {self.said}" if self.said else self.what


class AttemptFailed(Exception):
    """Raised by our own kinds of call, which know their fault."""

    def __init__(self, fault: Fault) -> None:
        super().__init__(str(fault))
        self.fault = fault


def timed_out(seconds: float) -> Fault:
    return Fault(f"it took more than {seconds:g} s")


def command_fault(status: int, complaint: str) -> Fault:
    """From a command's standard error. Indented lines are mostly the code in a stack trace."""
    lines = [line for line in complaint.splitlines() if line.strip()]
    unindented = [line for line in lines if not line[0].isspace()] or lines
    text = "\n".join(unindented[-10:])
    wait = _retry_after_in(text)
    said = _one_line(" ".join(_telling_lines(unindented)))
    return Fault(f"the command ended with status {status}", said, _kind(text, None, wait), wait)


def exception_fault(error: BaseException) -> Fault:
    """From an exception, and from those that caused it."""
    if isinstance(error, AttemptFailed):
        return error.fault
    chain = [error]
    while len(chain) < _DEEPEST_CAUSE and (cause := chain[-1].__cause__ or chain[-1].__context__):
        chain.append(cause)
    texts = ["".join(format_exception_only(each)) for each in chain]
    text = "\n".join(texts)
    status = None
    wait = None
    for each in chain:
        with suppress(Exception):  # Users' objects may do anything when they are asked.
            for holder in each, getattr(each, "response", None):
                status = status or _status_of(holder)
                wait = _retry_after_of(holder) if wait is None else wait
    if wait is None:
        wait = _retry_after_in(text)
    kind = _kind(text, status, wait)
    if kind is FaultKind.UNKNOWN and any(
        isinstance(e, ConnectionError | TimeoutError) for e in chain
    ):
        kind = FaultKind.DOWN
    return Fault(type(error).__name__, _one_line(texts[0].partition(": ")[2]), kind, wait)


def _kind(text: str, status: int | None, retry_after: float | None) -> FaultKind:
    if status is None and (named := _STATUS.findall(text)):
        status = int(named[-1])
    if retry_after is not None or status in (429, 503, 529) or _BUSY.search(text):
        return FaultKind.BUSY
    if status is not None:
        return FaultKind.DOWN if status >= 500 or status == 408 else FaultKind.REJECTED
    return FaultKind.DOWN if _DOWN.search(text) else FaultKind.UNKNOWN


def _status_of(holder: object) -> int | None:
    for name in "status_code", "status", "code":
        status = getattr(holder, name, None)
        if isinstance(status, int) and 400 <= status < 600:
            return status
    return None


def _retry_after_of(holder: object) -> float | None:
    for name, value in (getattr(holder, "headers", None) or {}).items():
        if name.lower() == "retry-after":
            return _seconds(str(value))
    return _seconds(str(getattr(holder, "retry_after", "")))


def _retry_after_in(text: str) -> float | None:
    named = _RETRY_AFTER.findall(text)
    return _seconds(named[-1]) if named else None


def _seconds(retry_after: str) -> float | None:
    """The header holds a number of seconds, or a date."""
    if re.fullmatch(r"\d+(\.\d+)?", retry_after.strip()):
        return float(retry_after)
    with suppress(ValueError, OverflowError):
        if date := parsedate_tz(retry_after):
            return max(mktime_tz(date) - time.time(), 0.0)
    return None


def _telling_lines(lines: list[str]) -> list[str]:
    """The last line, and the last that names an error. Node, for one, ends with its version."""
    errors = [line for line in lines[-10:] if "error" in line.lower()]
    return list(dict.fromkeys([*errors[-1:], *lines[-1:]]))


def _one_line(text: str) -> str:
    """Short, and with nothing that could drive a terminal."""
    line = " ".join(text.split())
    if len(line) > _LONGEST_QUOTE:
        line = line[: _LONGEST_QUOTE - 1] + "…"
    return line if line.isprintable() else repr(line)
