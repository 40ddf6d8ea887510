"""Which candidates may be the best, and whether the winner beats a baseline."""

from collections.abc import Callable

import numpy as np

from occamkit.evidence.budget import Budget
from occamkit.evidence.gains import rows_for
from occamkit.evidence.rivals import Rivals
from occamkit.jobs.select.result import Baseline
from occamkit.numerics.arrays import Floats
from occamkit.reading.losses.outcomes import TableInfo


def contenders(
    table: TableInfo, rivals: Rivals, losses: Floats, budget: Callable[[int], Budget]
) -> tuple[str, ...]:
    """Those that the one with the least observed loss does not beat, at its ``budget``."""
    if len(losses) == 1:
        return tuple(table.names)
    order = np.argsort(losses, kind="stable")
    beaten = rivals.beaten_by(int(order[0]), budget(int(order[0])))
    return tuple(table.names[j] for j in order[~beaten[order]].tolist())


def against_baseline(
    table: TableInfo, rivals: Rivals, winner: int, baseline: int, budget: Budget
) -> Baseline:
    name = table.names[baseline]
    if winner == baseline:
        return Baseline(name, better=False, gain=0.0, gain_at_least=0.0, rows_needed=None)
    gain, least, growth = rivals.lead(winner, baseline, budget)
    return Baseline(
        name, least > 0, gain, least, None if least > 0 else rows_for(growth, table.rows)
    )
