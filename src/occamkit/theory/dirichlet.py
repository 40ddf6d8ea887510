"""The Dirichlet bound on the mean of independent values from 0 to 1, which all have that mean.

Add one value of 1, and average them all with flat Dirichlet weights. The level that this average
reaches with the chance ``alpha`` is below the true mean with at most that chance. On values of 0 or
1 it is the binomial bound.

It is never above the ``kl`` bound, nor above a bettor's at any fixed stake. Write the weights as
unit exponentials ``E`` over their sum, and let ``y`` be one less each value. The p-value for a mean
``g`` of ``y`` is the expectation of ``min(1, exp(-S))``, where ``S = sum E (y/g - 1)``. For ``s``
in [0,1] that is at most the expectation of ``exp(-sS)``, which is one over the bettor's wealth. So
either may stand in for it, whatever the sample shows. Beyond the leading 50 candidates, or 200 in a
leaderboard, ``kl`` does.

The level rises with each value. So what is worked out here, from cells of values that are rounded
up, is at least that level, however the cells were chosen.

There are 2,048 cells, or 256 where many candidates are bounded at once. What the rounding added is
partly taken back, by the ``kl`` inequality at ``alpha/200``. The chance that the average reaches a
level is a contour integral, which ``numerics/dirichlet.py`` takes.
"""

import math

import numpy as np

from occamkit.numerics.arrays import Floats, floats
from occamkit.numerics.dirichlet import invert_dirichlet
from occamkit.numerics.inversion import invert_kl

_FOR_ROUNDING = 0.005  # The share of alpha that pays for taking the rounding back.


def dirichlet_bound(counts: Floats, totals: Floats, most: Floats, nats: Floats) -> Floats:
    """For each row of evenly spaced cells: how many values each has, their total, and their most.

    For three values of 0, five of 1/2 and two of 1:

    >>> counts, values = np.array([[3.0, 5.0, 2.0]]), np.array([[0.0, 0.5, 1.0]])
    >>> dirichlet_bound(counts, counts * values, values, -np.log([0.05])).round(3).tolist()
    [0.676]
    """
    credit = _added_by_rounding(counts, totals, most, nats - math.log(_FOR_ROUNDING))
    nats = np.where(credit > 0, nats - math.log1p(-_FOR_ROUNDING), nats)
    used = np.argsort(counts == 0, axis=1, kind="stable")[:, : (counts > 0).sum(axis=1).max()]
    values, counts = (np.take_along_axis(each, used, axis=1) for each in (most, counts))
    return floats(invert_dirichlet(values, counts, nats) - credit)


def _added_by_rounding(counts: Floats, totals: Floats, most: Floats, nats: Floats) -> Floats:
    """What rounding up has added to the average, but with the chance ``exp(-nats)``.

    It adds at most a cell's width to each value, so the ``kl`` bound applies to that too.
    """
    units = counts.sum(axis=1)
    width = 1 / (counts.shape[1] - 1)
    total = totals.sum(axis=1) * (1 + (units + counts.shape[1]) / 2**51)  # Sums are rounded too.
    added = np.clip(((counts * most).sum(axis=1) - total) / width, 0, units)
    if not added.any():
        return np.zeros(len(units))
    return floats(width * (1 - invert_kl(units - added, units, nats)))
