"""The theorems that bound a mean of terms from above. ``limits`` chooses among them."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from occamkit.evidence.budget import Budget
from occamkit.evidence.few_labels import Differing
from occamkit.evidence.histogram import Histogram, dirichlet_limits, for_bettors
from occamkit.evidence.leads import by_bettors, by_dirichlet, by_signs
from occamkit.evidence.terms import Terms
from occamkit.numerics.arrays import Bools, Floats, Ints, floats
from occamkit.theory.betting import GRID, mean_at_least
from occamkit.theory.certificates import binomial_bound, kl_bound
from occamkit.theory.exact_gain import least_gain
from occamkit.theory.sequential import Purse, ever_at_least, ever_at_most
from occamkit.theory.strata import strata_bound

_FINE_GRID = 2048  # For a mean on its own. Many at once share the time, and get coarser cells.
_MOST_DETAILED_PARTS = 2000
_FOR_THE_SHARE = 0.1  # Of the budget, for the share of the rows that differ.


class Theorem(NamedTuple):
    """``upper`` bounds the true mean term of each entry, in one row or in a row for each stratum.

    ``leads`` is a quick test of whether one candidate is truly ahead of each of all the others. A
    theorem that holds at ``every_look`` does so at all sizes of a growing table at once.
    """

    name: str
    upper: Callable[[Terms, Budget], Floats]
    leads: Callable[[Terms, Budget], Bools] | None = None
    every_look: bool = False


def in_parts(theorem: Theorem, parts: int) -> Theorem:
    """Each part of the strata on its own, at an equal share. So they may depend on each other."""
    return Theorem(theorem.name, partial(_in_parts, theorem, parts), None, theorem.every_look)


def _in_parts(theorem: Theorem, parts: int, terms: Terms, budget: Budget) -> Floats:
    shared = budget.among(parts).of(np.tile(np.arange(len(terms)), parts))
    if parts > _MOST_DETAILED_PARTS:
        terms = terms.detailed_for()
    means = theorem.upper(terms.split(parts), shared).reshape(-1, parts, len(terms))
    return floats(means.transpose(1, 0, 2).reshape(-1, len(terms)))


def _binomial(terms: Terms, budget: Budget) -> Floats:
    return _from_totals(binomial_bound, terms.totals, terms, budget)


def _dirichlet(terms: Terms, budget: Budget) -> Floats:
    """The ``kl`` bound is never below it, and so may stand in for it wherever that saves time."""
    upper = _from_totals(kl_bound, _rounded_up(terms), terms, budget)
    entries = _detailed(terms)
    nats = np.broadcast_to(budget.of(entries).nats, len(entries))
    exact = dirichlet_limits(terms.at(entries), nats, _FINE_GRID if len(entries) == 1 else GRID)
    upper[0, entries] = np.minimum(upper[0, entries], exact)
    return upper


def _from_totals(
    bound: Callable[..., Floats], totals: Floats, terms: Terms, budget: Budget
) -> Floats:
    """An entry without units could have any mean."""
    units = terms.units[0]
    if np.ptp(units) == 0 and units[0] > 0:
        return bound(totals, int(units[0]), budget.bits, budget.delta)
    upper = np.ones(totals.shape)
    filled = np.broadcast_to(units > 0, len(terms))
    if filled.any():
        bits = budget.of(filled).bits
        upper[0, filled] = bound(totals[0, filled], units[filled], bits, budget.delta)
    return upper


def _rounded_up(terms: Terms) -> Floats:
    """The totals. Each addition may have rounded by one part in 2^53."""
    if terms.losses.binary:
        return terms.totals
    added = terms.units if terms.turned or terms.is_paired else terms.totals
    return floats(np.clip(terms.totals + added * terms.units / 2**52, 0, terms.units))


def _detailed(terms: Terms) -> Ints:
    """The entries whose single values are to be looked at."""
    return np.flatnonzero(terms.detailed & terms.units.all(axis=0))


def _chernoff(terms: Terms, budget: Budget) -> Floats:
    sizes = terms.units.T
    rounding = 1 + sizes.sum(axis=1) / 2**51  # Of the sums.
    means = (terms.totals / np.maximum(terms.units, 1)).mean(axis=0) * rounding
    return strata_bound(means, sizes, budget.nats)[None]


def _betting(terms: Terms, budget: Budget) -> Floats:
    upper = np.ones((1, len(terms)))
    entries = _detailed(terms)
    for j, sample in zip(entries.tolist(), for_bettors(terms.at(entries)), strict=True):
        upper[0, j] = 1 - mean_at_least(sample, float(budget.of(j).nats))
    return upper


def _chernoff_or_betting(terms: Terms, budget: Budget) -> Floats:
    """Neither is always the tighter one, so they share the budget."""
    most, rest = budget.hedged()
    return np.minimum(_chernoff(terms, most), _betting(terms, rest))


def _sequential(terms: Terms, budget: Budget) -> Floats:
    """Coin flips earn a bettor least, so the bound by the totals may stand in for the bettors'."""
    planned = terms.losses.design.planned
    assert planned is not None
    totals = np.where(terms.units > 0, _rounded_up(terms), 1)
    upper = ever_at_most(totals, np.maximum(terms.units, 1), planned, budget.nats)
    if terms.is_paired or not terms.losses.binary:
        entries = _detailed(terms)
        for j, sample in zip(entries.tolist(), for_bettors(terms.at(entries)), strict=True):
            least = ever_at_least([Purse(sample)], planned, float(budget.of(j).nats))
            upper[0, j] = min(upper[0, j], 1 - least)
    return upper


def _exact_gain(terms: Terms, budget: Budget, *, only_worst: bool = False) -> Floats:
    """With ``only_worst``, each entry gets the bound of the worst, which is quicker to find."""
    nats = float(budget.nats)
    counts = np.concatenate([each.counts[:, 0] for each in Histogram.in_batches(terms)])
    wins = counts[:, 0]
    defeats = counts[:, 2]
    rows = counts.sum(axis=1)
    if only_worst:
        gains = [least_gain(wins, defeats, rows, nats)] * len(terms)
    else:
        gains = [least_gain(wins[j], defeats[j], rows[j], nats) for j in range(len(terms))]
    return (1 - floats([gains])) / 2


def _among_differing(terms: Terms, budget: Budget) -> Floats:
    """The mean gain on the rows that differ, times the unfavourable limit on their share."""
    design = terms.losses.design
    assert isinstance(design.labels, Differing)
    assert terms.is_paired
    excess = 2 * _dirichlet(terms, budget.part(1 - _FOR_THE_SHARE)) - 1
    for_share, count = budget.part(_FOR_THE_SHARE), design.labels.count
    high, others = binomial_bound(
        [count, design.rows - count], design.rows, for_share.bits, budget.delta
    )
    return floats((1 + excess * np.where(excess > 0, high, 1 - others)) / 2)


BINOMIAL = Theorem("binomial", _binomial)
DIRICHLET = Theorem("dirichlet", _dirichlet, by_dirichlet)
EXACT_GAIN = Theorem("exact", _exact_gain, by_signs)
EXACT_WORST_GAIN = Theorem("exact", partial(_exact_gain, only_worst=True))
AMONG_DIFFERING = Theorem("differing", _among_differing)
CHERNOFF = Theorem("chernoff", _chernoff)
BETTING = Theorem("betting", _betting, by_bettors)
CHERNOFF_OR_BETTING = Theorem("betting", _chernoff_or_betting)
SEQUENTIAL = Theorem("sequential", _sequential, by_bettors, every_look=True)
