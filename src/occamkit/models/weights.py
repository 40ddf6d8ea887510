"""The weights of the classes, as the whole numbers that the search needs."""

import numpy as np

from occamkit.models.data import Data
from occamkit.models.options import FitOptions
from occamkit.numerics.arrays import Floats, Ints
from occamkit.spelling import option

_MOST_WEIGHT = 2**26  # Of all rows together, so that the search's sums fit 32 bits.
_CLOSE = 0.005


def class_weights(data: Data, options: FitOptions, rows: Ints) -> Ints:
    """``balanced`` gives each class the same weight in all, on these rows.

    A prevalence gives each the weight that it will have in use.
    """
    wanted = np.ones(len(data.classes))
    given = options.weights
    if isinstance(given, str):
        wanted /= np.maximum(np.bincount(data.labels[rows], minlength=len(wanted)), 1)
    else:
        for name, weight in given.items():
            wanted[data.class_named(name, option("class_weight"))] = weight
    if options.prevalence is not None and not isinstance(given, str):
        positive = data.class_named(str(options.positive), option("positive"))
        shares = np.where(np.arange(2) == positive, options.prevalence, 1 - options.prevalence)
        wanted *= shares / np.maximum(np.bincount(data.labels[rows], minlength=2), 1)
    return whole_weights(wanted, len(data.labels))


def whole_weights(wanted: Floats, rows: int) -> Ints:
    """The least whole numbers whose ratios are within half a percent, as far as the rows allow.

    >>> whole_weights(np.array([1, 2.5]), 100).tolist()
    [2, 5]
    """
    most = max(_MOST_WEIGHT // rows, 1)
    ratios = np.exp(np.minimum(np.log(wanted) - np.log(wanted.min()), np.log(most)))
    tries = ratios * np.arange(1, min(int(most / ratios.max() + 1e-9), 100) + 1)[:, None]
    off = np.abs(np.rint(tries) / tries - 1).max(axis=1)
    return np.array(np.rint(tries[int(np.maximum(off, _CLOSE).argmin())]), np.int64)
