"""The certified statements about a winner: on the rows that picked it, or on fresh ones."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from occamkit.certificate import Certificate
from occamkit.certify.basis import Basis
from occamkit.certify.budget import Budget
from occamkit.certify.fresh import FreshRows
from occamkit.certify.issue import issue
from occamkit.certify.means import bound_for, upper_bounds
from occamkit.certify.options import CertifyOptions
from occamkit.certify.prior import CandidatePrior
from occamkit.certify.sample import InMemory, Sample
from occamkit.certify.slices import Slices
from occamkit.numerics.arrays import Floats, floats
from occamkit.scale import Scale
from occamkit.selection.comparisons import against_baseline, contenders
from occamkit.selection.measuring import measured
from occamkit.selection.result import Baseline, Measure, Slice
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
    measure: Measure
    slices: tuple[Slice, ...]


def on_same_rows(
    table: TableInfo,
    sample: Sample,
    slices: Slices | None,
    prior: CandidatePrior,
    upper: Floats,
    winner: int,
    baseline: int | None,
    options: CertifyOptions,
) -> Statements:
    """What the rows that picked the winner can certify about it.

    ``upper`` holds the bounds that picked, which for 0/1 losses are also those that certify.
    """
    budget, bits, certifying = Budget(options.delta), prior.bits, sample
    if prior.kind == "learned":
        aside, certifying = sample.whole().split(SET_ASIDE, options.seed)
        bits = learned_bits(floats(aside.totals))
    if certifying is not sample or slices or not sample.binary:
        upper = upper_bounds(certifying, budget.plus(bits))
    compared, weighed, own = (
        None,
        slices.balanced if slices else sample,
        budget.plus(bits).of(winner),
    )
    if baseline is not None:
        paired, name = prior.to_beat_baseline(winner, budget), table.names[baseline]
        compared = against_baseline(weighed, winner, baseline, name, paired, table.rows)
    basis = prior.basis(table, sample.binary, baseline is not None)
    measure, each = measured(certifying, slices, winner, own, table.options.units)
    if certifying is not sample:  # What was observed is on all the rows.
        loss = sample.totals[winner] / len(sample)
        measure = replace(measure, observed=(table.options.units or Scale()).score(loss))
    return Statements(
        _certificate(certifying, winner, own, basis, float(upper[winner])),
        bits,
        upper,
        _contenders(table.names, weighed, prior.to_drop(int(weighed.totals.argmin()), budget)),
        compared,
        measure,
        each,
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
    slices = Slices.of(table, sample)
    weighed = slices.balanced if slices else sample
    if baseline is not None:
        other = fresh.column(names[baseline], "baseline")
        compared = against_baseline(weighed, column, other, names[baseline], budget, table.rows)
    if set(table.names) == set(names):
        tied = _contenders(table.names, weighed, budget.among(len(names) - 1))
    measure = measured(sample, slices, column, budget, table.options.units)
    return Statements(certificate, prior.bits, upper, tied, compared, *measure)


def _certificate(
    sample: Sample, column: int, budget: Budget, basis: Basis, known: float | None = None
) -> Certificate:
    """``known`` is the bound, if it was found with all the others. That saves a slow inversion."""
    total, count = sample.totals[column], sample.counts[column]
    bound = bound_for(sample, column)
    if known is not None and sample.binary:
        bound = bound._replace(upper=lambda *_: floats(known))
    return issue(total, count, budget, bound=bound, basis=basis)


def _contenders(names: Sequence[str], sample: Sample, budget: Budget) -> tuple[str, ...]:
    kept = np.flatnonzero(contenders(sample, budget))
    return tuple(names[j] for j in kept[np.argsort(sample.totals[kept], kind="stable")].tolist())
