"""Limits on a measure, from each candidate's losses in each slice and class."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from occamkit.evidence.budget import Budget
from occamkit.evidence.confusion import Confusion
from occamkit.evidence.issue import BINOMIAL, KL, by_betting
from occamkit.evidence.measures import Measure
from occamkit.evidence.prevalence import AtPrevalence, moves_with_prevalence
from occamkit.numerics.arrays import Floats, Ints, floats
from occamkit.theory.betting import Spread
from occamkit.theory.strata import strata_bound

MOST_BETS = 200


@dataclass(frozen=True)
class Shares:
    """What each candidate has ``lost`` on so many units, by slice, class and candidate.

    The measure's loss is the mean of these shares, where one without units counts as all lost. For
    ``f1``, they are one less ``J``. Losses between 0 and 1 have ``spreads``, which gives those of
    some candidates: in the slices that it is also given, or else over all.

    Slices that are ``folds`` depend on each other. With a ``prevalence``, the classes are the two
    sides of its measure. ``at_best`` are the shares had every missing answer been right.
    """

    lost: Floats
    counts: Ints
    f1: bool = False
    spreads: Callable[[Ints, Ints | None], list[Spread]] | None = None
    folds: bool = False
    prevalence: AtPrevalence | None = None
    at_best: "Shares | None" = None

    @classmethod
    def of_classes(
        cls,
        confusion: Confusion,
        measure: Measure,
        positive: int,
        at_best: bool = False,
        prevalence: float | None = None,
    ) -> "Shares":
        if prevalence is not None and moves_with_prevalence(measure):
            mixed = AtPrevalence(measure, prevalence)
            sides = [confusion.counts(side, positive, at_best) for side in mixed.sides]
            lost, counts = (np.concatenate(each, axis=1) for each in zip(*sides, strict=True))
            return cls(floats(lost), counts[..., :1], measure.f1, prevalence=mixed)
        lost, counts = confusion.counts(measure, positive, at_best)
        return cls(floats(lost), counts[..., :1] if measure.is_mean else counts, measure.f1)

    def __len__(self) -> int:
        return int(self.lost.shape[-1])

    @cached_property
    def sizes(self) -> Ints:
        return np.broadcast_to(self.counts, self.lost.shape)

    @cached_property
    def observed(self) -> Floats:
        """Each candidate's loss, or NaN where no unit counts."""
        loss = np.divide(self.lost, self.sizes, out=np.ones(self.lost.shape), where=self.sizes > 0)
        return np.where(self.sizes.any(axis=(0, 1)), self._mean(loss), np.nan)

    def upper(self, budget: Budget, bets: Ints | None = None) -> Floats:
        """The most that each true loss can be. Only the candidates in ``bets`` use their spread."""
        return self._mean(self._limit(self.lost, budget, bets, Spread.turned))

    def lower(self, budget: Budget, bets: Ints | None = None) -> Floats:
        """The least that it can be. A missing answer counts against that claim too."""
        if self.at_best is not None:
            return self.at_best.lower(budget)
        return self._mean(1 - self._limit(self.sizes - self.lost, budget, bets, lambda same: same))

    def of(self, columns: Ints) -> "Shares":
        """Only some candidates."""
        spreads = self.spreads
        return replace(
            self,
            lost=self.lost[..., columns],
            counts=self.counts[..., columns] if self.counts.shape[-1] > 1 else self.counts,
            spreads=spreads and (lambda some, slices: spreads(columns[some], slices)),
            at_best=None if self.at_best is None else self.at_best.of(columns),
        )

    def by_slice(self) -> "Shares":
        """Each candidate in the first slice, then each in the second, as if all were candidates."""
        spreads, width = self.spreads, len(self)
        lost, counts = (np.hstack(list(each))[None] for each in (self.lost, self.sizes))
        return Shares(
            lost,
            counts,
            self.f1,
            spreads and (lambda some, _: spreads(some % width, some // width)),
            prevalence=self.prevalence,
            at_best=None if self.at_best is None else self.at_best.by_slice(),
        )

    def _mean(self, loss: Floats) -> Floats:
        if self.prevalence is not None:
            loss = self.prevalence.loss(loss[:, :1], loss[:, 1:])
        return floats((loss / (2 - loss) if self.f1 else loss).mean(axis=(0, 1)))

    def _limit(
        self, lost: Floats, budget: Budget, bets: Ints | None, gains: Callable[[Spread], Spread]
    ) -> Floats:
        budget = budget.plus(np.zeros(len(self)))
        if self.spreads is None or self.folds:
            return self._as_coins(lost, budget)
        most, rest = budget.hedged()
        upper = self._as_coins(lost, most)
        if bets is not None and len(bets := bets[self.sizes[..., bets].all(axis=(0, 1))]):
            for j, spread in zip(bets.tolist(), self.spreads(bets, None), strict=True):
                betting = 1 - by_betting(gains(spread), rest.of(j))
                upper[..., j] = np.minimum(upper[..., j], betting)
        return upper

    def _as_coins(self, lost: Floats, budget: Budget) -> Floats:
        """A bound for each stratum, all of which hold together; or else one for their mean."""
        strata, counts = lost.shape[0] * lost.shape[1], np.maximum(self.counts, 1)
        if strata == 1 or self.f1 or self.folds or self.prevalence:
            bound = BINOMIAL if self.spreads is None else KL
            count = int(counts.flat[0]) if np.ptp(counts) == 0 else counts
            return bound.upper(np.where(self.sizes > 0, lost, 1), count, budget.among(strata))
        sizes = self.counts.reshape(strata, -1).T
        rounding = 1 + sizes.sum(axis=1) / 2**51  # Of the sums.
        means = (lost / counts).mean(axis=(0, 1)) * rounding
        return strata_bound(means, sizes, budget.nats)[None, None]
