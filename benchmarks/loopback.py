"""A Dask scheduler and its workers, each a process that listens on 127.0.0.1 only."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

_LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
# Dask's monitors keep idle processes busy, and the tests' cluster is idle for most of its life.
_QUIET = {
    "DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED": "False",
    "DASK_DISTRIBUTED__ADMIN__TICK__INTERVAL": "1s",
    "DASK_DISTRIBUTED__ADMIN__SYSTEM_MONITOR__INTERVAL": "10s",
    "DASK_DISTRIBUTED__WORKER__MEMORY__MONITOR_INTERVAL": "10s",
}


def until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited too long"
        time.sleep(0.02)
    return found


class Loopback:
    def __init__(self, folder, settings=_QUIET):
        self.folder, self.workers = Path(folder), []
        paths = [str(Path(__file__).parents[1]), *filter(None, [os.environ.get("PYTHONPATH")])]
        self._env = {**os.environ, **settings, "PYTHONPATH": os.pathsep.join(paths)}
        self._env["OMP_NUM_THREADS"] = "1"  # As under `dask worker`'s nanny.

    def __enter__(self):
        from distributed import Client

        contact = self.folder / "scheduler.json"
        self.scheduler = self._start("dask_scheduler", "--port", "0", "--scheduler-file", contact)
        try:
            until(lambda: contact.exists() and contact.read_text().rstrip().endswith("}"))
            self.address = json.loads(contact.read_text())["address"]
            self.client = Client(self.address, set_as_default=False)
        except BaseException:
            self.scheduler.kill()
            raise
        return self

    def __exit__(self, *_):
        try:
            self.client.close()
        finally:
            for process in (*self.workers, self.scheduler):
                process.kill()
                process.wait()

    def _start(self, program, *arguments):
        with (self.folder / "log.txt").open("a") as log:
            return subprocess.Popen(
                [sys.executable, "-m", f"distributed.cli.{program}", *_LOOPBACK, *arguments],
                cwd=self.folder,
                env=self._env,
                stdout=log,
                stderr=log,
            )

    def fill(self, count):
        """Start single-threaded workers until this many are alive."""
        self.workers = [worker for worker in self.workers if worker.poll() is None]
        flags = ["--nthreads", "1", "--no-nanny", "--local-directory", self.folder]
        while len(self.workers) < count:
            self.workers.append(self._start("dask_worker", self.address, *flags))
        until(lambda: len(self.client.nthreads()) == count)

    def tasks(self):
        """How many tasks the scheduler holds."""
        return self.client.run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.tasks))

    @contextmanager
    def killing_a_worker(self, at_task=2):
        """The worker that is handed the block's task of this number dies, with that task undone.

        The block fails unless exactly one worker died so.
        """
        from distributed import WorkerPlugin

        folder = self.folder / f"tasks-{time.monotonic_ns()}"
        folder.mkdir()

        class Killer(WorkerPlugin):
            def transition(self, key, start, finish, **_):
                number = 1
                while finish == "executing":
                    try:
                        (folder / str(number)).touch(exist_ok=False)
                    except FileExistsError:
                        number += 1
                        continue
                    if number == at_task:
                        os.kill(os.getpid(), signal.SIGKILL)
                    return

        self.client.register_plugin(Killer(), name="killer")
        try:
            yield
        finally:
            self.client.unregister_worker_plugin("killer")
        assert [worker.poll() for worker in self.workers].count(-signal.SIGKILL) == 1
