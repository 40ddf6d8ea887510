"""Limits and claims as a result states them: as a measure, or as a score on the user's scale."""

import math
from collections.abc import Sequence

import numpy as np

from occamkit.evidence.budget import Budget
from occamkit.evidence.claims import Gain, Level, Qualification
from occamkit.evidence.limits import Limits, limits
from occamkit.evidence.measures import Measure
from occamkit.evidence.qualifying import RequirementLimits
from occamkit.evidence.requirements import Requirement
from occamkit.evidence.terms import terms
from occamkit.jobs.common.tables import JobTable
from occamkit.jobs.select.result import Baseline, RequirementCheck, Score, Slice
from occamkit.numerics.arrays import Floats
from occamkit.scale import Scale

_MOST_DETAILED = 200  # Of slices. More are bounded by their totals.


def stated(found: Limits, scale: Scale | None) -> list[list[float | None]]:
    """What was observed, then ``at_least``, then ``at_most``."""
    units = scale or Scale()
    ends = (found.upper, found.lower) if units.best > units.worst else (found.lower, found.upper)
    return [known(units.best + x * (units.worst - units.best)) for x in (found.observed, *ends)]


def known(values: Floats) -> list[float | None]:
    """With None for NaN."""
    listed: list[float | None] = values.tolist()
    return [None if x != x else x for x in listed] if np.isnan(values).any() else listed


def score_of(level: Level) -> Score:
    scale = level.scope.scale
    units = level.scope.scale or Scale()
    observed = None if level.observed is None else units.score(level.observed)
    at_least, at_most = sorted([units.score(level.upper), units.score(level.lower)])
    return Score("score" if scale else level.scope.measure.name, observed, at_least, at_most)


def baseline_of(gain: Gain) -> Baseline:
    return Baseline(gain.against, gain.at_least > 0, gain.observed, gain.at_least, gain.rows_needed)


def in_slices(job: JobTable, measure: Measure, column: int, budget: Budget) -> tuple[Slice, ...]:
    """One candidate's limits in each slice, which share the budget."""
    if (slices := job.table.design.slices) is None:
        return ()
    each = terms(job.table, measure, column).by_slice()
    if len(each) > _MOST_DETAILED:
        each = each.detailed_for()
    found = stated(limits(each, budget.among(len(each))), job.info.options.units)
    return tuple(map(Slice, job.slice_names, slices.sizes.tolist(), *found))


def qualifications(
    job: JobTable, wanted: Sequence[Requirement], found: RequirementLimits, column: int
) -> tuple[Qualification, ...]:
    """Those of the candidate in this ``column`` of the limits."""
    claims = []
    for n, one in enumerate(wanted):
        seen = float(found.observed[n, column])
        claims.append(
            Qualification(
                job.scope(one.measure),
                one,
                met=bool(found.met[n, column]),
                observed=None if math.isnan(seen) else seen,
                upper=float(found.shown[n, column]),
                slice=job.slice_names[found.slice[n, column]] if one.each else None,
            )
        )
    return tuple(claims)


def check_of(claim: Qualification) -> RequirementCheck:
    wanted, units = claim.wanted, claim.wanted.units
    observed = None if claim.observed is None else units.score(claim.observed)
    bound = units.score(claim.upper)
    if claim.met:  # Going to a loss and back may have rounded it past the target.
        bound = max(bound, wanted.target) if units.best > units.worst else min(bound, wanted.target)
    return RequirementCheck(wanted.text, observed, bound, claim.met, claim.slice)
