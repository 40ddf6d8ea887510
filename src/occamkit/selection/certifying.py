"""The certified statements about a winner: on the rows that picked it, or on fresh ones."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from occamkit.certificate import Certificate
from occamkit.certify.basis import Basis
from occamkit.certify.budget import Budget
from occamkit.certify.fresh import FreshRows
from occamkit.certify.issue import issue
from occamkit.certify.options import CertifyOptions
from occamkit.certify.prior import CandidatePrior
from occamkit.certify.sample import InMemory, Sample, bound_for, upper_bounds
from occamkit.numerics.arrays import Floats, floats
from occamkit.selection.comparisons import against_baseline, contenders
from occamkit.selection.result import Baseline
from occamkit.tables.losses.outcomes import TableInfo
from occamkit.theory.learned import SET_ASIDE, learned_bits


class Statements(NamedTuple):
    """All that ``select`` certifies.

    ``bits`` and ``upper`` have an entry per candidate. An ``upper`` of NaN is no certificate.
    """

    certificate: Certificate
    bits: Floats
    upper: Floats
    contenders: tuple[str, ...] | None
    baseline: Baseline | None


def on_same_rows(
    table: TableInfo,
    sample: Sample,
    prior: CandidatePrior,
    upper: Floats,
    winner: int,
    baseline: int | None,
    options: CertifyOptions,
) -> Statements:
    """What the rows that picked the winner can certify about it.

    ``upper`` holds the bounds under the prior that picked.
    """
    budget, bits, certifying = Budget(options.delta), prior.bits, sample
    if prior.kind == "learned":
        aside, certifying = sample.whole().split(SET_ASIDE, options.seed)
        bits = learned_bits(floats(aside.totals))
        upper = upper_bounds(certifying, budget.plus(bits))
    compared = None
    if baseline is not None:
        paired, name = prior.to_beat_baseline(winner, budget), table.names[baseline]
        compared = against_baseline(sample, winner, baseline, name, paired, table.rows)
    basis = prior.basis(table, baseline is not None)
    return Statements(
        _certificate(certifying, winner, budget.plus(bits).of(winner), basis),
        bits,
        upper,
        _contenders(table.names, sample, prior.to_drop(int(sample.totals.argmin()), budget)),
        compared,
    )


def on_fresh_rows(
    names: Sequence[str],
    fresh: FreshRows,
    prior: CandidatePrior,
    winner: int,
    baseline: int | None,
    budget: Budget,
) -> Statements:
    """The first table may have shaped its candidates in any way, so it certifies nothing here."""
    table, column = fresh.outcomes, fresh.column(names[winner], "winner")
    sample = InMemory.of(table)
    certificate = _certificate(sample, column, budget, fresh.basis)
    upper = np.where(np.arange(len(names)) == winner, certificate.upper, np.nan)
    compared = tied = None
    if baseline is not None:
        other = fresh.column(names[baseline], "baseline")
        compared = against_baseline(sample, column, other, names[baseline], budget, table.rows)
    if set(table.names) == set(names):
        tied = _contenders(table.names, sample, budget.among(len(names) - 1))
    return Statements(certificate, prior.bits, upper, tied, compared)


def _certificate(sample: Sample, column: int, budget: Budget, basis: Basis) -> Certificate:
    total, count = sample.totals[column], sample.counts[column]
    return issue(total, count, budget, bound=bound_for(sample), basis=basis)


def _contenders(names: Sequence[str], sample: Sample, budget: Budget) -> tuple[str, ...]:
    kept = np.flatnonzero(contenders(sample, budget))
    return tuple(names[j] for j in kept[np.argsort(sample.totals[kept], kind="stable")].tolist())
