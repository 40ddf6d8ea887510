"""Bayes over nested linear models, with the likelihood raised to a learning rate.

The model of order ``p`` uses the columns 0 to ``p``. Its prior is ``beta ~ N(0, sigma^2 I)`` and
``sigma^2 ~ InvGamma(SHAPE, SCALE)``. At the rate ``eta``, write ``I + eta X'X = U'DU`` with ones on
the diagonal of ``U``. A smaller model's factor is the leading block of this Cholesky factor, so one
sweep over the columns serves every order. Its inner products are running sums over the rows, so it
also gives the posterior before each row, which SafeBayes needs. No step uses threads.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import digamma, softmax

from occamkit.numerics.arrays import Floats, floats

SHAPE, SCALE = 1.0, 1 / 40
RATES = floats(0.5 ** np.arange(9))


@dataclass(frozen=True)
class Posteriors:
    """The posteriors over nested regression models, at several learning rates.

    For each rate: each order's weight, the mean coefficients over all orders, and the losses.

    A row's loss is the mean of ``-ln p(y|x)`` under the posterior of the earlier rows.
    """

    weights: Floats
    coefficients: Floats
    losses: Floats

    @property
    def safest(self) -> int:
        """SafeBayes: the index of the first rate with the least cumulative loss."""
        return int(self.losses.sum(axis=-1).argmin())


def order_prior(columns: int) -> Floats:
    """A heavy tail, so that a large order costs little."""
    shifted = np.arange(columns) + 2.0
    mass = 1 / (shifted * np.log(shifted) ** 2)
    return floats(mass / mass.sum())


def posteriors(x: Floats, y: Floats, rates: Floats = RATES) -> Posteriors:
    rows, columns = x.shape
    rate = rates[:, None]
    shape = SHAPE + rate * np.arange(rows + 1) / 2
    log_shape_term = math.log(math.tau) - digamma(shape[:, :-1])

    # By column, rate and row: what is left of each later column, and of y, once it is predicted
    # from the columns swept so far by the posterior mean of the earlier rows.
    residuals = np.repeat(np.vstack([x.T, y])[:, None], len(rates), axis=1)
    leverage = np.zeros((len(rates), rows))  # x' (I + eta X'X)^-1 x
    log_det = np.zeros_like(shape)
    upper = np.zeros((columns, columns + 1, len(rates)))  # U, and one more column for y
    log_weights = np.empty((columns, *shape.shape))
    losses = np.empty((columns, *leverage.shape))
    for order in range(columns):
        swept, later = residuals[order], residuals[order + 1 :]
        products = _running_sums(residuals[order:] * (swept * rate / (1 + rate * leverage)))
        pivot, slopes = 1 + products[0], products[1:]
        slopes /= pivot
        upper[order, order + 1 :] = slopes[..., -1]
        later -= slopes[..., :-1] * swept
        leverage += swept**2 / pivot[:, :-1]
        log_det += np.log(pivot)

        squares = residuals[-1] ** 2
        scale = SCALE + _running_sums(squares * rate / (1 + rate * leverage)) / 2
        log_scale = np.log(scale)
        log_weights[order] = -log_det / 2 - shape * log_scale
        precision = (shape / scale)[:, :-1]
        losses[order] = (log_shape_term + log_scale[:, :-1] + precision * squares + leverage) / 2

    weights = softmax(log_weights + np.log(order_prior(columns))[:, None, None], axis=0)
    final = weights[..., -1]
    return Posteriors(final.T, _averaged(upper, final).T, (weights[..., :-1] * losses).sum(axis=0))


def _running_sums(terms: Floats) -> Floats:
    """Along the last axis: the sum before each term, and then the sum of all."""
    sums = np.empty((*terms.shape[:-1], terms.shape[-1] + 1))
    sums[..., 0] = 0
    np.cumsum(terms, axis=-1, out=sums[..., 1:])
    return sums


def _averaged(upper: Floats, weights: Floats) -> Floats:
    """The mean coefficients over all orders, by back substitution.

    Order ``p`` solves ``U beta = u``, with the column ``u`` of ``y`` cut off after ``p``. So the
    average shrinks each entry of ``u`` by the weight of the orders that include it.
    """
    coefficients = upper[:, -1] * np.cumsum(weights[::-1], axis=0)[::-1]
    for column in reversed(range(len(upper))):
        coefficients[:column] -= upper[:column, column] * coefficients[column]
    return floats(coefficients)
