"""Array types and conversions that every layer shares."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.integer[Any]]
Bools: TypeAlias = NDArray[np.bool_]


def floats(values: ArrayLike) -> Floats:
    return np.asarray(values, dtype=np.float64)


def reuse_memory() -> None:
    """For a loop over arrays of a few MB, where page faults can otherwise take a sixth of the time.

    glibc hands freed blocks back to the system, until it has once seen a larger one freed. The
    block here is never touched, so it costs nothing, and elsewhere it does nothing.
    """
    np.empty(30 * 2**20, np.uint8)


def flat_floats(*arguments: ArrayLike) -> tuple[tuple[int, ...], list[Floats]]:
    """The arguments' common shape, and each of them broadcast to it and flattened."""
    arrays = np.broadcast_arrays(*(floats(argument) for argument in arguments))
    return arrays[0].shape, [array.ravel() for array in arrays]


def column_counts(flags: Bools) -> NDArray[np.int64]:
    """How many rows are set in each column. Adding bytes is several times faster than ``sum``."""
    counts = np.zeros(flags.shape[1], np.int64)
    for start in range(0, len(flags), 255):
        counts += flags[start : start + 255].view(np.uint8).sum(axis=0, dtype=np.uint8)
    return counts


def column_totals(losses: Bools | Floats) -> NDArray[Any]:
    """Each column's sum: integers for flags, and floats otherwise."""
    if losses.dtype == bool:
        return column_counts(losses.astype(bool, copy=False))
    return np.asarray(losses.sum(axis=0))


def runs(lengths: Ints) -> tuple[Ints, Ints]:
    """For runs laid end to end: the run that each item is in, and its place there.

    >>> [part.tolist() for part in runs(np.array([2, 0, 3]))]
    [[0, 0, 2, 2, 2], [0, 1, 0, 1, 2]]
    """
    run = np.repeat(np.arange(len(lengths)), lengths)
    return run, np.arange(len(run)) - (np.cumsum(lengths) - lengths)[run]


def in_order_of_appearance(keys: Ints) -> Ints:
    """A number for each key, from 0, which is the same for equal keys.

    >>> in_order_of_appearance(np.array([7, 3, 7, 5])).tolist()
    [0, 1, 0, 2]
    """
    _, first, kind = np.unique(keys, return_index=True, return_inverse=True)
    return np.asarray(np.argsort(np.argsort(first))[kind])
