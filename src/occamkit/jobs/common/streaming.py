"""A job on a table, which is streamed if it is large or the user asks, and else read whole.

A stream keeps one bit for each cell on disk, in ``TMPDIR``, or 8 bytes with partial credit. A
measure such as recall also stores the answers. Columns that describe the rows take up to 40 bytes a
cell there, and are checked one at a time, in about 100 bytes of memory a row.

All rows get the usual checks. If the labels give cause, the table is read a second time, for a
sample of two million cells from all over it. A few things differ from a table that is read whole:

- The first half million cells settle which columns are candidates. If a column is left out, and is
  empty in those cells, it still counts as tried.
- A totals row is dropped only if its first cell says "Total" or the like.
- Classes are counted only up to about 100,000.
- There is no estimate, and under accuracy no guess and no confusion matrix.

Each reason why a table cannot be streamed is a ``CannotStream``. Options show it before any
reading, and the layout in the first rows. Repeated ids, or a fault to mend, may show only later.
"""

import warnings
from collections.abc import Callable
from dataclasses import fields
from typing import Any, TypeVar

from occamkit.errors import ReadingWhole, Refusal, TableError
from occamkit.evidence.sample import Sample
from occamkit.jobs.common.options import StreamOptions
from occamkit.reading.layout.read import paths_of
from occamkit.reading.losses.outcomes import TableInfo
from occamkit.reading.options import ReadOptions
from occamkit.reading.stream.size import is_large
from occamkit.sharing import HIDDEN, shown_path
from occamkit.spelling import option

_Result = TypeVar("_Result")

_FILES = ("bits", "certify_on", "cost")


def on_stream(
    job: Callable[[TableInfo, Sample], _Result],
    table: Any,
    labels: Any,
    reading: ReadOptions,
    how: StreamOptions,
    obstacle: str | None,
    answers: bool = False,
) -> _Result | None:
    """The job's result, or None if the table is to be read whole.

    ``obstacle`` is the job's own reason why it cannot work on a stream, if it has one. ``answers``
    asks for what each candidate said.
    """
    paths = paths_of(table)
    insist = bool(how.stream) or how.scheduler is not None
    if not (insist or (how.stream is None and paths and is_large(paths))):
        return None
    from occamkit.reading.stream.on_disk import OnDisk
    from occamkit.reading.stream.plan import CannotStream
    from occamkit.reading.stream.streaming import streamed
    from occamkit.workers import connected

    try:
        if not paths or labels is not None:
            raise CannotStream("it, or its labels, are not in a file")
        if reading.passing is not None:
            raise CannotStream(f"{reading.passing} brings the attempts at each example together")
        if obstacle:
            raise CannotStream(obstacle)
        with (
            connected(how.jobs, how.scheduler) as workers,
            streamed(paths, reading, workers, answers) as (info, spool),
        ):
            return job(info, OnDisk(spool))
    except CannotStream as reason:
        said = f"The table cannot be streamed, because {reason.wording}."
        if insist:
            flag = option("stream", True) if how.scheduler is None else option("scheduler")
            said += f" Leave out {flag} to read it whole."
            raise (Refusal(reason.code, said) if reason.code else TableError(said)) from None
        warnings.warn(ReadingWhole(f"{said} Reading it whole instead."), stacklevel=3)
        return None


def call_of(function: str, table: Any, *records: Any) -> str:
    """The call, with those of its arguments that are short and not the default."""
    given = {
        each.name: value
        for record in records
        for each in fields(record)
        if isinstance(value := getattr(record, each.name), str | int | float | tuple)
        and value != each.default
        and not (each.name in _FILES and isinstance(value, tuple))
    }
    given |= {key: shown_path(str(given[key])) for key in _FILES if isinstance(given.get(key), str)}
    given |= {"scheduler": HIDDEN} if "scheduler" in given else {}
    paths = [shown_path(path) for path in paths_of(table)]
    first = repr(paths[0] if len(paths) == 1 else paths) if paths else "..."
    return f"occamkit.{function}({', '.join([first, *(f'{k}={v!r}' for k, v in given.items())])})"
