"""The terminal while ``occamkit race`` makes its calls."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from occamkit.cli.output import say, screen_width

if TYPE_CHECKING:
    from rich.console import RenderableType

    from occamkit.jobs.race.running import Progress
    from occamkit.jobs.race.stopping import StopRequest


@contextmanager
def output_aside() -> Iterator[None]:
    """The user's code may print, and so may the programs that it starts."""
    with ExitStack() as stack:
        stack.callback(_forget_closed_terminals, [each for each in (1, 2) if os.isatty(each)])
        with suppress(OSError):  # Either may be closed.
            stack.callback(os.close, kept := os.dup(1))
            stack.callback(os.dup2, kept, 1)
            os.dup2(2, 1)
        stack.enter_context(redirect_stdout(sys.stderr))
        yield


@contextmanager
def watching(stop: "StopRequest") -> Iterator[Callable[["Progress"], None]]:
    """A live table on a terminal. Elsewhere, a line for each tenth of the rows or of the field."""
    from occamkit.report.race_live import leader_line, live_table

    latest: list[Progress] = []
    said: set[tuple[int, int]] = set()

    def line(progress: "Progress") -> None:
        count, length = progress.marks.known.shape
        standing = progress.standing
        stage = 10 * standing.rows // length, 10 * len(standing.running) // count
        if standing.rows and stage not in said:
            said.add(stage)
            say(leader_line(progress))

    def remember(progress: "Progress") -> None:
        latest[:] = [progress]

    if not sys.stderr.isatty():
        yield line
        return
    from rich.console import Console
    from rich.live import Live

    def table() -> "RenderableType":
        return live_table(latest[0], screen_width(), bool(stop.signals)) if latest else ""

    live = Live(console=Console(stderr=True), transient=True, get_renderable=table)
    live.start()
    try:
        yield remember
    finally:
        with suppress(OSError):  # The terminal may have been closed.
            live.stop()


def _forget_closed_terminals(descriptors: list[int]) -> None:
    """After a hang-up they take no output, which must not cost the results that go elsewhere."""
    for descriptor in descriptors:
        if not os.isatty(descriptor):
            with Path(os.devnull).open("wb") as nowhere:
                os.dup2(nowhere.fileno(), descriptor)
