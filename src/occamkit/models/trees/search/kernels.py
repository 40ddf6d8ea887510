"""The compiled core of the tree search. Callers and callees share this file, for Numba's cache.

Rows are bits. ``bits[w, f]`` holds 64 rows of split ``f``, with the rows of class ``c`` in the
words from ``starts[c]`` to ``starts[c + 1]``. The number of splits is padded to a multiple of 8,
and the last one is true on every row.

A *table* holds, for each pair of splits, the weight of the rows that pass both, times ``scale``. It
has a plane per class, or for the mistakes among two classes one plane with their difference. One
table answers every tree of depth 2. Only the entries ``[i, j]`` with ``j >= i // 8 * 8`` are kept.

A *cost* is an integer: mistakes times their worth, plus the prices of the splits. With ``logs``, as
in ``LeafPrices``, a leaf costs the code of its labels instead. Numba drops the branch that a call
cannot take, so each kind of cost is compiled only when it is first used.
"""

from typing import Any, NamedTuple, TypeAlias

import numba
import numpy as np
from numba.extending import intrinsic
from numpy import int32 as i32
from numpy import uint64 as u64
from numpy.typing import NDArray

from occamkit.models.trees.search.compiling import inner, kernel

Array: TypeAlias = NDArray[Any]

UNKNOWN = -1
NEVER = 2**29  # A price that no gain can pay.


def _popcount(context: Any, word: Any) -> Any:
    """The number of bits set, by whichever instruction the processor has for it."""
    return numba.int64(numba.uint64), lambda _c, builder, _s, arguments: builder.ctpop(arguments[0])


popcount: Any = intrinsic(_popcount)


@inner
def _pack(bits: Array, starts: Array, mask: Array, out: Array, out_starts: Array) -> None:
    """Copy the rows in ``mask`` to ``out``, closing the gaps between them."""
    width = bits.shape[1]
    at = 0
    for c in range(len(starts) - 1):
        out_starts[c] = at
        filled = 64
        for w in range(starts[c], starts[c + 1]):
            keep = mask[w]
            if keep == 0:
                continue
            # A kept bit moves right by the number of gaps below it: by 1, 2, 4, ... in turn.
            rest = keep
            gaps = ~keep << u64(1)
            m0 = m1 = m2 = m3 = m4 = m5 = u64(0)
            for step in range(6):
                odd = gaps
                for shift in range(6):
                    odd ^= odd << u64(1 << shift)
                m0 = m1
                m1 = m2
                m2 = m3
                m3 = m4
                m4 = m5
                m5 = odd & rest
                rest = (rest ^ m5) | (m5 >> u64(1 << step))
                gaps &= ~odd
            if filled == 64:
                at = at + 1
                filled = 0
                for f in range(width):
                    out[at - 1, f] = 0
            source = bits[w]
            low = out[at - 1]
            high = out[at]
            up, down = u64(filled), u64(63 - filled)
            for f in range(width):
                x = source[f] & keep
                x = (x & ~m0) | ((x & m0) >> u64(1))
                x = (x & ~m1) | ((x & m1) >> u64(2))
                x = (x & ~m2) | ((x & m2) >> u64(4))
                x = (x & ~m3) | ((x & m3) >> u64(8))
                x = (x & ~m4) | ((x & m4) >> u64(16))
                x = (x & ~m5) | ((x & m5) >> u64(32))
                low[f] |= x << up
                high[f] = (x >> down) >> u64(1)
            filled += popcount(keep)
            if filled > 64:
                at = at + 1
                filled = filled - 64
    out_starts[len(starts) - 1] = at


@kernel
def pack(bits: Array, starts: Array, mask: Array, out: Array, out_starts: Array) -> None:
    _pack(bits, starts, mask, out, out_starts)


@inner
def _add_rows(table: Array, bits: Array, starts: Array, tally: Array, sign: Any) -> None:
    width = u64(bits.shape[1])
    flat = bits.flat
    for entry in range(tally.size):
        k, c = divmod(entry, tally.shape[1])
        plane = table[k]
        weight = i32(sign * tally[k, c])
        w = starts[c]
        while weight and w < starts[c + 1]:
            a = u64(w) * width
            four = w + 4 <= starts[c + 1]
            for i in range(width):
                row = u64(i) * width
                first = u64(i) & ~u64(7)
                p = flat[a + u64(i)]
                if four:
                    b = a + width
                    d = a + width * u64(2)
                    e = a + width * u64(3)
                    q, r, s = flat[b + u64(i)], flat[d + u64(i)], flat[e + u64(i)]
                    if p | q | r | s:
                        for j in range(first, width):
                            both = popcount(p & flat[a + j]) + popcount(q & flat[b + j])
                            both += popcount(r & flat[d + j]) + popcount(s & flat[e + j])
                            plane[row + j] += i32(i32(both) * weight)
                elif p:
                    for j in range(first, width):
                        plane[row + j] += i32(i32(popcount(p & flat[a + j])) * weight)
            w += 4 if four else 1


@inner
def _two_classes(table: Array, price: Array, work: Array) -> None:
    """A leaf is worth the absolute difference of its classes."""
    plane = table[0]
    width = u64(len(price))
    passing, yes, no = work[0], work[1], work[2]
    total = plane[len(plane) - 1]
    for i in range(width):
        passing[i] = plane[u64(i) * (width + u64(1))]
        yes[i], no[i] = abs(passing[i]), abs(total - passing[i])
    for i in range(width):
        row = u64(i) * width
        own = passing[i]
        paid = price[i]
        other = i32(total - own)
        best_yes = yes[i]
        best_no = no[i]
        for j in range(u64(i) & ~u64(7), width):
            both = plane[row + j]
            only_j = i32(passing[j] - both)
            a, b = i32(abs(both)), i32(abs(i32(own - both)))
            c, d = i32(abs(only_j)), i32(abs(i32(other - only_j)))
            best_yes = max(best_yes, i32(a + b - price[j]))
            best_no = max(best_no, i32(c + d - price[j]))
            yes[j] = max(yes[j], i32(a + c - paid))
            no[j] = max(no[j], i32(b + d - paid))
        yes[i], no[i] = best_yes, best_no


@inner
def _many_classes(table: Array, price: Array, work: Array) -> None:
    """A leaf is worth its commonest class."""
    width = u64(len(price))
    classes = len(table)
    yes, no, a, b, c, d = work[1], work[2], work[3], work[4], work[5], work[6]
    for i in range(width):
        yes[i] = no[i] = 0
    for k in range(classes):
        for i in range(width):
            work[7 + k, i] = own = table[k, u64(i) * (width + u64(1))]
            yes[i], no[i] = max(yes[i], own), max(no[i], table[k, table.shape[1] - 1] - own)
    for i in range(width):
        row = u64(i) * width
        first = u64(i) & ~u64(7)
        paid = price[i]
        for j in range(first, width):
            a[j] = b[j] = c[j] = d[j] = 0
        for k in range(classes):
            plane = table[k]
            passing = work[7 + k]
            own, total = passing[i], passing[len(price) - 1]
            other = i32(total - own)
            if own:
                for j in range(first, width):
                    a[j] = max(a[j], plane[row + j])
                    b[j] = max(b[j], i32(own - plane[row + j]))
            if other:
                for j in range(first, width):
                    only_j = i32(passing[j] - plane[row + j])
                    c[j], d[j] = max(c[j], only_j), max(d[j], i32(other - only_j))
        best_yes, best_no = yes[i], no[i]
        for j in range(first, width):
            best_yes = max(best_yes, i32(a[j] + b[j] - price[j]))
            best_no = max(best_no, i32(c[j] + d[j] - price[j]))
        for j in range(first, width):
            yes[j] = max(yes[j], i32(a[j] + c[j] - paid))
            no[j] = max(no[j], i32(b[j] + d[j] - paid))
        yes[i], no[i] = best_yes, best_no


@inner
def _depth_two(
    table: Array, full: int, price: Array, extra: int, work: Array, many: int | None
) -> tuple[int, int]:
    """The least cost and its first split, or -1 for a leaf. ``full`` is rows times ``scale``."""
    best = 0
    root = -1
    cheapest = NEVER
    for k in range(len(table)):
        best = max(best, abs(table[k, table.shape[1] - 1]))
    for f in range(len(price)):
        cheapest = min(cheapest, price[f])
    if full - best <= cheapest + extra:
        return full - best, root
    if many is None:
        _two_classes(table, price, work)
    else:
        _many_classes(table, price, work)
    for f in range(len(price)):
        worth = work[1, f] + work[2, f] - price[f] - extra
        if worth > best:
            best, root = worth, f
    return full - best, root


@inner
def _floored_depth_two(
    table: Array, full: int, price: Array, extra: int, least: int
) -> tuple[int, int]:
    """The same where a leaf needs ``least`` rows. The last plane counts those."""
    width = len(price)
    last = len(price) - 1
    passing = np.empty((len(table), width), np.int64)
    work = np.zeros((6, width), np.int64)
    yes, no, a, b, c, d = work[0], work[1], work[2], work[3], work[4], work[5]
    for k in range(len(table)):
        for i in range(width):
            passing[k, i] = table[k, i * (width + 1)]
    for k in range(len(table) - 1):
        for i in range(width):
            yes[i] = max(yes[i], abs(passing[k, i]))
            no[i] = max(no[i], abs(passing[k, last] - passing[k, i]))
    sizes = passing[-1]
    rows = passing[-1, last]
    best = yes[last]
    root = -1
    for i in range(width):
        if min(sizes[i], rows - sizes[i]) < least:
            continue
        for j in range(i, width):
            a[j] = b[j] = c[j] = d[j] = 0
        for k in range(len(table) - 1):
            own = passing[k, i]
            other = passing[k, last] - passing[k, i]
            for j in range(i, width):
                both = table[k, i * width + j]
                a[j], b[j] = max(a[j], abs(both)), max(b[j], abs(own - both))
                c[j] = max(c[j], abs(passing[k, j] - both))
                d[j] = max(d[j], abs(other - passing[k, j] + both))
        for j in range(i, width):
            both = table[-1, i * width + j]
            p = a[j] if both >= least else -4 * NEVER
            q = b[j] if sizes[i] - both >= least else -4 * NEVER
            r = c[j] if sizes[j] - both >= least else -4 * NEVER
            s = d[j] if rows - sizes[i] - sizes[j] + both >= least else -4 * NEVER
            yes[i], no[i] = max(yes[i], p + q - price[j]), max(no[i], r + s - price[j])
            yes[j], no[j] = max(yes[j], p + r - price[i]), max(no[j], q + s - price[i])
        if yes[i] + no[i] - price[i] - extra > best:
            best = yes[i] + no[i] - price[i] - extra
            root = i
    return full - best, root


@inner
def _coded_depth_two(table: Array, price: Array, extra: int, logs: Array) -> tuple[int, int]:
    """The same where each leaf pays for the code of its labels."""
    width = u64(len(price))
    classes = len(table)
    last = len(price) - 1
    by_size, by_count = logs[0], logs[1]
    passing = np.empty((classes, len(price)), np.int32)
    work = np.zeros((8, len(price)), np.int64)
    size, yes, no, both = work[0], work[1], work[2], work[3]
    a, b, c, d = work[4], work[5], work[6], work[7]
    for k in range(classes):
        for i in range(width):
            passing[k, i] = own = table[k, u64(i) * (width + u64(1))]
            size[i] += own
            yes[i] -= by_count[own]
            no[i] -= by_count[table[k, table.shape[1] - 1] - own]
    rows = size[last]
    cheapest = price[0]
    for i in range(width):
        yes[i] += by_size[size[i]]
        no[i] += by_size[rows - size[i]]
        cheapest = min(cheapest, price[i])
    best = yes[last]
    root = -1
    if best <= cheapest + extra:
        return best, root

    for i in range(len(price)):
        if size[i] == 0 or size[i] == rows:
            continue
        row = u64(i) * width
        first = u64(i) + u64(1)
        paid = price[i]
        for j in range(first, width):
            a[j] = b[j] = c[j] = d[j] = both[j] = 0
        for k in range(classes):
            plane, passes = table[k], passing[k]
            own = passes[i]
            other = passes[last] - passes[i]
            if own:
                for j in range(first, width):
                    count = plane[row + j]
                    both[j] += count
                    a[j] += by_count[u64(count)]
                    b[j] += by_count[u64(own - count)]
            if other:
                for j in range(first, width):
                    count = passes[j] - plane[row + j]
                    c[j] += by_count[u64(count)]
                    d[j] += by_count[u64(other - count)]
        own = size[i]
        other = rows - size[i]
        best_yes = yes[i]
        best_no = no[i]
        for j in range(first, width):
            only_j = size[j] - both[j]
            p = by_size[u64(both[j])] - a[j]
            q = by_size[u64(own - both[j])] - b[j]
            r = by_size[u64(only_j)] - c[j]
            s = by_size[u64(other - only_j)] - d[j]
            best_yes, best_no = min(best_yes, p + q + price[j]), min(best_no, r + s + price[j])
            yes[j], no[j] = min(yes[j], p + r + paid), min(no[j], q + s + paid)
        if best_yes + best_no + paid + extra < best:
            best = best_yes + best_no + paid + extra
            root = i
    return best, root


@inner
def _best_two(
    table: Array,
    full: int,
    price: Array,
    extra: int,
    work: Array,
    logs: Array | None,
    least: int | None,
    many: int | None,
) -> tuple[int, int]:
    if least is not None:
        return _floored_depth_two(table, full, price, extra, least)
    if logs is not None:
        return _coded_depth_two(table, price, extra, logs)
    return _depth_two(table, full, price, extra, work, many)


@inner
def _subtract(out: Array, whole: Array, part: Array, times: Any) -> None:
    for k in range(len(out)):
        for j in range(out.shape[1]):
            out[k, j] = whole[k, j] - i32(part[k, j] * i32(times))


class Task(NamedTuple):
    """What ``search`` looks for: a tree below ``ceiling``, whose first split is in a range.

    ``extra`` is the added price of a split above the last level, and ``row_cost`` the most that one
    row of weight 1 can cost. Where leaves need several rows, more rows may allow a better tree, so
    nothing ``prunes`` by a similar split.
    """

    depth: int
    ceiling: int
    first: int
    last: int
    scale: int
    extra: int
    row_cost: int
    prunes: bool


class Classes(NamedTuple):
    """Where each class's words start, its weight, and what its rows add to each plane."""

    starts: Array
    weights: Array
    tally: Array


class Room(NamedTuple):
    """The arrays that a search works in. Making them in a kernel would take seconds to compile."""

    whole: Array
    yes: Array
    no: Array
    work: Array
    packed: Array
    packed_starts: Array
    counted: Array
    bounded: Array
    mask: Array

    @classmethod
    def of(cls, bits: Array, tally: Array) -> "Room":
        (words, width), (planes, classes) = bits.shape, tally.shape
        whole, yes, no = np.zeros((3, planes, width * width), np.int32)
        packed = np.empty((words + 1, width), np.uint64), np.empty(classes + 1, np.int64)
        counted, bounded, mask = np.zeros((3, words), np.uint64)
        work = np.empty((7 + classes, width), np.int32)
        return cls(whole, yes, no, work, *packed, counted, bounded, mask)


@kernel
def search(
    bits: Array,
    by_class: Classes,
    room: Room,
    price: Array,
    task: Task,
    known: Array,
    stop: Array,
    logs: Array | None,
    least: int | None,
    many: int | None,
) -> tuple[int, int]:
    """The least cost below a ceiling of a tree of depth 2 or 3, and its first split.

    Without such a tree the split is -1. ``known`` holds the costs of each split's two subtrees
    where they are known, and gains those that are found.
    """
    depth, scale, extra, best = task.depth, task.scale, task.extra, task.ceiling
    words, width = bits.shape
    starts, weights, tally = by_class
    classes = len(weights)
    worth = task.row_cost
    whole, yes, no, work, packed, packed_starts, counted, bounded, mask = room
    rows = total = 0
    for c in range(classes):
        for w in range(starts[c], starts[c + 1]):
            rows += popcount(bits[w, width - 1])
            total += popcount(bits[w, width - 1]) * weights[c]
    _add_rows(whole, bits, starts, tally, np.int64(1))
    if depth == 2:
        return _best_two(whole, total * scale, price, extra, work, logs, least, many)

    root, least_yes, least_no = -1, 0, 0
    for f in range(task.first, task.last):
        if stop[0] or best == 0:
            break
        size = heft = gained = lost = changed = 0
        for c in range(classes):
            for w in range(starts[c], starts[c + 1]):
                x = bits[w, f]
                weight = weights[c]
                size = size + popcount(x)
                heft = heft + popcount(x) * weight
                gained += popcount(x & ~bounded[w]) * weight
                lost += popcount(bounded[w] & ~x) * weight
                changed += popcount(x ^ counted[w])
        # Taking a row from a subtree saves it at most ``worth``, and adding one saves nothing.
        cost_yes = max(known[f, 0], least_yes - lost * worth, 0)
        cost_no = max(known[f, 1], least_no - gained * worth, 0)
        room = best - price[f] - extra
        if cost_yes + cost_no >= room:
            continue

        if known[f, 0] == UNKNOWN or known[f, 1] == UNKNOWN:
            # Count the fewest rows: the change since the last table, or either side afresh.
            if min(size, rows - size) < changed:
                from_whole = rows - size < size
                _subtract(yes, whole, whole, np.int64(not from_whole))
                for w in range(words):
                    counted[w] = bits[w, width - 1] if from_whole else u64(0)
            for sign in (1, -1):
                for w in range(words):
                    mask[w] = bits[w, f] & ~counted[w] if sign == 1 else counted[w] & ~bits[w, f]
                _pack(bits, starts, mask, packed, packed_starts)
                _add_rows(yes, packed, packed_starts, tally, sign)
            for w in range(words):
                counted[w] = bits[w, f]
            if known[f, 0] == UNKNOWN:
                full = heft * scale
                known[f, 0] = cost_yes = _best_two(
                    yes, full, price, extra, work, logs, least, many
                )[0]
            if known[f, 1] == UNKNOWN and cost_yes + cost_no < room:
                _subtract(no, whole, yes, np.int64(1))
                full = (total - heft) * scale
                known[f, 1] = cost_no = _best_two(no, full, price, extra, work, logs, least, many)[
                    0
                ]
        if cost_yes + cost_no < room:
            best = cost_yes + cost_no + price[f] + extra
            root = f
        least_yes = cost_yes * task.prunes
        least_no = cost_no * task.prunes
        for w in range(words):
            bounded[w] = bits[w, f]
    return best, root
