"""Losses and their bounds as people state them: as a measure, or as a score on their scale."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from occamkit.evidence.budget import Budget
from occamkit.evidence.exam import Exam
from occamkit.evidence.gains import rows_for
from occamkit.evidence.gauge import Gauge
from occamkit.evidence.measures import Measure
from occamkit.evidence.requirements import Requirement
from occamkit.evidence.shares import MOST_BETS
from occamkit.jobs.select.result import RequirementCheck, Requirements, Slice
from occamkit.numerics.arrays import Floats
from occamkit.scale import Scale


class Limits(NamedTuple):
    """Each candidate's loss under a measure, and the least and most that it can be, or NaN."""

    observed: Floats
    lower: Floats
    upper: Floats

    def stated(self, scale: Scale | None) -> list[list[float | None]]:
        """What was observed, then ``at_least``, then ``at_most``."""
        units = scale or Scale()
        ends = (self.upper, self.lower) if units.best > units.worst else (self.lower, self.upper)
        return [known(units.best + x * (units.worst - units.best)) for x in (self.observed, *ends)]


def known(values: Floats) -> list[float | None]:
    listed: list[float | None] = values.tolist()
    return [None if x != x else x for x in listed] if np.isnan(values).any() else listed


def in_slices(gauge: Gauge, measure: Measure, column: int, budget: Budget) -> tuple[Slice, ...]:
    """One candidate's limits in each slice, which share the budget."""
    if gauge.slices is None:
        return ()
    shares = gauge.shares(measure).of(np.array([column])).by_slice()
    budget = budget.among(len(shares))
    bets = np.arange(len(shares)) if len(shares) <= MOST_BETS else None
    limits = Limits(shares.observed, shares.lower(budget, bets), shares.upper(budget, bets))
    stated = limits.stated(gauge.table.options.units)
    return tuple(map(Slice, gauge.slices.names, gauge.slices.rows.tolist(), *stated))


def requirements_of(
    gauge: Gauge, wanted: Sequence[Requirement], exam: Exam, column: int, qualified: Sequence[str]
) -> Requirements:
    """The winner is in this ``column`` of the exam."""
    checks = []
    for n, one in enumerate(wanted):
        seen, met = one.units.score(exam.observed[n, column]), bool(exam.met[n, column])
        bound = one.units.score(exam.shown[n, column])
        if met:  # Going to a loss and back may have rounded it past the target.
            bound = (max if one.units.best > one.units.worst else min)(bound, one.target)
        where = gauge.slices.names[exam.slice[n, column]] if one.each and gauge.slices else None
        checks.append(
            RequirementCheck(one.text, None if math.isnan(seen) else seen, bound, met, where)
        )
    needed = rows_for(exam.growth(column), gauge.table.rows)
    return Requirements(bool(qualified), tuple(qualified), tuple(checks), needed)
