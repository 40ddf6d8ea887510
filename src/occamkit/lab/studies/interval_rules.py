"""Unions of intervals of [0, 1] fitted to a sample, and the ways to choose among them."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from occamkit.lab.studies.interval_search import Ladder, search
from occamkit.numerics.arrays import Bools, Floats, Ints, floats
from occamkit.numerics.special import LN2, log_choose
from occamkit.theory.likelihood import entropy_bits

FOLDS = 10
_SPARE_DIGITS = 2  # The finest grid has at least four cells for each row.


class IntervalFits(NamedTuple):
    """A ladder of classifiers, the place in [0, 1] of each cut, and each rung's mistakes."""

    ladder: Ladder
    cuts: Floats
    mistakes: Floats


def free_fits(x: Floats, labels: Bools) -> IntervalFits:
    """The best classifiers that switch midway between neighbouring points. ``x`` is sorted."""
    ladder = search(_steps(labels))
    cuts = np.concatenate([[0.0], (x[:-1] + x[1:]) / 2, [1.0]])
    return IntervalFits(ladder, cuts, np.count_nonzero(labels) - ladder.saved)


def grid_fits(x: Floats, labels: Bools, digits: int) -> IntervalFits:
    """The best classifiers whose thresholds have ``digits`` binary digits."""
    margins = np.bincount((x * 2**digits).astype(np.intp), _steps(labels)).astype(np.int64)
    cells = np.flatnonzero(margins)
    ladder = search(margins[cells])
    lines = (cells[:-1] + 1 + cells[1:]) // 2  # Across undecided cells, switch in the middle.
    cuts = np.concatenate([[0.0], lines / 2**digits, [1.0]])
    return IntervalFits(ladder, cuts, np.count_nonzero(labels) - ladder.saved)


def precisions(rows: int) -> range:
    """The numbers of binary digits that are searched, each one exactly."""
    return range(math.ceil(math.log2(rows)) + _SPARE_DIGITS + 1)


def grid_bits(switches: Ints, digits: int) -> Floats:
    """A prefix code for classifiers on [0, 1], fixed before any data.

    It names the precision, the first label, the number of switches, and which lines of the grid
    they are on. Beyond half of the lines it gives no discount: the bits never fall as the switches
    rise, so a ladder holds every classifier that can win.

    >>> grid_bits(np.array([0, 1]), digits=1).round(3).tolist()
    [4.585, 4.585]
    """
    lines = 2**digits - 1
    which = log_choose(lines, np.minimum(switches, lines // 2)) / LN2
    return floats(math.log2((digits + 1) * (digits + 2)) + 1 + digits + which)


def undominated(mistakes: Floats, bits: Floats) -> Ints:
    """The classifiers that err less than every cheaper one."""
    order = np.lexsort((mistakes, bits))
    return order[np.diff(np.minimum.accumulate(mistakes[order]), prepend=np.inf) < 0]


def kearns_mdl(mistakes: Floats, switches: Ints, rows: int) -> Floats:
    """Bits a row to say after which points the label switches, then which points are wrong.

    A threshold costs the same however narrow its gap. The code is for at most ``rows/2`` switches.
    """
    code = entropy_bits(mistakes / rows) + entropy_bits(switches / rows)
    return np.where(2 * switches <= rows, code, np.inf)


def kearns_bound(mistakes: Floats, switches: Ints, rows: int) -> Floats:
    """Their guaranteed risk, ``e + (d/m)(1 + sqrt(1 + e m/d))``, in a form that allows d = 0."""
    return floats((mistakes + switches + np.sqrt(switches * (switches + mistakes))) / rows)


def held_out_mistakes(x: Floats, labels: Bools, folds: Sequence[Bools], switches: Ints) -> Floats:
    """For each limit on the switches, the mistakes on each fold of the best fit to the others."""
    total = np.zeros(len(switches))
    for held in folds:
        ladder, cuts, _ = free_fits(x[~held], labels[~held])
        walk = np.append(0, np.cumsum(_steps(labels[held])))[np.searchsorted(x[held], cuts)]
        mistakes = np.count_nonzero(labels[held]) - ladder.climbs(walk)
        total += mistakes[np.searchsorted(ladder.switches, switches, side="right") - 1]
    return total


def _steps(labels: Bools) -> Ints:
    return 2 * labels.astype(np.int8) - 1
