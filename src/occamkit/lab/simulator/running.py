"""Running sums of numbers that are held as logarithms."""

import math

import numpy as np

from occamkit.numerics.arrays import Floats, floats

_BLOCK = 32
_TINY = 1e-280  # A number above this still has all its digits.


def running_log_sum(logs: Floats) -> Floats:
    """``np.logaddexp.accumulate`` along the last axis, in half the time.

    Neighbours are summed in blocks, as plain numbers relative to the total at the block's end. A
    block whose start would be lost in that way is summed as logarithms after all.
    """
    *shape, length = logs.shape
    if length < _BLOCK // 4:  # Too short to gain anything.
        return floats(np.logaddexp.accumulate(logs, axis=-1))
    size = min(length, _BLOCK)
    count = math.ceil(length / size)
    padded = np.full((*shape, count * size), -np.inf)
    padded[..., :length] = logs
    blocks = padded.reshape(*shape, count, size)
    top = blocks.max(axis=-1, keepdims=True)
    with np.errstate(divide="ignore", invalid="ignore"):  # Infinite blocks are among the lost.
        sums = np.exp(blocks - top).cumsum(axis=-1)
        totals = np.where(np.isfinite(top), top + np.log(sums[..., -1:]), top)
        after = np.logaddexp.accumulate(totals, axis=-2)
        before = np.roll(after, 1, axis=-2)
        before[..., 0, :] = -np.inf
        sums *= np.exp(top - after)
        sums += np.exp(before - after)
        lost = ~(sums[..., 0] > _TINY)
        running = np.log(sums, out=sums)
        running += after
    running[lost] = np.logaddexp.accumulate(np.hstack([before[lost], blocks[lost]]), axis=1)[:, 1:]
    return floats(running.reshape(padded.shape)[..., :length])
