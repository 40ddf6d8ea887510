"""Full Bayes as the paper writes it, class by class."""

import numpy as np

from occamkit.theory.bayes import posterior
from occamkit.theory.likelihood import label_probability


def predictive(predictions, profile, settings):
    """``P(y|x,S)`` for each new row and class.

    ``predictions`` has a row per example and a column per classifier, and holds class numbers.
    The theta form is linear in theta, so integrating theta out leaves its posterior mean.
    """
    weights = posterior(profile, settings)
    theta = settings.noise.posterior_mean(profile.mistakes, profile.rows)
    by_class = [
        label_probability(predictions == label, theta, profile.classes) @ weights
        for label in range(profile.classes)
    ]
    return np.stack(by_class, axis=-1)
