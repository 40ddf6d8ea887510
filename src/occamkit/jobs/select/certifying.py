"""The certified statements about a winner: on the rows that picked it, or on fresh ones."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from occamkit.certificate import Certificate
from occamkit.errors import OccamError
from occamkit.evidence.budget import Budget
from occamkit.evidence.claims import Best, Gain, Level, issue
from occamkit.evidence.limits import Limits, limits, lower_limits, theorem_for, upper_limits
from occamkit.evidence.measures import ACCURACY, Measure
from occamkit.evidence.power import growth, rows_for
from occamkit.evidence.qualifying import RequirementLimits
from occamkit.evidence.requirements import Requirement
from occamkit.evidence.rivals import Rivals
from occamkit.evidence.terms import Terms, terms
from occamkit.jobs.common.fresh import FreshRows
from occamkit.jobs.common.prior import CandidatePrior
from occamkit.jobs.common.tables import JobTable
from occamkit.jobs.select.options import SelectOptions
from occamkit.jobs.select.result import Slice
from occamkit.jobs.select.stating import in_slices
from occamkit.numerics.arrays import Floats, Ints, floats
from occamkit.spelling import option
from occamkit.theory.learned import SET_ASIDE, learned_bits

# So many get the slower and tighter bound: as a rule, and where all are to be listed.
_LEADERS, _LISTED_LEADERS = 50, 200
_STRATA_AS_ONE = 4  # Take about as long as one mean does.


class Statements(NamedTuple):
    """What ``select`` certifies, but for requirements. NaN is no bound.

    The arrays have an entry per candidate. ``upper`` is about the error, and ``limits`` about the
    measure. ``level`` is the winner's.
    """

    certificate: Certificate
    bits: Floats
    upper: Floats
    limits: Limits
    level: Level
    slices: tuple[Slice, ...]
    ranks: Ints | None
    best: Best | None
    gain: Gain | None


@dataclass(frozen=True)
class SameRows:
    """The rows that pick, as they also certify. A learned prior sets some of them aside."""

    job: JobTable
    prior: CandidatePrior
    options: SelectOptions

    @cached_property
    def _certifying(self) -> tuple[JobTable, Budget]:
        budget = Budget(self.options.delta)
        if self.prior.kind != "learned":
            return self.job, budget.plus(self.prior.bits)
        if self.job.slice_names:
            raise OccamError(
                f"The learned prior sets rows aside, which could empty a slice. Leave out "
                f"{option('by')} or {option('prior', 'learned')}."
            )
        aside, rest = self.job.table.units.whole().split(SET_ASIDE, self.options.seed)
        return self.job.with_rows(rest), budget.plus(learned_bits(floats(aside.totals)))

    @property
    def each(self) -> Budget:
        """The budget of each candidate's own limits."""
        return self._certifying[1]

    def required(
        self, wanted: Sequence[Requirement], at_best: bool = False
    ) -> RequirementLimits | None:
        if not wanted:
            return None
        job, each = self._certifying
        of_each = [terms(job.table, one.measure) for one in wanted]
        if at_best:
            of_each = [one.at_best() for one in of_each]
        return RequirementLimits.of(wanted, of_each, [each] * len(wanted))

    def statements(self, winner: int, baseline: int | None, picked: Floats) -> Statements:
        """``picked`` holds the bounds that picked."""
        (job, each), options, goal = self._certifying, self.options, self.options.goal
        known = picked if self._certifies_as_it_picked() else None
        measured = _of_all(terms(job.table, goal), each, winner, options.all, known)
        errors = measured
        if goal.by_class or job.table.without_slices() is not job.table:
            errors = _of_all(terms(job.table.without_slices(), ACCURACY), each, winner)
        basis = job.basis(self.prior.subject(job.info, baseline is not None))
        units = job.table.design.units
        measured = measured._replace(observed=terms(self.job.table, goal).observed())

        budget = Budget(options.delta)
        rivals = Rivals(self.job.table, goal, budget.plus(self.prior.bits))
        contenders = rivals.contenders(partial(self.prior.to_drop, budget=budget))
        gain = None
        if baseline is not None:
            paired = self.prior.to_beat_baseline(winner, baseline, budget)
            gain = _gain(self.job, goal, winner, baseline, paired)
        return Statements(
            issue(errors.at([winner]), units, basis),
            floats(each.bits),
            errors.upper,
            measured,
            Level.of(measured.at([winner]), job.scope(goal), units),
            in_slices(job, goal, winner, each.of(winner)),
            rivals.ranks(partial(self.prior.to_rank, budget=budget)) if options.all else None,
            _best(self.job, goal, winner, contenders),
            gain,
        )

    def _certifies_as_it_picked(self) -> bool:
        """Then the bounds need not be worked out twice, which takes long on a wide table."""
        has_same_bits = self.prior.kind != "learned" and self.prior.cuts is None
        return has_same_bits and not self.job.slice_names


def on_fresh_rows(
    first: SameRows, fresh: FreshRows, job: JobTable, winner: int, baseline: int | None
) -> Statements:
    """The first table may have shaped its candidates in any way, so it certifies nothing here."""
    options, goal, names = first.options, first.options.goal, first.job.info.names
    budget = Budget(options.delta)
    units = job.table.design.units
    column = fresh.column(names[winner], "candidate to certify")
    error = limits(terms(job.table.without_slices(), ACCURACY, column), budget, lower=False)
    certificate = issue(error, units, job.basis(fresh.subject, fresh=True))
    upper = np.where(np.arange(len(names)) == winner, certificate.upper, np.nan)
    own = limits(terms(job.table, goal, column), budget)
    unknown = np.full(len(names), np.nan)
    listed = Limits(
        terms(first.job.table, goal).observed(), unknown, unknown, own.method, own.delta
    )

    each = budget.among(len(job.info.names))
    gain = None
    best = None
    ranks = None
    rivals = Rivals(job.table, goal, each)
    if baseline is not None:
        gain = _gain(job, goal, column, fresh.column(names[baseline], "baseline"), budget)
    if set(job.info.names) == set(names):
        best = _best(job, goal, column, rivals.contenders(lambda _: budget.among(len(names) - 1)))
    if options.all:
        places = np.array([fresh.column(name, "candidate") for name in names])
        if best is None:
            raise OccamError(
                f"{job.info.source} has more candidates than {option('all')} can rank."
            )
        listed = _of_all(terms(job.table, goal), each, column, is_listed=True).at(places)
        ranks = rivals.ranks(lambda _: each.among(len(names) - 1))[places]
    level = Level.of(own, job.scope(goal), units)
    slices = in_slices(job, goal, column, budget)
    return Statements(
        certificate, first.prior.bits, upper, listed, level, slices, ranks, best, gain
    )


def _of_all(
    every: Terms, each: Budget, winner: int, is_listed: bool = False, known: Floats | None = None
) -> Limits:
    """Every candidate's limits, which hold together. ``known`` are the upper ones by totals."""
    quick = every.detailed_for()
    upper = upper_limits(quick, each) if known is None else known.copy()
    lower = lower_limits(quick, each)
    if not every.losses.binary:
        count = (_LISTED_LEADERS if is_listed else _LEADERS) // max(
            every.depth // _STRATA_AS_ONE, 1
        )
        leaders = np.setdiff1d(np.argsort(upper, kind="stable")[:count], [winner])
        upper[leaders] = upper_limits(every.at(leaders), each.of(leaders))
        if is_listed:
            lower[leaders] = lower_limits(every.at(leaders), each.of(leaders))
        own = limits(every.at(np.array([winner])), each.of(winner))
        lower[winner], upper[winner] = own.lower[0], own.upper[0]
    return Limits(every.observed(), lower, upper, theorem_for(every).name, float(each.delta))


def _best(job: JobTable, goal: Measure, winner: int, contenders: Ints) -> Best:
    names = job.info.names
    among = tuple(names[j] for j in contenders.tolist())
    return Best(job.scope(goal), names[winner], among, len(names))


def _gain(job: JobTable, goal: Measure, winner: int, baseline: int, budget: Budget) -> Gain:
    scope = job.scope(goal)
    name = job.info.names[baseline]
    if winner == baseline:
        return Gain(scope, name, 0.0, 0.0, 0.0, budget.delta)
    pair = terms(job.table, goal, winner, baseline)
    gain = Gain.of(limits(pair, budget, lower=False), scope, name)
    if gain.at_least > 0:
        return gain
    return replace(gain, rows_needed=rows_for(growth(pair, 0.0, budget), job.info.rows))
