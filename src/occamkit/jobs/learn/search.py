"""Go through a family in order, for as long as a later classifier could matter."""

import math
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from occamkit.jobs.learn.family import Classifier
from occamkit.jobs.learn.prior import IndexPrior
from occamkit.numerics.arrays import Floats, floats
from occamkit.theory.rules import Profile, Settings, pick, smp_score

NEGLIGIBLE = 1e-9  # Full Bayes stops once it can have missed only this much of the posterior.
_DROPPED_BITS = 64  # So far below the heaviest, even ten million voters weigh nothing.


class Tried(NamedTuple):
    """One classifier of the family, with its mistakes on the sample."""

    place: int
    classifier: Classifier
    mistakes: int


class Found(NamedTuple):
    """The classifiers that matter among the first ``searched``, and the ``best`` of those.

    ``missed`` is for full Bayes: the most posterior mass that the others can have.
    """

    kept: list[Tried]
    best: Tried
    searched: int
    optimal: bool
    missed: float | None = None


@dataclass(frozen=True)
class FamilySearch:
    """What the rules need to know, to weigh classifiers that come one at a time."""

    prior: IndexPrior
    rows: int
    classes: int
    settings: Settings

    def profile(self, tried: list[Tried]) -> Profile:
        mistakes = floats([each.mistakes for each in tried])
        return self._profile(mistakes, self.prior.bits[[each.place for each in tried]])

    def is_settled(self, rule: str, place: int, mistakes: float, searched: int) -> bool:
        """Whether this classifier beats all after the first ``searched``, however they do.

        Every score rises with the bits, and in the mistakes it either rises or is concave. So the
        best that a later one can do is to make no mistake, or, under a noise prior that credits
        it, nothing but mistakes.
        """
        later = self.prior.least_from(searched)
        if later == math.inf:
            return True
        rivals = floats([mistakes, 0, self.rows]), floats([self.prior.bits[place], later, later])
        return int(pick(rule, self._profile(*rivals), self.settings)) == 0

    def picking(self, rule: str, attempt: Callable[[int], Tried]) -> Found:
        """Only a classifier with fewer or more mistakes than all before it can take the lead."""
        best = attempt(0)
        kept = [best]
        fewest = best.mistakes
        most = best.mistakes
        searched = 1
        horizon = self._horizon(rule, best)
        while searched < min(horizon, len(self.prior)):
            tried = attempt(searched)
            searched += 1
            if fewest <= tried.mistakes <= most:
                continue
            fewest = min(fewest, tried.mistakes)
            most = max(most, tried.mistakes)
            kept.append(tried)
            if pick(rule, self.profile([best, tried]), self.settings):
                best = tried
                horizon = self._horizon(rule, tried)
        return Found(kept, best, searched, optimal=searched >= horizon)

    def voting(self, attempt: Callable[[int], Tried]) -> Found:
        """Until the rest of the posterior is negligible, even if all its classifiers are ideal."""

        @cache
        def log2_evidence(mistakes: int) -> float:
            return -float(smp_score(self._profile(floats(mistakes), floats(0)), self.settings))

        penalty = self.settings.penalty
        ideal = max(log2_evidence(0), log2_evidence(self.rows))
        unseen = self.prior.log2_masses_from(penalty) + ideal
        voters = []
        total = -math.inf
        enough = math.log2(NEGLIGIBLE)
        for place, bits in enumerate(self.prior.bits):
            tried = attempt(place)
            weight = log2_evidence(tried.mistakes) - penalty * bits
            total = float(np.logaddexp2(total, weight))
            if weight > total - _DROPPED_BITS:
                voters.append((weight, tried))
            if unseen[place + 1] - total <= enough:
                break
        kept = [tried for weight, tried in voters if weight > total - _DROPPED_BITS]
        best = kept[int(pick("smp", self.profile(kept), self.settings))]
        missed = float(np.exp2(-np.logaddexp2(0, total - unseen[place + 1])))
        return Found(kept, best, place + 1, missed <= NEGLIGIBLE, missed)

    def _horizon(self, rule: str, best: Tried) -> int:
        """How many classifiers must be searched to be sure of it; past the last, if none do."""
        settled = partial(self.is_settled, rule, best.place, best.mistakes)
        last = len(self.prior)
        return bisect_left(range(last), True, key=settled) if settled(last) else last + 1

    def _profile(self, mistakes: Floats, bits: Floats) -> Profile:
        return Profile(mistakes, bits, self.rows, self.classes)
