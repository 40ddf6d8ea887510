"""The theorems that bound a mean of terms from above. ``limits`` chooses among them."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from occamkit.evidence.budget import Budget
from occamkit.evidence.histogram import Histogram, equal_weights
from occamkit.evidence.terms import Terms
from occamkit.numerics.arrays import Bools, Floats, floats
from occamkit.theory.betting import (
    WeightedCounts,
    is_rich,
    log_wealth,
    mean_at_least,
    stakes,
)
from occamkit.theory.certificates import binomial_bound, kl_bound
from occamkit.theory.exact_gain import least_gain, product_bound
from occamkit.theory.paired import sign_test
from occamkit.theory.sequential import Purse, ever_at_least, ever_at_most, planned_stakes
from occamkit.theory.strata import strata_bound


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
    means = theorem.upper(terms.split(parts), shared).reshape(-1, parts, len(terms))
    return floats(means.transpose(1, 0, 2).reshape(-1, len(terms)))


def _binomial(terms: Terms, budget: Budget) -> Floats:
    return _from_totals(binomial_bound, terms.totals, terms, budget)


def _kl(terms: Terms, budget: Budget) -> Floats:
    return _from_totals(kl_bound, _rounded_up(terms), terms, budget)


def _from_totals(
    bound: Callable[..., Floats], totals: Floats, terms: Terms, budget: Budget
) -> Floats:
    """An entry without units could have any mean."""
    units = terms.units[0]
    if np.ptp(units) == 0 and units[0] > 0:
        return bound(totals, int(units[0]), budget.bits, budget.delta)
    upper, filled = np.ones(totals.shape), np.broadcast_to(units > 0, len(terms))
    if filled.any():
        upper[0, filled] = bound(
            totals[0, filled], units[filled], budget.of(filled).bits, budget.delta
        )
    return upper


def _rounded_up(terms: Terms) -> Floats:
    """The totals. Each addition may have rounded by one part in 2^53."""
    if terms.losses.binary:
        return terms.totals
    added = terms.units if terms.turned or terms.is_paired else terms.totals
    return floats(np.clip(terms.totals + added * terms.units / 2**52, 0, terms.units))


def _chernoff(terms: Terms, budget: Budget) -> Floats:
    sizes = terms.units.T
    rounding = 1 + sizes.sum(axis=1) / 2**51  # Of the sums.
    means = (terms.totals / np.maximum(terms.units, 1)).mean(axis=0) * rounding
    return strata_bound(means, sizes, budget.nats)[None]


def _for_bettors(terms: Terms) -> Iterator[WeightedCounts]:
    for _, some in Histogram.in_batches(terms):
        yield from map(Histogram.of(some).for_bettors, range(len(some)))


def _bettable(terms: Terms) -> list[int]:
    entries: list[int] = np.flatnonzero(terms.detailed & terms.units.all(axis=0)).tolist()
    return entries


def _hedged(by_totals: Callable[[Terms, Budget], Floats], terms: Terms, budget: Budget) -> Floats:
    design = terms.losses.design
    look = (
        0.0
        if design.planned is None
        else float(Budget(1.0).part(0.2 if design.is_off_plan else 0.8).bits)
    )
    most, rest = (each.plus(look) for each in budget.plus(-look).hedged())
    upper = by_totals(terms, most)
    entries = _bettable(terms)
    for j, spread in zip(entries, _for_bettors(terms.at(np.array(entries, np.intp))), strict=True):
        nats = float(rest.of(j).nats)
        least = (
            ever_at_least([Purse(spread)], design.planned or 0, nats)
            if design.is_off_plan
            else mean_at_least(spread, nats)
        )
        upper[0, j] = min(upper[0, j], 1 - least)
    return upper


def _ever_by_totals(terms: Terms, budget: Budget) -> Floats:
    totals = np.where(terms.units > 0, _rounded_up(terms), 1)
    planned = terms.losses.design.planned or 0
    return ever_at_most(totals, np.maximum(terms.units, 1), planned, budget.nats)


def _sequential(terms: Terms, budget: Budget) -> Floats:
    if not terms.is_paired:
        return (
            _ever_by_totals(terms, budget)
            if terms.losses.binary
            else _hedged(_ever_by_totals, terms, budget)
        )
    planned, nats = terms.losses.design.planned or 0, float(budget.nats)
    return 1 - floats(
        [[ever_at_least([Purse(each)], planned, nats) for each in _for_bettors(terms)]]
    )


def _betting(terms: Terms, budget: Budget) -> Floats:
    return 1 - floats([[mean_at_least(each, float(budget.nats)) for each in _for_bettors(terms)]])


def _outcomes(terms: Terms) -> tuple[Floats, Floats, Floats]:
    """The wins, the defeats and the rows of each entry."""
    wins, ties, defeats = Histogram.of(terms).counts[:, 0].T
    return wins, defeats, wins + ties + defeats


def _exact_gain(terms: Terms, budget: Budget) -> Floats:
    gains = [
        least_gain(wins, defeats, rows, float(budget.nats))
        for wins, defeats, rows in zip(*_outcomes(terms), strict=True)
    ]
    return (1 - floats([gains])) / 2


def _exact_worst_gain(terms: Terms, budget: Budget) -> Floats:
    return np.full((1, len(terms)), (1 - least_gain(*_outcomes(terms), float(budget.nats))) / 2)


def _product(terms: Terms, budget: Budget) -> Floats:
    return (1 - product_bound(*_outcomes(terms), float(budget.nats))[None]) / 2


def _by_signs(terms: Terms, budget: Budget) -> Bools:
    assert terms.against is not None
    wins, defeats = terms.losses.discordant(int(terms.of[0]))
    return sign_test(wins[terms.against], defeats[terms.against], budget.nats)


def _by_bettors(terms: Terms, budget: Budget) -> Bools:
    design, sizes = terms.losses.design, terms.units[:, 0]
    weights, nats = equal_weights(sizes), np.broadcast_to(budget.nats, len(terms))
    levels = {level: np.flatnonzero(nats == level) for level in np.unique(nats).tolist()}
    shares = {
        level: planned_stakes(design.planned)
        if design.planned and design.is_off_plan
        else stakes(float(sizes @ weights**2), level)
        for level in levels
    }
    wealth = {level: np.zeros((len(levels[level]), len(shares[level]))) for level in levels}
    for values, strata in terms.blocks():
        returns = (1 - 2 * values) * (1.0 if strata is None else weights[strata, None])
        for level, same in levels.items():
            wealth[level] += log_wealth(returns[:, same], shares[level])
    ahead = np.zeros(len(terms), bool)
    for level, same in levels.items():
        ahead[same] = is_rich(wealth[level], level, float(sizes.sum()))
    return ahead


BINOMIAL = Theorem("binomial", _binomial)
KL = Theorem("kl", _kl)
KL_OR_BETTING = Theorem("betting", partial(_hedged, _kl))
CHERNOFF = Theorem("chernoff", _chernoff)
CHERNOFF_OR_BETTING = Theorem("betting", partial(_hedged, _chernoff))
BETTING = Theorem("betting", _betting, _by_bettors)
SEQUENTIAL = Theorem("sequential", _sequential, _by_bettors, every_look=True)
EXACT_GAIN = Theorem("exact", _exact_gain, _by_signs)
EXACT_WORST_GAIN = Theorem("exact", _exact_worst_gain)
PRODUCT = Theorem("exact", _product)
