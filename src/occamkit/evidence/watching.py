"""A requirement that is watched on a growing log, in memory that does not grow with it."""

from typing import NamedTuple

import numpy as np

from occamkit.evidence.budget import Budget
from occamkit.numerics.arrays import Floats, Ints
from occamkit.theory.alarm import Bettors, Rang

_BINS = 256


class Units(NamedTuple):
    """Some further units in the log's order, each with its loss, or NaN if it does not count.

    Rows count from 1, and ``slices`` from 0 in the order in which they first appeared.
    """

    losses: Floats
    first_rows: Ints
    last_rows: Ints
    slices: Ints | None = None


class Watcher:
    """Bettors against a ``limit`` on the mean loss: in each slice, if there are any."""

    def __init__(self, limit: float, budget: Budget) -> None:
        self.limit, self.budget = limit, budget
        self.bettors: dict[int | None, Bettors] = {}

    def add(self, units: Units) -> Floats:
        """By how many nats the evidence exceeds what rings the alarm, after each unit."""
        if units.slices is None:
            return self._bet(None, units, slice(None))
        excess = np.empty(len(units.losses))
        order = np.argsort(units.slices, kind="stable")
        present, starts = np.unique(units.slices[order], return_index=True)
        for place, some in zip(present.tolist(), np.split(order, starts)[1:], strict=True):
            excess[some] = self._bet(place, units, some)
        return excess

    def first_alarm(self) -> tuple[Rang, int | None] | None:
        """With its slice."""
        rang = [(each.rang, place) for place, each in self.bettors.items() if each.rang]
        return min(rang, key=lambda alarm: alarm[0], default=None)

    def _bet(self, place: int | None, units: Units, some: Ints | slice) -> Floats:
        if place not in self.bettors:
            budget = self.budget if place is None else self.budget.in_turn(place)
            self.bettors[place] = Bettors(self.limit, float(budget.nats))
        bettors = self.bettors[place]
        wealth = bettors.bet(units.losses[some], units.first_rows[some], units.last_rows[some])
        return wealth - bettors.nats


class Trace:
    """The ``lost`` total, the ``counted`` units and the most ``evidence``, in bins of rows.

    The bins double their ``width`` whenever the log outgrows them.
    """

    def __init__(self) -> None:
        self.width = 1
        self.lost, self.counted = np.zeros((2, _BINS))
        self.evidence = np.full(_BINS, -np.inf)

    def add(self, units: Units, evidence: Floats) -> None:
        while units.last_rows.max(initial=0) > self.width * _BINS:
            self._widen()
        bins = (units.last_rows - 1) // self.width
        self.lost += np.bincount(bins, np.nan_to_num(units.losses), _BINS)
        self.counted += np.bincount(bins, ~np.isnan(units.losses), _BINS)
        np.maximum.at(self.evidence, bins, evidence)

    def _widen(self) -> None:
        self.width *= 2
        empty = np.zeros(_BINS // 2)
        self.lost = np.append(self.lost.reshape(-1, 2).sum(axis=1), empty)
        self.counted = np.append(self.counted.reshape(-1, 2).sum(axis=1), empty)
        self.evidence = np.append(self.evidence.reshape(-1, 2).max(axis=1), empty - np.inf)
