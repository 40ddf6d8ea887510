"""Which candidates are certified to meet the requirements.

The requirements do not share delta. A candidate that is truly unfit qualifies only by passing the
very test, in the very slice, that it ought to fail.

A tuned threshold pays its bits, but not for a requirement on recall or specificity. Recall and its
bound only fall as the threshold rises, so if any unfit threshold passes, the first unfit one does
too, and that one is fixed. Specificity is the mirror image. The same holds with groups, since the
Dirichlet bound rises with each group's loss. Different thresholds can be unfit for different
reasons, so here each such requirement gets a share of delta, and the others get one share together.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from occamkit.evidence.budget import Budget
from occamkit.evidence.limits import upper_limits
from occamkit.evidence.requirements import Requirement
from occamkit.evidence.terms import Terms
from occamkit.numerics.arrays import Bools, Floats, Ints, floats
from occamkit.numerics.special import deviance

_MOST_CANDIDATES, _MOST_THRESHOLDS = 200, 40  # That get the slower and tighter bound.


class RequirementLimits(NamedTuple):
    """Losses by requirement and candidate: as ``observed``, and their ``upper`` bounds.

    For a requirement on each slice, they are those of the ``slice`` with the worst bound. The
    bounds decide. Those that are ``shown`` are the same, unless a threshold was tuned.
    """

    observed: Floats
    upper: Floats
    slice: Ints
    limits: Floats
    shown: Floats

    @classmethod
    def of(
        cls,
        requirements: Sequence[Requirement],
        each: Sequence[Terms],
        budgets: Sequence[Budget],
        are_thresholds: bool = False,
    ) -> "RequirementLimits":
        """``each`` requirement has its own terms, and its own budget."""
        found = [
            _in_worst_slice(*one, are_thresholds)
            for one in zip(requirements, each, budgets, strict=True)
        ]
        observed, upper, slices = map(np.array, zip(*found, strict=True))
        limits = np.broadcast_to([[one.limit] for one in requirements], upper.shape)
        return cls(observed, upper, slices, limits, upper.copy())

    def at(self, columns: Ints) -> "RequirementLimits":
        """Only some candidates."""
        return RequirementLimits(*(np.take(each, columns, axis=1) for each in self))  # type: ignore[arg-type]

    @property
    def met(self) -> Bools:
        return np.asarray(self.upper <= self.limits)

    @property
    def qualified(self) -> Bools:
        return np.asarray(self.met.all(axis=0))

    def nearest(self) -> Bools:
        """Those whose worst miss is least, among any that more rows could help."""
        shortfall = (self.upper - self.limits).max(axis=0)
        hopeful = (self.met | (self.observed < self.limits)).all(axis=0)
        shortfall = np.where(hopeful | ~hopeful.any(), shortfall, np.inf)
        return np.asarray(shortfall <= shortfall.min() + 1e-12)

    def growth(self, column: int) -> float | None:
        """About how many times these rows would qualify a candidate, if it went on as observed."""
        unmet = ~self.met[:, column]
        seen, upper, limit = (
            each[unmet, column] for each in (self.observed, self.upper, self.limits)
        )
        if not (unmet.any() and (seen < limit - 1e-12).all()):
            return None
        now, then = (
            deviance(seen, loss) + deviance(1 - seen, 1 - loss)
            for loss in (np.minimum(upper, 1 - 1e-9), limit)
        )
        return float((now / then).max())


def _in_worst_slice(
    wanted: Requirement, terms: Terms, budget: Budget, are_thresholds: bool
) -> tuple[Floats, Floats, Ints]:
    width = len(terms)
    if wanted.each:
        terms = terms.by_slice()
        budget = budget.of(np.arange(len(terms)) % width)
    observed = terms.observed()
    upper = upper_limits(terms.detailed_for(), budget)
    is_open = (upper > wanted.limit) & (observed < wanted.limit)
    if not terms.losses.binary and is_open.any():
        some = _worth_a_closer_look(np.flatnonzero(is_open), upper, are_thresholds)
        upper[some] = upper_limits(terms.at(some), budget.of(some))
        # On its own an entry gets finer cells, so the one that fails most narrowly may yet pass.
        failing = some[upper[some] > wanted.limit]
        nearest = failing[np.argsort(upper[failing], kind="stable")[:1]]
        upper[nearest] = upper_limits(terms.at(nearest), budget.of(nearest))
    elif not terms.losses.binary and (upper > wanted.limit).all():
        best = np.array([upper.argmin()])  # None can pass, but this one's bound will be shown.
        upper[best] = upper_limits(terms.at(best), budget.of(best))
    worst = upper.reshape(-1, width).argmax(axis=0)
    at = worst * width + np.arange(width)
    return floats(observed[at]), floats(upper[at]), worst


def _worth_a_closer_look(entries: Ints, upper: Floats, are_thresholds: bool) -> Ints:
    """The candidates that come nearest. But the best threshold is the last one to pass."""
    nearest = entries[np.argsort(upper[entries], kind="stable")]
    if not are_thresholds:
        return np.asarray(nearest[:_MOST_CANDIDATES])
    places = np.linspace(0, len(nearest) - 1, _MOST_THRESHOLDS).round().astype(np.intp)
    return np.asarray(nearest[np.unique(places)])
