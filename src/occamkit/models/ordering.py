"""One order for the rows of a table, so that the order of its file does not choose the model.

Stored models are verified by sorting their rows again, so this order must never change.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from occamkit.models.data import Data, same_bits
from occamkit.numerics.arrays import Ints
from occamkit.reading.features.column import Column, level_key

_Digests = NDArray[np.uint64]
_ODD = np.uint64(0x9E3779B97F4A7C15)


def in_one_order(data: Data) -> tuple[Data, Ints]:
    """The sorted rows, and where each of them was. Before format 4, the file's order stood."""
    if data.reader < 4:
        return data, np.arange(len(data.labels))
    data = replace(data, columns=[_with_sorted_levels(column) for column in data.columns])
    order, groups = _row_order(data)
    return replace(data, groups=groups).at(order), order


def _row_order(data: Data) -> tuple[Ints, Ints | None]:
    """By a digest of each row's cells, group by group; and the groups, numbered in that order.

    The column of ``by`` only parts rows that are otherwise equal, so it cannot change the model.
    """
    cells = [data.labels, *(column.values for column in data.columns)]
    if data.times is not None:
        cells.append(data.times.moments)
    digests = np.zeros(len(data.labels), np.uint64)
    for values in cells:
        digests = _mixed(digests, values)
    keys = [digests] if data.by is None else [_mixed(digests, data.by.place), digests]
    if data.groups is None:
        return np.lexsort(keys), None
    of_groups = np.lexsort([_sums(key, data.groups) for key in keys])
    groups = np.argsort(of_groups)[data.groups]
    return np.lexsort([*keys, groups]), groups


def _mixed(digests: _Digests, values: ArrayLike) -> _Digests:
    """Each digest, with one more cell in it. Products move bits up, and shifts bring them down."""
    mixed: _Digests = digests + same_bits(values).view("<u8") + _ODD
    for shift in 32, 29:
        mixed ^= mixed >> np.uint64(shift)
        mixed *= _ODD
    return mixed ^ (mixed >> np.uint64(32))


def _sums(digests: _Digests, groups: Ints) -> _Digests:
    sums = np.zeros(int(groups.max()) + 1, np.uint64)
    np.add.at(sums, groups, digests)
    return sums


def _with_sorted_levels(column: Column) -> Column:
    """The reader lists categories and words as it meets them."""
    reading = column.reading
    if reading.gaps or reading.spellings:
        gaps, spellings = tuple(sorted(reading.gaps)), tuple(sorted(reading.spellings))
        reading = replace(reading, gaps=gaps, spellings=spellings)
        column = replace(column, reading=reading)
    if column.type != "text":
        return column
    keys = [level_key(level, column.exact) for level in column.levels]
    order = sorted(range(len(keys)), key=keys.__getitem__)
    places = np.append(np.argsort(order), np.nan)
    levels = tuple(column.levels[n] for n in order)
    return replace(
        column,
        values=places[np.nan_to_num(column.values, nan=-1).astype(np.intp)],
        levels=levels,
        reading=replace(reading, levels=levels),
    )
