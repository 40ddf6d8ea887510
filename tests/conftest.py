import json
import os
import signal
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name

import numpy as np
import pytest
from hypothesis import settings
from remembering import PURE, remembering

from benchmarks.loopback import Loopback
from occamkit.cli import main

# The tests already run on every core, where idle threads of linear algebra only get in the way.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

# A runner may start us with Ctrl-C ignored, and some tests press it.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@dataclass
class Ran:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)

    @property
    def text(self):
        """Standard output without its line wrapping."""
        return " ".join(self.out.split())

    def refused(self, *causes):
        """Whether this was exit status 2 with one message that names every cause."""
        # Whichever test is the first to fit a tree is also told that the search is compiled.
        lines = [line for line in self.err.splitlines() if not line.startswith("Compiling the")]
        assert (self.status, self.out, len(lines)) == (2, "", 1), self
        assert all(cause in self.err for cause in causes), self.err
        return True


@pytest.fixture
def cli(capsys, monkeypatch):
    """Runs the command line in this process, on a screen of 80 columns."""
    monkeypatch.setenv("COLUMNS", "80")

    def run(*arguments):
        monkeypatch.setattr("sys.argv", ["occamkit", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return Ran(stop.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Writes a file into an empty working folder, and returns its relative path."""
    monkeypatch.chdir(tmp_path)

    def save(content, name="table.csv"):
        path = Path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture(scope="module")
def _memory():
    return {name: remembering(resolve_name(name)) for name in PURE}


@pytest.fixture
def remembered(_memory, monkeypatch):
    """For tests of many trials: the costly pure functions answer each question only once."""
    for name, function in _memory.items():
        monkeypatch.setattr(name, function)


@pytest.fixture(scope="session")
def _shared_cluster(tmp_path_factory):
    with Loopback(tmp_path_factory.mktemp("cluster")) as running:
        yield running


@pytest.fixture
def cluster(_shared_cluster):
    """A Dask cluster at ``cluster.address``. It outlives the test; dead workers are replaced."""
    _shared_cluster.fill(2)
    return _shared_cluster


@pytest.fixture
def one_shuffle(monkeypatch):
    """Every table of one length reserves the same rows, so that a test can change the others."""

    def as_given(data):
        return data, np.arange(len(data.labels))

    monkeypatch.setattr("occamkit.models.data.Data.salt", lambda _: [])
    monkeypatch.setattr("occamkit.models.fit.in_one_order", as_given)
    monkeypatch.setattr("occamkit.models.verify.in_one_order", as_given)
