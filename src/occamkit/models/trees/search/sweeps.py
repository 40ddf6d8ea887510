"""The compiled core of the search over every threshold. They share this file for Numba's cache.

A *feature* gives each row a key, and a split takes the rows up to some key. ``order[f]`` lists the
rows by their keys under ``f``, and ``keys[f]`` holds those keys. A split is named by its *size*:
the number of rows that it takes.

One sweep along a feature finds the best split by it on both sides of sixteen first splits at once.
Costs are those of ``Prices``, and ``weight`` is each class's times their scale.
"""

from typing import Any, NamedTuple, TypeAlias

from numpy import uint16 as u16
from numpy import uint64 as u64
from numpy.typing import NDArray

from occamkit.models.trees.search.compiling import inner, kernel
from occamkit.models.trees.search.lanes import (
    LANES,
    MOST_NARROW,
    each,
    each_like,
    greater,
    lesser,
    load,
    masked,
    minus,
    narrowed,
    plus,
    store,
    times,
    where,
    widened,
)

Array: TypeAlias = NDArray[Any]

# The fields of a span of first splits that are still open: those between two that were tried.
FEATURE, LOW, HIGH, YES_LOW, NO_LOW, YES_HIGH, NO_HIGH, SIZE = range(8)


class Scratch(NamedTuple):
    """Room for one thread's work. The first four have an entry for each of the table's rows."""

    sides: Array  # A bit for each lane.
    steps: Array  # Its class's weight, negative for the first class.
    signed: Array  # The same, times the scale.
    labels: Array
    before: Array  # By feature and size: the weight of the rows that are taken.
    checks: Array  # By feature and row: all bits set if a split after it is worth a look.
    commonest: Array  # By feature: where its commonest key starts and ends.
    spans: Array
    lanes: Array  # By class, four times over; then the best on either side.
    counts: Array
    scale: int
    swept: Array  # One entry: the steps that all sweeps have taken.


@kernel
def keep(order: Array, keys: Array, kept: Array, out_order: Array, out_keys: Array) -> None:
    """Only the rows that are ``kept``. The output has one entry to spare."""
    at = u64(0)
    for f in range(len(order)):
        rows, own = order[f], keys[f]
        for i in range(len(rows)):
            out_order[at], out_keys[at] = rows[i], own[i]
            at += u64(kept[u64(rows[i])])


@inner
def open_size(span: Array, keys: Array, before: Array, worth: int, room: int) -> int:
    """The middle one of a span's splits whose two sides may cost less than ``room``, or 0.

    A side's least cost only grows as it gains rows, and by at most ``worth`` times their weight.
    """
    low, high = span[LOW], span[HIGH]
    moved = worth * (before[high] - before[low])
    if max(span[YES_LOW] + span[NO_HIGH], span[YES_HIGH] + span[NO_LOW] - moved) >= room:
        return 0
    least = worth * before[low] + span[YES_LOW] + span[NO_LOW] - room
    most = worth * before[high] - (span[YES_HIGH] + span[NO_HIGH] - room)
    first = low + 1
    last = high - 1
    while first <= last and (worth * before[first] <= least or keys[first - 1] == keys[first]):
        first += 1
    while first <= last and (worth * before[last] >= most or keys[last - 1] == keys[last]):
        last -= 1
    if first > last:
        return 0
    up = down = (first + last) // 2
    while keys[up - 1] == keys[up] and keys[down - 1] == keys[down]:
        up += 1
        down -= 1
    return int(up if keys[up - 1] != keys[up] else down)


@kernel
def next_size(span: Array, keys: Array, before: Array, worth: int, room: int) -> int:
    return open_size(span, keys, before, worth, room)


@inner
def _survey(order: Array, keys: Array, work: Scratch, many: int | None) -> None:
    count = order.shape[1]
    for f in range(len(order)):
        rows, own, before, checks = order[f], keys[f], work.before[f], work.checks[f]
        total = start = longest = 0
        for i in range(count):
            total += abs(work.signed[u64(rows[i])])
            before[i + 1] = total
            ends = i + 1 == count or own[i] != own[i + 1]
            checks[i] = -1 if ends else 0
            if i + 1 - start > longest:
                longest = i + 1 - start
                work.commonest[f, 0] = start
                work.commonest[f, 1] = i + 1
            start = i + 1 if ends else start
        if many is not None:  # A best split never parts two lone rows of one class.
            for i in range(1, count - 2):
                lone = own[i - 1] != own[i] and own[i + 1] != own[i + 2]
                if lone and work.labels[u64(rows[i])] == work.labels[u64(rows[i + 1])]:
                    checks[i] = 0


@inner
def _extremes(rows: Array, f: int, work: Scratch, zero: Any) -> tuple[Any, Any, Any, Any]:
    """The highest and lowest difference of the classes that a split by ``f`` takes from each side.

    The sums are kept in lanes as wide as ``zero``. The sweep goes in from both ends, and so never
    visits the rows with the commonest key.
    """
    sides, steps, checks = work.sides, work.steps, work.checks[f]
    own_high = own_low = other_high = other_low = zero
    for back in range(2):
        some = both = zero
        i = (len(rows) - 1) * back
        for _ in range(len(rows) - work.commonest[f, 1] if back else work.commonest[f, 0]):
            row = u64(rows[u64(i)])
            step = each_like(zero, steps[row])
            some = plus(some, where(sides[row], step, zero))
            both = plus(both, step)
            check = each_like(zero, checks[u64(i - back)])
            own, other = masked(some, check), masked(minus(both, some), check)
            own_high, own_low = greater(own_high, own), lesser(own_low, own)
            other_high, other_low = greater(other_high, other), lesser(other_low, other)
            i += 1 - 2 * back
    scale = each(work.scale)
    return (
        times(widened(own_high), scale),
        times(widened(own_low), scale),
        times(widened(other_high), scale),
        times(widened(other_low), scale),
    )


@inner
def _sweep_two(order: Array, price: Array, work: Scratch) -> None:
    """A leaf is worth the absolute difference of its classes."""
    zero = each(0)
    own = minus(load(work.lanes, 1), load(work.lanes, 0))
    other = minus(each(work.counts[1] - work.counts[0]), own)
    best_own, best_other = greater(own, minus(zero, own)), greater(other, minus(zero, other))
    # No difference is larger than the weight of a class.
    is_narrow = max(work.counts[0], work.counts[1]) <= MOST_NARROW * work.scale
    for f in range(len(order)):
        if is_narrow:
            own_high, own_low, other_high, other_low = _extremes(order[f], f, work, narrowed(zero))
        else:
            own_high, own_low, other_high, other_low = _extremes(order[f], f, work, zero)
        worth = greater(minus(plus(own_high, own_high), own), minus(own, plus(own_low, own_low)))
        best_own = greater(best_own, minus(worth, each(price[f])))
        worth = greater(
            minus(plus(other_high, other_high), other), minus(other, plus(other_low, other_low))
        )
        best_other = greater(best_other, minus(worth, each(price[f])))
    store(work.lanes, len(work.lanes) - 2, best_own)
    store(work.lanes, len(work.lanes) - 1, best_other)


@inner
def _sweep_many(order: Array, price: Array, work: Scratch, classes: int) -> None:
    """A leaf is worth its commonest class. ``lanes`` has each side's totals, then its sums."""
    lanes = work.lanes
    zero = each(0)
    best_own = best_other = zero
    for c in range(classes):
        other = minus(each(work.counts[c]), load(lanes, c))
        store(lanes, classes + c, other)
        best_own, best_other = greater(best_own, load(lanes, c)), greater(best_other, other)
    for f in range(len(order)):
        rows = order[f]
        checks = work.checks[f]
        own_worth = zero
        other_worth = zero
        for back in range(2):
            for c in range(2 * classes, 4 * classes):
                store(lanes, c, zero)
            i = (len(rows) - 1) * back
            own_near = zero
            other_near = zero
            for _ in range(len(rows) - work.commonest[f, 1] if back else work.commonest[f, 0]):
                row = u64(rows[u64(i)])
                at = 2 * classes + work.labels[row]
                step = each(abs(work.signed[row]))
                some = plus(load(lanes, at), where(work.sides[row], step, zero))
                rest = plus(load(lanes, at + classes), where(work.sides[row], zero, step))
                store(lanes, at, some)
                store(lanes, at + classes, rest)
                own_near, other_near = greater(own_near, some), greater(other_near, rest)
                if checks[u64(i - back)]:
                    own_far = other_far = zero
                    for c in range(classes):
                        left = minus(load(lanes, c), load(lanes, 2 * classes + c))
                        own_far = greater(own_far, left)
                        left = minus(load(lanes, classes + c), load(lanes, 3 * classes + c))
                        other_far = greater(other_far, left)
                    own_worth = greater(own_worth, plus(own_near, own_far))
                    other_worth = greater(other_worth, plus(other_near, other_far))
                i += 1 - 2 * back
        best_own = greater(best_own, minus(own_worth, each(price[f])))
        best_other = greater(best_other, minus(other_worth, each(price[f])))
    store(lanes, len(lanes) - 2, best_own)
    store(lanes, len(lanes) - 1, best_other)


@inner
def _mark(rows: Array, size: int, lane: int, work: Scratch, many: int | None) -> None:
    """Give the smaller side of a split this lane's bit, and weigh its classes.

    Of two classes only the difference matters, which is put down to the second.
    """
    small = 2 * size <= len(rows)
    bit = u16(1 << lane)
    for c in range(len(work.counts)):
        work.lanes[c, lane] = 0
    difference = 0
    for i in range(0 if small else size, size if small else len(rows)):
        row = u64(rows[u64(i)])
        work.sides[row] |= bit
        if many is None:
            difference += work.signed[row]
        else:
            work.lanes[u64(work.labels[row]), lane] += abs(work.signed[row])
    work.lanes[1, lane] += difference


@kernel
def best_of_two(
    order: Array,
    keys: Array,
    price: Array,
    extra: int,
    ceiling: int,
    work: Scratch,
    stop: Array,
    many: int | None,
) -> tuple[int, int, int]:
    """The least cost below a ceiling of a tree of depth 2, and its first feature and size.

    Without such a tree the feature is -1. ``many`` is the number of classes, if above two.
    """
    count = order.shape[1]
    spans = work.spans
    worth = 2 if many is None else 1
    full = 0
    for c in range(len(work.counts)):
        work.counts[c] = 0
    for row in order[0]:
        work.counts[work.labels[row]] += abs(work.signed[row])
        full += abs(work.signed[row])
    _survey(order, keys, work, many)
    for f in range(len(order)):
        for field in range(8):
            spans[f, field] = 0
        spans[f, FEATURE], spans[f, HIGH] = f, count
    # The spans wait in a queue. Each batch is gathered at its start, in the places of those taken.
    best = ceiling
    feature = -1
    size = 0
    head = 0
    tail = len(order)
    while head < tail and not stop[0]:
        start = head
        used = 0
        for row in order[0]:
            work.sides[u64(row)] = 0
        while head < tail and used < LANES:
            span = spans[head]
            head += 1
            f = span[FEATURE]
            span[SIZE] = open_size(span, keys[f], work.before[f], worth, best - price[f] - extra)
            if span[SIZE]:
                _mark(order[f], span[SIZE], used, work, many)
                for field in range(8):
                    spans[start + used, field] = span[field]
                used += 1
        if not used:
            break
        for f in range(len(order)):
            work.swept[0] += count - (work.commonest[f, 1] - work.commonest[f, 0])
        if many is None:
            _sweep_two(order, price, work)
        else:
            _sweep_many(order, price, work, many)
        for lane in range(used):
            span = spans[start + lane]
            f = span[FEATURE]
            small = 2 * span[SIZE] <= count
            taken = work.before[f, span[SIZE]]
            yes = taken - work.lanes[-2 if small else -1, lane]
            no = full - taken - work.lanes[-1 if small else -2, lane]
            if yes + no + price[f] + extra < best:
                best = yes + no + price[f] + extra
                feature = f
                size = span[SIZE]
            lower = spans[tail]
            upper = spans[tail + 1]
            tail += 2
            for field in range(8):
                lower[field] = upper[field] = span[field]
            lower[HIGH] = span[SIZE]
            lower[YES_HIGH] = yes
            lower[NO_HIGH] = no
            upper[LOW] = span[SIZE]
            upper[YES_LOW] = yes
            upper[NO_LOW] = no
    return best, feature, size
