"""From the reserved rows' scorecard to a certified model.

Without a requirement, the reserved rows choose the cut too, and the others are a plain hold-out.
With one, the certifying rows choose it, and every limit pays for that choice among all cuts. But a
lone requirement on recall or specificity is tested along the cuts in order, which costs nothing.
"""

from bisect import bisect_left
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import expit, logit

from occamkit.errors import OccamError, listed
from occamkit.evidence.budget import Budget
from occamkit.evidence.requirements import Requirement
from occamkit.models.assessing import Sorting
from occamkit.models.card_model import CardModel, Scorecard, totals_of
from occamkit.models.data import Data
from occamkit.models.measuring import HAIR, Measured, limits_misses
from occamkit.models.options import FitOptions
from occamkit.models.origin import shared_fields
from occamkit.models.parting import Parts, parted
from occamkit.models.scorecards.card import by_total, card_for, log_odds, turned
from occamkit.numerics.arrays import Ints
from occamkit.spelling import either, option

_IN_THEIR_WORDS = either("Only binary classification is supported. ", "")  # For scikit-learn.
_LEAST_RISK = 1e-4


def scorecard_model(data: Data, options: FitOptions, cut: int | None = None) -> CardModel:
    """A ``cut`` that is given stands in for the one that the certifying rows would choose."""
    if len(data.classes) != 2:
        raise OccamError(
            f"A scorecard is for two classes, but there are {len(data.classes)}: "
            f"{listed(data.classes)}. {_IN_THEIR_WORDS}Merge them into two, or fit a tree."
        )
    parts = Parts(data, options, *parted(data, options))
    card, positive = _card(parts)
    cuts = _Cuts(parts, card, positive)
    if options.require:
        card = replace(card, cut=cuts.best() if cut is None else cut)
    measured = cuts.certified(card.cut)
    card = replace(card, probabilities=_probabilities(parts, card, cuts.totals, positive))
    bands = Sorting(card.band_of(cuts.totals), len(card.bands), cuts.budget)
    paid_by = "learned" if options.require else "holdout"
    fields = shared_fields(measured, bands, paid_by, {term.column for term in card.terms})
    fields["warnings"] = (*data.notes, *fields["warnings"])
    return CardModel(**fields, scorecard=card)


def _card(parts: Parts) -> tuple[Scorecard, int]:
    """With its positive class. Which is the rarer on all rows must not change a prediction."""
    options = parts.options
    if options.require or options.monotone:
        positive = parts.settled_positive(
            "A requirement" if options.require else option("monotone")
        )
        return card_for(parts, positive), positive
    card = card_for(parts, 1)
    return (card, 1) if parts.positive() == 1 else (turned(card, len(parts.data.labels)), 0)


@dataclass(frozen=True)
class _Cuts:
    """The classifiers that one card gives, from flagging every row to flagging none."""

    parts: Parts
    card: Scorecard
    positive: int

    @cached_property
    def totals(self) -> Ints:
        data = self.parts.data
        return totals_of(self.card.terms, data.by_name, len(data.labels))

    @property
    def budget(self) -> Budget:
        """For a statement about which the certifying rows had no say."""
        return Budget(self.parts.options.delta).among(self.parts.options.tried)

    @property
    def every(self) -> range:
        return range(self.card.most + 2)

    def best(self) -> int:
        """Of the cuts that are certified to meet the requirements, or else the nearest."""
        if self._lone is not None:
            return (self._passing or [self._in_order[0]])[-1]
        return min(self.every, key=lambda cut: self.certified(cut).standing())

    def certified(self, cut: int) -> Measured:
        if not self.parts.options.require:
            return self._at(cut)
        proved = self._lone if cut in self._passing else None
        return replace(self._at(cut), budget=self.budget.among(len(self.every)), proved=proved)

    def _at(self, cut: int) -> Measured:
        parts = self.parts
        said = np.where(self.totals >= cut, self.positive, 1 - self.positive)
        return Measured(
            parts.data, parts.options, said, self.budget, self.positive, parts.certifying
        )

    @cached_property
    def _lone(self) -> Requirement | None:
        """The only requirement, if its measure moves only one way with the cut."""
        wanted = self.parts.options.requirements
        return wanted[0] if len(wanted) == 1 and wanted[0].measure.is_monotone else None

    @property
    def _in_order(self) -> range:
        """From the cut at which the lone requirement's measure is perfect."""
        return self.every if limits_misses(self.parts.options) else self.every[::-1]

    @cached_property
    def _passing(self) -> range:
        """Each cut has all the mistakes of those before it. So if one passes, so would they.

        If any that passes is unfit, the first unfit cut would pass, and only that takes luck.
        """
        if (wanted := self._lone) is None:
            return range(0)

        def fails(cut: int) -> bool:
            return self._at(cut).upper(wanted.measure) > wanted.limit - HAIR

        return self._in_order[: bisect_left(self._in_order, True, key=fails)]


def _probabilities(parts: Parts, card: Scorecard, totals: Ints, positive: int) -> tuple[float, ...]:
    """A rising logistic curve through the certifying rows, since the others flatter the points.

    Where the cut is meant to make the fewest mistakes, the curve is kept from contradicting it.
    """
    options, rows = parts.options, parts.certifying
    counts = by_total(totals[rows], parts.data.labels[rows] == positive, card.most)
    curve = log_odds(counts)
    if options.prevalence is not None:
        others, positives = counts.sum(axis=1) + 0.5
        curve += logit(options.prevalence) - np.log(positives / others)
    risks = np.clip(expit(curve), _LEAST_RISK, 1 - _LEAST_RISK)
    if not (options.require or options.class_weight):
        flagged = np.arange(card.most + 1) >= card.cut
        risks = np.clip(risks, np.where(flagged, 0.5001, 0), np.where(flagged, 1, 0.4999))
    return tuple(float(f"{risk:.4g}") for risk in risks)
