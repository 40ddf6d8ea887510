"""Scores that leave their scale only by rounding, as a cosine of 1.0000000000000002 does."""

import numpy as np

from occamkit.numerics.arrays import Floats

_ROUNDING = 1e-6  # A few steps of a 32-bit float.
_MOST_OF_THE_SPAN = 1e-4


def without_rounding(values: Floats, low: float = 0.0, high: float = 1.0) -> Floats:
    """Those just outside the scale are moved onto its ends. All others stay as they are.

    >>> without_rounding(np.array([-1e-17, 0.5, 1.0000001, 1.01])).tolist()
    [0.0, 0.5, 1.0, 1.01]
    """
    slack = min(_ROUNDING * max(high, -low), _MOST_OF_THE_SPAN * (high - low))
    near = (values >= low - slack) & (values <= high + slack)
    return np.where(near, np.clip(values, low, high), values)
