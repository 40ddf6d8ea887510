"""The posterior over classifiers, and the full Bayes prediction (equations 5 and 6)."""

import numpy as np

from occamkit.numerics.arrays import Floats, Ints, floats
from occamkit.theory.rules import Profile, Settings, smp_score


def posterior(profile: Profile, settings: Settings) -> Floats:
    """``P(c|S)`` for each classifier."""
    return normalised(smp_score(profile, settings))


def normalised(bits: Floats) -> Floats:
    """Probabilities in proportion to ``2^-bits``."""
    weights = np.exp2(bits.min(axis=-1, keepdims=True) - bits)
    return floats(weights / weights.sum(axis=-1, keepdims=True))


def says_of(posterior: Floats, theta: Floats, classes: int) -> Floats:
    """What a voter adds to the class that it names. It is negative for one worse than chance."""
    return posterior * (1 - theta * classes / (classes - 1))


def likeliest_class(probabilities: Floats, rng: np.random.Generator) -> Ints:
    """Equation 6: the likeliest class of each row, with a fair draw on a tie."""
    tied = probabilities >= probabilities.max(axis=-1, keepdims=True) * (1 - 1e-13)
    return np.asarray(np.where(tied, rng.random(tied.shape), -1.0).argmax(axis=-1))
