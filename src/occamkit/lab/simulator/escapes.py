"""The chance that a rule escapes the failure, and picks the good classifier, by a sum.

On large samples that chance is far too small to simulate. In the problem of Theorem 2(a), a sample
comes down to two independent binomials: the good classifier's mistakes, and the hard rows. Given
both, the number of bad classifiers that beat the good one is Poisson, since each has a tiny chance
among very many. That step is approximate, and needs a few hundred rows.
"""

import math
from collections.abc import Callable

import numpy as np
from scipy import optimize, stats

from occamkit.lab.problems import Problem
from occamkit.numerics.arrays import Floats, floats
from occamkit.numerics.special import LN2, log_likelihood, log_sum_exp
from occamkit.numerics.tails import log_binomial_cdf
from occamkit.theory.likelihood import entropy_bits
from occamkit.theory.noise import Beta
from occamkit.theory.priors import Rissanen
from occamkit.theory.rules import RULES, Profile, Settings

_PRIOR = Rissanen()
_NEGLIGIBLE_NATS = 30.0
# Each further mistake leaves about 0.7 times as many winners, so more than these add nothing.
_LUCKY_MISTAKES = floats(np.arange(48))
# Each further hard row halves the winners. Below this window there surely are some, above it none.
_WINDOW = np.arange(-24, 25)


def log_escape_chance(rule: str, problem: Problem, rows: int) -> float:
    """``ln`` of that chance for a likelihood rule in theorem-2a, under the lab's usual priors."""

    def listing_bits(mistakes: Floats) -> Floats:
        return RULES[rule](Profile(mistakes, np.zeros_like(mistakes), rows), Settings(Beta()))

    mistakes, log_weights = _weighty_mistakes(problem, rows, listing_bits)
    to_beat = _PRIOR.bits(0.0) + listing_bits(mistakes)
    # For each count of the good one's mistakes and of a bad one's: how far out a winner may lie.
    reach = _log2_last_index(to_beat[:, None] - listing_bits(_LUCKY_MISTAKES))
    hard = np.rint(reach[:, :1]) + _WINDOW
    log_each = stats.binom.logpmf(_LUCKY_MISTAKES, np.maximum(hard, 0)[:, :, None], problem.q)
    winners = np.exp(log_sum_exp(LN2 * reach[:, None, :] + log_each))
    within = log_sum_exp(stats.binom.logpmf(hard, rows, problem.p_hard) - winners)
    above = log_binomial_cdf(rows - hard[:, -1] - 1, rows, 1 - problem.p_hard)
    return float(log_sum_exp(log_weights + np.logaddexp(within, above)))


def _weighty_mistakes(
    problem: Problem, rows: int, listing_bits: Callable[[Floats], Floats]
) -> tuple[Floats, Floats]:
    """The good classifier's counts of mistakes that matter, and ``ln`` of what each stands for.

    The terms of the sum form a smooth bell, so a few for each standard deviation are enough.
    """
    step = max(math.isqrt(round(rows * problem.good_error * (1 - problem.good_error))) // 3, 1)
    mistakes = floats(np.arange(1, rows // 2, step))
    log_chance = stats.binom.logpmf(mistakes, rows, problem.good_error)
    needed = np.clip(np.rint(listing_bits(mistakes)), round(problem.p_hard * rows), rows)
    rough = log_chance + stats.binom.logpmf(needed, rows, problem.p_hard)
    kept = rough > rough.max() - _NEGLIGIBLE_NATS
    return mistakes[kept], floats(log_chance[kept] + math.log(step))


def _log2_last_index(bits: Floats) -> Floats:
    """``log2`` of the last index that costs at most these bits; minus infinity if none does."""
    log2_index = np.maximum(bits, 0)
    for _ in range(8):  # The bits are the logarithm plus a term that hardly moves.
        log2_index = np.maximum(log2_index + bits - _PRIOR.bits(log2_index), 0)
    return np.where(log2_index > 0, log2_index, -np.inf)


def escape_exponent(problem: Problem) -> float:
    """The ``c`` for which that chance falls as ``exp(-c rows)``. Derived by us, unrefereed.

    The likeliest escape has a good classifier that errs less than usual, and as many hard rows as
    its mistakes take bits to list.
    """

    def surprise(share: float, chance: float) -> float:
        return float(log_likelihood(share, 1, share) - log_likelihood(share, 1, chance))

    def total(error: float) -> float:
        hard = max(float(entropy_bits(error)), problem.p_hard)
        return surprise(error, problem.good_error) + surprise(hard, problem.p_hard)

    bounds = (0, problem.good_error)
    return float(optimize.minimize_scalar(total, bounds=bounds, options={"xatol": 1e-9}).fun)
