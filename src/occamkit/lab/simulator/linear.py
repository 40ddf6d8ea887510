"""The paper's rows and prior, with bad classifiers that are linear and so have VC dimension 2.

A hard row is a random point on a circle, whatever its label. Each bad classifier says 1 on one half
of the circle, so it still errs on half of the hard rows, and is still right on the easy ones. Only
their independence is gone. Angles are in turns, and ordinal ``j`` has ``j`` times the golden ratio.

The hard rows cut the angles into cells, within which all classifiers make the same mistakes. So the
infinite family is summed cell by cell. The first classifiers are placed one by one, and the prior
of the rest is spread evenly, which is approximate. Each cell votes as its middle does.
"""

import math

import numpy as np

from occamkit.lab.problems import Problem
from occamkit.numerics.arrays import Floats, floats
from occamkit.theory.bayes import posterior, says_of
from occamkit.theory.noise import parse_noise
from occamkit.theory.priors import Rissanen, first_bits
from occamkit.theory.rules import Profile, Settings

_PLACED = 1024
_ANGLES = floats(np.arange(1, _PLACED + 1) * (math.sqrt(5) - 1) / 2 % 1)
_MASSES = np.exp2(-first_bits(Rissanen(), _PLACED + 1))  # The good classifier's comes first.
_GRID = floats(np.arange(512) / 512)


def trial(problem: Problem, rows: int, rng: np.random.Generator) -> dict[str, dict[str, float]]:
    """One sample of a problem whose bad classifiers have ``q`` = 1/2 and ``eta`` = 0."""
    hard = rng.binomial(rows, problem.p_hard)
    good_mistakes = rng.binomial(hard, problem.a_hard) + rng.binomial(rows - hard, problem.a_easy)
    return {"bayes": linear_bayes(problem, rows, good_mistakes, rng.random(hard))}


def linear_bayes(problem: Problem, rows: int, good_mistakes: int, hard: Floats) -> dict[str, float]:
    """Full Bayes, given the angle of each hard row. A classifier errs on the half turn after it.

    That angle is the row's point, moved by half a turn if its label is 1.
    """
    cuts = np.unique(np.r_[hard, (hard + 0.5) % 1, _GRID, 1.0])
    middles = (cuts[:-1] + cuts[1:]) / 2
    placed = np.bincount(cuts.searchsorted(_ANGLES) - 1, _MASSES[1:], len(middles))
    masses = np.r_[_MASSES[0], placed + (1 - _MASSES.sum()) * np.diff(cuts)]
    mistakes = np.r_[good_mistakes, _in_half_turn(np.sort(hard), np.ones_like(hard), middles)]

    noise = parse_noise(problem.noise)
    weights = posterior(Profile(mistakes, -np.log2(masses), rows), Settings(noise))
    says = says_of(weights, noise.posterior_mean(mistakes, rows), 2)
    good, together = says[0], says[1:].sum()
    # The classifiers that are right on a new hard row are those in the half turn after it.
    on_hard = 2 * _in_half_turn(middles, says[1:], _GRID) - together

    def error(bad_lead: Floats, good_error: float) -> float:
        outvoted = np.mean(bad_lead + good < 0), np.mean(bad_lead - good < 0)
        return float((1 - good_error) * outvoted[0] + good_error * outvoted[1])

    return {
        "error": problem.p_hard * error(on_hard, problem.a_hard)
        + (1 - problem.p_hard) * error(together, problem.a_easy),
        "good_posterior": float(weights[0]),
        "luckiest": float(mistakes[1:].min() / rows),
    }


def _in_half_turn(angles: Floats, weights: Floats, starts: Floats) -> Floats:
    """The weight of the sorted ``angles`` that lie within half a turn after each start."""
    twice = np.r_[angles, angles + 1]
    running = np.r_[0, np.cumsum(np.tile(weights, 2))]
    return floats(running[twice.searchsorted(starts + 0.5)] - running[twice.searchsorted(starts)])
