"""A Dask cluster as a pool of workers. Dask itself loads only on connecting.

A tree search sends a packed copy of the rows, with a few choices of the first question in each
task. A task is told the best result so far and the subtrees that are solved, but tasks that run at
the same time cannot learn from each other, so many workers repeat some work. This machine still
reads the table, builds the best tree, and runs any search that takes under about 0.1 s. It also
compares a stream's candidates row by row, and does the lab's exact calculations. After Ctrl-C in
the lab, waiting batches are cancelled, and running ones finish and are dropped.
"""

import pickle
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from occamkit.errors import OccamError
from occamkit.workers.remote import Errand, Outcome

if TYPE_CHECKING:
    from occamkit.workers.link import Link

_R = TypeVar("_R")


@contextmanager
def connect(address: str, local_jobs: int) -> Iterator["Cluster"]:
    if not find_spec("distributed"):
        raise OccamError(
            "A scheduler needs Dask, which is not installed. Install occamkit with its extra: "
            "pip install '.[dask]' in its folder."
        )
    from occamkit.workers.link import linked

    with linked(address) as link:
        yield Cluster(link, local_jobs)


@dataclass(frozen=True)
class Cluster:
    """A Dask cluster that takes calls.

    ``local_jobs`` is for the work that stays on this machine.

    Each call carries its own data, so a worker that dies takes nothing with it, and Dask runs its
    calls again elsewhere.
    """

    link: "Link"
    local_jobs: int

    @property
    def slots(self) -> int:
        """How many calls the workers can run at once. It follows them as they come and go."""
        return self.link.slots

    def submit(self, call: Callable[[], _R], /) -> "RemoteTask[_R]":
        return RemoteTask(self, self.link.send(pickle.dumps(Errand(call))))

    def finished(
        self, tasks: Collection["RemoteTask[_R]"], seconds: float | None = None
    ) -> list["RemoteTask[_R]"]:
        """The tasks that are done, as soon as one is or the time is up."""
        futures: list[Future[Any]] = [self.link.watch, *(task.future for task in tasks)]
        wait(futures, seconds, FIRST_COMPLETED)
        done = [task for task in tasks if task.future.done()]
        if not done and self.link.watch.done():
            self.link.watch.result()
        return done


@dataclass(frozen=True)
class RemoteTask(Generic[_R]):
    """A call that was sent to the cluster."""

    cluster: Cluster
    future: Future[bytes]

    def result(self) -> _R:
        self.cluster.finished([self])
        outcome: Outcome[_R] = pickle.loads(self.future.result())
        return outcome.result()

    def cancel(self) -> None:
        self.future.cancel()
