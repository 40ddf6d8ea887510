"""The tree of depth at most 4 whose leaves and splits cost least."""

import math
from dataclasses import replace
from functools import partial
from typing import TypeAlias

import numpy as np

from occamkit.models.tree import Fork, Tree
from occamkit.models.trees.search import kernels
from occamkit.models.trees.search.bitrows import BitRows
from occamkit.models.trees.search.costs import AnyPrices
from occamkit.models.trees.search.kernels import UNKNOWN, Array
from occamkit.models.trees.search.parallel import Effort, Share, Stop, share_out

_WORTH_THREADS = 1e6  # Nanoseconds.
_WORTH_A_CLUSTER = 2e8
_TASK_NANOSECONDS = 2e7  # What Dask spends on each task.
_COLUMNS_PER_TABLE = 128  # A task of depth 3 first counts a table, which these many columns repay.

_Best: TypeAlias = tuple[int, int]  # A tree's cost, and its first column or -1 for a leaf.


def nanoseconds(splits: int, rows: int, classes: int, depth: int) -> float:
    """Roughly what one exact search takes on one core, without pruning."""
    planes = 1 if classes == 2 else classes
    words = rows / 64
    pairs = splits**2 / 2 + 30 * splits
    below = {3: splits * (0.1 * words + planes), 4: splits**2 * (0.05 * words + planes)}
    return pairs * (words + planes + below.get(depth, 0)) if depth > 1 else splits * words


def solve(rows: BitRows, depth: int, prices: AnyPrices, effort: Effort) -> tuple[int, Tree]:
    """The least cost and its tree. Ties go to a leaf, then to the earlier split.

    Once the search is stopped, this is the best of the first splits tried so far.
    """
    ceiling = prices.leaf(rows)
    if depth == 0 or ceiling == 0 or not len(rows.splits):
        return ceiling, rows.commonest
    if depth == 1:
        return _stump(rows, prices)
    shared = effort if _time(rows, depth) > _WORTH_THREADS else Effort(effort.stop)
    column = (_root_of_four if depth == 4 else partial(best_root, depth=depth))(
        rows, prices, shared
    )
    if column < 0:
        return ceiling, rows.commonest
    # The subtrees cost a small fraction of their parent's search, and must be finished, so
    # they stay on this machine.
    finish = Effort(Stop(), effort.pool, effort.threads)
    (yes_cost, yes), (no_cost, no) = (
        solve(rows.side(column, side), depth - 1, prices, finish) for side in (True, False)
    )
    split = int(rows.splits[column])
    return prices.fork(split, depth) + yes_cost + no_cost, Fork(split, yes, no)


def _stump(rows: BitRows, prices: AnyPrices) -> tuple[int, Tree]:
    yes = rows.counts[:, : len(rows.splits)]
    no = rows.counts[:, -1:] - yes
    costs = prices.leaves(yes) + prices.leaves(no) + prices.split[rows.splits]
    best = int(costs.argmin())
    if costs[best] >= prices.leaf(rows):
        return prices.leaf(rows), rows.commonest
    return int(costs[best]), Fork(
        int(rows.splits[best]), int(yes[:, best].argmax()), int(no[:, best].argmax())
    )


def _search(
    rows: BitRows,
    prices: AnyPrices,
    depth: int,
    ceiling: int,
    columns: range,
    known: Array,
    stop: Stop,
) -> tuple[int, int]:
    price = np.full(rows.bits.shape[1], prices.never, prices.split.dtype)
    price[: len(rows.splits)] = prices.split[rows.splits]
    task = kernels.Task(
        depth=depth,
        ceiling=int(ceiling),
        first=columns.start,
        last=columns.stop,
        scale=prices.scale,
        extra=prices.extra,
        row_cost=prices.mistake,
        prunes=rows.least == 1,
    )
    least = rows.least if rows.least > 1 and prices.logs is None else None
    classes = kernels.Classes(rows.starts, rows.weights, prices.tally(rows))
    room = kernels.Room.of(rows.bits, classes.tally)
    many = None if len(rows.weights) == 2 else 1
    kind = prices.logs, least, many
    return kernels.search(rows.bits, classes, room, price, task, known, stop.flag, *kind)


def best_root(rows: BitRows, prices: AnyPrices, effort: Effort, depth: int) -> int:
    """The first column of the best tree of depth 2 or 3, or -1 for a leaf."""
    count = len(rows.splits)
    found = [(prices.leaf(rows), -1)]

    def share(columns: range) -> Share[_Best]:
        return partial(_best_among, rows, prices, depth, columns, min(found))

    def learn(_: range, best: _Best) -> None:
        found.append(best)

    effort = _worthwhile(effort, rows, depth)
    if effort.cluster:
        step = min(-(-count // (2 * effort.cluster.slots)), _COLUMNS_PER_TABLE)
    else:
        step = count if depth == 2 or effort.threads == 1 else -(-count // (2 * effort.threads))
    share_out(share, learn, count, step, effort)
    return min(found)[1]


def _best_among(
    rows: BitRows, prices: AnyPrices, depth: int, columns: range, best: _Best, stop: Stop
) -> _Best:
    known = np.full((len(rows.splits), 2), UNKNOWN, prices.split.dtype)
    found = _search(rows, prices, depth, _ceiling(best, columns.start), columns, known, stop)
    return min(best, found) if found[1] >= 0 else best


def _ceiling(best: _Best, column: int) -> int:
    """An earlier column wins a tie, so it must not be pruned by a later one's cost."""
    return best[0] + (best[1] > column)


def _root_of_four(rows: BitRows, prices: AnyPrices, effort: Effort) -> int:
    """Search depth 3 on both sides of each split.

    The rows that pass ``a`` and then ``b`` are those that pass ``b`` and then ``a``, so each of the
    four subtrees below a pair of splits is solved once and looked up the second time.
    """
    count = len(rows.splits)
    found = [(prices.leaf(rows), -1)]
    below = np.full((count, 2, count, 2), UNKNOWN, prices.split.dtype)

    def share(columns: range) -> Share[tuple[_Best, Array]]:
        own = below[columns.start : columns.stop]
        return partial(_best_of_four, rows, prices, columns, min(found), own)

    def learn(columns: range, learned: tuple[_Best, Array]) -> None:
        found.append(learned[0])
        below[:, :, columns.start : columns.stop] = learned[1].transpose(2, 3, 0, 1)

    effort = _worthwhile(effort, rows, 4)
    step = 1
    if effort.cluster:
        # Tasks that run at once all solve the pairs between them. With n tasks on w workers, that
        # is about 2 (w - 1) / n of the search, which takes about half of its time without pruning.
        # This n makes the sum of that and the tasks' own cost least.
        slots = effort.cluster.slots
        tasks = math.sqrt(max(slots - 1, 1) * _time(rows, 4) / _TASK_NANOSECONDS)
        step = max(round(count / max(tasks, 2 * slots)), 1)
    share_out(share, learn, count, step, effort)
    return min(found)[1]


def _best_of_four(
    rows: BitRows, prices: AnyPrices, columns: range, best: _Best, below: Array, stop: Stop
) -> tuple[_Best, Array]:
    """``below`` holds the known costs under each of these columns, and a fuller one is returned."""
    below = below.copy()
    for own, column in zip(below, columns, strict=True):
        ceiling = _ceiling(best, column)
        total = prices.fork(int(rows.splits[column]), 4)
        for side in 0, 1:
            if stop or total >= ceiling:
                total = ceiling
                break
            part = rows.side(column, side == 0)
            others = rows.splits.searchsorted(part.splits)
            known = own[side, others]
            limit = min(prices.leaf(part), ceiling - total)
            total += _search(part, prices, 3, limit, range(len(others)), known, stop)[0]
            own[side, others] = known
        below[:, :, column] = own[:, columns.start : columns.stop].transpose(1, 2, 0)
        if total < ceiling:
            best = total, column
    return best, below


def _worthwhile(effort: Effort, rows: BitRows, depth: int) -> Effort:
    """Small searches stay on this machine. So does depth 2, which is one pass over one table."""
    if effort.cluster and (depth == 2 or _time(rows, depth) <= _WORTH_A_CLUSTER):
        return replace(effort, cluster=None)
    return effort


def _time(rows: BitRows, depth: int) -> float:
    return nanoseconds(len(rows.splits), rows.rows, len(rows.sizes), depth)
