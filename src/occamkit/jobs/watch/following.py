"""One pass over a log: its bettors, and what is counted on the way."""

from collections.abc import Sequence
from copy import deepcopy
from typing import NamedTuple

import numpy as np

from occamkit.evidence.budget import Budget
from occamkit.evidence.requirements import Requirement
from occamkit.evidence.watching import Trace, Watcher
from occamkit.jobs.watch.classes import Classes
from occamkit.jobs.watch.clock import Clock
from occamkit.jobs.watch.units import Layout, losses_in
from occamkit.notes import Note
from occamkit.reading.options import ReadOptions
from occamkit.reading.stream.in_order import Log, Stretch
from occamkit.theory.alarm import Rang


class Ringing(NamedTuple):
    """When the alarm ``rang``, with the places of its ``requirement`` and its ``slice``."""

    rang: Rang
    requirement: int
    slice: int | None


class Follower:
    """The ``watchers`` take what is not known yet at its best, and alone ring the alarm.

    The ``fearful`` ones leave out the rows without a label, and take missing results as mistakes.
    They show whether those hide an alarm, and are made only at the first such row.
    """

    def __init__(
        self,
        log: Log,
        wanted: Sequence[Requirement],
        budget: Budget,
        positive: str | None,
        read: ReadOptions,
        time: str | None,
    ) -> None:
        self._wanted, self._positive, self._read = wanted, positive, read
        self._source = log.first.source
        self._clock = None if time is None else Clock(time, self._source)
        each = budget.among(len(wanted))
        self.watchers = [Watcher(one.missed_limit, each) for one in wanted]
        self.fearful: list[Watcher] = []
        self.traces = [Trace() for _ in wanted]
        self.rows = self.units = self.unlabelled = self.gaps = self.waiting = 0
        self.classes = Classes(read)
        self.slice_names: list[str] = []
        self.times: dict[int, str] = {}
        self.notes: list[Note] = []
        for stretch in log.stretches:
            self._follow(stretch)
        self.notes += self._clock.notes if self._clock else ()

    def _follow(self, stretch: Stretch) -> None:
        layout = Layout(stretch, self.rows, self._read, self._source)
        self.classes.add(stretch, self.rows)
        is_open = ~stretch.labelled
        is_open[stretch.labelled] = stretch.gaps & (self._read.gaps != "wrong")
        if is_open.any() and self._read.gaps != "skip" and not self.fearful:
            self.fearful = deepcopy(self.watchers)
        for n, one in enumerate(self._wanted):
            losses = losses_in(stretch, one.measure, self._positive, self.classes, self._read)
            units = layout.units(losses.at_best)
            evidence = self.watchers[n].add(units)
            if self.fearful:
                self.fearful[n].add(layout.units(losses.feared))
            known = layout.units(np.where(is_open, np.nan, losses.at_best))
            self.traces[n].add(known, evidence)
        if self._clock and stretch.times is not None:
            self._clock.check(stretch.times, self.rows)
            self._keep_times(stretch)
        if ringing := first_ringing(self.watchers):
            self.classes.blame(stretch, self.rows, ringing.rang)
        self.unlabelled += int((~stretch.labelled).sum())
        self.gaps += int(stretch.gaps.sum())
        is_open[layout.closed_rows :] = True
        self.waiting += int(is_open.sum())
        self.rows += len(is_open)
        self.units += len(layout.starts)
        self.slice_names = layout.slice_names
        self.notes += layout.notes

    def _keep_times(self, stretch: Stretch) -> None:
        """Only those of the rows that an alarm may yet name."""
        assert stretch.times is not None
        bettors = (each for one in self.watchers for each in one.bettors.values())
        rows = {row for each in bettors for row in each.rows_of_note}
        self.times = {row: text for row, text in self.times.items() if row in rows}
        for row in rows:
            if row > self.rows and (cell := stretch.times[row - self.rows - 1]) not in (None, ""):
                self.times[row] = str(cell).strip()


def first_ringing(watchers: Sequence[Watcher]) -> Ringing | None:
    alarms = ((n, one.first_alarm()) for n, one in enumerate(watchers))
    found = [Ringing(alarm[0], n, alarm[1]) for n, alarm in alarms if alarm]
    return min(found, key=lambda each: each.rang.at, default=None)
