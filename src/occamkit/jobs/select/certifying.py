"""The certified statements about a winner: on the rows that picked it, or on fresh ones."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from occamkit.certificate import Certificate
from occamkit.errors import OccamError
from occamkit.evidence.basis import Basis
from occamkit.evidence.budget import Budget
from occamkit.evidence.exam import Exam
from occamkit.evidence.gauge import Gauge
from occamkit.evidence.issue import BINOMIAL, KL, issue
from occamkit.evidence.means import bound_for, upper_bounds
from occamkit.evidence.measures import ACCURACY
from occamkit.evidence.requirements import Requirement
from occamkit.evidence.rivals import ranks_in, rivals_in
from occamkit.evidence.sample import InMemory
from occamkit.evidence.shares import MOST_BETS
from occamkit.jobs.common.fresh import FreshRows
from occamkit.jobs.common.prior import CandidatePrior
from occamkit.jobs.select.comparisons import against_baseline, contenders
from occamkit.jobs.select.measuring import Limits, in_slices, requirements_of
from occamkit.jobs.select.options import SelectOptions
from occamkit.jobs.select.result import Baseline, Requirements, Slice
from occamkit.numerics.arrays import Floats, Ints, floats
from occamkit.spelling import option
from occamkit.theory.learned import SET_ASIDE, learned_bits

_LEADERS = 12  # So many get the slower and tighter bound, unless all are to be listed.


class Statements(NamedTuple):
    """All that ``select`` certifies. The arrays have an entry per candidate; NaN is no bound.

    ``upper`` is about the error, and ``limits`` about the measure. ``own`` are the winner's.
    """

    certificate: Certificate
    bits: Floats
    upper: Floats
    limits: Limits
    own: Limits
    slices: tuple[Slice, ...]
    ranks: Ints | None
    contenders: tuple[str, ...] | None
    baseline: Baseline | None
    requirements: Requirements | None = None


@dataclass(frozen=True)
class SameRows:
    """The rows that pick, as they also certify. A learned prior sets some of them aside."""

    gauge: Gauge
    prior: CandidatePrior
    options: SelectOptions

    @cached_property
    def _certifying(self) -> tuple[Gauge, Budget]:
        budget = self.options.budget(self.gauge.table.rows)
        if self.prior.kind != "learned":
            return self.gauge, budget.plus(self.prior.bits)
        if self.gauge.slices:
            raise OccamError(
                f"The learned prior sets rows aside, which could empty a slice. Leave out "
                f"{option('by')} or {option('prior', 'learned')}."
            )
        aside, rest = self.gauge.sample.whole().split(SET_ASIDE, self.options.seed)
        return replace(self.gauge, sample=rest), budget.plus(learned_bits(floats(aside.totals)))

    @property
    def each(self) -> Budget:
        """The budget of each candidate's own limits."""
        return self._certifying[1]

    def exam(self, wanted: Sequence[Requirement], at_best: bool = False) -> Exam | None:
        gauge, each = self._certifying
        shares = [gauge.shares(one.measure, at_best) for one in wanted]
        return Exam.of(wanted, shares, [each] * len(wanted)) if wanted else None

    def statements(self, winner: int, baseline: int | None, picked: Floats) -> Statements:
        """``picked`` holds the bounds that picked. Often those certify too, which saves time."""
        (gauge, each), options, goal = self._certifying, self.options, self.options.goal
        plain = not (gauge.slices or goal.by_class or gauge.prevalence)
        same = plain and gauge is self.gauge and gauge.sample.binary and self.prior.cuts is None
        if same:
            upper = picked.copy()
        elif gauge.is_pooled(ACCURACY):
            upper = upper_bounds(gauge.sample, each)
        else:
            upper = gauge.shares(ACCURACY).upper(each)
        basis = self.prior.basis(gauge.table, gauge.sample.binary, baseline is not None)
        basis = basis.measuring(options.by_class(gauge.table.options.units), gauge.table)
        certificate = _certificate(gauge, winner, each.of(winner), basis, upper[winner])
        upper[winner] = certificate.upper

        shares, observed = gauge.shares(goal), self.gauge.shares(goal).observed
        leaders = np.argsort(picked, kind="stable")[: MOST_BETS if options.all else _LEADERS]
        bets = np.union1d(leaders, [winner])
        lower = shares.lower(each, bets if options.all else np.array([winner]))
        limits = Limits(observed, lower, upper if plain else shares.upper(each, bets))

        budget, table = options.budget(gauge.table.rows), gauge.table
        rivals, compared, ranks = (
            rivals_in(self.gauge, goal, budget.plus(self.prior.bits)),
            None,
            None,
        )
        if baseline is not None:
            paired = self.prior.to_beat_baseline(winner, baseline, budget)
            compared = against_baseline(table, rivals, winner, baseline, paired)
        if options.all:
            pairs = partial(self.prior.to_rank, budget=budget)
            ranks = ranks_in(self.gauge, goal, budget.plus(self.prior.bits), pairs)
        return Statements(
            certificate,
            floats(each.bits),
            upper,
            limits,
            Limits(*(values[[winner]] for values in limits)),
            in_slices(gauge, goal, winner, each.of(winner)),
            ranks,
            contenders(table, rivals, observed, partial(self.prior.to_drop, budget=budget)),
            compared,
        )


def on_fresh_rows(
    first: SameRows, fresh: FreshRows, winner: int, baseline: int | None
) -> Statements:
    """The first table may have shaped its candidates in any way, so it certifies nothing here."""
    options, goal, names = first.options, first.options.goal, first.gauge.table.names
    table, budget = fresh.outcomes, options.budget(fresh.outcomes.rows)
    gauge = Gauge.of(table, InMemory.of(table), first.gauge.positive, options.prevalence)
    column = fresh.column(names[winner], "winner")
    if by_class := options.by_class(table.options.units):
        fresh.check_classes(first.gauge.table, by_class[0])
    basis = fresh.basis.measuring(by_class, table)
    certificate = _certificate(gauge, column, budget, basis)
    upper = np.where(np.arange(len(names)) == winner, certificate.upper, np.nan)

    shares, only, each = gauge.shares(goal), np.zeros(1, np.intp), budget.among(len(table.names))
    alone = shares.of(np.array([column]))
    own = Limits(alone.observed, alone.lower(budget, only), alone.upper(budget, only))
    limits = Limits(first.gauge.shares(goal).observed, upper * np.nan, upper * np.nan)
    rivals, compared, tied, ranks = rivals_in(gauge, goal, each), None, None, None
    if baseline is not None:
        other = fresh.column(names[baseline], "baseline")
        compared = against_baseline(table, rivals, column, other, budget)
    if set(table.names) == set(names):
        tied = contenders(table, rivals, shares.observed, lambda _: budget.among(len(names) - 1))
    if options.all:
        places = np.array([fresh.column(name, "candidate") for name in names])
        if tied is None:
            raise OccamError(f"{table.source} has more candidates than {option('all')} can rank.")
        bets = places[np.argsort(shares.observed[places])[:MOST_BETS]]
        every = shares.observed, shares.lower(each, bets), shares.upper(each, bets)
        limits = Limits(*(values[places] for values in every))
        ranks = ranks_in(gauge, goal, each, lambda _: each.among(len(names) - 1))[places]
    met = None
    if wanted := options.requirements(table.options.units):
        tested = [gauge.shares(one.measure).of(np.array([column])) for one in wanted]
        exam = Exam.of(wanted, tested, [budget] * len(wanted))
        met = requirements_of(gauge, wanted, exam, 0, [names[winner]] * int(exam.qualified[0]))
    slices = in_slices(gauge, goal, column, budget)
    return Statements(
        certificate, first.prior.bits, upper, limits, own, slices, ranks, tied, compared, met
    )


def _certificate(
    gauge: Gauge, column: int, budget: Budget, basis: Basis, known: float | None = None
) -> Certificate:
    """``known`` is the bound, if it was found with all the others. That saves a slow inversion."""
    sample = gauge.sample
    if not gauge.is_pooled(ACCURACY):
        shares = gauge.shares(ACCURACY).of(np.array([column]))
        bound = (BINOMIAL if sample.binary else KL)._replace(
            upper=lambda *_: shares.upper(budget)[0]
        )
        return issue(
            shares.observed[0] * len(sample), len(sample), budget, bound=bound, basis=basis
        )
    bound = bound_for(sample, column)
    if known is not None and sample.binary:
        bound = bound._replace(upper=lambda *_: floats(known))
    return issue(sample.totals[column], len(sample), budget, bound=bound, basis=basis)
