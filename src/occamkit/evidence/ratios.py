"""A theorem for the gain in a share, such as precision, whose units differ by candidate."""

from functools import partial

import numpy as np

from occamkit.evidence.budget import Budget
from occamkit.evidence.terms import Terms
from occamkit.evidence.theorems import Theorem
from occamkit.numerics.arrays import Bools, Floats, column_counts, floats
from occamkit.theory.share_gain import NUISANCE_SHARE, PairedShares

_CELLS_AT_ONCE = 2**20
_ROW_LOSSES = floats([np.nan, 0, 1])  # All that a row can have.


def paired_shares(for_one: Theorem) -> Theorem:
    """``for_one`` confines the share of the candidate that is led."""
    return Theorem("betting", partial(_upper, for_one), partial(_leads, for_one))


def _upper(for_one: Theorem, terms: Terms, budget: Budget) -> Floats:
    gains = np.empty(len(terms))
    for entry in range(len(terms)):
        pair = _paired(for_one, terms.at(np.array([entry])), budget.of(entry))
        gains[entry] = pair.gain_at_least()
        if terms.losses.measure.f1:
            gains[entry] = _in_f1(gains[entry], float(pair.low[0]), float(pair.high[0]))
    return floats((1 - gains[None]) / 2)


def _in_f1(gain: float, low: float, high: float) -> float:
    """The least that a gain in J is worth in F1, where the other's J lies between two limits.

    That is at an end, or where the gain meets one.
    """
    theirs = np.clip([0, 1, -gain, 1 - gain], low, high)
    own = np.maximum(theirs + gain, 0)
    return float((2 * own / (1 + own) - 2 * theirs / (1 + theirs)).min())


def _leads(for_one: Theorem, terms: Terms, budget: Budget) -> Bools:
    step = len(terms)
    if not terms.losses.binary:
        step = max(_CELLS_AT_ONCE // terms.losses.design.units, 1)
    runs = (slice(start, start + step) for start in range(0, len(terms), step))
    quick = terms.detailed_for()
    return np.concatenate(
        [_paired(for_one, quick.at(some), budget.of(some)).exceeds(0.0) for some in runs]
    )


def _paired(for_one: Theorem, terms: Terms, budget: Budget) -> PairedShares:
    _, led = terms.sides()
    each_side = budget.part(NUISANCE_SHARE / 2)
    low = 1 - for_one.upper(led, each_side)[0]
    high = for_one.upper(led.turn(), each_side)[0]
    first, second, counts = _of_rows(terms) if terms.losses.binary else _of_groups(terms)
    if terms.turned:
        first, second = second, first
    nats = np.broadcast_to(budget.part(1 - NUISANCE_SHARE).nats, len(terms))
    return PairedShares(1 - first, 1 - second, counts, terms.losses.design.units, low, high, nats)


def _of_rows(terms: Terms) -> tuple[Floats, Floats, Floats]:
    """The nine pairs of losses that a row can have, and how often each entry has each."""
    kinds = np.arange(9)
    counts = np.zeros((len(terms), 9))
    for own, theirs, strata in terms.paired_blocks():
        assert theirs is not None
        kind = (3 * np.nan_to_num(own + 1) + np.nan_to_num(theirs + 1)).astype(np.int8)
        if terms.strata is not None and strata is not None:
            kind[strata[:, None] != terms.strata[0]] = 0
        counts += np.column_stack([column_counts(kind == each) for each in kinds])
    return _ROW_LOSSES[kinds // 3][None], _ROW_LOSSES[kinds % 3][None], counts


def _of_groups(terms: Terms) -> tuple[Floats, Floats, Floats]:
    """The same with each group on its own. One in another slice is counted no times."""
    first, second, counts = [], [], []
    for own, theirs, strata in terms.paired_blocks():
        assert theirs is not None
        is_counted = np.ones(own.shape, bool)
        if terms.strata is not None and strata is not None:
            is_counted = strata[:, None] == terms.strata[0]
        first.append(own.T)
        second.append(theirs.T)
        counts.append(floats(is_counted.T))
    return np.hstack(first), np.hstack(second), np.hstack(counts)
