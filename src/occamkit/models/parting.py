"""The draw that parts the rows into those that shape a model, and those that certify it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from occamkit.errors import OccamError, listed
from occamkit.models.data import Data
from occamkit.models.options import FitOptions
from occamkit.numerics.arrays import Ints
from occamkit.spelling import option


@dataclass(frozen=True)
class Parts:
    """The ``reserved`` rows settle what must be fixed without the ``certifying`` ones."""

    data: Data
    options: FitOptions
    reserved: Ints
    certifying: Ints

    def counts(self, rows: Ints) -> Ints:
        """By class."""
        return np.bincount(self.data.labels[rows], minlength=len(self.data.classes))

    def positive(self) -> int | None:
        """The class that the user named, or else the rarer of two."""
        if self.options.positive is not None:
            return self.data.class_named(self.options.positive, option("positive"))
        if len(self.data.classes) != 2:
            return None
        return _rarer(np.bincount(self.data.labels, minlength=2))

    def settled_positive(self, needed_by: str = "A requirement") -> int:
        """The same where the model follows it, so that the reserved rows must agree."""
        positive = self.positive()
        is_open = self.options.positive is None and self.options.way != "code"
        if positive is None or (is_open and positive != _rarer(self.counts(self.reserved))):
            raise OccamError(
                f"{needed_by} needs to know which class is the one to find. Name it with "
                f"{option('positive')}. The classes are {listed(self.data.classes, most=10)}."
            )
        return positive


def _rarer(counts: Ints) -> int:
    return int(counts[1] <= counts[0])


def lasting_stream(seed: int | Sequence[int]) -> np.random.RandomState:
    """Random numbers that ``verify`` can draw again under any later NumPy.

    NumPy promises that for PCG64's raw stream and ``RandomState``'s methods, but not for
    ``Generator``'s methods, nor that ``default_rng`` will stay with PCG64.
    """
    return np.random.RandomState(np.random.PCG64(seed))


def parted(data: Data, options: FitOptions) -> tuple[Ints, Ints]:
    """The reserved rows and the others, drawn at random, in whole groups.

    The rows come sorted, and equal ones lie together. One seed would then give all tables of a kind
    much the same draw, good or bad, so the table itself is part of the seed.
    With times, the earliest rows are reserved.
    """
    stream = lasting_stream(options.seed if data.reader == 1 else [options.seed, *data.salt()])
    if data.times is not None:
        order = stream.permutation(len(data.labels))
        count = options.reserved(len(data.labels))
        in_time = np.argsort(data.times.moments[order], kind="stable")
        return order[np.sort(in_time[:count])], order[np.sort(in_time[count:])]
    if data.groups is None:
        order = stream.permutation(len(data.labels))
        count = options.reserved(len(data.labels))
    else:
        turn = stream.permutation(int(data.groups.max()) + 1)
        order = np.argsort(turn[data.groups], kind="stable")
        count = int((turn[data.groups] < options.reserved(len(turn))).sum())
    return order[:count], order[count:]
