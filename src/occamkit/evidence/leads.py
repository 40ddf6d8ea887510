"""Tests of whether one candidate is truly ahead of each of many others.

Each passes only where its theorem's limit would show a gain, and is far quicker than that limit.
"""

import numpy as np

from occamkit.evidence.budget import Budget
from occamkit.evidence.histogram import dirichlet_limits, equal_weights
from occamkit.evidence.terms import Terms
from occamkit.numerics.arrays import Bools, Floats, floats
from occamkit.theory.betting import is_rich, log_wealth, stakes
from occamkit.theory.paired import sign_test
from occamkit.theory.sequential import planned_stakes

_BOLDEST = 0.9
_NEAR_NATS = 5.0  # The Dirichlet test seldom finds more than this beyond the best bettor.
_MOST_NEAR = 100


def by_signs(pairs: Terms, budget: Budget) -> Bools:
    assert pairs.against is not None
    wins, defeats = pairs.losses.discordant(int(pairs.of[0]))
    return sign_test(wins[pairs.against], defeats[pairs.against], budget.nats)


def by_dirichlet(pairs: Terms, budget: Budget) -> Bools:
    """Whatever any bettor rejects, the Dirichlet test rejects too. So it is run only if need be."""
    if pairs.losses.binary:
        return by_signs(pairs, budget)  # The two are then the same test.
    nats = np.broadcast_to(budget.nats, len(pairs))
    units = float(pairs.units.max())
    wealth = _best_log_wealth(pairs)
    ahead = is_rich(wealth[:, None], nats, units)
    near = np.flatnonzero(~ahead & pairs.detailed & (wealth > np.maximum(nats - _NEAR_NATS, 0)))
    near = near[np.argsort((nats - wealth)[near], kind="stable")[:_MOST_NEAR]]
    ahead[near] = dirichlet_limits(pairs.at(near), nats[near]) < 0.5
    return ahead


def _best_log_wealth(pairs: Terms) -> Floats:
    """Nearly that of the stake that does best on these very gains."""
    squares = np.zeros(len(pairs))
    for values, _ in pairs.blocks():
        squares += ((1 - 2 * values) ** 2).sum(axis=0)
    total = (pairs.units - 2 * pairs.totals)[0]
    stake = np.clip(total / np.maximum(squares, 1e-300), 0, _BOLDEST)
    wealth = np.zeros(len(pairs))
    for values, _ in pairs.blocks():
        wealth += np.log1p(stake * (1 - 2 * values)).sum(axis=0)
    return floats(wealth)


def by_bettors(pairs: Terms, budget: Budget) -> Bools:
    design, sizes = pairs.losses.design, pairs.units[:, 0]
    weights = equal_weights(sizes)
    nats = np.broadcast_to(budget.nats, len(pairs))
    entries_at = {level: np.flatnonzero(nats == level) for level in np.unique(nats).tolist()}
    if design.planned is not None and design.is_off_plan:
        stakes_at = dict.fromkeys(entries_at, planned_stakes(design.planned))
    else:
        stakes_at = {level: stakes(float(sizes @ weights**2), level) for level in entries_at}
    wealth = {
        level: np.zeros((len(same), len(stakes_at[level]))) for level, same in entries_at.items()
    }
    for values, strata in pairs.blocks():
        returns = (1 - 2 * values) * (1.0 if strata is None else weights[strata, None])
        for level, same in entries_at.items():
            wealth[level] += log_wealth(returns[:, same], stakes_at[level])
    ahead = np.zeros(len(pairs), bool)
    for level, same in entries_at.items():
        ahead[same] = is_rich(wealth[level], level, float(sizes.sum()))
    return ahead
