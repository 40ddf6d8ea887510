"""Whether equal rows recur as independent rows do not, whatever their distribution."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from occamkit.numerics.arrays import Bools, Floats, Ints
from occamkit.numerics.tails import log_binomial_cdf

SIGNED_COLUMNS = 64  # So many columns tell the rows apart well enough.
_MOST_KINDS = 2**15
_MOST_TIMES = 50
_TELLING_CHANGES = 30
_LONGEST_START = 2**13
_ROWS_AT_ONCE = 2**14
_TELLING_RUN = 60
_BY_CHANCE = 3e-5  # Two tables are compared in up to thirty ways.
_SCRAMBLE = np.uint64(0x9E3779B97F4A7C15)


def signatures(losses: Bools | Floats) -> Ints:
    """A number for each row, which is the same for rows with the same losses."""
    losses = losses[:, :: -(-losses.shape[1] // SIGNED_COLUMNS)]
    if losses.dtype == bool:
        octets = np.zeros((len(losses), 8), np.uint8)
        packed = np.packbits(np.ascontiguousarray(losses), axis=1, bitorder="little")
        octets[:, : packed.shape[1]] = packed
        return octets.view(np.int64).ravel()
    return pl.DataFrame(losses, orient="row").hash_rows().to_numpy()


def are_copies(blocks: Iterable[Ints]) -> bool:
    """From a number for each row, in blocks of any size. The memory does not grow with the rows."""
    kinds = _Kinds()
    order = _Order()
    for block in blocks:
        for start in range(0, len(block), _ROWS_AT_ONCE):
            rows = block[start : start + _ROWS_AT_ONCE].astype(np.int64)
            kinds.add(rows)
            order.add(rows)
    return kinds.have_a_spike or order.is_regular


def are_related(first: Ints, second: Ints) -> bool:
    """Whether two tables share rows, from a number for each row that is the same for equal ones.

    Rows of a few codes may well be equal. But of a kind of row that occurs just twice, independent
    tables have one each at most half of the time.
    """
    shorter, longer = (each.astype(np.int64) for each in sorted((first, second), key=len))
    is_telling = np.count_nonzero(np.diff(shorter)) >= _TELLING_RUN
    if is_telling and shorter.tobytes() in longer.tobytes():
        return True
    kinds = max(first.max(), second.max()) + 1
    in_first, in_second = (np.bincount(each, minlength=kinds) for each in (first, second))
    if np.array_equal(in_first, in_second):  # A kind's 2n rows part evenly one time in sqrt(pi n).
        return bool(np.log(np.pi * in_first[in_first > 0])[1:].sum() / 2 > -np.log(_BY_CHANCE))
    twice = in_first + in_second == 2
    together = int((twice & (in_first != 1)).sum())
    share = len(first) / (len(first) + len(second))
    by_chance = share**2 + (1 - share) ** 2
    return bool(log_binomial_cdf(together, int(twice.sum()), by_chance) < np.log(_BY_CHANCE))


class _Kinds:
    """How often each kind of row occurs. Of very many kinds, a random share is kept."""

    def __init__(self) -> None:
        self._kinds, self._counts = np.zeros(0, np.uint64), np.zeros(0)
        self._highest = np.uint64(2**64 - 1)

    def add(self, rows: Ints) -> None:
        drawn = (rows.astype(np.uint64) + np.uint64(1)) * _SCRAMBLE
        drawn = drawn[drawn <= self._highest]
        kinds, place = np.unique(np.append(self._kinds, drawn), return_inverse=True)
        counts = np.bincount(place, np.append(self._counts, np.ones(len(drawn))))
        self._kinds = kinds[:_MOST_KINDS]
        self._counts = counts[:_MOST_KINDS].astype(float)
        if len(kinds) > _MOST_KINDS:
            self._highest = self._kinds[-1]

    @property
    def have_a_spike(self) -> bool:
        """The numbers of kinds that occur once, twice and so on are those of a mixture of Poissons.

        So they have no spike, as k! times the k-th is log-convex.
        """
        rare = self._counts[self._counts <= _MOST_TIMES + 1].astype(np.intp)
        roots = np.sqrt(np.bincount(rare, minlength=_MOST_TIMES + 2))
        times = np.arange(2, _MOST_TIMES + 1)
        expected = (roots[times - 1] + 2) * (roots[times + 1] + 2) * np.sqrt(1 + 1 / times)
        return bool((np.maximum(roots[times] - 1.5, 0) ** 2 > expected).any())


class _Order:
    """Whether each row comes a fixed number of times running, or the table starts over."""

    def __init__(self) -> None:
        self._rows = self._changes = self._step = 0
        self._latest: Ints = np.zeros(0, np.int64)
        self._start = b""
        self._starts_over = False

    def add(self, rows: Ints) -> None:
        recent = np.append(self._latest, rows)
        before = len(self._latest)
        changes = np.flatnonzero(recent[1:] != recent[:-1]) + 1
        if not self._rows and len(changes) >= 2 * _TELLING_CHANGES:
            start = rows[: changes[_TELLING_CHANGES - 1] + 1][:_LONGEST_START].tobytes()
            takes_turns = 0 < rows.tobytes().find(start, rows.itemsize) < len(start)
            self._start = b"" if takes_turns else start
        if self._start:  # Not counting the start itself.
            skipped = len(self._start) if self._rows == before else 0
            self._starts_over |= recent.tobytes().find(self._start, skipped) >= 0
        places = changes[changes >= before] - before + self._rows
        self._step = int(np.gcd.reduce(places, initial=self._step))
        self._rows += len(rows)
        self._changes += len(places)
        self._latest = recent[-max(len(self._start) // recent.itemsize, 1) :]

    @property
    def is_regular(self) -> bool:
        return self._starts_over or (self._changes >= _TELLING_CHANGES and self._step > 1)
