"""From the user's log to the job. A long one is streamed, and any other is read whole."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from occamkit.jobs.watch.clock import files_in_order
from occamkit.jobs.watch.deciding import decide
from occamkit.jobs.watch.inputs import whole_log
from occamkit.jobs.watch.options import WatchOptions
from occamkit.jobs.watch.result import Watch
from occamkit.reading.layout.read import paths_of, table_files
from occamkit.reading.options import ReadOptions
from occamkit.reading.stream.in_order import long_log
from occamkit.reading.stream.plan import CannotStream


def watch_log(
    table: Any, labels: Any, options: WatchOptions, read: ReadOptions, call: str
) -> Watch:
    read.check_positive(any(one.measure.by_class for one in options.requirements(read.units)))
    paths = paths_of(table)
    if labels is None and paths:
        with suppress(CannotStream), long_log(paths, read, options.time) as log:
            return decide(log, options, read, call)
    log = whole_log(table, labels, read, options.time)
    if options.time is None and read.files != "candidates":
        notes = (*log.first.notes, *files_in_order(table_files(paths)))
        log = log._replace(first=replace(log.first, notes=notes))
    return decide(log, options, read, call)
