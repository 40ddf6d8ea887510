"""An upper bound on a mean over strata, such as tasks, each of which counts equally.

Given the strata's sizes ``n``, their losses are independent, with unknown means ``p``. A unit
weighs ``c = 1/(strata n)``, and the observed mean is ``s``. For any ``rate``, Chernoff's bound
gives

    ln Pr[S <= s] <= rate s + sum n ln(1 - p (1 - exp(-rate c)))

Its largest value over the ``p`` with a given mean is at most its Lagrangian at any ``price``. So
every rate and price give a valid bound, and a rough search for the best pair errs on the safe side.
"""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from occamkit.numerics.arrays import Floats, Ints, flat_floats, floats
from occamkit.numerics.inversion import SAFETY

_POINTS, _ZOOMS = 17, 5
# The candidates, as quantiles of their means, whose best rates and prices then serve all.
_ANCHORS = floats([0, 0.02, 0.1, 0.3, 0.6, 0.9, 1])


def strata_bound(means: ArrayLike, sizes: Ints, nats: ArrayLike) -> Floats:
    """The largest true means that are plausible at ``exp(-nats)``. For losses anywhere in [0,1].

    ``sizes`` may have a row for each mean. An empty stratum adds nothing to the observed mean, and
    all that it can to the bound.
    """
    shape, (means, nats) = flat_floats(means, nats)
    sizes = np.atleast_2d(sizes)
    filled = np.broadcast_to((sizes > 0).mean(axis=1), means.shape)
    weight, share = 1 / (sizes.shape[1] * np.maximum(sizes, 1)), (sizes > 0) / sizes.shape[1]
    order = np.flatnonzero(filled)[np.argsort(means[filled > 0], kind="stable")]
    upper = floats(filled)
    anchors = np.unique(
        order[np.rint(_ANCHORS * (len(order) - 1)).astype(int)] if len(order) else order
    )
    for row in np.unique(anchors % len(sizes)):
        alike = anchors[anchors % len(sizes) == row]
        for rate, price in zip(*_best_pairs(means[alike], sizes[row], nats[alike]), strict=True):
            dual = (_lagrangian(rate, price, weight) * share).sum(axis=1)
            upper = np.minimum(upper, (rate * means + dual + nats) / price)
    return floats(np.minimum((upper + (1 - filled)) * SAFETY + 1e-12, 1.0).reshape(shape))


def _lagrangian(rate: Floats, price: Floats, weight: Floats) -> Floats:
    """Each stratum's part of it at its largest, times the number of strata."""
    loss = np.minimum(-np.expm1(-rate * weight), 1 - 1e-12)  # Less is safe.
    p = np.clip(1 / loss - 1 / (price * weight), 0, 1)
    return floats(np.log1p(-p * loss) / weight + price * p)


def _best_pairs(means: Floats, sizes: Ints, nats: Floats) -> tuple[Floats, Floats]:
    """A rate and a price for each of several means, whose strata have the same sizes."""
    size, times = np.unique(sizes[sizes > 0], return_counts=True)
    weight, share = 1 / (len(sizes) * size), times / len(sizes)

    def at(rate: Floats, price: Floats) -> Floats:
        dual = _lagrangian(rate[..., None], price[..., None], weight) @ share
        return floats((rate * means[:, None, None] + dual + nats[:, None, None]) / price)

    def best_prices(log_rates: Floats) -> tuple[Floats, Floats]:
        """The price lies between those that make every ``p`` 0, and every ``p`` 1."""
        rates = np.exp(log_rates)
        most = weight.max()
        tilt = np.minimum(rates * most, 25)
        low, high = np.log(-np.expm1(-rates * most) / most), np.log(np.expm1(tilt) / weight.min())
        high = np.where(tilt < 25, np.log(np.expm1(tilt) / most), high)
        return _least(lambda prices: at(rates[..., None], np.exp(prices)), low, high)

    # Beyond this rate, even the lightest mistake has all the effect that it can have.
    low = np.full(len(means), math.log(0.01))
    high = np.full(len(means), math.log(25 / weight.min()))
    _, log_rates = _least(lambda log_rates: best_prices(log_rates)[0], low, high)
    return np.exp(log_rates), np.exp(best_prices(log_rates[:, None])[1][:, 0])


def _least(
    function: Callable[[Floats], Floats], low: Floats, high: Floats
) -> tuple[Floats, Floats]:
    """For each pair of limits, nearly the least value of a function with one valley, and where."""
    for _ in range(_ZOOMS):
        step = (high - low) / (_POINTS - 1)
        values = function(low[..., None] + step[..., None] * np.arange(_POINTS))
        best = low + step * values.argmin(axis=-1)
        low, high = best - step, best + step
    return floats(values.min(axis=-1)), best
