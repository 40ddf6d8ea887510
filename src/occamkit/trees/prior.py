"""What is settled without looking at the certifying rows: which they are, and the code."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby

import numpy as np

from occamkit.errors import OccamError
from occamkit.numerics.arrays import Bools, Floats, Ints, floats
from occamkit.spelling import option
from occamkit.tables.features.column import Column
from occamkit.trees.data import Data
from occamkit.trees.options import TreeOptions
from occamkit.trees.sampling.partition import sum_cost
from occamkit.trees.search.bitrows import BitRows
from occamkit.trees.search.exact import nanoseconds
from occamkit.trees.splits import Split, offer, split_bits
from occamkit.trees.tree import Tree, classify, code_bits, leaves
from occamkit.trees.weights import class_weights

MOST_ROWS = 2**25
_TEACHING_ROWS = 20_000
# Thresholds per column, and the nanoseconds of search that each number of them may cost.
_LADDER = ((32, 3e8), (24, 3e8), (16, 6e8), (12, 1e9), (8, 3e9), (6, 6e9), (4, math.inf))
_LONGEST_NANOSECONDS = 6e10
_MOST_TABLE_ENTRIES = 5e7
_VOTE_NANOSECONDS = 2e9


@dataclass(frozen=True)
class TreePrior:
    """The splits on offer with their bits, the reserved rows that chose them, and the rest.

    A mistake on a row counts as its class's entry in ``weights``.
    """

    data: Data
    options: TreeOptions
    reserved: Ints
    certifying: Ints
    splits: Sequence[Split]
    split_bits: Floats
    weights: Ints

    @cached_property
    def _columns(self) -> dict[str, Column]:
        return {column.name: column for column in self.data.columns}

    @property
    def fitting(self) -> Ints:
        """The rows that a finished tree may have learned from."""
        return self.reserved if self.options.way == "holdout" else np.arange(len(self.data.labels))

    def counts(self, rows: Ints) -> Ints:
        return np.bincount(self.data.labels[rows], minlength=len(self.data.classes))

    def passes(self, split: int, rows: Ints | slice) -> Bools:
        return self.splits[split].passes(self._columns[self.splits[split].column], rows)

    def bits(self, tree: Tree) -> float:
        return code_bits(tree, self.split_bits, len(self.data.classes), self.options.depth)

    def wrong(self, tree: Tree) -> Bools:
        return np.asarray(classify(tree, len(self.data.labels), self.passes) != self.data.labels)

    def cost(self, tree: Tree, rows: Ints | slice) -> int:
        """Its weighted mistakes."""
        return int(self.weights[self.data.labels[rows][self.wrong(tree)[rows]]].sum())

    def size(self, rows: Ints) -> tuple[int, float]:
        """The weight of some rows, and how much of it is about as telling as one ordinary row."""
        counts = self.counts(rows)
        total = int(counts @ self.weights)
        unit = float(counts @ floats(self.weights) ** 2) / max(total, 1) or 1.0
        if self.data.groups is not None:
            unit *= len(self.data.groups) / (int(self.data.groups.max()) + 1)
        return total, unit

    def allows(self, tree: Tree) -> bool:
        """Whether each leaf has enough of all the rows."""
        least, rows = self.options.min_leaf, np.arange(len(self.data.labels))
        if least == 1 or isinstance(tree, int):
            return True
        return all(len(reached) >= least for _, reached, _ in leaves(tree, rows, self.passes))

    def tests(self, rows: Ints) -> Iterator[Bools]:
        # Gathering each column once is much quicker than doing so for each of its splits.
        for name, splits in groupby(self.splits, lambda split: split.column):
            column = replace(self._columns[name], values=self._columns[name].values[rows])
            yield from (split.passes(column, slice(None)) for split in splits)

    def bit_rows(self, rows: Ints, least: int) -> BitRows:
        labels = self.data.labels[rows]
        return BitRows.of(self.tests(rows), labels, self.weights, self.split_bits, least)

    def least_among(self, rows: Ints) -> int:
        """The rows that a leaf needs among these, so that it seldom has too few in all."""
        least, share = self.options.min_leaf, len(rows) / len(self.data.labels)
        enough = math.ceil(least * share + 1.5 * math.sqrt(least * share * (1 - share)))
        return least if self.options.way == "holdout" else min(least, max(enough, 1))


def lasting_stream(seed: int | Sequence[int]) -> np.random.RandomState:
    """Random numbers that ``verify`` can draw again under any later NumPy.

    NumPy promises that for PCG64's raw stream and ``RandomState``'s methods, but not for
    ``Generator``'s methods, nor that ``default_rng`` will stay with PCG64.
    """
    return np.random.RandomState(np.random.PCG64(seed))


def make_prior(data: Data, options: TreeOptions, patient: bool) -> TreePrior:
    """Reserve some rows, and let them choose the splits on offer.

    ``patient`` says that a time limit will end a search that is too long to finish.
    """
    rows, classes = len(data.labels), len(data.classes)
    if rows > MOST_ROWS:
        raise OccamError(f"A tree is fitted on at most {MOST_ROWS:,} rows, but there are {rows:,}.")
    reserved, certifying = _parted(data, options)
    teaching, weights = reserved[:_TEACHING_ROWS], class_weights(data, options, reserved)

    def useful(most: int) -> int:
        """About how many splits would part the rows, from the reserved ones alone."""
        return sum(
            min(count, most)
            if kind != "text"
            else min(count, 2 * most + 4) + min(max(count - 2, 0), most)
            for kind, count in variety
        )

    variety = [(c.type, len(np.unique(c.values[teaching])) - 1) for c in data.columns]
    depth = options.depth if options.exact else 2
    if options.vote:
        most = _vote_thresholds(options, useful, len(reserved), classes)
    else:
        most = options.thresholds or next(
            most
            for most, budget in _LADDER
            if nanoseconds(useful(most), rows, classes, depth) <= budget
        )
        if options.exact and depth > 1:
            _check_size(useful(most), rows, classes, options, patient)
    columns = data.columns
    if options.vote:
        # Whether a column was left out as constant depends on all rows. A search ignores splits
        # that part no rows, but a sum counts them, so the reserved rows must decide.
        columns = [column for column in columns if len(np.unique(column.values[reserved])) > 1]
    labels = data.labels[teaching]
    by_column = [offer(each, teaching, labels, weights, most, not data.legacy) for each in columns]
    if options.way == "code":  # There the weights only pick, and so may follow all rows.
        weights = class_weights(data, options, np.arange(rows))
    return TreePrior(
        data,
        replace(options, thresholds=most),
        np.sort(reserved),
        np.sort(certifying),
        [each.split for offers in by_column for each in offers],
        split_bits(by_column, data.offered),
        weights,
    )


def _parted(data: Data, options: TreeOptions) -> tuple[Ints, Ints]:
    """The reserved rows and the others, drawn at random, in whole groups.

    Files are often sorted by class. One seed would then give every such file the same draw, good or
    bad, so the table itself is part of the seed.
    """
    stream = lasting_stream(options.seed if data.legacy else [options.seed, *data.salt()])
    if data.groups is None:
        order, count = stream.permutation(len(data.labels)), options.reserved(len(data.labels))
    else:
        turn = stream.permutation(int(data.groups.max()) + 1)
        order = np.argsort(turn[data.groups], kind="stable")
        count = int((turn[data.groups] < options.reserved(len(turn))).sum())
    return order[:count], order[count:]


def _vote_thresholds(
    options: TreeOptions, useful: Callable[[int], int], rows: int, classes: int
) -> int:
    """A sum cannot prune, so it affords fewer thresholds than a search."""

    def cost(most: int) -> tuple[float, float]:
        return sum_cost(useful(most), rows, classes, options.depth)

    quick = (most for most, _ in _LADDER if cost(most)[0] <= _VOTE_NANOSECONDS)
    most = options.thresholds or next(quick, 3)
    time, entries = cost(most)
    if time > _LONGEST_NANOSECONDS or entries > _MOST_TABLE_ENTRIES:
        raise OccamError(
            f"A vote of depth {options.depth} over about {useful(most):,} splits and {rows:,} rows "
            "is too large. Lower the depth or the thresholds, use fewer rows, or fit one tree."
        )
    return most


def _check_size(splits: int, rows: int, classes: int, options: TreeOptions, patient: bool) -> None:
    depth, planes = options.depth, 1 if classes == 2 and not options.leaf_noise else classes
    slow = nanoseconds(splits, rows, classes, depth) > _LONGEST_NANOSECONDS and not patient
    limit = f", or give a {option('time_limit')}" if slow else ""
    if slow or splits**2 * planes > _MOST_TABLE_ENTRIES:
        raise OccamError(
            f"An exact search of depth {depth} over about {splits:,} splits is too large. Pass "
            f"{option('look_ahead', True)} for a good tree that is not proved the best; its "
            f"certificate holds all the same. Or lower the depth{limit}."
        )
