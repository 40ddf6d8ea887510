"""A lower bound on the gain of one classifier over another, from 0/1 losses on the same rows.

Of ``rows`` rows, the one alone is right on ``wins`` and the other alone on ``defeats``. The gain is
the true share of wins less that of defeats. Their sum, the share that differs, is a nuisance.

This is Buehler's construction. An approximate bound orders the outcomes, and a gain is rejected if
outcomes as good as the observed one are rare under it. As Berger and Boos showed, that need only
hold for the nuisances in a confidence interval, whose own chance of failure is then added.

In full: let ``R`` hold the outcomes that are at least as good as the observed one, widened until it
rises in the wins and falls in the defeats. A gain is rejected if ``Pr[R] <= 0.96 alpha`` for every
share of differing rows in that share's exact interval at ``0.04 alpha``. The interval is cut into
cells, and each cell takes its most wins with its fewest defeats, which bounds all of its points.
"""

import math
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike

from occamkit.numerics.arrays import Floats, Ints, flat_floats, floats
from occamkit.numerics.dirichlet import invert_dirichlet
from occamkit.numerics.inversion import invert_binomial
from occamkit.numerics.special import log_choose

MOST_ROWS = (
    20_000  # Beyond this, or beyond these nats, the sums would be slow or lose their digits.
)
_MOST_NATS = 14.0
_NUISANCE_SHARE = 0.04
_CELLS = 96
_ROUNDING = 1e-9  # In a probability. The sums below are good to a tenth of that.
_PRECISION = 4e-3  # As a share of the margin.


def least_gain(wins: ArrayLike, defeats: ArrayLike, rows: ArrayLike, nats: float) -> float:
    """A bound on the least true gain of some comparisons, which fails with ``exp(-nats)``.

    The level need not be divided among them, since the least is one fixed comparison. For very many
    rows or nats, this is the Dirichlet bound.

    >>> round(least_gain(61, 26, 872, -math.log(0.05)), 3)
    0.022
    """
    _, (wins, defeats, rows) = flat_floats(wins, defeats, rows)
    if rows.max() > MOST_ROWS or nats > _MOST_NATS:
        of_terms = np.column_stack([wins, rows - wins - defeats, defeats])
        terms = np.tile([0, 0.5, 1], (len(rows), 1))
        return float(1 - 2 * invert_dirichlet(terms, of_terms, np.full(len(rows), nats)).max())
    rough = _first_guess(wins, defeats, rows, nats)
    least = 1.0
    differ = wins + defeats
    both = nats - math.log(_NUISANCE_SHARE / 2)
    high, low = invert_binomial([differ, rows - differ], rows, both)
    tried = set()
    for j in np.argsort(rough).tolist():
        counts = int(wins[j]), int(defeats[j]), int(rows[j])
        if counts not in tried:
            tried.add(counts)
            least = _Outcome(*counts, nats, 1 - low[j], high[j]).bound(float(rough[j]), least)
    return least


def _first_guess(wins: ArrayLike, defeats: ArrayLike, rows: ArrayLike, nats: float) -> Floats:
    """A gain that is nearly always rejected: the share that differs, times the lead within it."""
    shape, (wins, defeats, rows) = flat_floats(wins, defeats, rows)
    differ = wins + defeats
    behind, high, low = invert_binomial(
        [defeats + (differ == 0), differ, rows - differ],
        [np.maximum(differ, 1), rows, rows],
        nats - np.log([[0.9], [0.1], [0.1]]),
    )
    lead = 1 - 2 * behind
    return floats((lead * np.where(lead < 0, high, 1 - low)).reshape(shape))


class _Outcome:
    """The outcomes that are as good as an observed one, and their chance under any gain.

    Of ``d`` rows that differ, they have at least ``need[d]`` wins.
    """

    def __init__(
        self, wins: int, defeats: int, rows: int, nats: float, low: float, high: float
    ) -> None:
        self.rows, self.observed = rows, (wins - defeats) / rows
        self.level = (1 - _NUISANCE_SHARE) * math.exp(-nats) - _ROUNDING
        self.edges = np.linspace(low, high, _CELLS + 1)[:, None]
        reach = 6 * math.sqrt(rows * min(high, 1 - low, 0.25)) + 12
        first = max(int(rows * low - reach), 0)
        last = min(int(rows * high + reach), rows)
        self.differ = floats(np.arange(first, last + 1))
        self.need = floats(least_wins(wins, defeats, rows, nats)[first : last + 1])
        self.log_ways = log_choose(rows, self.differ)
        # The chance of too few wins is summed for the first d, and then changes by one term a step.
        self.rises = np.diff(self.need) > 0
        self.first_ways = log_choose(first, np.arange(self.need[0]))
        self.k, self.d = self.need[:-1] - 1 + self.rises, self.differ[:-1]
        possible = (self.k >= 0) & (self.k <= self.d)
        self.step_ways = np.where(possible, log_choose(self.d, np.clip(self.k, 0, self.d)), -np.inf)

    def rejects(self, gain: float) -> bool:
        """Each cell takes its most wins with its fewest defeats, which bounds all of its points."""
        low, high = self.edges[:-1], self.edges[1:]
        defeat = np.maximum(low - gain, max(-2 * gain, 0)) / 2
        win = np.clip(np.minimum((high + gain) / 2, high), 0, 1 - defeat)
        live = (high >= -gain)[:, 0]
        win = np.maximum(win[live], 1e-300)
        defeat = defeat[live]
        differ = np.minimum(win + defeat, 1 - 1e-16)
        share = np.minimum(win / (win + defeat), 1 - 1e-16)
        first = int(self.differ[0])
        reach = 4 * math.sqrt(self.differ[0]) + 20
        likely = np.arange(
            max(int(first * share.min(initial=1) - reach), 0),
            min(int(first * share.max(initial=0) + reach), len(self.first_ways)),
        )
        start = _binomial(self.first_ways[likely], floats(likely), first, share)
        steps = _binomial(self.step_ways, self.k, self.d, share) * (self.rises - share)
        too_few = np.hstack([start.sum(axis=1, keepdims=True), steps]).cumsum(axis=1)
        # Whatever the sums leave out counts as a good outcome.
        worse = (_binomial(self.log_ways, self.differ, self.rows, differ) * too_few).sum(axis=1)
        return bool((1 - worse <= self.level).all())

    def bound(self, guess: float, at_most: float) -> float:
        """The largest gain that is rejected, up to ``at_most``. ``guess`` is usually just below."""
        kept = min(self.observed, at_most)
        if kept <= -1 or (at_most < self.observed and self.rejects(at_most)):
            return kept
        rejected = min(guess, kept)
        while rejected > -1 and not self.rejects(rejected):
            kept = rejected
            rejected = max(2 * rejected - self.observed - 1e-9, -1.0)
        while kept - rejected > _PRECISION * (self.observed - rejected) + 1e-12:
            middle = (rejected + kept) / 2
            rejected, kept = (middle, kept) if self.rejects(middle) else (rejected, middle)
        return rejected


def _binomial(log_ways: Floats, k: Floats, n: Floats | int, p: Floats) -> Floats:
    logs = log_ways + k * np.log(p) + (n - k) * np.log1p(-p)
    return floats(np.exp(np.maximum(logs, -200)))  # Subnormal numbers would be slow.


def least_wins(wins: int, defeats: int, rows: int, nats: float) -> Ints:
    """For each number of rows that differ, the wins that make an outcome as good as this one.

    Outcomes are ordered by ``x - z sqrt(d + 1 - x^2/(rows + 2))``, where ``x`` is the lead and
    ``d`` the rows that differ. That is convex in ``x``, and is held level to the left of its
    minimum. The set is then widened until one more win, or one defeat less, always stays in it.
    """
    z = max(-NormalDist().inv_cdf(math.exp(-nats)), 0.0)
    span = rows + 2
    lead = max(wins - defeats, -span * math.sqrt((wins + defeats + 1) / (span + z * z)))
    merit = lead - z * math.sqrt(wins + defeats + 1 - lead * lead / span) - 1e-7
    differ = np.arange(rows + 1)
    widen = 1 + z * z / span
    room = widen * (differ + 1) - merit * merit / span
    root = (merit + z * np.sqrt(np.maximum(room, 0))) / widen
    need = np.clip(np.ceil((root + differ) / 2), 0, differ + 1).astype(np.int64)
    need = np.where(merit > differ, differ + 1, np.where(room < 0, 0, need))
    need = np.minimum.accumulate(need[::-1])[::-1]
    return np.asarray(np.minimum.accumulate(need - differ) + differ)
