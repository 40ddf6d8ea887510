"""Where work runs: on local cores, or on a Dask cluster."""

import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeAlias, TypeVar

from occamkit.errors import OccamError, check_jobs
from occamkit.workers.cluster import Cluster, RemoteTask, connect
from occamkit.workers.remote import attempt

__all__ = ["Cluster", "Jobs", "connected", "cores", "parallel_map"]

_R = TypeVar("_R")

Jobs: TypeAlias = int | Cluster

_CALLS_PER_SLOT = 2  # One runs while the next is on its way.


@contextmanager
def connected(jobs: Jobs, scheduler: str | None) -> Iterator[Jobs]:
    """The cluster at ``scheduler``, or else ``jobs``. A cluster that is open stays open."""
    if isinstance(jobs, Cluster):
        yield jobs
        return
    check_jobs(jobs)
    if scheduler is None:
        yield int(jobs)
        return
    with connect(scheduler, int(jobs)) as cluster:
        yield cluster


def cores(jobs: Jobs) -> int:
    """How many of this machine's cores to use, for work that stays here."""
    count = jobs.local_jobs if isinstance(jobs, Cluster) else jobs
    if count > 0:
        return count
    from joblib import effective_n_jobs

    return int(effective_n_jobs(count))


def parallel_map(
    function: Callable[..., _R], calls: Iterable[tuple[Any, ...]], jobs: Jobs, threads: bool = False
) -> Generator[_R, None, None]:
    """Each call's result, in order. Errors come in the order of a serial run.

    Closing the generator cancels the rest. ``threads`` is for local work that releases the
    interpreter's lock. Local processes take all of ``calls`` at once, and others a few at a time.
    """
    work = (partial(function, *call) for call in calls)
    if isinstance(jobs, Cluster):
        yield from _in_order(work, jobs.submit, lambda: jobs.slots)
    elif (count := cores(jobs)) == 1:
        yield from (call() for call in work)
    elif threads:
        with ThreadPoolExecutor(count) as pool:
            yield from _in_order(work, pool.submit, lambda: count)
    else:
        yield from _on_processes(list(work), count)


def _on_processes(work: list[Callable[[], _R]], count: int) -> Iterator[_R]:
    from joblib import Parallel, delayed

    pool = Parallel(count, return_as="generator", max_nbytes=None)
    outcomes = pool(delayed(attempt)(call) for call in work)
    try:
        yield from (outcome.result() for outcome in outcomes)
    finally:
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # Of unused results.
            outcomes.close()


def _in_order(
    work: Iterator[Callable[[], _R]],
    submit: Callable[[Callable[[], _R]], Future[_R] | RemoteTask[_R]],
    slots: Callable[[], int],
) -> Iterator[_R]:
    """Like ``Executor.map``, which would take every call at once.

    A stream promises to hold only a few shards in memory, and to name the first faulty row.
    """
    tasks: deque[Future[_R] | RemoteTask[_R]] = deque()
    refusal = None
    try:
        while True:
            try:
                call = next(work)
            except StopIteration:
                break
            except OccamError as error:  # A call that was taken before it may fail too.
                refusal = error
                break
            tasks.append(submit(call))
            while len(tasks) >= _CALLS_PER_SLOT * slots():
                yield _first_result(tasks)
        while tasks:
            yield _first_result(tasks)
    finally:
        for task in reversed(tasks):
            task.cancel()
    if refusal:
        raise refusal


def _first_result(tasks: deque[Future[_R] | RemoteTask[_R]]) -> _R:
    result = tasks[0].result()  # It stays in the queue meanwhile, so that Ctrl-C cancels it too.
    tasks.popleft()
    return result
