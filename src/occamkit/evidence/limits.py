"""From terms to limits on their true means. ``theorem_for`` alone says which theorem applies.

The exact bound on a gain needs losses that can only be 0 or 1: answers that are matched against
labels, and marks such as ``pass``. Marks that are numbers might be partial, and get the Dirichlet
bound. That also takes its place past 20,000 rows, below a level of ``exp(-14)``, for the limits of
more than 12 slices or folds, and for the worst of very many slices.

Over slices, losses of 0 or 1 get Chernoff's bound, and a gain gets betting. Other losses get the
lesser of the two, which share the level. If marks are numbers that all happen to be 0 or 1, the
sample has thus chosen the bound, so the certificate says that it assumes no partial credit.

Without a paired test, a gain is the one's lower limit less the other's upper limit. Each has half
the level, so both hold together. That is ``apart``, which serves macro-F1, and precision, NPV and
F1 over slices or folds or at a prevalence. Contenders and ranks then need limits that do not
overlap, as they do wherever the level is divided among folds or classes.
"""

from typing import NamedTuple

import numpy as np

from occamkit.evidence import theorems
from occamkit.evidence.budget import Budget
from occamkit.evidence.few_labels import Differing
from occamkit.evidence.ratios import paired_shares
from occamkit.evidence.terms import Terms
from occamkit.evidence.theorems import Theorem, in_parts
from occamkit.numerics.arrays import Bools, Floats, Ints, floats
from occamkit.theory.exact_gain import MOST_ROWS

_MOST_WORK = 2000  # Of the exact bound on a gain, which grows with the root of the rows.
_FEW_GAINS = 12  # So many slices or folds each get the exact bound.


class Limits(NamedTuple):
    """Each entry's loss as ``observed``, and the least and the most that the true one can be.

    For a pair, that is the amount by which its loss exceeds the other's. Each limit fails with the
    chance ``delta``. NaN is observed where no unit counts.
    """

    observed: Floats
    lower: Floats
    upper: Floats
    method: str
    delta: float

    def at(self, entries: Ints | list[int]) -> "Limits":
        return self._replace(
            observed=self.observed[entries], lower=self.lower[entries], upper=self.upper[entries]
        )

    @classmethod
    def of_one(cls, observed: float, upper: float, method: str, delta: float) -> "Limits":
        """For a job that has a bound of its own, on one side."""
        return cls(floats([observed]), np.zeros(1), floats([upper]), method, delta)


def limits(terms: Terms, budget: Budget, *, lower: bool = True) -> Limits:
    """Without ``lower``, that side is left at the least that is possible, which saves its time."""
    least = lower_limits(terms, budget) if lower else np.full(len(terms), -float(terms.is_paired))
    method = theorem_for(terms).name
    return Limits(terms.observed(), least, upper_limits(terms, budget), method, float(budget.delta))


def upper_limits(terms: Terms, budget: Budget) -> Floats:
    return _as_losses(terms, theorem_for(terms), budget)


def lower_limits(terms: Terms, budget: Budget, *, as_filled: bool = False) -> Floats:
    """A missing result counts against this claim too, unless it is taken as the terms fill it."""
    filled = terms if as_filled else terms.at_best()
    return _as_losses(filled.turn(), theorem_for(terms), budget)


def worst_limit(terms: Terms, budget: Budget) -> float:
    """A bound on the largest true loss of several. It is one of them, so it has all the budget."""
    return float(_as_losses(terms, theorem_for(terms, only_worst=True), budget).max())


def leads(terms: Terms, budget: Budget) -> Bools | None:
    """Whether one candidate is shown to be ahead of each other one, if there is a paired test."""
    theorem = theorem_for(terms)
    return None if theorem.leads is None else theorem.leads(terms, at_this_look(terms, budget))


def theorem_for(terms: Terms, only_worst: bool = False) -> Theorem:
    """The tightest that has a proof for these terms, given how their units were drawn."""
    losses, design = terms.losses, terms.losses.design
    if isinstance(design.labels, Differing):
        return theorems.AMONG_DIFFERING
    if terms.is_paired and not (losses.measure.is_mean and terms.units.all()):
        if terms.depth == 1 and not losses.measure.is_mean:
            return paired_shares(_at_one_size(terms.sides()[1]))
        return APART
    if design.folds and terms.spans_slices:
        return in_parts(theorem_for(terms.by_slice()), losses.slices)
    one_mean = theorems.SEQUENTIAL if design.is_off_plan else _at_one_size(terms, only_worst)
    if terms.depth == 1:
        return one_mean
    groups_span_classes = design.groups is not None and losses.measure.each_class
    if groups_span_classes or losses.prevalence or losses.measure.f1:
        return in_parts(one_mean, terms.depth)
    if terms.is_paired:
        return theorems.BETTING
    return theorems.CHERNOFF if losses.binary else theorems.CHERNOFF_OR_BETTING


def _at_one_size(terms: Terms, only_worst: bool = False) -> Theorem:
    """For a fixed number of independent units, which all have the same mean."""
    if not terms.is_paired:  # On values of 0 or 1, the two are the same bound.
        return theorems.BINOMIAL if terms.losses.binary else theorems.DIRICHLET
    # The exact bound on a gain is a little tighter, but only holds without partial credit.
    if not terms.losses.right_or_wrong or terms.units.max(initial=0) > MOST_ROWS:
        return theorems.DIRICHLET
    if only_worst and terms.depth == 1:
        work = np.broadcast_to(10 + np.sqrt(terms.units[0]), len(terms)).sum()
        return theorems.EXACT_WORST_GAIN if work <= _MOST_WORK else theorems.DIRICHLET
    is_few = terms.strata is None or len(terms) <= _FEW_GAINS
    return theorems.EXACT_GAIN if is_few else theorems.DIRICHLET


def _apart(terms: Terms, budget: Budget) -> Floats:
    """For any pair: the one's worst case against the other's best, each with half of the budget."""
    ahead, led = terms.sides()
    half = budget.among(2)
    excess = upper_limits(ahead, half) - lower_limits(led, half, as_filled=True)
    return floats((1 + excess[None]) / 2)


APART = Theorem("apart", _apart)


def at_this_look(terms: Terms, budget: Budget) -> Budget:
    """What is left of a budget, if the table is looked at again and again."""
    design = terms.losses.design
    if design.planned is None or (theorem := theorem_for(terms)) is APART:  # Its two limits pay.
        return budget
    if theorem.every_look:
        return budget.off_the_plan()
    return budget.at_look(design.units, design.planned)


def _as_losses(terms: Terms, theorem: Theorem, budget: Budget) -> Floats:
    budget = at_this_look(terms, budget)
    found = np.empty(len(terms))
    for some, part in terms.in_batches():
        means = theorem.upper(part, budget.of(some))
        if terms.is_paired:
            mean = means[0] if theorem is APART else part.combined(means)
            excess = terms.losses.design.as_excess(mean)
            found[some] = -excess if terms.turned else excess
        else:
            found[some] = part.combined(1 - means if terms.turned else means)
    return found
