"""From the user's log to the job. A long one is streamed, and any other is read whole."""

from contextlib import suppress
from typing import Any

from occamkit.jobs.watch.deciding import decide
from occamkit.jobs.watch.inputs import whole_log
from occamkit.jobs.watch.options import WatchOptions
from occamkit.jobs.watch.result import Watch
from occamkit.reading.layout.read import paths_of
from occamkit.reading.options import ReadOptions
from occamkit.reading.stream.in_order import long_log
from occamkit.reading.stream.plan import CannotStream


def watch_log(
    table: Any, labels: Any, options: WatchOptions, read: ReadOptions, call: str
) -> Watch:
    answers = any(one.measure.by_class for one in options.requirements(read.units))
    read.check_positive(answers)
    if labels is None and (paths := paths_of(table)):
        with suppress(CannotStream), long_log(paths, read, options.time, answers) as log:
            return decide(log, options, read, call)
    return decide(whole_log(table, labels, read, options.time, answers), options, read, call)
