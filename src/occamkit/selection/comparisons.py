"""Which candidates may be the best, and whether the winner beats a baseline.

In every claim that one candidate beats another, a missing cell counts against the claim: as a
mistake of the first, and as no mistake of the second.
"""

import numpy as np

from occamkit.certify.budget import Budget
from occamkit.certify.gains import Gains, rows_for
from occamkit.certify.sample import Sample
from occamkit.numerics.arrays import Bools, Floats, floats
from occamkit.selection.result import Baseline
from occamkit.theory.betting import is_rich, log_wealth, stakes
from occamkit.theory.paired import sign_test

_BLOCK_CELLS = 2**20


def contenders(sample: Sample, budget: Budget) -> Bools:
    """Those that the candidate with the fewest mistakes does not beat, each at its own level."""
    leader = int(sample.totals.argmin())
    nats = np.broadcast_to(budget.nats, sample.totals.shape)
    if sample.binary:
        return ~sign_test(*sample.discordant(leader), nats)
    levels = {level: np.flatnonzero(nats == level) for level in np.unique(nats).tolist()}
    wealth: dict[float, Floats | float] = dict.fromkeys(levels, 0.0)
    for block in sample.blocks():
        lead, step = block.losses[:, leader, None], max(_BLOCK_CELLS // len(block), 1)
        weights = 1.0 if block.weights is None else block.weights[:, None]
        for level, same in levels.items():
            parts, shares = np.split(same, range(step, len(same), step)), stakes(sample.size, level)
            gains = ((floats(block.at_best(columns)) - lead) * weights for columns in parts)
            wealth[level] += np.concatenate([log_wealth(part, shares) for part in gains])
    kept = np.ones(len(nats), bool)
    for level, same in levels.items():
        kept[same] = ~is_rich(floats(wealth[level]), level, len(sample))
    return kept


def against_baseline(
    sample: Sample, winner: int, baseline: int, name: str, budget: Budget, rows: int
) -> Baseline:
    if winner == baseline:
        return Baseline(name, better=False, gain=0.0, gain_at_least=0.0, rows_needed=None)
    gains = Gains.of(sample, winner, baseline)
    least = gains.at_least(budget)
    needed = None if least > 0 else rows_for(gains.growth(0.0, budget), rows)
    return Baseline(name, least > 0, gains.mean, least, needed)
