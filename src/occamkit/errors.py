"""The errors that bad input raises, and the words that their messages share."""

import difflib
from collections.abc import Iterable, Sequence
from numbers import Integral

from occamkit.spelling import in_python


class Message(Exception):
    """An error or warning that reads as Python. Its ``wording`` has the flags as well."""

    def __init__(self, wording: object = "", *more: object) -> None:
        self.wording = str(wording)
        super().__init__(in_python(self.wording), *more)


class OccamError(Message, ValueError):
    """Input that occamkit cannot use. The message names the cause and what to do next.

    Where the input is readable, but shows that a result would be wrong, ``code`` names the fault.
    """

    code: str | None = None


class Refusal(OccamError):
    """Evidence against a result, whose remedy only the user knows."""

    def __init__(self, code: str, wording: str) -> None:
        super().__init__(wording)
        self.code = code

    def __reduce__(self) -> tuple[type["Refusal"], tuple[str | None, str]]:
        """So that it survives the way back from another process."""
        return Refusal, (self.code, self.wording)


class TableError(OccamError):
    """A file or table that cannot be read, or that could be read in more than one way."""


class ReadingWhole(Message, UserWarning):
    """A large table is about to be read into memory, because it cannot be streamed."""


def raised(who: str, error: Exception) -> OccamError:
    """For a user's function that failed. Raise it ``from error``, which keeps their traceback."""
    return OccamError(f"{who} raised {type(error).__name__}: {quoted(error, 200)}.")


def check_seed(seed: object) -> None:
    if not (isinstance(seed, Integral) and int(seed) >= 0):
        raise OccamError(f"The seed must be a whole number, at least 0, but is {seed!r}.")


def check_count(count: object, what: str, least: int = 1) -> None:
    if isinstance(count, bool) or not (isinstance(count, Integral) and least <= int(count)):
        raise OccamError(f"{what} must be a whole number, at least {least}, but is {count!r}.")
    if int(count) >= 1e15:
        raise OccamError(f"{what} must be a whole number below 10^15, but is {count!r}.")


def check_jobs(jobs: object) -> None:
    if not (isinstance(jobs, Integral) and 1 <= abs(int(jobs)) <= 4096):
        raise OccamError(f"jobs must be a number of cores, or -1 for all, but is {jobs!r}.")


def quoted(text: object, width: int = 60) -> str:
    """A user's text for a message: in quotes, cut short, and with control characters escaped."""
    text = str(text)
    return repr(text if len(text) <= width else text[: width - 1] + "…")


def listed(names: Sequence[object], most: int = 5) -> str:
    """The first few names, quoted.

    >>> listed(["a", "b", "c"], most=2)
    "'a', 'b' and 1 more"
    """
    shown = ", ".join(quoted(name) for name in names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def counted(count: int, noun: str, plural: str = "") -> str:
    """A number with its noun.

    >>> counted(1, "row"), counted(2000, "row")
    ('1 row', '2,000 rows')
    """
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def large(count: int) -> str:
    """A count that may be astronomical.

    >>> large(1200), large(10**30)
    ('1,200', '1e+30')
    """
    return f"{count:,}" if count < 10**9 else f"{count:.3g}"


def nearest(wanted: str, names: Iterable[str]) -> str:
    """A sentence that offers the names most like one that was not found."""
    by_fold = {name.casefold(): name for name in names}
    close = difflib.get_close_matches(wanted.casefold(), by_fold, n=3, cutoff=0.5)
    if close:
        return f"Nearest names: {listed([by_fold[name] for name in close])}."
    return f"The names are {listed(list(by_fold.values()))}."
