"""When the next call may start: under the user's rate, and more slowly after failures."""

from dataclasses import dataclass
from random import Random

from occamkit.jobs.race.faults import Fault, FaultKind

# The pauses before each retry, in seconds. The last of each is repeated.
_FOR_A_BUG = (0, 0.25, 1, 4, 16, 60)
_FOR_THE_UNKNOWN = (2, 20, 120)  # Few, since each attempt may be paid for.
_FOR_A_SERVICE = {FaultKind.BUSY: (1, 2, 4, 8, 15), FaultKind.DOWN: (0, 1, 2, 4, 8, 15, 30)}
_PATIENCE = 120.0  # With a service, for each retry that the user allows.
_SHORTEST_RETRY_AFTER = 0.1
_LONGEST_RETRY_AFTER = 3600.0
_JITTER = 0.25
_FIRST_GAP = 0.02
_NO_GAP = 1e-4
_RECOVERY = 0.99  # What is left of the gap after each success.
_GAPS_PER_PAUSE = 4


@dataclass
class Failures:
    """One call's failed attempts. The ``excused`` were the service's fault, and use no retry."""

    since: float
    counted: int = 0
    excused: int = 0

    @property
    def total(self) -> int:
        return self.counted + self.excused


class Pace:
    """One pace for all of a race's calls, since they share the service's limit.

    A failure holds every call back for a pause, and doubles the gap between their starts. Each
    success narrows that gap again. A race is ``proven`` once a call has given a mark: until then, a
    failure is taken for a bug, unless the service says that it is busy.
    """

    def __init__(self, rate: float | None, retries: int) -> None:
        self.next_start = 0.0
        self.proven = False
        self._retries = retries
        self._least_gap = 0.0 if rate is None else 60 / rate
        self._gap = 0.0
        self._successes = 0  # Since the gap was last widened.
        self._random = Random()  # The user's code may rely on the global one.

    def started(self, now: float) -> None:
        self.next_start = now + max(self._gap, self._least_gap)

    def succeeded(self) -> None:
        self.proven = True
        self._successes += 1
        self._gap = self._gap * _RECOVERY if self._gap > _NO_GAP else 0.0

    def failed(self, fault: Fault, failures: Failures, now: float) -> float | None:
        """Count the failure, and give the pause before the next attempt, or None to give up."""
        if fault.kind is FaultKind.BUSY or (fault.kind is FaultKind.DOWN and self.proven):
            failures.excused += 1
            pause = self._pause_for_service(fault, failures, now)
        else:
            failures.counted += 1
            pause = self._pause_for_call(fault, failures)
        if pause:
            pause *= self._random.uniform(1, 1 + _JITTER)
            self.next_start = max(self.next_start, now + pause)
            self._slow_down(pause)
        return pause

    def is_bug(self, fault: Fault) -> bool:
        """Whether the fault gets only a moment to pass."""
        return fault.kind is FaultKind.REJECTED or not (self.proven or fault.kind is FaultKind.BUSY)

    def overtime(self, timeout: float) -> float:
        """How long to wait for a call that is past its time: about as long as for its retries."""
        return 1 + self._retries * (timeout + _PATIENCE if self.proven else timeout)

    def _pause_for_service(self, fault: Fault, failures: Failures, now: float) -> float | None:
        if failures.excused > self._retries and now - failures.since >= self._retries * _PATIENCE:
            return None
        if not fault.retry_after:
            return _nth(_FOR_A_SERVICE[fault.kind], failures.excused)
        if fault.retry_after > _LONGEST_RETRY_AFTER:
            return None
        return max(fault.retry_after, _SHORTEST_RETRY_AFTER)

    def _pause_for_call(self, fault: Fault, failures: Failures) -> float | None:
        if failures.counted > self._retries:
            return None
        return _nth(_FOR_A_BUG if self.is_bug(fault) else _FOR_THE_UNKNOWN, failures.counted)

    def _slow_down(self, pause: float) -> None:
        """Once for each spell of failures.

        Some failures come at any pace. So the gaps between two spells may add up to only a few
        times the pause that they are meant to avoid.
        """
        if self._successes:
            widest = _GAPS_PER_PAUSE * pause / self._successes
            self._gap = min(max(2 * self._gap, _FIRST_GAP), widest)
            self._successes = 0


def _nth(pauses: tuple[float, ...], failures: int) -> float:
    return pauses[min(failures, len(pauses)) - 1]
