"""The talk's problem with real-valued scores, and its limit on infinite data.

The limit is ours and unrefereed. On the ``n`` hard rows a bad classifier guesses, so its mean
likelihood is ``2^-n`` whatever its sizes and beta: by Markov's inequality, none gets away with much
less than ``n`` bits for its name and the labels together. The first without a mistake does cost
about ``n``. So map and smp are fooled when the good classifier's log loss is above ``p_hard`` bits
a row, and not when it is below. Nothing here needs the bad classifiers to share their sizes.
"""

import math
from dataclasses import dataclass, replace
from numbers import Real

import numpy as np
from scipy.special import expit, roots_hermitenorm

from occamkit.errors import OccamError
from occamkit.lab.problems import Problem, problem
from occamkit.lab.simulator.limits import crossing
from occamkit.numerics.arrays import Floats
from occamkit.numerics.special import LN2

MOST_CONTRAST = 100.0
_MOST_SPREAD = 2.0
_LEAST_ERROR = 0.001


@dataclass(frozen=True)
class ScoreProblem:
    """A score is a classifier's output of +1 or -1 in ``signs``, times a size.

    The size is ``exp(spread N(0,1))``, times ``contrast`` on an easy row. It never sees the label.
    """

    signs: Problem
    spread: float
    contrast: float

    def sizes(self, hard: int, easy: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
        noise = np.exp(self.spread * rng.standard_normal(hard + easy))
        return noise[:hard], self.contrast * noise[hard:]

    def good_loss_bits(self) -> float:
        """The good classifier's true log loss on a row, at its best beta."""
        normal, mass = roots_hermitenorm(200)
        p_hard = self.signs.p_hard
        error = self.signs.good_error
        margins = np.outer([-1, 1, self.contrast], np.exp(self.spread * normal))
        chances = np.outer([error, p_hard - error, 1 - p_hard], mass / mass.sum())
        z = crossing(lambda z: -float((chances * margins * expit(-z * margins)).sum()), 0, 1e6)
        return float((chances * np.logaddexp(0, -z * margins)).sum() / LN2)

    def saving_contrast(self, lucky_bits: float | None = None) -> float:
        """The least contrast that brings that loss down to ``lucky_bits``, ``p_hard`` by default.

        It is 1 when none is needed, and infinite when the most allowed is not enough.
        """
        target = self.signs.p_hard if lucky_bits is None else lucky_bits

        def lead(contrast: float) -> float:
            return target - replace(self, contrast=contrast).good_loss_bits()

        if lead(1.0) >= 0:
            return 1.0
        return crossing(lead, 1.0, MOST_CONTRAST) if lead(MOST_CONTRAST) > 0 else math.inf


def score_problem(
    spread: float = 0.5, contrast: float = 1.0, good_error: float = 0.2, bad_error: float = 0.3
) -> ScoreProblem:
    """The problem, with its parameters checked. Without noise, the loss is the paper's H(mu):

    >>> round(score_problem(spread=0).good_loss_bits(), 4)
    0.7219
    """
    for name, value, lowest, highest in (
        ("spread", spread, 0, _MOST_SPREAD),
        ("contrast", contrast, 1, MOST_CONTRAST),
        ("good-error", good_error, _LEAST_ERROR, 0.5 - _LEAST_ERROR),
    ):
        if not (isinstance(value, Real) and lowest <= value <= highest):
            raise OccamError(f"{name} must lie from {lowest:g} to {highest:g}, but is {value!r}.")
    if not (isinstance(bad_error, Real) and good_error < bad_error <= 0.5):
        raise OccamError(
            f"bad-error must be above the good error of {good_error:g} and at most 0.5, "
            f"but is {bad_error!r}."
        )
    return ScoreProblem(
        problem("talk", good_error=good_error, bad_error=bad_error), spread, contrast
    )
