"""What runs on a worker."""

import pickle
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib import import_module
from typing import Any, Generic, TypeVar

from occamkit.errors import OccamError

_PACKAGES = ("occamkit", "numpy", "polars")  # Another version could give other draws or hashes.
_LOOK_SECONDS = 0.25
_R = TypeVar("_R")


def versions() -> dict[str, str]:
    found = {name: import_module(name).__version__ for name in _PACKAGES}
    return {**found, "Python": "{}.{}".format(*sys.version_info)}


def check_versions(worker: str, theirs: Mapping[str, str], ours: Mapping[str, str]) -> None:
    for name, version in ours.items():
        if theirs.get(name) != version:
            has = f"has {name} {theirs[name]}" if theirs.get(name) else f"lacks {name}"
            raise OccamError(
                f"The worker at {worker} {has}, but this machine has {name} {version}. "
                "Install the same versions on every worker, and restart them."
            )


@dataclass(frozen=True)
class Outcome(Generic[_R]):
    """A call's result, or its refusal of the user's input.

    Raised on a worker, a refusal would be logged as a fault, and could overtake an earlier one.
    """

    value: _R | OccamError

    def result(self) -> _R:
        if isinstance(self.value, OccamError):
            raise self.value
        return self.value


def attempt(call: Callable[[], _R]) -> Outcome[_R]:
    try:
        return Outcome(call())
    except OccamError as refusal:
        return Outcome(refusal)


class Errand:
    """A call that runs when it is unpickled.

    To Dask, the task is ``pickle.loads`` of some bytes. So it does not look into the arguments,
    the scheduler needs no occamkit, and a missing module fails the task but not the worker.
    """

    def __init__(self, call: Callable[[], Any]) -> None:
        import cloudpickle

        self._arguments = cloudpickle.dumps(call), versions()

    def __reduce__(self) -> tuple[Any, ...]:
        return _run, self._arguments


def _run(call: bytes, expected: Mapping[str, str]) -> bytes:
    """The pickled ``Outcome``."""
    import cloudpickle
    from distributed import get_worker

    def checked() -> Any:
        check_versions(get_worker().address, versions(), expected)  # It may have joined late.
        return pickle.loads(call)()

    return bytes(cloudpickle.dumps(attempt(checked)))


@contextmanager
def on_cancel(stop: Callable[[], None]) -> Iterator[None]:
    """Calls ``stop`` if this worker's task is cancelled, since Dask cannot end a running one."""
    from distributed import Reschedule, get_client, get_worker

    worker = get_worker()
    ended = threading.Event()
    stopped = threading.Event()
    task = worker.get_current_task()
    client = get_client()

    def watch() -> None:
        while not ended.wait(_LOOK_SECONDS):
            wanted = ()
            with suppress(OSError, KeyError):  # The scheduler is gone, or has dropped this worker.
                wanted = client.processing([worker.address])[worker.address]
            if task not in wanted:
                stopped.set()
                stop()

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        ended.set()
    if stopped.is_set():  # The scheduler may want it after all, and must not get half an answer.
        raise Reschedule
