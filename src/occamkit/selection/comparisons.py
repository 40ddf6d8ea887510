"""Which candidates may be the best, and whether the winner beats a baseline.

In every claim that one candidate beats another, a missing cell counts against the claim: as a
mistake of the first, and as no mistake of the second.
"""

import math

import numpy as np

from occamkit.certify.budget import Budget
from occamkit.certify.sample import Sample
from occamkit.numerics.arrays import Bools, Floats, Ints, floats
from occamkit.selection.result import Baseline
from occamkit.theory.paired import (
    betting_test,
    gain_lower_bound,
    is_rich,
    log_wealth,
    rows_for_power,
    sign_test,
)

_BLOCK_CELLS = 2**20
_GRID = 2**17


def contenders(sample: Sample, budget: Budget) -> Bools:
    """Those that the candidate with the fewest mistakes does not beat, each at its own level."""
    leader, rows = int(sample.totals.argmin()), len(sample)
    nats = np.broadcast_to(budget.nats, sample.totals.shape)
    if sample.binary:
        return ~sign_test(*sample.discordant(leader), nats)
    levels = {level: np.flatnonzero(nats == level) for level in np.unique(nats).tolist()}
    wealth: dict[float, Floats | float] = dict.fromkeys(levels, 0.0)
    for block in sample.blocks():
        lead, step = block.losses[:, leader, None], max(_BLOCK_CELLS // len(block), 1)
        for level, same in levels.items():
            parts = np.split(same, range(step, len(same), step))
            gains = (floats(block.at_best(columns)) - lead for columns in parts)
            wealth[level] += np.concatenate([log_wealth(part, 0.0, level, rows) for part in gains])
    kept = np.ones(len(nats), bool)
    for level, same in levels.items():
        kept[same] = ~is_rich(floats(wealth[level]), level, rows)
    return kept


def against_baseline(
    sample: Sample, winner: int, baseline: int, name: str, budget: Budget, rows: int
) -> Baseline:
    if winner == baseline:
        return Baseline(name, better=False, gain=0.0, gain_at_least=0.0, rows_needed=None)
    gains, counts, total = _gains(sample, winner, baseline)
    nats = float(budget.nats)
    least = gain_lower_bound(gains, nats, counts)
    if sample.binary:
        better = bool(sign_test(counts[gains > 0].sum(), counts[gains < 0].sum(), nats))
    else:
        better = bool(betting_test(gains, 0.0, nats, counts))
    needed = None if better else rows_for_power(gains, nats, counts, signs=sample.binary)
    return Baseline(
        name=name,
        better=better,
        gain=total / len(sample),
        gain_at_least=max(least, 0.0) if better else min(least, 0.0),
        rows_needed=needed and math.ceil(max(needed, len(sample) + 1) * rows / len(sample)),
    )


def _gains(sample: Sample, winner: int, baseline: int) -> tuple[Floats, Ints, float]:
    """The winner's distinct gains, how many units have each, and their exact sum.

    Too many distinct ones are rounded down to a grid, which can only make a test fail.
    """
    gains, counts, total = np.empty(0), np.empty(0), 0.0
    for pair in sample.blocks(np.array([winner, baseline])):
        more = floats(pair.at_best(1)) - pair.losses[:, 0]
        total += float(more.sum())
        more, times = np.unique(more, return_counts=True)
        gains = np.r_[gains, more]
        if len(gains) > 4 * _GRID:
            gains = np.floor(gains * _GRID) / _GRID
        gains, place = np.unique(gains, return_inverse=True)
        counts = floats(np.bincount(place, np.r_[counts, times]))
    return gains, counts.astype(np.int64), total
