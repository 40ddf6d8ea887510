"""Where the rules end up on infinite data."""

from collections.abc import Callable

import numpy as np

from occamkit.lab.problems import Problem
from occamkit.lab.simulator.family import Family
from occamkit.numerics.arrays import Floats, floats
from occamkit.theory import entropy
from occamkit.theory.likelihood import entropy_bits, log2_likelihood
from occamkit.theory.noise import Fixed, Noise
from occamkit.theory.rules import LIKELIHOOD_RULES

# Shares of the hard rows that a lucky bad classifier might get wrong, finer towards both ends.
_SHARES = np.sin(np.linspace(0, np.pi / 2, 2001)) ** 2


def crossing(
    rising: Callable[[float], float], low: float, high: float, tolerance: float = 1e-300
) -> float:
    """Where a function rises through zero."""
    from scipy.optimize import brentq

    return float(brentq(rising, low, high, xtol=tolerance, rtol=1e-14, maxiter=2000))


def g_sharp(mu: float) -> float:
    """Where the problem of Theorem 2(b) really stops misleading. Derived by us, unrefereed."""
    eta = crossing(lambda eta: 2 * mu + (1 - 2 * mu) * entropy(eta) - entropy(mu), 0, 0.5)
    return mu + (1 - 2 * mu) * eta


def worst_error(mu: float, penalty: float) -> float:
    """The worst limiting error of mdl with a penalty, over all problems whose best error is mu.

    It is reached when every row is hard, and so exceeds the ``H(mu)/2`` of the paper's problem.
    """
    if penalty <= 1:
        return float(1 - 2 ** (-entropy(mu) / penalty))
    a = penalty / (penalty - 1)
    return crossing(
        lambda q: -(penalty - 1) * float(np.log2(q**a + (1 - q) ** a)) - entropy(mu), 0, 0.5
    )


def luck(problem: Problem) -> tuple[Floats, Floats]:
    """Errors that a bad classifier can show, and ``log2`` of the first such index, per row."""
    shares = np.append(_SHARES, problem.q)
    rarity = -log2_likelihood(shares, 1, problem.q) - entropy_bits(shares)
    possible = np.isfinite(rarity)
    shown = problem.p_hard * shares + (1 - problem.p_hard) * problem.eta
    return np.minimum(shown[possible], 1), problem.p_hard * rarity[possible]


def lead_bits(rule: str, problem: Problem, weight: float, noise: Noise) -> float:
    """Bits per row by which the good classifier beats the luckiest bad one. Derived by us.

    ``weight`` is what a doubling of the index costs: the penalty times the prior's degree.
    """

    def code(error: Floats) -> Floats:
        if rule == "mdl":
            return np.where(error <= noise.ceiling, entropy_bits(error), 1e9)
        if isinstance(noise, Fixed) and rule != "nml":
            return -log2_likelihood(error, 1, noise.theta)
        return -log2_likelihood(error, 1, np.minimum(error, noise.ceiling))

    shown, rarity = luck(problem)
    return float((weight * rarity + code(shown)).min() - code(floats(problem.good_error)))


def limiting_error(
    rule: str, problem: Problem, family: Family, noise: Noise, penalty: float
) -> float | None:
    """The true error of a rule as the rows grow. None at a threshold, and for a misled vote."""
    if rule == "safe":
        return None  # We have not derived which rate it ends at.
    if rule in (*LIKELIHOOD_RULES, "bayes"):
        # A finite family has no luck to offer in the end, as if every doubling cost dearly.
        weight = min(penalty * family.degree, 1e6) if family.size is None else 1e6
        lead = lead_bits(rule, problem, weight, noise)
    elif rule == "erm" and family.size is None:
        lead = float(luck(problem)[0].min()) - problem.good_error
    else:
        return problem.good_error
    if lead > 1e-6:
        return problem.good_error
    return problem.bad_error if lead < -1e-6 and rule != "bayes" else None
