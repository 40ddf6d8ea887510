"""Logistic regression on a few columns, for rows that are given as counts."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from occamkit.numerics.arrays import Floats

_FREE = 1e-3  # The intercept's ridge, which keeps it finite where a class has no rows.
_STEPS = 50
_SETTLED = 1e-10


class Counted(NamedTuple):
    """Each distinct line of ``inputs``, with its ``rows`` and the ``positives`` among them.

    The first input is always 1, for the intercept.
    """

    inputs: Floats
    rows: Floats
    positives: Floats


class Regression(NamedTuple):
    """The ``weights`` with the least loss, the ridge's included, and the curvature there."""

    weights: Floats
    curvature: Floats


def regress(counted: Counted, ridge: float) -> Regression:
    """By Newton's method. A step is halved until it lowers the loss."""
    inputs = counted.inputs
    ridges = np.append(_FREE, np.full(inputs.shape[1] - 1, ridge))

    def loss(weights: Floats) -> float:
        log_odds = inputs @ weights
        nats = np.logaddexp(0, log_odds) @ counted.rows - log_odds @ counted.positives
        return float(nats + ridges @ weights**2 / 2)

    weights = np.zeros(len(ridges))
    nats = loss(weights)
    for _ in range(_STEPS):
        risks = expit(inputs @ weights)
        slope = inputs.T @ (counted.positives - counted.rows * risks) - ridges * weights
        curvature = (inputs.T * (counted.rows * risks * (1 - risks))) @ inputs + np.diag(ridges)
        step = np.linalg.solve(curvature, slope)
        if step @ slope < _SETTLED * (1 + nats):
            return Regression(weights + step, curvature)
        while (lower := loss(weights + step)) > nats:
            step /= 2
        weights, nats = weights + step, lower
    return Regression(weights, curvature)
