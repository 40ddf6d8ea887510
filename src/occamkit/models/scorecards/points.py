"""From a regression's weights to whole points."""

import numpy as np

from occamkit.models.scorecards.logistic import Regression
from occamkit.numerics.arrays import Ints

MOST_POINTS = 10
_NEARLY_FREE = 0.1  # Nats, for which smaller points are worth having.


def whole_points(regression: Regression) -> Ints:
    """The points, of at most 10 each, that lose least once they have a scale of their own.

    Each has the sign of its weight, or is 0. Near its least, the loss is a quadratic.

    >>> whole_points(Regression(np.array([-3, 0.5, -1.01, 1.5]), 100 * np.eye(4))).tolist()
    [1, -2, 3]
    """
    weights, curvature = regression.weights[1:], regression.curvature
    if not weights.any():
        return np.zeros(len(weights), np.intp)
    # The intercept is free to make up for what it can.
    curvature = curvature[1:, 1:] - np.outer(curvature[0, 1:], curvature[0, 1:]) / curvature[0, 0]
    largest = np.arange(1, MOST_POINTS + 0.5, 1 / 16) + 1 / 97  # No product is then just a half.
    points = np.rint(largest[:, None] * weights / np.abs(weights).max())
    pulled = points @ curvature
    saved = (pulled @ weights) ** 2 / (pulled * points).sum(axis=1) / 2
    best = points[int((saved >= saved.max() - _NEARLY_FREE).argmax())].astype(np.intp)
    return np.asarray(best // np.gcd.reduce(best))
