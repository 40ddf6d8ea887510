"""A search's first splits, shared out among threads or a cluster's workers."""

import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import TypeAlias, TypeVar

import numpy as np

from occamkit.workers import Cluster, Jobs, cores
from occamkit.workers.cluster import RemoteTask
from occamkit.workers.remote import on_cancel

_T = TypeVar("_T")
_R = TypeVar("_R")


class Stop:
    """A flag that compiled code can see."""

    def __init__(self) -> None:
        self.flag = np.zeros(1, np.uint8)

    def set(self) -> None:
        self.flag[0] = 1

    def __bool__(self) -> bool:
        return bool(self.flag[0])


@dataclass(frozen=True)
class Effort:
    """What a search may use: threads or a cluster, until it is told to stop."""

    stop: Stop
    pool: ThreadPoolExecutor | None = None
    threads: int = 1
    cluster: Cluster | None = None

    def map(self, function: Callable[[_T], _R], items: Iterable[_T]) -> list[_R]:
        return list(self.pool.map(function, items) if self.pool else map(function, items))


@contextmanager
def effort(jobs: Jobs, seconds: float | None, stop: Stop) -> Iterator[Effort]:
    """Even one thread is a worker's, so that the main one stays free to hear Ctrl-C."""
    threads = cores(jobs)
    cluster = jobs if isinstance(jobs, Cluster) else None
    timer = threading.Timer(min(seconds or 0, threading.TIMEOUT_MAX), stop.set)
    if seconds is not None:
        timer.start()
    with ThreadPoolExecutor(threads) as pool:
        try:
            yield Effort(stop, pool, threads, cluster)
        except BaseException:
            stop.set()
            raise
        finally:
            timer.cancel()


# The search of some first splits, given all that is known so far. It ends early when told to stop.
Share: TypeAlias = Callable[[Stop], _R]

_LISTEN_SECONDS = 0.1


def share_out(
    share: Callable[[range], Share[_R]],
    learn: Callable[[range, _R], None],
    count: int,
    step: int,
    effort: Effort,
) -> None:
    """A share is made only when a worker is free for it, so it knows all that has been learned.

    A stop cancels the shares that are on a cluster, and nothing is learned from those.
    """
    parts = (range(start, min(start + step, count)) for start in range(0, count, step))
    cluster = effort.cluster
    if cluster is None:
        effort.map(lambda columns: learn(columns, share(columns)(effort.stop)), parts)
        return
    out: dict[RemoteTask[_R], range] = {}
    try:
        while not effort.stop:
            for columns in islice(parts, max(cluster.slots - len(out), 0)):
                out[cluster.submit(partial(_until_cancelled, share(columns)))] = columns
            if not out:
                return
            for task in cluster.finished(out, _LISTEN_SECONDS):
                learn(out.pop(task), task.result())
    finally:
        for task in out:
            task.cancel()


def _until_cancelled(share: Share[_R]) -> _R:
    stop = Stop()
    with on_cancel(stop.set):
        return share(stop)
