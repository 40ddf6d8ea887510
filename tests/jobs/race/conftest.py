import time

import pytest
from race_support import Service

from occamkit.jobs.race import calling


class Clock:
    """Real time, but a race that has nothing to do jumps to the end of its wait."""

    def __init__(self):
        self.skipped = 0.0

    def now(self):
        return time.monotonic() + self.skipped

    def sleep(self, seconds):
        self.skipped += seconds


@pytest.fixture
def clock(monkeypatch):
    fast = Clock()
    monkeypatch.setattr(calling, "monotonic", fast.now)
    monkeypatch.setattr(calling, "sleep", fast.sleep)
    return fast


@pytest.fixture
def service(monkeypatch):
    """A stub on loopback. A test sets its ``answer``, which gives a status, headers and a body."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with Service() as running:
        yield running
