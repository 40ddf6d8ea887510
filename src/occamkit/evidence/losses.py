"""Each independent unit's loss under a measure, from 0 to 1.

The units fall into *strata*: the slices, and within each slice the classes, where a measure is put
together from those. A stratum's number is that of its slice times the classes, plus its class's.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from occamkit.evidence.design import Design
from occamkit.evidence.measures import ACCURACY, Measure
from occamkit.evidence.prevalence import AtPrevalence, moves_with_prevalence
from occamkit.evidence.sample import Sample, totals_by_part
from occamkit.numerics.arrays import Bools, Floats, Ints, column_counts, column_totals, floats

_CELLS_AT_ONCE = 2**20


def pieces(units: int, candidates: int) -> Iterator[slice]:
    """Runs of units that are short enough for their losses as floats to take little memory."""
    step = max(_CELLS_AT_ONCE // candidates, 1)
    return (slice(start, start + step) for start in range(0, units, step))


class Totals(NamedTuple):
    """What was ``lost`` on so many ``units``, with a row per stratum and a column per candidate.

    The units have only one column if the same ones count for every candidate.
    """

    lost: NDArray[Any]
    units: Ints


class LossBlock(NamedTuple):
    """Some units' losses, with a column per candidate, and their strata if there are several.

    A missing answer is a mistake in ``worst``, and right in ``best``. NaN is a unit that does not
    count for that candidate.
    """

    worst: Bools | Floats
    best: Bools | Floats
    strata: Ints | None = None

    def in_pieces(self) -> Iterator["LossBlock"]:
        for some in pieces(*self.worst.shape):
            strata = None if self.strata is None else self.strata[some]
            yield LossBlock(self.worst[some], self.best[some], strata)


class UnitLosses(ABC):
    """The losses of all candidates. Nothing is worked out until it is asked for.

    They are ``binary`` if each is 0 or 1, and ``right_or_wrong`` if no other could have been seen.
    """

    binary: bool
    right_or_wrong: bool

    def __init__(self, measure: Measure, design: Design, has_gaps: bool) -> None:
        self.measure, self.design, self.has_gaps = measure, design, has_gaps
        self.prevalence: AtPrevalence | None = None
        if design.prevalence is not None and moves_with_prevalence(measure):
            self.prevalence = AtPrevalence(measure, design.prevalence)

    @abstractmethod
    def blocks(self, columns: Ints) -> Iterator[LossBlock]:
        """All the units, with only these candidates."""

    @abstractmethod
    def _add_up(self, at_best: bool) -> Totals: ...

    @cached_property
    def worst(self) -> Totals:
        return self._add_up(at_best=False)

    @cached_property
    def best(self) -> Totals:
        """Had every missing answer been right."""
        return self._add_up(at_best=True) if self.has_gaps else self.worst

    @property
    def candidates(self) -> int:
        return int(self.worst.lost.shape[1])

    @property
    def slices(self) -> int:
        return 1 if self.design.slices is None else len(self.design.slices)

    def discordant(self, leader: int) -> tuple[Ints, Ints]:
        """As in a ``Sample``, for binary losses on the same units."""
        wins, defeats = np.zeros((2, self.candidates), np.int64)
        for block in self.blocks(np.arange(self.candidates)):
            lead = block.worst[:, leader, None]
            wins += column_counts(block.best > lead)
            defeats += column_counts(block.best < lead)
        return wins, defeats


class PlainLosses(UnitLosses):
    """Those for accuracy, or for a score: a sample's own losses, with a row for each unit."""

    def __init__(self, units: Sample, design: Design, right_or_wrong: bool) -> None:
        super().__init__(ACCURACY, design, units.has_unknown)
        self.units, self.binary = units, units.binary
        self.right_or_wrong = right_or_wrong and units.binary

    def blocks(self, columns: Ints) -> Iterator[LossBlock]:
        slices = self.design.units_by_slice
        is_all = len(columns) == self.candidates and (np.diff(columns) == 1).all()
        for block in self.units.blocks(None if is_all else columns):
            strata = None if slices is None else slices.place  # Only a table in memory has slices.
            yield from LossBlock(block.losses, block.at_best(), strata).in_pieces()

    def discordant(self, leader: int) -> tuple[Ints, Ints]:
        return self.units.discordant(leader)

    def _add_up(self, at_best: bool) -> Totals:
        if (slices := self.design.units_by_slice) is not None:
            whole = self.units.whole()
            losses = whole.at_best() if at_best else whole.losses
            return Totals(totals_by_part(losses, slices), slices.sizes[:, None])
        lost = self.units.totals
        if at_best:
            lost = np.sum([column_totals(block.at_best()) for block in self.units.blocks()], axis=0)
        return Totals(lost[None], np.full((1, 1), len(self.units)))


class OnlyTotals(UnitLosses):
    """Plain losses of which nothing is known but each candidate's total."""

    def __init__(self, lost: Floats, design: Design, binary: bool) -> None:
        super().__init__(ACCURACY, design, has_gaps=False)
        self._lost = floats(lost)
        self.binary = binary
        self.right_or_wrong = False

    def blocks(self, columns: Ints) -> Iterator[LossBlock]:
        raise ValueError("only the totals of these losses are known")

    def _add_up(self, at_best: bool) -> Totals:
        return Totals(self._lost[None], np.full((1, 1), self.design.units))
