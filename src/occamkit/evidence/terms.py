"""The terms of a mean: one value from 0 to 1 for each independent unit, where less is better.

For one candidate, a term is its loss. For a candidate against another, it is
``(1 + own loss - other's loss)/2``, so that a tie is one half. A missing result counts against the
claim: as the candidate's own mistake, and as no mistake of the other.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from occamkit.evidence.design import Design
from occamkit.evidence.losses import OnlyTotals, Totals, UnitLosses
from occamkit.evidence.measures import Measure
from occamkit.evidence.table import Table
from occamkit.numerics.arrays import Bools, Floats, Ints, floats

_CELLS_AT_ONCE = 2**19  # Of strata times entries.


def terms(
    table: Table, measure: Measure, of: ArrayLike | None = None, against: ArrayLike | None = None
) -> "Terms":
    """For the candidates ``of`` some columns, or of all; each perhaps ``against`` another."""
    return Terms.of_losses(table.losses(measure), of, against)


def terms_by_totals(lost: ArrayLike, design: Design, binary: bool) -> "Terms":
    """For candidates of which nothing is known but their total losses."""
    return Terms.of_losses(OnlyTotals(floats(np.atleast_1d(lost)), design, binary)).detailed_for()


@dataclass(frozen=True)
class Terms:
    """The terms of several means side by side, which are its *entries*.

    Each entry is ``of`` a candidate, perhaps ``against`` another, and over all the ``strata`` or
    over those in its own column of that. A theorem may look at the single values only of the
    entries that are ``detailed``, since that is slow. ``hopeful`` takes missing results in the
    candidate's favour, and ``turned`` takes one less each term. For pairs, ``gaps`` may say what a
    missing result means instead: ``wrong``, or ``skip`` for a tie.
    """

    losses: UnitLosses
    of: Ints
    against: Ints | None
    strata: Ints | None
    detailed: Bools
    hopeful: bool = False
    turned: bool = False
    gaps: str | None = None

    @classmethod
    def of_losses(
        cls, losses: UnitLosses, of: ArrayLike | None = None, against: ArrayLike | None = None
    ) -> "Terms":
        own = np.arange(losses.candidates) if of is None else np.atleast_1d(of)
        others = None
        if against is not None:
            own, others = np.broadcast_arrays(own, np.atleast_1d(against))
        return cls(losses, own, others, None, np.ones(len(own), bool))

    def __len__(self) -> int:
        return len(self.of)

    def at(self, entries: Ints | slice) -> "Terms":
        return replace(
            self,
            of=self.of[entries],
            against=None if self.against is None else self.against[entries],
            strata=None if self.strata is None else self.strata[:, entries],
            detailed=self.detailed[entries],
        )

    def detailed_for(self, entries: ArrayLike = ()) -> "Terms":
        """The others are then bounded by their totals, which is quick, and never tighter."""
        detailed = np.zeros(len(self), bool)
        detailed[np.asarray(entries, np.intp)] = True
        return replace(self, detailed=detailed)

    def at_best(self) -> "Terms":
        return replace(self, hopeful=True)

    def with_gaps(self, gaps: str) -> "Terms":
        return replace(self, gaps=gaps)

    def turn(self) -> "Terms":
        """An upper bound on these gives a lower one on the terms as they were."""
        return replace(self, turned=not self.turned)

    def without_repeats(self) -> tuple["Terms", Ints]:
        """Each candidate or pair once and over all strata, and each entry's place among those."""
        others = 0 if self.against is None else self.against
        keys = self.of.astype(np.int64) * self.losses.candidates + others
        _, first, place = np.unique(keys, return_index=True, return_inverse=True)
        return replace(self, strata=None).at(first), place

    def by_slice(self) -> "Terms":
        """Every entry in the first slice, then every entry in the second, and so on."""
        return self.split(self.losses.slices)

    def in_batches(self) -> Iterator[tuple[slice, "Terms"]]:
        step = max(_CELLS_AT_ONCE // self.depth, 1)
        for start in range(0, len(self), step):
            some = slice(start, start + step)
            yield some, self if step >= len(self) else self.at(some)

    def sides(self) -> tuple["Terms", "Terms"]:
        """Of pairs: the candidates that are claimed to be ahead, and those that they lead."""
        assert self.against is not None
        own = replace(self, against=None, turned=False)
        other = replace(own, of=self.against, hopeful=not self.hopeful)
        return (other, own) if self.turned else (own, other)

    @property
    def is_paired(self) -> bool:
        return self.against is not None

    @property
    def spans_slices(self) -> bool:
        return self.strata is None and self.losses.slices > 1

    @property
    def depth(self) -> int:
        """How many strata each entry has."""
        return len(self.losses.worst.lost if self.strata is None else self.strata)

    @cached_property
    def units(self) -> Ints:
        """By stratum and entry. There is one column for all entries where that will do."""
        units = self._totals(self.hopeful).units
        if units.shape[1] > 1:
            return self._gathered(units, self.of)
        return units if self.strata is None else np.asarray(units[self.strata, 0])

    @cached_property
    def totals(self) -> Floats:
        """By stratum and entry. Pairs have them only if the same units count for both."""
        totals = floats(self._gathered(self._totals(self.hopeful).lost, self.of))
        if self.against is not None:
            theirs = self._gathered(self._totals(not self.hopeful).lost, self.against)
            totals = (self.units + totals - theirs) / 2
        return self.units - totals if self.turned else totals

    def blocks(self) -> Iterator[tuple[Floats, Ints | None]]:
        """The terms with a column per entry, in all strata, and each unit's stratum.

        NaN is a unit that does not count.
        """
        for own, theirs, strata in self.paired_blocks():
            values = own if theirs is None else (1 + own - theirs) / 2
            yield 1 - values if self.turned else values, strata

    def paired_blocks(self) -> Iterator[tuple[Floats, Floats | None, Ints | None]]:
        """The same with the two candidates' losses apart, and never turned."""
        both = self.of if self.against is None else np.concatenate([self.of, self.against])
        columns, place = np.unique(both, return_inverse=True)
        for worst, best, strata in self.losses.blocks(columns):
            if self.gaps == "skip":
                is_sure = ((worst == best) | (np.isnan(worst) & np.isnan(best))).all(axis=1)
                tie = 0.0 if self.losses.measure.is_mean else np.nan
                worst = np.where(is_sure[:, None], worst, tie)
            if self.gaps is not None:
                best = worst
            own, theirs = (best, worst) if self.hopeful else (worst, best)
            others = None if self.against is None else floats(theirs[:, place[len(self) :]])
            yield floats(own[:, place[: len(self)]]), others, strata

    def combined(self, means: Floats) -> Floats:
        """The measure's loss, from a mean term for each stratum and entry, or one for each entry.

        It rises with each of them, so it also turns their bounds into its own.
        """
        losses = self.losses
        if losses.prevalence is not None:
            means = losses.prevalence.loss(means[0::2], means[1::2])
        if not self.is_paired:  # A theorem for pairs bounds the gain in the measure itself.
            means = losses.design.as_loss(losses.measure.loss(means))
        return floats(means.mean(axis=0))

    def observed(self) -> Floats:
        """Each entry's loss, or by how much it exceeds the other's. NaN if no unit counts."""
        if self.is_paired:
            own, other = (each.observed() for each in self.sides())
            return floats(own - other)
        found = np.empty(len(self))
        for some, part in self.in_batches():
            counts = np.broadcast_to(part.units > 0, part.totals.shape)
            means = np.divide(part.totals, part.units, out=np.ones(counts.shape), where=counts)
            found[some] = np.where(counts.any(axis=0), part.combined(means), np.nan)
        return found

    def _totals(self, hopeful: bool) -> Totals:
        return self.losses.best if hopeful and self.gaps is None else self.losses.worst

    def _gathered(self, values: Ints, columns: Ints) -> Ints:
        return values[:, columns] if self.strata is None else values[self.strata, columns]

    def split(self, parts: int) -> "Terms":
        """With each entry's strata in so many equal runs, each of which becomes an entry."""
        strata = np.arange(self.depth)[:, None] if self.strata is None else self.strata
        depth = self.depth // parts
        strata = np.broadcast_to(strata, (self.depth, len(self))).reshape(parts, depth, len(self))
        split = replace(self, strata=None).at(np.tile(np.arange(len(self)), parts))
        return replace(split, strata=strata.transpose(1, 0, 2).reshape(depth, len(split)))
