"""Good trees that are too deep, or on tables too wide, for an exact search."""

import numpy as np

from occamkit.models.tree import Fork, Tree
from occamkit.models.trees.search import exact
from occamkit.models.trees.search.bitrows import BitRows
from occamkit.models.trees.search.costs import AnyPrices
from occamkit.models.trees.search.parallel import Effort, Stop

_RIVALS = 3
_CHEAP_NANOSECONDS = {1: np.inf, 2: 5e7, 3: 5e6}


def greedy(rows: BitRows, depth: int, prices: AnyPrices, stop: Stop) -> tuple[int, Tree]:
    """Split where Gini impurity falls most, then prune what does not pay."""
    leaf: tuple[int, Tree] = prices.leaf(rows), rows.commonest
    if depth <= 1 or stop or _hopeless(rows, prices):
        return exact.solve(rows, min(depth, 1), prices, Effort(stop))
    column = _purest(rows)[0]
    sides = [greedy(rows.side(column, yes), depth - 1, prices, stop) for yes in (True, False)]
    return min(leaf, _joined(rows, column, depth, prices, sides), key=lambda each: each[0])


def look_ahead(rows: BitRows, depth: int, prices: AnyPrices, effort: Effort) -> tuple[int, Tree]:
    """Judge a few first splits by growing a greedy tree below each, keep the best, and go on.

    Small subtrees are solved exactly. The result is never worse than the greedy tree.
    """
    leaf: tuple[int, Tree] = prices.leaf(rows), rows.commonest
    if depth == 0 or _hopeless(rows, prices):
        return leaf
    if _is_cheap(rows, depth):
        return exact.solve(rows, depth, prices, Effort(Stop()))
    columns = _purest(rows)[:_RIVALS]
    columns += [
        exact.best_root(rows, prices, effort, d) for d in (2, 3) if d < depth and _is_cheap(rows, d)
    ]
    trials = []
    for column in dict.fromkeys(column for column in columns if column >= 0):
        parts = [rows.side(column, yes) for yes in (True, False)]
        sides = [greedy(part, depth - 1, prices, effort.stop) for part in parts]
        trials.append((_joined(rows, column, depth, prices, sides), column, parts))
    grown, column, parts = min(trials, key=lambda trial: trial[0][0])
    if effort.stop or grown[0] > 1.1 * leaf[0]:
        return min(leaf, grown, key=lambda each: each[0])
    sides = [look_ahead(part, depth - 1, prices, effort) for part in parts]
    return min(leaf, grown, _joined(rows, column, depth, prices, sides), key=lambda each: each[0])


def _hopeless(rows: BitRows, prices: AnyPrices) -> bool:
    return not len(rows.splits) or prices.leaf(rows) <= prices.split[rows.splits].min()


def _is_cheap(rows: BitRows, depth: int) -> bool:
    cost = exact.nanoseconds(len(rows.splits), rows.rows, len(rows.sizes), depth)
    return cost <= _CHEAP_NANOSECONDS.get(depth, 0)


def _purest(rows: BitRows) -> list[int]:
    yes = rows.counts[:, : len(rows.splits)]
    purity = sum(
        (side.astype(float) ** 2).sum(axis=0) / side.sum(axis=0)
        for side in (yes, rows.counts[:, -1:] - yes)
    )
    return [int(column) for column in np.argsort(-purity, kind="stable")[:_RIVALS]]


def _joined(
    rows: BitRows, column: int, depth: int, prices: AnyPrices, sides: list[tuple[int, Tree]]
) -> tuple[int, Tree]:
    (yes_cost, yes), (no_cost, no) = sides
    split = int(rows.splits[column])
    return prices.fork(split, depth) + yes_cost + no_cost, Fork(split, yes, no)
