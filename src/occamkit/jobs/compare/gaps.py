"""Whether missing results decide a verdict, or could let a change that crashes through."""

from collections.abc import Iterator

import numpy as np

from occamkit.errors import quoted
from occamkit.evidence.budget import Budget
from occamkit.evidence.gains import Gains, WeightedGains
from occamkit.jobs.common.gaps import MISSING_DECIDES, gaps_decide, gaps_of
from occamkit.jobs.compare.options import CompareOptions
from occamkit.jobs.compare.pair import Pair
from occamkit.notes import Note
from occamkit.reading.losses.outcomes import TableInfo
from occamkit.spelling import option

_MANY_GAPS = 0.05


def decided_by_gaps(
    table: TableInfo, pair: Pair, options: CompareOptions, budget: Budget, margin: float
) -> Iterator[Note]:
    """For a verdict that is undecided. Any other holds whatever the missing results are."""
    if not table.has_gaps:
        return
    gaps, effect = gaps_of(pair.counted.sample), ""
    if options.fail_on == "worse":
        at_worst = (gate.turned() for gate in [pair.ahead(), *_gates(pair, options, None)])
        many = gaps[[pair.old, pair.new]].sum() >= _MANY_GAPS * len(pair.counted.sample.by_row())
        if many or any(gate.at_least(budget) > 0 for gate in at_worst):
            effect = "They could hide that the new candidate is worse."
    for reading in "wrong", "skip":
        passes = all(gate.at_least(budget) > -margin for gate in _gates(pair, options, reading))
        if passes or pair.behind(reading).at_least(budget) > 0:
            effect = effect or "What they mean decides the verdict."
    if effect:
        whose = max(pair.new, pair.old, key=lambda column: gaps[column])
        yield gaps_decide(table, table.names[whose], gaps[whose], effect)


def _gates(pair: Pair, options: CompareOptions, gaps: str | None) -> list[Gains | WeightedGains]:
    """The gains that must each pass."""
    if not options.each or pair.counted.slices is None:
        return [pair.ahead(gaps)]
    parts = pair.counted.slices.each(np.array([pair.new, pair.old]))
    return [Gains.of(part, 0, 1, gaps) for part in parts]


def skipped_failures(name: str) -> Note:
    """Where a change passes only because the rows on which it has no result were left out."""
    return Note(
        MISSING_DECIDES,
        f"{quoted(name)} lacks some results, and is worse if those are its "
        f"own failures. So {option('fail_on', 'worse')} cannot pass it without them. If they are, "
        f"pass {option('gaps', 'wrong')}. If they are not, as when a judge was down, also pass "
        f"{option('accept', MISSING_DECIDES)}.",
        serious=True,
    )
