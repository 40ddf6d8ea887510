"""Exact facts about a problem, by summing over all that a few classifiers can do on one row."""

from itertools import product
from typing import NamedTuple

import numpy as np
from scipy import optimize

from occamkit.lab.problems import Problem
from occamkit.numerics.arrays import Bools, Floats
from occamkit.theory.likelihood import label_probability


class Patterns(NamedTuple):
    """Which classifiers are ``wrong``, the good one first, and the ``chance`` of just that."""

    wrong: Bools
    chance: Floats

    @property
    def truth(self) -> Floats:
        """The true label's probability, given all the features.

        The same features with the other label give the opposite pattern, listed in reverse.
        """
        return self.chance / np.maximum(self.chance + self.chance[::-1], 1e-300)

    @property
    def least_error(self) -> float:
        """The error of the best possible classifier, which may use all the features."""
        return float(np.minimum(self.chance, self.chance[::-1]).sum() / 2)


class NoiseModel(NamedTuple):
    """A classifier of some true ``error`` with a noise rate, and its KL divergence in bits."""

    divergence: float
    error: float
    theta: float


def patterns_of(problem: Problem, classifiers: int) -> Patterns:
    wrong = np.array(list(product([False, True], repeat=classifiers)))
    good, bad = wrong[:, 0], wrong[:, 1:]
    hard = np.where(good, problem.a_hard, 1 - problem.a_hard)
    hard = hard * np.where(bad, problem.q, 1 - problem.q).prod(axis=1)
    easy = np.where(good, problem.a_easy, 1 - problem.a_easy)
    easy = easy * (bad.all(axis=1) * problem.eta + ~bad.any(axis=1) * (1 - problem.eta))
    return Patterns(wrong, problem.p_hard * hard + (1 - problem.p_hard) * easy)


def closest_model(problem: Problem, classifiers: int, ceiling: float = 0.5) -> NoiseModel:
    """The classifier and noise rate, up to ``ceiling``, that diverge least from the truth."""
    patterns = patterns_of(problem, classifiers)
    possible = patterns.chance > 0
    wrong, chance, truth = (each[possible] for each in (*patterns, patterns.truth))

    true_bits = -float((chance * np.log2(truth)).sum())

    def divergence(theta: float, error: float) -> float:
        """The label has one probability where the classifier errs, and another elsewhere."""
        on_wrong, on_right = -np.log2(label_probability([False, True], theta))
        return float(error * on_wrong + (1 - error) * on_right - true_bits)

    models = []
    for mistaken in wrong.T:
        error = float(chance[mistaken].sum())
        fit = optimize.minimize_scalar(
            divergence, args=(error,), bounds=(1e-9, ceiling - 1e-9), options={"xatol": 1e-9}
        )
        models.append(NoiseModel(float(fit.fun), error, float(fit.x)))
    return min(models)
