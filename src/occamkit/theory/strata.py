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

from occamkit.numerics.arrays import Floats, Ints, floats
from occamkit.numerics.inversion import SAFETY

_POINTS, _ZOOMS = 17, 5


def strata_bound(mean: float, sizes: Ints, nats: float) -> float:
    """The largest true mean that is plausible at ``exp(-nats)``. For losses anywhere in [0,1]."""
    size, times = np.unique(sizes, return_counts=True)
    weight, share = 1 / (len(sizes) * size), times / len(sizes)

    def at(rate: Floats, price: Floats) -> Floats:
        loss = np.minimum(-np.expm1(-rate[..., None] * weight), 1 - 1e-12)  # Less is safe.
        p = np.clip(1 / loss - 1 / (price[..., None] * weight), 0, 1)
        dual = (np.log1p(-p * loss) / weight + price[..., None] * p) @ share
        return floats((rate * mean + dual + nats) / price)

    def at_best_price(log_rates: Floats) -> Floats:
        """The price lies between those that make every ``p`` 0, and every ``p`` 1."""
        rates, most = np.exp(log_rates[0]), weight.max()
        tilt = np.minimum(rates * most, 25)
        low, high = np.log(-np.expm1(-rates * most) / most), np.log(np.expm1(tilt) / weight.min())
        high = np.where(tilt < 25, np.log(np.expm1(tilt) / most), high)
        return _least(lambda prices: at(rates[:, None], np.exp(prices)), low, high)[None]

    # Beyond this rate, even the lightest mistake has all the effect that it can have.
    low, high = np.array([math.log(0.01)]), np.array([math.log(25 / weight.min())])
    return min(float(_least(at_best_price, low, high)[0]) * SAFETY + 1e-12, 1.0)


def _least(function: Callable[[Floats], Floats], low: Floats, high: Floats) -> Floats:
    """For each pair of limits, nearly the least value of a function with one valley there."""
    for _ in range(_ZOOMS):
        points = np.linspace(low, high, _POINTS, axis=-1)
        values = function(points)
        best, step = (
            points[np.arange(len(low)), values.argmin(axis=-1)],
            (high - low) / (_POINTS - 1),
        )
        low, high = best - step, best + step
    return floats(values.min(axis=-1))
