"""The least margin that a table's rows can show.

If a change breaks 3% of all examples, 100 rows still show none of them one time in twenty. So on
30, 100, 200 and 300 plain rows it is 9.7, 3, 1.6 and 1.1 points, and one point from 305 on.
"""

from dataclasses import replace
from decimal import ROUND_CEILING, Context

import numpy as np

from occamkit.evidence.budget import Budget
from occamkit.evidence.design import Design
from occamkit.evidence.few_labels import Judged
from occamkit.evidence.limits import worst_limit
from occamkit.evidence.measures import ACCURACY
from occamkit.evidence.sample import InMemory
from occamkit.evidence.table import Table
from occamkit.evidence.terms import Terms, terms
from occamkit.scale import Scale

USUAL = 0.01  # Of the scale.
_MOST_ROWS = 10**6  # More would lower a margin that is already far below the usual one.


def least_margin(pair: Terms, each: bool, budget: Budget, scale: Scale) -> float:
    """The one at which an unchanged candidate just passes, rounded up to two digits.

    No margin is the whole scale, so that is what this gives if the rows can show nothing.
    """
    unchanged = _unchanged(pair)
    least = worst_limit(unchanged.by_slice() if each else unchanged, budget) * scale.span
    rounded = Context(prec=2, rounding=ROUND_CEILING).create_decimal(least * (1 + 1e-6))
    return min(float(rounded), scale.span)


def default_margin(pair: Terms, least: float, budget: Budget, scale: Scale) -> float:
    """A table that grows keeps one margin at all its looks, which is that of its planned size."""
    if (planned := pair.losses.design.planned) is not None:
        rows = min(planned, _MOST_ROWS)
        least = least_margin(_ties(Design(rows, planned=rows)), False, budget, scale)
    usual = USUAL * scale.span
    return least if usual < least < scale.span else usual


def _unchanged(pair: Terms) -> Terms:
    """For a plain mean this depends on the design alone, and not on any result."""
    losses, design = pair.losses, pair.losses.design
    if losses.measure.by_class or losses.prevalence or isinstance(design.labels, Judged):
        assert pair.against is not None
        return Terms.of_losses(losses, pair.against, pair.against).with_gaps("wrong")
    if design.rows > _MOST_ROWS and design.groups is None and design.slices is None:
        design = replace(design, rows=_MOST_ROWS, planned=None)
    return _ties(replace(design, labels=None))


def _ties(design: Design) -> Terms:
    rows = InMemory(np.zeros((design.rows, 1), bool))
    return terms(Table(rows, design, right_or_wrong=True), ACCURACY, 0, against=0)
