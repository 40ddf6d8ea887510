"""Runs that hold only part of their dataset, because they were limited or cut short."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from occamkit.errors import TableError, counted
from occamkit.notes import Mend, Note
from occamkit.reading.logs.attempts import Log, LoggedAttempt

# Examples that a log counts but lacks cost memory without costing bytes in the file.
MOST_MISSING = 10**6


class PartialRun(NamedTuple):
    """The part that was ``run`` of a ``whole``, and the tool's ``way`` to draw one at random."""

    run: int
    whole: int | None
    way: str


class Extent(NamedTuple):
    """How much of its dataset the run in the file ``name`` covers.

    It ``holds`` some examples, and ``lacks`` others that it counted but does not name. ``limit``
    is set if those together are only a part of the dataset, and not known to be a random one.
    """

    name: str
    candidate: str
    holds: int
    lacks: int = 0
    limit: PartialRun | None = None


def check_missing(name: str, missing: int) -> None:
    if missing > MOST_MISSING:
        raise TableError(
            f"{name} lacks more than {MOST_MISSING:,} of its planned samples, which is the limit."
        )


def covered(log: Log, extents: Sequence[Extent]) -> Log:
    """The log with no result for what its runs lack, and with a fault if they were limited."""
    examples = len({attempt.id for attempt in log.attempts})
    attempts, notes = list(log.attempts), list(log.notes)
    if_skipped = [note for note in log.if_skipped if note not in log.notes]
    for extent in extents:
        if extent.lacks:
            check_missing(extent.name, extent.lacks)
            # Where another run holds these examples, they are rows already.
            unnamed = range(examples, extent.holds + extent.lacks)
            attempts += [
                LoggedAttempt(f"(lost {n})", extent.candidate, None, extent.name) for n in unnamed
            ]
            notes.append(incomplete(extent.name, extent.holds, extent.lacks, "example"))
    rows = len({attempt.id for attempt in attempts})
    for extent in extents:
        if limit := extent.limit:
            # Beside a whole run, a limited one only has gaps. Dropping those would limit both.
            is_filled = rows > limit.run if limit.whole is None else rows >= limit.whole
            faults = if_skipped if is_filled else notes
            faults.append(_limited(extent.name, limit))
    return replace(log, attempts=attempts, notes=notes, if_skipped=if_skipped)


def incomplete(name: str, holds: int, lacks: int, noun: str) -> Note:
    return Mend(
        "log-incomplete",
        f"{name} holds {holds:,} of the {counted(holds + lacks, noun)} that its run counted. "
        "The rest have no result.",
    )


def _limited(name: str, limit: PartialRun) -> Note:
    whole = "its examples" if limit.whole is None else counted(limit.whole, "example")
    return Note(
        "log-limited",
        f"{name} was limited to {limit.run:,} of {whole}, and nothing shows that those are a "
        f"random sample. Run them all, or {limit.way}.",
        serious=True,
    )
