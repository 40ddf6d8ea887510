"""The tree of depth at most 4 that costs least, among all thresholds.

Trying one first split bounds the cost of its neighbours, so each feature is bisected, and only the
spans that could still win are looked into. ``sweeps`` does so for depth 2, and this file above it.
"""

import heapq
import math
import threading
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count, pairwise

import numpy as np

from occamkit.models.tree import Fork, Tree
from occamkit.models.trees.search import sweeps
from occamkit.models.trees.search.costs import Prices
from occamkit.models.trees.search.earlier import Earlier, Tried, tightened
from occamkit.models.trees.search.lanes import LANES
from occamkit.models.trees.search.parallel import Effort, Stop
from occamkit.models.trees.search.sweeps import (
    FEATURE,
    HIGH,
    LOW,
    NO_HIGH,
    NO_LOW,
    YES_HIGH,
    YES_LOW,
    Array,
)
from occamkit.numerics.arrays import Bools, Ints

_WORTH_THREADS = 20_000  # Features times rows.
_ROUND = 8  # First splits that are tried at once.
_SLACK = 0.4
_WORTH_RESUMING = 0.5  # The share of earlier first splits that are still ruled out.


@dataclass(frozen=True)
class SortedRows:
    """Some rows, in the order of each feature. ``labels`` are those of all the table's rows.

    The split that takes the keys up to ``k`` has the number ``numbers[f] + k``.
    """

    order: Array
    keys: Array
    numbers: Ints
    labels: Ints
    weights: Ints

    @classmethod
    def of(
        cls, keys: Iterable[Ints | Bools], numbers: Ints, labels: Ints, weights: Ints
    ) -> "SortedRows":
        """Features that part no rows are left out."""
        useful = {
            f: each.astype(np.int32) for f, each in enumerate(keys) if each.min() < each.max()
        }
        order, ranked = np.empty((2, len(useful), len(labels)), np.int32)
        for n, each in enumerate(useful.values()):
            order[n] = np.argsort(each.astype(np.min_scalar_type(each.max())), kind="stable")
            ranked[n] = each[order[n]]
        return cls(order, ranked, numbers[list(useful)], labels.astype(np.int32), weights)

    @cached_property
    def sizes(self) -> list[int]:
        """The weight of each class's rows."""
        labels = self.labels[self.order[0]] if len(self.order) else self.labels
        return list((np.bincount(labels, minlength=len(self.weights)) * self.weights).tolist())

    @property
    def commonest(self) -> int:
        return self.sizes.index(max(self.sizes))

    def side(self, feature: int, size: int, yes: bool) -> "SortedRows":
        rows = self.order[feature, :size] if yes else self.order[feature, size:]
        kept = np.zeros(len(self.labels), np.uint8)
        shape = (len(self.order), len(rows))
        kept[rows] = 1
        order, keys = np.empty((2, shape[0] * shape[1] + 1), np.int32)
        sweeps.keep(self.order, self.keys, kept, order, keys)
        return replace(self, order=order[:-1].reshape(shape), keys=keys[:-1].reshape(shape))

    def number(self, feature: int, size: int) -> int:
        """Of the splits that take just these rows, the middle one."""
        low, high = self.keys[feature, size - 1 : size + 1].tolist()
        return int(self.numbers[feature] + (low + high - 1) // 2)


def nanoseconds(splits: Sequence[int], rows: int, classes: int, depth: int) -> float:
    """Roughly what one search takes on one core, given each feature's number of splits."""
    tries = sum(max(math.sqrt(count) / 2, 1) for count in splits)  # At each level.
    sweep = len(splits) * rows * (0.08 if classes == 2 else 0.15 * classes)
    return float(sweep * tries ** max(depth - 1, 0) * 0.5 ** max(depth - 2, 0))


# A tree's cost, and its first feature and size. The feature is -1 for a leaf, or for no tree.
_Best = tuple[int, int, int]


class ThresholdSearch:
    """For one table and its prices, which have an entry for each feature.

    ``earlier`` is shared by the searches of these rows to one depth. It changes no result.
    """

    def __init__(
        self, rows: SortedRows, prices: Prices, effort: Effort, earlier: Earlier | None = None
    ) -> None:
        self._earlier = earlier or Earlier()
        self._rows, self._prices, self._effort = rows, prices, effort
        self._weight = (rows.weights * prices.scale)[rows.labels]
        self._worth = prices.mistake // prices.scale
        self._own = threading.local()

    def solve(self, depth: int) -> Tree:
        """Once the search is stopped, this is the best so far."""
        return self._tree(self._rows, depth, self._effort)

    def greedy(self, depth: int) -> Tree:
        """A good tree at once: each split is the first of the best tree of depth 2."""
        return self._tree(self._rows, depth, Effort(Stop()), look=2)

    def first_of_two(self) -> tuple[int, int] | None:
        """The feature and size of the first split of the best tree of depth 2, if it has one."""
        _, feature, size = self._best(self._rows, 2, 2**31, Effort(Stop()))
        return (feature, size) if feature >= 0 else None

    def cost_of_three(self, feature: int, size: int) -> int:
        """The least that a tree of depth 3 costs with this first split."""
        sides = (self._rows.side(feature, size, yes) for yes in (True, False))
        below = (self._best(side, 2, 2**31, Effort(Stop()))[0] for side in sides)
        return sum(below) + int(self._prices.split[feature]) + self._prices.extra

    @property
    def steps(self) -> int:
        """Those that this thread's sweeps have taken so far."""
        return int(self._scratch().swept[0])

    def _tree(self, rows: SortedRows, depth: int, effort: Effort, look: int = 4) -> Tree:
        if not (depth and len(rows.order)):
            return rows.commonest
        if depth == 1:
            return self._stump(rows)
        _, feature, size = self._best(rows, min(depth, look), self._prices.leaf(rows), effort)
        if feature < 0:
            return rows.commonest
        # Depth 2 is quick, and must be finished. A stopped search then still ends in a good tree.
        below = effort if depth > 3 else Effort(Stop())
        sides = (rows.side(feature, size, yes) for yes in (True, False))
        yes, no = (self._tree(side, depth - 1, below, look) for side in sides)
        return yes if yes == no else Fork(rows.number(feature, size), yes, no)

    def _stump(self, rows: SortedRows) -> Tree:
        best: tuple[int, Tree] = self._prices.leaf(rows), rows.commonest
        ones = np.diag(rows.weights)
        step = max(2**20 // (rows.order.shape[1] * len(ones)), 1)
        for start in range(0, len(rows.order) if rows.order.shape[1] > 1 else 0, step):
            some = slice(start, start + step)
            yes = ones[:, rows.labels[rows.order[some]]].cumsum(axis=-1)
            yes, no = yes[..., :-1], yes[..., -1:] - yes[..., :-1]
            costs = (
                self._prices.leaves(yes) + self._prices.leaves(no) + self._prices.split[some, None]
            )
            costs[np.diff(rows.keys[some]) == 0] = best[0]
            f, i = divmod(int(costs.argmin()), costs.shape[1])
            if costs[f, i] < best[0]:
                classes = (int(side[:, f, i].argmax()) for side in (yes, no))
                best = int(costs[f, i]), Fork(rows.number(start + f, i + 1), *classes)
        return best[1]

    def _best(self, rows: SortedRows, depth: int, ceiling: int, effort: Effort) -> _Best:
        """The cost is the ceiling, or that of a leaf, if no tree is below those."""
        prices = self._prices
        classes = len(rows.weights)
        ceiling = min(ceiling, prices.leaf(rows))
        if ceiling <= self._cheapest:
            return ceiling, -1, 0
        if depth > 2 and rows is self._rows:
            return self._best_of_all_rows(depth, ceiling, effort)
        if depth > 2:
            return _Bisection(self, rows, depth, ceiling, effort).run()
        sorted_rows = (rows.order, rows.keys)
        many = None if classes == 2 else classes
        return sweeps.best_of_two(
            *sorted_rows,
            prices.split,
            prices.extra,
            ceiling,
            self._scratch(),
            effort.stop.flag,
            many,
        )

    def _best_of_all_rows(self, depth: int, ceiling: int, effort: Effort) -> _Best:
        """A search meets the best split early, and spends its time on proving that it is best.

        Earlier searches shorten that proof. Stored models rest on how ties are broken, so a fresh
        search still picks the split, but it ends as soon as it reaches the proved cost.
        """
        resumed, fresh = (_Bisection(self, self._rows, depth, ceiling, effort) for _ in range(2))
        proved = resumed.resume(self._earlier)
        best = fresh.run(proved[0] if proved else 0)
        if proved and proved[0] < best[0]:  # It was stopped.
            best = proved
        self._earlier.searches.append((self._prices, resumed.tried + fresh.tried))
        if best[1] >= 0:
            self._earlier.winners.add(best[1:])
        return best

    @cached_property
    def _cheapest(self) -> int:
        return int(self._prices.split.min()) + self._prices.extra

    def _scratch(self) -> sweeps.Scratch:
        if not hasattr(self._own, "scratch"):
            rows, (features, size) = self._rows, self._rows.order.shape
            # Each split that is tried adds two spans. Room that is never used takes no memory.
            splits = int(np.count_nonzero(np.diff(rows.keys)))
            signed = np.where(rows.labels, self._weight, -self._weight).astype(np.int32)
            self._own.scratch = sweeps.Scratch(
                sides=np.zeros(len(rows.labels), np.uint16),
                steps=signed // self._prices.scale,
                signed=signed,
                labels=rows.labels,
                before=np.zeros((features, size + 1), np.int32),
                checks=np.empty((features, size), np.int16),
                commonest=np.empty((features, 2), np.int64),
                spans=np.empty((2 * splits + features, 8), np.int32),
                lanes=np.zeros((4 * len(rows.weights) + 2, LANES), np.int32),
                counts=np.zeros(len(rows.weights), np.int32),
                scale=self._prices.scale,
                swept=np.zeros(1, np.int64),
            )
        return self._own.scratch  # type: ignore[no-any-return]


class _Bisection:
    """The search for one best first split, above depth 2.

    It goes in rounds of a fixed size, so that its result does not depend on the threads.
    """

    def __init__(
        self, search: ThresholdSearch, rows: SortedRows, depth: int, ceiling: int, effort: Effort
    ) -> None:
        self._search, self._rows, self._depth, self._effort = search, rows, depth, effort
        self._best: _Best = ceiling, -1, 0
        self._before = np.zeros((len(rows.order), rows.order.shape[1] + 1), np.int32)
        np.cumsum(search._weight[rows.order], axis=1, out=self._before[:, 1:])
        self._waiting: list[tuple[int, int, Array]] = []
        self._turns = count()
        self.tried: list[Tried] = []

    def run(self, least: int = 0) -> _Best:
        """Of tied splits the first that is met wins, so it ends on reaching a known ``least``."""
        search, rows = self._search, self._rows
        for feature in range(len(rows.order)):
            self._wait_between(feature, [])
        _, feature, size = search._best(rows, 2, search._prices.leaf(rows), Effort(Stop()))
        if feature >= 0:  # The best of depth 2 is a good first guess, also if time runs out.
            self._best = min(self._best, (self._cost(feature, size), feature, size))
        return self._bisect(least)

    def resume(self, earlier: Earlier) -> _Best | None:
        """The least cost, from where earlier searches ended, unless too few of their bounds hold.

        Its split may be another than the one that ``run`` takes, if they tie.
        """
        for feature, size in earlier.winners:
            self._best = min(self._best, (self._cost(feature, size), feature, size))
        known = earlier.at(self._search._prices, self._depth)
        still_out = 0
        for feature in range(len(self._rows.order)):
            _, sizes, yes, no = known[known[:, 0] == feature].T
            moved = self._search._worth * self._before[feature, sizes].astype(np.int64)
            yes, no = tightened(yes, no, moved)
            out = yes + no + self._price(feature) >= self._best[0]
            self._wait_between(feature, np.column_stack([sizes, yes, no])[out].tolist())
            still_out += int(out.sum())
        return self._bisect(0) if still_out > _WORTH_RESUMING * len(known) else None

    def _wait_between(self, feature: int, ruled_out: list[list[int]]) -> None:
        """Each split that is ruled out is a size, and the least that its sides cost."""
        ends = [[0, 0, 0], *ruled_out, [self._rows.order.shape[1], 0, 0]]
        for (low, *at_low), (high, *at_high) in pairwise(ends):
            self._wait(np.array([feature, low, high, *at_low, *at_high, 0], np.int32))

    def _bisect(self, least: int) -> _Best:
        rows, effort = self._rows, self._effort
        shared = effort if rows.order.size > _WORTH_THREADS else Effort(effort.stop)
        while self._waiting and self._best[0] > least and not effort.stop:
            tried = shared.map(self._try, self._round())
            for span, size, yes, no, exact in tried if not effort.stop else ():
                self.tried.append(Tried(int(span[FEATURE]), size, yes, no))
                total = yes + no + self._price(span[FEATURE])
                if exact and total < self._best[0]:
                    self._best = total, int(span[FEATURE]), size
                lower, upper = span.copy(), span.copy()
                lower[[HIGH, YES_HIGH, NO_HIGH]] = upper[[LOW, YES_LOW, NO_LOW]] = size, yes, no
                self._wait(lower)
                self._wait(upper)
        return self._best

    def _cost(self, feature: int, size: int) -> int:
        cost = self._search.cost_of_three(feature, size)
        # At depth 4 this is only an upper bound: its last splits would then have flags to pay.
        return cost + 4 * self._search._prices.extra * (self._depth - 3)

    def _wait(self, span: Array) -> None:
        """The span beside the best split so far goes first, since a better bound prunes more."""
        ends = span.tolist()
        tried = []
        if ends[LOW] > 0:
            tried.append(ends[YES_LOW] + ends[NO_LOW])
        if ends[HIGH] < self._rows.order.shape[1]:
            tried.append(ends[YES_HIGH] + ends[NO_HIGH])
        heapq.heappush(self._waiting, (min(tried, default=0), next(self._turns), span))

    def _round(self) -> list[tuple[Array, int]]:
        found: list[tuple[Array, int]] = []
        while self._waiting and len(found) < _ROUND:
            span = heapq.heappop(self._waiting)[2]
            f = int(span[FEATURE])
            room = self._best[0] - self._price(f)
            worth = self._search._worth
            if size := sweeps.next_size(span, self._rows.keys[f], self._before[f], worth, room):
                found.append((span, size))
        return found

    def _try(self, task: tuple[Array, int]) -> tuple[Array, int, int, int, bool]:
        """The least that each side costs, and whether those are its very costs."""
        span, size = task
        f, low, high, yes_low, no_low, yes_high, no_high, _ = span.tolist()
        start, here, end = (
            self._search._worth * int(self._before[f, n]) for n in (low, size, high)
        )
        least = [max(yes_low, yes_high - (end - here)), max(no_high, no_low - (here - start))]
        # Knowing that a split is worse by so much rules out its neighbours. More seldom pays.
        limit = self._best[0] - self._price(f) + int(_SLACK * max(end - here, here - start))
        exact = True
        for side in (
            (0, 1) if here * 2 >= self._search._worth * int(self._before[f, -1]) else (1, 0)
        ):
            if (ceiling := limit - least[1 - side]) <= least[side]:
                return span, size, least[0], least[1], False
            rows = self._rows.side(f, size, side == 0)
            serial = Effort(self._effort.stop)
            least[side] = self._search._best(rows, self._depth - 1, ceiling, serial)[0]
            exact &= least[side] < ceiling
        return span, size, least[0], least[1], exact

    def _price(self, feature: int) -> int:
        return int(self._search._prices.split[feature]) + self._search._prices.extra
