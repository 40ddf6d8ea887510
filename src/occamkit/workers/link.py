"""The connection to a Dask scheduler.

It keeps a promise that Dask's client does not: a scheduler that is silent, has no workers, loses
its last one or dies gives a message, and never a hang.
"""

import asyncio
import logging
import pickle
import threading
import time
import warnings
from collections.abc import Coroutine, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, TypeVar

import dask
from distributed import Client, KilledWorker
from distributed.comm import get_address_host_port

from occamkit.errors import OccamError, quoted
from occamkit.workers.remote import check_versions, versions

_R = TypeVar("_R")

CONNECT_SECONDS = 5.0
FIRST_WORKER_SECONDS = 5.0
REPLACE_SECONDS = 30.0  # For a new worker, once the last has died.
_ANSWER_SECONDS = 30.0  # A scheduler may be busy. One that has died is noticed at once.
_CLOSE_SECONDS = 1.0
_WATCH_SECONDS = 0.5
_LOGGERS = ("distributed", "distributed.client", "tornado.application")


@contextmanager
def linked(address: str) -> Iterator["Link"]:
    with ExitStack() as stack:
        for logger in map(logging.getLogger, _LOGGERS):
            stack.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.CRITICAL + 1)
        link = Link(address, stack.enter_context(_event_loop()))
        stack.callback(link.close)
        link.open()
        yield link


@contextmanager
def _event_loop() -> Iterator[asyncio.AbstractEventLoop]:
    """One that runs in a thread of its own."""
    started: Future[asyncio.AbstractEventLoop] = Future()
    ended: Future[None] = Future()

    async def run() -> None:
        loop = asyncio.get_running_loop()
        loop.set_exception_handler(lambda *_: None)  # Of Dask's own tasks, when a cluster is lost.
        started.set_result(loop)
        await asyncio.wrap_future(ended)

    thread = threading.Thread(target=asyncio.run, args=[run()], daemon=True)
    thread.start()
    try:
        yield started.result()
    finally:
        ended.set_result(None)
        thread.join(CONNECT_SECONDS)


class Link:
    """The connection to a Dask scheduler, on a thread of its own.

    ``watch`` ends only by raising why the cluster is lost.

    The client is asynchronous, so that any wait can be abandoned. The blocking client waits for
    ever at a port that accepts and then says nothing.
    """

    def __init__(self, address: str, loop: asyncio.AbstractEventLoop) -> None:
        self._address = address
        self._name = quoted(address)
        self._loop = loop
        self._client: Any = None
        self.slots = 1
        self.watch: Future[None] = Future()

    def open(self) -> None:
        self._in_background(self._connect()).result()
        self._in_background(self._check_workers()).result()
        self.watch = self._in_background(self._keep_watch(REPLACE_SECONDS))

    def close(self) -> None:
        self.watch.cancel()
        if self._client:
            self._in_background(self._disconnect()).result()

    def send(self, errand: bytes) -> Future[bytes]:
        return self._in_background(self._run(errand))

    def _in_background(self, coroutine: Coroutine[Any, Any, _R]) -> Future[_R]:
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop)

    async def _connect(self) -> None:
        try:
            get_address_host_port(self._address)
        except (ValueError, TypeError, NotImplementedError):
            raise OccamError(
                f"The scheduler must be an address like tcp://HOST:8786, but is {self._name}."
            ) from None
        try:
            with warnings.catch_warnings(action="ignore"):  # We check the versions that matter.
                self._client = Client(
                    self._address, timeout=CONNECT_SECONDS, set_as_default=False, asynchronous=True
                )
                await asyncio.wait_for(self._client, CONNECT_SECONDS)
        except (OSError, MemoryError):  # Dask takes another program's greeting for a vast length.
            raise OccamError(
                f"No Dask scheduler answers at {self._name}. Check the address, or start one with: "
                "dask scheduler"
            ) from None
        except Exception as error:  # Such as TLS without certificates.
            cause = " ".join(str(error).split())
            raise OccamError(f"Cannot connect to a scheduler at {self._name}: {cause}") from None

    async def _disconnect(self) -> None:
        with suppress(OSError):  # The scheduler may be gone.
            await self._client.close(timeout=_CLOSE_SECONDS)

    async def _run(self, errand: bytes) -> bytes:
        self._check_connected()
        # Dask's advice for a large task is to scatter its data, which a dying worker would lose.
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 PB"}):
            future = self._client.submit(pickle.loads, errand, pure=False)
        try:
            return bytes(await future)
        except CancelledError:  # Dask's, when the connection breaks. Our own is asyncio's.
            raise self._lost() from None
        except KilledWorker:
            raise OccamError(
                f"Several workers of {self._name} died on the same task. They may need more "
                "memory; see their logs."
            ) from None
        except ModuleNotFoundError as error:
            raise OccamError(
                f"A worker of {self._name} lacks the module {quoted(error.name)}. Install it "
                "on every worker."
            ) from None
        except OSError:
            if future.status == "error":  # The call's own.
                raise
            raise self._lost() from None
        finally:
            future.release()  # This frees the result, or cancels the task.

    async def _check_workers(self) -> None:
        if not await self._has_workers(FIRST_WORKER_SECONDS):
            raise OccamError(
                f"The scheduler at {self._name} has no workers. Start one with: dask worker ADDRESS"
            )
        # Dask's own list of versions gives those installed, which may not be those imported.
        found = await self._answer(self._client.run(versions, on_error="return"))
        for worker, theirs in found.items():
            if not isinstance(theirs, OSError):  # Or it has just died, and does not matter.
                check_versions(worker, {} if isinstance(theirs, Exception) else theirs, versions())

    async def _keep_watch(self, seconds: float) -> None:
        while await self._has_workers(seconds):
            await asyncio.sleep(_WATCH_SECONDS)
        raise OccamError(
            f"The scheduler at {self._name} lost its last worker, and none came within "
            f"{seconds:g} seconds. Start a worker and run this again."
        )

    async def _has_workers(self, seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        while True:
            self._check_connected()
            if threads := await self._answer(self._client.nthreads()):
                self.slots = sum(threads.values())
                return True
            if time.monotonic() > deadline:
                return False
            await asyncio.sleep(_WATCH_SECONDS)

    async def _answer(self, question: Coroutine[Any, Any, Any]) -> Any:
        try:
            async with asyncio.timeout(_ANSWER_SECONDS):
                return await question
        except (OSError, RuntimeError):  # The second is from a client that has closed itself.
            raise self._lost() from None

    def _check_connected(self) -> None:
        if self._client.status != "running":
            raise self._lost()

    def _lost(self) -> OccamError:
        return OccamError(
            f"The scheduler at {self._name} stopped answering. Check the cluster, and run this "
            "again."
        )
