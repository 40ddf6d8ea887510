"""How long a search of depth 3 over every threshold will take, from a trial of a few first splits.

The table's size does not tell. A first split that is worse than the best by so many mistakes rules
out about so many of its neighbours. Where the labels are noise, or a smaller tree explains all but
noise, every first split is nearly the best, and the search takes hundreds of times as long.
"""

import numpy as np

from occamkit.errors import OccamError
from occamkit.models.trees.search.costs import Prices
from occamkit.models.trees.search.every import SortedRows, ThresholdSearch
from occamkit.models.trees.search.lanes import LANES
from occamkit.models.trees.search.parallel import Effort, Stop
from occamkit.numerics.arrays import Floats, floats
from occamkit.spelling import option

_RATE = 0.2  # About the lowest at which a rule searches, and so the slowest.
_SEARCHES = 6
_SHARES = (0.3, 0.7)  # Where each feature is tried.
_TRIES_PER_GAP = 0.4
_NANOSECONDS_PER_CELL = 8  # To part the rows at a first split, and survey its sides.


def check_forecast(rows: SortedRows, bits: Floats, nanoseconds: float) -> None:
    """Refuse a fit that would take longer. It counts steps, so any machine says the same.

    The forecast is only good to a factor of 2 or 3, so it must be over twice the time.
    """
    splits = int(np.count_nonzero(np.diff(rows.keys)))
    unpruned = _nanoseconds(rows, splits, steps=2 * splits / LANES * rows.order.size)
    if unpruned > 2 * nanoseconds and forecast(rows, bits) > 2 * nanoseconds:
        raise OccamError(
            "An exact search over every threshold would take minutes or more, as a trial of a few "
            f"splits shows. Give a {option('time_limit')}, lower the depth to 2, or ask for fewer, "
            f"as in {option('thresholds', 32)}."
        )


def forecast(rows: SortedRows, bits: Floats) -> float:
    """Roughly the nanoseconds of a fit on one core."""
    prices = Prices.of(rows, bits, _RATE)
    search = ThresholdSearch(rows, prices, Effort(Stop()))
    best = prices.leaf(rows)
    if first := search.first_of_two():
        best = min(best, search.cost_of_three(*first))
    trials = []
    for feature, keys in enumerate(rows.keys):
        sizes = np.flatnonzero(np.diff(keys)) + 1
        for share in _SHARES if len(sizes) > 1 else ():
            before = search.steps
            cost = search.cost_of_three(feature, int(sizes[int(share * len(sizes))]))
            trials.append((cost, search.steps - before, len(sizes)))
    if not trials:
        return _nanoseconds(rows, len(rows.order), search.steps)
    costs, steps, splits = floats(trials).T
    gaps = (costs - min(best, costs.min())) / prices.mistake
    weight = sum(rows.sizes)
    # Even a best split rules out some neighbours, since the cost wanders like a random walk.
    tries = np.minimum(_TRIES_PER_GAP * weight / (gaps + weight**0.5 / 20), splits)
    in_all = tries.sum() / len(_SHARES) + len(rows.order)
    return _nanoseconds(rows, in_all, float(np.average(steps, weights=tries)))


def _nanoseconds(rows: SortedRows, tries: float, steps: float) -> float:
    """For so many first splits in each search, and so many steps below each of them."""
    classes = len(rows.weights)
    per_step = 1.2 if classes == 2 else 2.0 * classes
    return _SEARCHES * tries * (steps * per_step + rows.order.size * _NANOSECONDS_PER_CELL)
