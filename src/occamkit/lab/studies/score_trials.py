"""One sample of the problem with scores, and what each rule picks from it.

All rules see the same rows and the same signs from the good classifier. Each draws its own bad
classifiers: its pick has the right law, but two rules agree less often than in one family.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from occamkit.lab.problems import Problem
from occamkit.lab.simulator.family import Family
from occamkit.lab.simulator.picks import picks_of
from occamkit.lab.simulator.trials import Counts, draw_counts, with_far_classifiers
from occamkit.lab.studies.score_problem import ScoreProblem
from occamkit.lab.studies.score_rivals import LogisticFits, fits_of, is_beaten
from occamkit.lab.study import Measured
from occamkit.theory.noise import Half
from occamkit.theory.rules import Settings


def trial(problem: ScoreProblem, family: Family, rows: int, rng: np.random.Generator) -> Measured:
    """One sample of the problem with real-valued scores, and what each rule makes of it.

    ``blind`` sizes are noise alone, and ``informed`` ones have the problem's contrast.

    Two bounds on the chance of a bad pick hold even if each bad classifier has sizes of its own.
    Map is fooled at least when the first without a mistake wins, since its likelihood tends to 1
    for any sizes. Smp is fooled at most as often as Markov's inequality allows.
    """
    counts = draw_counts(problem.signs, family, rows, 1, rng, head=1)
    signs = with_far_classifiers(problem.signs, family, rows, counts, rng)
    flawless = signs.first[0, 0]
    scores = {}
    for kind, sized in ("blind", replace(problem, contrast=1.0)), ("informed", problem):
        good, bad = _sample(sized, rows, counts, rng)
        for rule in "map", "smp":
            to_beat = family.good_bits + good[rule]
            measures = _measures(problem.signs, is_beaten(rule, to_beat, bad, family, rng))
            if rule == "map":
                wins = np.isfinite(flawless) and family.bad_bits(flawless) - 1 < to_beat
                measures["fooled_at_least"] = float(wins)
                measures["good_log_loss"] = (good[rule] + 1) / rows  # Less the prior's density.
            else:
                measures["fooled_at_most"] = 2 ** min(to_beat - counts.hard.item(), 0)
            scores[f"{rule}-{kind}"] = measures
    for rule in "map", "orb":
        fooled = not picks_of(rule, signs, Settings(Half())).good[0]
        scores[f"{rule}-signs"] = _measures(problem.signs, fooled)
    return scores


def sweep(
    problem: ScoreProblem,
    contrasts: Sequence[float],
    family: Family,
    rows: int,
    rng: np.random.Generator,
) -> Measured:
    """Map alone, on a new sample at each contrast."""
    scores = {}
    for contrast in contrasts:
        counts = draw_counts(problem.signs, family, rows, 1, rng, head=1)
        good, bad = _sample(replace(problem, contrast=contrast), rows, counts, rng)
        fooled = is_beaten("map", family.good_bits + good["map"], bad, family, rng)
        scores[str(contrast)] = _measures(problem.signs, fooled)
    return scores


def _sample(
    problem: ScoreProblem, rows: int, counts: Counts, rng: np.random.Generator
) -> tuple[dict[str, float], LogisticFits]:
    """The good classifier's bits for the labels under each rule, and the bad ones' fits."""
    hard = counts.hard.item()
    good, bad = (fits_of(*problem.sizes(hard, rows - hard, rng)) for _ in range(2))
    # The good classifier errs only on hard rows, whose sizes are in random order.
    weight = good.hard_sizes[: counts.good_mistakes.item()].sum()
    return {rule: float(good.bits(rule, weight)) for rule in ("map", "smp")}, bad


def _measures(signs: Problem, fooled: bool) -> dict[str, float]:
    return {"error": signs.bad_error if fooled else signs.good_error, "p_good": float(not fooled)}
