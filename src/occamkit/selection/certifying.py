"""The certified statements about a winner: on the rows that picked it, or on fresh ones."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from occamkit.certificate import Certificate
from occamkit.certify import cautions
from occamkit.certify.fresh import check_fresh, column_of
from occamkit.certify.options import CertifyOptions
from occamkit.certify.prior import CandidatePrior
from occamkit.certify.sample import InMemory, Sample
from occamkit.numerics.arrays import Floats, floats
from occamkit.selection.comparisons import against_baseline, contenders
from occamkit.selection.result import Baseline
from occamkit.tables.losses.outcomes import Outcomes, TableInfo
from occamkit.theory.certificates import budget_nats
from occamkit.theory.learned import SET_ASIDE, learned_bits


class Statements(NamedTuple):
    """``bits`` and ``upper`` have an entry per candidate; an ``upper`` of NaN is no certificate."""

    certificate: Certificate
    bits: Floats
    upper: Floats
    contenders: tuple[str, ...] | None
    baseline: Baseline | None


def on_same_rows(
    outcomes: TableInfo,
    units: Sample,
    coding: CandidatePrior,
    upper: Floats,
    winner: int,
    baseline: int | None,
    choices: CertifyOptions,
) -> Statements:
    bits, certifying, delta = coding.bits, units, choices.delta
    if coding.kind == "learned":
        assert isinstance(units, InMemory)
        aside, certifying = units.split(SET_ASIDE, choices.seed)
        bits = learned_bits(floats(aside.totals))
        upper = certifying.upper(bits, delta)
    assumes = cautions.assumptions(outcomes, coding, baseline is not None)
    compared = None
    if baseline is not None:
        nats = float(budget_nats(coding.bits_against(winner), delta))
        name, rows = outcomes.names[baseline], outcomes.rows
        compared = against_baseline(units, winner, baseline, name, nats, rows)
    return Statements(
        _certificate(outcomes, certifying, winner, float(upper[winner]), delta, assumes),
        bits,
        upper,
        _contenders(outcomes.names, units, coding.bits_to_drop(int(units.totals.argmin())), delta),
        compared,
    )


def on_fresh_rows(
    outcomes: Outcomes,
    fresh: Outcomes,
    coding: CandidatePrior,
    winner: int,
    baseline: int | None,
    choices: CertifyOptions,
) -> Statements:
    """The first table may have shaped its candidates in any way, so it certifies nothing here."""
    names, delta = outcomes.names, choices.delta
    assumes = cautions.fresh_assumptions(fresh) + check_fresh(outcomes, fresh, choices.ids_restart)
    units, column = InMemory.of(fresh), column_of(fresh, names[winner], "winner")
    upper = np.full(len(names), np.nan)
    upper[winner] = units.upper(0.0, delta)[column]
    compared = tied = None
    if baseline is not None:
        other, nats = column_of(fresh, names[baseline], "baseline"), float(budget_nats(0, delta))
        compared = against_baseline(units, column, other, names[baseline], nats, fresh.rows)
    if set(fresh.names) == set(names):
        bits = np.full(len(names), np.log2(max(len(names) - 1, 1)))
        tied = _contenders(fresh.names, units, bits, delta)
    certificate = _certificate(fresh, units, column, float(upper[winner]), delta, assumes, True)
    return Statements(certificate, coding.bits, upper, tied, compared)


def _certificate(
    outcomes: TableInfo,
    units: Sample,
    column: int,
    upper: float,
    delta: float,
    assumes: tuple[str, ...],
    fresh: bool = False,
) -> Certificate:
    unit = "row" if outcomes.groups is None else "group"
    error = float(units.totals[column] / len(units))
    return Certificate(upper, float(delta), units.method, len(units), unit, error, fresh, assumes)


def _contenders(names: Sequence[str], units: Sample, bits: Floats, delta: float) -> tuple[str, ...]:
    kept = np.flatnonzero(contenders(units, budget_nats(bits, delta)))
    return tuple(names[j] for j in kept[np.argsort(units.totals[kept], kind="stable")].tolist())
