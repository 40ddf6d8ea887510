"""What each rule picks from the whole family, without scoring all of it.

Every rule's score rises with the bits, and in the mistakes it either rises or is concave. So no
classifier in a block of counts can beat the block's fewest bits at one of the block's two ends.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from occamkit.lab.simulator.trials import Trials
from occamkit.numerics.arrays import Bools, Floats
from occamkit.theory.noise import Noise
from occamkit.theory.rules import RULES, Settings, pick

_OfMistakes: TypeAlias = Callable[[ArrayLike, int], Floats]


class TrialPicks(NamedTuple):
    """For each trial, whether a rule picked the good classifier, and its pick's mistakes."""

    good: Bools
    mistakes: Floats


def picks_of(rule: str, trials: Trials, settings: Settings) -> TrialPicks:
    score = RULES[rule]
    starts = trials.block_starts
    blocks = trials.in_blocks(trials.first)
    earliest = blocks.min(axis=2)
    ends = [
        score(trials.profile(starts + end, earliest), settings) for end in (0, trials.block - 1)
    ]
    best_case = np.where(np.isfinite(earliest), np.minimum(*ends)[:, 1:], np.inf)
    to_beat = score(trials.profile(starts, blocks[:, :, 0]), settings).min(axis=1, keepdims=True)
    ties = 1e-9 * np.abs(np.where(np.isfinite(to_beat), to_beat, 0.0))

    counts = trials.shortlist(best_case, to_beat + ties)
    profile = trials.profile(counts, np.take_along_axis(trials.first, counts, axis=1))
    chosen = pick(rule, profile, settings)
    return TrialPicks(chosen == 0, profile.mistakes[np.arange(len(chosen)), chosen])


@dataclass(frozen=True)
class OncePerCount:
    """A noise prior that is evaluated once for each number of mistakes that many trials share."""

    noise: Noise
    # For each method and number of rows: its value at each count, and whether that is known yet.
    _tables: dict[tuple[str, int], tuple[Floats, Bools]] = field(default_factory=dict)

    @property
    def ceiling(self) -> float:
        return self.noise.ceiling

    def log2_marginal(self, mistakes: ArrayLike, rows: int) -> Floats:
        return self._once(self.noise.log2_marginal, mistakes, rows)

    def log2_peak(self, mistakes: ArrayLike, rows: int) -> Floats:
        return self._once(self.noise.log2_peak, mistakes, rows)

    def log2_stated(self, mistakes: ArrayLike, rows: int) -> Floats:
        return self._once(self.noise.log2_stated, mistakes, rows)

    def posterior_mean(self, mistakes: ArrayLike, rows: int) -> Floats:
        return self._once(self.noise.posterior_mean, mistakes, rows)

    def _once(self, function: _OfMistakes, mistakes: ArrayLike, rows: int) -> Floats:
        if (function.__name__, rows) not in self._tables:
            self._tables[function.__name__, rows] = np.empty(rows + 1), np.zeros(rows + 1, bool)
        table, known = self._tables[function.__name__, rows]
        counts = np.asarray(mistakes).astype(np.intp)
        needed = np.zeros(rows + 1, bool)
        needed[counts] = True
        new = np.flatnonzero(needed & ~known)
        if len(new):
            table[new] = function(new, rows)
            known[new] = True
        return table.take(counts)
