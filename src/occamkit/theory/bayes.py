"""The posterior over classifiers, and the full Bayes prediction (equations 5 and 6)."""

import numpy as np

from occamkit.numerics.arrays import Bools, Floats, Ints, floats
from occamkit.theory.likelihood import label_probability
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


def sequential_probabilities(wrong: Bools, bits: Floats, settings: Settings) -> Floats:
    """What full Bayes gives each row's true label, having seen only the rows before it.

    For two classes. ``wrong`` has a row per example and a column per classifier.
    """
    before = floats(np.cumsum(wrong, axis=0) - wrong)
    truth = np.empty(len(wrong))
    for seen, mistakes in enumerate(before):
        theta = settings.noise.posterior_mean(mistakes, seen)
        weights = posterior(Profile(mistakes, bits, seen), settings)
        truth[seen] = label_probability(~wrong[seen], theta) @ weights
    return truth


def likeliest_class(probabilities: Floats, rng: np.random.Generator) -> Ints:
    """Equation 6: the likeliest class of each row, with a fair draw on a tie."""
    tied = probabilities >= probabilities.max(axis=-1, keepdims=True) * (1 - 1e-13)
    return np.asarray(np.where(tied, rng.random(tied.shape), -1.0).argmax(axis=-1))
