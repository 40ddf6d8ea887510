"""``occamkit.race``: from the user's arguments to the job."""

import asyncio
import inspect
import signal
from collections.abc import Callable, Sequence
from concurrent import futures
from contextlib import suppress
from contextvars import copy_context
from typing import Any

from occamkit.errors import OccamError, quoted
from occamkit.jobs.race.calling import Host
from occamkit.jobs.race.entries import Entries, candidates_of, rows_of
from occamkit.jobs.race.options import RaceOptions
from occamkit.jobs.race.result import Race
from occamkit.jobs.race.running import run
from occamkit.jobs.race.stopping import StopRequest
from occamkit.keywords import from_keywords


class Terminated(SystemExit):
    """The program was told to end during a race. ``result`` is the race so far, if it has a row."""

    result: Race | None = None


def race(
    candidates: Any,
    rows: Any,
    evaluate: Callable[[Any, Any], Any],
    *,
    planned: int | None = None,
    baseline: str | None = None,
    graded: bool = False,
    park: bool = False,
    budget: int | None = None,
    concurrency: int = 1,
    journal: Any = None,
    delta: float = 0.05,
    seed: int = 0,
    timeout: float | None = None,
    retries: int = 3,
    rate: float | None = None,
    until: Callable[[Race], object] | None = None,
    accept: str | Sequence[str] | None = None,
) -> Race:
    """Find and certify the best candidate, and stop calling the others as they fall behind.

    The result holds whenever the race stops. After Ctrl-C, or a call that keeps failing, it is
    returned with ``finished`` false. Processes that ``evaluate`` leaves running are yours to end.

    Args:
        candidates: Their names, or a mapping from names to anything, such as prompts.
        rows: The examples: a list of anything, a mapping from ids, or a frame. They are shuffled.
            A frame's rows become dicts, and a key such as ``id`` names a row. Rows that are copies,
            or that share a person or a document, are refused before any call.
        evaluate: Takes a candidate and a row, and returns true or 1 if the candidate gets it right.
            It may be async. If it uses a client of a running event loop, await ``race_async``.
        planned: How many rows to run, if not all. It may be more, if you will bring them later.
        baseline: A candidate that the winner should be shown to beat. It runs on every row.
        graded: A mark may lie between 0 and 1.
        park: Run only the leaders. That caps the calls, but rules out fewer candidates.
        budget: The most calls to make, those in the journal included.
        concurrency: How many calls run at once. The result does not depend on it. The first
            batches have only five rows, so a race of few candidates may run fewer at first.
        journal: A file that keeps every mark. Running again resumes from it, and is refused if the
            candidates, the earlier rows, the plan, delta, seed, baseline or parking have changed.
        delta: The chance that a certified statement fails.
        seed: For the order of the rows.
        timeout: The seconds after which a call counts as failed.
        retries: How often a call that fails is repeated, before the race stops. Each retry
            also allows two minutes of waiting for a service that is busy or down. Each wait is a
            warning of the logger ``occamkit``. With 0, the first failure stops the race.
        rate: The most calls to start in a minute.
        until: Gets the result so far after each batch, and returns true to stop.
        accept: The codes of faults that do not apply to these rows.

    Raises:
        OccamError: The input is unusable, or calls fail before any row is complete. If a call gives
            no mark, the error's ``result`` is the race so far.
        SystemExit: After SIGTERM or SIGHUP, unless the program has a handler for it. Its
            ``result`` is the race so far.

    >>> found = race({"even": 2, "thirds": 3, "all": 1}, range(1000), lambda n, row: row % n == 0)
    >>> found.winner.name, found.contenders, found.calls < 1200
    ('all', ('all',), True)
    """
    options = from_keywords(RaceOptions, locals())
    entries = _entries(candidates, rows, evaluate)
    host = Host()
    found = None
    with host.stop.listening(witness=True), suppress(KeyboardInterrupt):
        found = run(*entries, evaluate, options, host=host)
    return _handed_back(found, host.stop)


async def race_async(
    candidates: Any, rows: Any, evaluate: Callable[[Any, Any], Any], **options: Any
) -> Race:
    """``race`` as a coroutine, with the same arguments and the same result.

    An async ``evaluate`` runs on the caller's event loop, so it can use a client that was made
    beforehand, as in a notebook. A plain one runs in other threads, and so does ``until``. If the
    task is cancelled, so are the calls under way, and the journal is closed.

    >>> async def evaluate(n, row):
    ...     return row % n == 0
    >>> asyncio.run(race_async({"even": 2, "all": 1}, range(100), evaluate)).winner.name
    'all'
    """
    inspect.signature(race).bind(candidates, rows, evaluate, **options)  # Refuses other keywords.
    settings = RaceOptions(**options)
    entries = _entries(candidates, rows, evaluate)
    host = Host(loop=asyncio.get_running_loop())

    def run_to_end() -> Race | None:
        with suppress(KeyboardInterrupt):
            return run(*entries, evaluate, settings, host=host)
        return None

    # A thread of its own, since the calls may need every one of the loop's.
    with host.stop.listening(witness=True), futures.ThreadPoolExecutor(1) as thread:
        racing = asyncio.wrap_future(thread.submit(copy_context().run, run_to_end))
        try:
            found = await asyncio.shield(racing)
        except asyncio.CancelledError:
            host.stop.request()
            await asyncio.gather(racing, return_exceptions=True)
            raise
    return _handed_back(found, host.stop)


def _entries(candidates: Any, rows: Any, evaluate: object) -> tuple[Entries, Entries]:
    if not callable(evaluate):
        raise OccamError(f"evaluate must be a function, but is {quoted(evaluate)}.")
    return candidates_of(candidates), rows_of(rows)


def _handed_back(found: Race | None, stop: StopRequest) -> Race:
    """Ctrl-C stops only the race. Other signals are meant for the whole program, so it is told."""
    for number in set(stop.signals) - {signal.SIGINT}:
        handler = signal.getsignal(number)
        if not callable(handler):
            ending = Terminated(128 + number)
            ending.result = found
            raise ending
        handler(number, None)
    if found is None:
        raise KeyboardInterrupt
    return found
