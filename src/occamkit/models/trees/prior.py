"""What is settled without looking at the certifying rows: which they are, and the code."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, groupby
from typing import Any

import numpy as np

from occamkit.errors import OccamError
from occamkit.models.data import Data
from occamkit.models.options import MOST_THRESHOLDS, FitOptions
from occamkit.models.parting import Parts, parted
from occamkit.models.splits import TEACHING_ROWS, Offer, Split, offer, split_bits
from occamkit.models.tree import Tree, classify, code_bits, leaves, splits_in
from occamkit.models.trees.cuts import (
    HAS_CUTS,
    ColumnCuts,
    between,
    cut_bits,
    finite,
    just_above,
    levels_of,
)
from occamkit.models.trees.sampling.partition import sum_cost
from occamkit.models.trees.search import every
from occamkit.models.trees.search.bitrows import BitRows
from occamkit.models.trees.search.every import SortedRows
from occamkit.models.trees.search.exact import nanoseconds
from occamkit.models.trees.search.forecast import check_forecast
from occamkit.models.weights import class_weights
from occamkit.numerics.arrays import Bools, Floats, Ints, floats
from occamkit.reading.features.column import Column
from occamkit.spelling import option

# Thresholds per column, and the nanoseconds of search that each number of them may cost.
_LADDER = ((32, 3e8), (24, 3e8), (16, 6e8), (12, 1e9), (8, 3e9), (6, 6e9), (4, math.inf))
_LONGEST_NANOSECONDS = 6e10
_LONGEST_EVERY = 1.2e11
_MOST_TABLE_ENTRIES = 5e7
_VOTE_NANOSECONDS = 2e9


@dataclass(frozen=True)
class TreePrior(Parts):
    """The splits on offer with their bits, the reserved rows that chose them, and the rest.

    A mistake on a row counts as its class's entry in ``weights``. The thresholds of the ``cuts``
    are numbered on from the listed ``splits``, column by column.
    """

    splits: Sequence[Split]
    split_bits: Floats
    weights: Ints
    cuts: Sequence[ColumnCuts] = ()

    @cached_property
    def starts(self) -> Ints:
        """The number of each column's first cut."""
        return np.cumsum([len(self.splits), *(len(each.values) for each in self.cuts)])[:-1]

    def split(self, number: int) -> Split:
        if number < len(self.splits):
            return self.splits[number]
        column = int(self.starts.searchsorted(number, "right")) - 1
        return self.cuts[column].split(number - int(self.starts[column]))

    def number_of(self, split: Split) -> int | None:
        """None for a split that is not on offer."""
        for start, cuts in zip(self.starts.tolist(), self.cuts, strict=True):
            if (place := cuts.place_of(split)) is not None:
                return int(start + place)
        return self.splits.index(split) if split in self.splits else None

    def certifying_for(self, tree: Tree) -> Ints:
        """Under the code, a cut is made from a row that the code names. That cannot certify."""
        named = []
        for number in splits_in(tree) if self.cuts and self.options.way == "code" else ():
            if (column := int(self.starts.searchsorted(number, "right")) - 1) >= 0:
                cuts = self.cuts[column]
                assert cuts.named is not None
                holds = finite(cuts.column.values) == cuts.named[number - self.starts[column]]
                if not holds[self.reserved].any():
                    named.append(int(holds.argmax()))
        return np.setdiff1d(self.certifying, named) if named else self.certifying

    def _bits_of(self, number: int) -> float:
        if number < len(self.splits):
            return float(self.split_bits[number])
        return self.cuts[int(self.starts.searchsorted(number, "right")) - 1].bits

    @cached_property
    def _columns(self) -> dict[str, Column]:
        return self.data.by_name

    @property
    def fitting(self) -> Ints:
        """The rows that a finished tree may have learned from."""
        return self.reserved if self.options.way == "holdout" else np.arange(len(self.data.labels))

    def passes(self, split: int, rows: Ints | slice) -> Bools:
        asked = self.split(split)
        return asked.passes(self._columns[asked.column], rows)

    def bits(self, tree: Tree) -> float:
        return code_bits(tree, self._bits_of, len(self.data.classes), self.options.depth)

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
        least = self.options.min_leaf
        rows = np.arange(len(self.data.labels))
        if least == 1 or isinstance(tree, int):
            return True
        return all(len(reached) >= least for _, reached, _ in leaves(tree, rows, self.passes))

    def tests(self, rows: Ints) -> Iterator[Bools]:
        # Gathering each column once is much quicker than doing so for each of its splits.
        for name, splits in groupby(self.splits, lambda split: split.column):
            column = self._columns[name]
            values = column.values[rows]
            yield from (split.passes_on(column, values) for split in splits)

    def bit_rows(self, rows: Ints, least: int) -> BitRows:
        labels = self.data.labels[rows]
        return BitRows.asking(
            lambda places: self.tests(rows[places]), labels, self.weights, self.split_bits, least
        )

    def sorted_rows(self, rows: Ints) -> tuple[SortedRows, Floats]:
        """With each feature's bits. A listed split is a feature with two keys."""
        keys: Iterator[Any] = chain(
            (~test for test in self.tests(rows)), (each.keys(rows) for each in self.cuts)
        )
        numbers = np.append(np.arange(len(self.splits)), self.starts)
        found = SortedRows.of(keys, numbers, self.data.labels[rows], self.weights)
        return found, floats([*map(self._bits_of, found.numbers.tolist())])

    def least_among(self, rows: Ints) -> int:
        """The rows that a leaf needs among these, so that it seldom has too few in all."""
        least = self.options.min_leaf
        share = len(rows) / len(self.data.labels)
        enough = math.ceil(least * share + 1.5 * math.sqrt(least * share * (1 - share)))
        return least if self.options.way == "holdout" else min(least, max(enough, 1))


def make_prior(data: Data, options: FitOptions, patient: bool) -> TreePrior:
    """Reserve some rows, and let them choose the splits on offer.

    ``patient`` says that a time limit will end a search that is too long to finish.
    """
    rows, classes = len(data.labels), len(data.classes)
    reserved, certifying = parted(data, options)
    if options.every_threshold:
        return _with_every_threshold(data, options, reserved, certifying, patient)
    teaching = reserved[:TEACHING_ROWS]
    weights = class_weights(data, options, reserved)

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
        most = int(options.thresholds or 0) or next(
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
    by_column = [offer(each, teaching, labels, weights, most, data.reader > 1) for each in columns]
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


def _with_every_threshold(
    data: Data, options: FitOptions, reserved: Ints, certifying: Ints, patient: bool
) -> TreePrior:
    """Half of a numeric column's mass is for its thresholds, and half for whether it is missing."""
    rows = len(data.labels)
    by_code = options.way == "code"
    if by_code and data.groups is not None:
        raise OccamError(
            "Under the code, a threshold names a row, and that has no proof with groups. Leave out "
            f"{option('certify', 'code')} or {option('thresholds', 'all')}."
        )
    teaching = reserved[:TEACHING_ROWS]
    weights = class_weights(data, options, reserved)
    splits, bits, cuts = [], [], []
    for column in data.columns:
        offers = [Offer(Split(column.name, "missing", None))]
        has_cuts = column.type in HAS_CUTS
        if has_cuts:
            cuts += [c for c in [_cuts_of(column, data, reserved, by_code)] if len(c.values)]
        else:
            most = MOST_THRESHOLDS if column.type == "ordered" else _LADDER[0][0]
            offers = offer(column, teaching, data.labels[teaching], weights, most, True)
        splits += [each.split for each in offers]
        bits += (split_bits([offers], data.offered) + has_cuts).tolist()
    features = [1 for split in splits if split.value is not None] + [len(c.values) for c in cuts]
    slow = every.nanoseconds(features, rows, len(weights), options.depth) > _LONGEST_EVERY
    if (slow and not patient) or len(features) * rows > _MOST_TABLE_ENTRIES:
        limit = f"Give a {option('time_limit')}, lower" if slow and not patient else "Lower"
        raise OccamError(
            f"An exact search of depth {options.depth} over every threshold of {rows:,} rows is "
            f"too large. {limit} the depth, or ask for fewer, as in {option('thresholds', 32)}."
        )
    if by_code:
        weights = class_weights(data, options, np.arange(rows))
    parts = np.sort(reserved), np.sort(certifying)
    prior = TreePrior(data, options, *parts, splits, floats(bits), weights, cuts)
    if options.depth > 2 and not patient:
        searched = prior.fitting if by_code or options.picks_by == "erm" else prior.reserved
        check_forecast(*prior.sorted_rows(searched), _LONGEST_EVERY)
    return prior


def _cuts_of(column: Column, data: Data, reserved: Ints, by_code: bool) -> ColumnCuts:
    if not by_code:
        values = between(levels_of(column.values[reserved]), column.type)
        return ColumnCuts(column, values, cut_bits(data.offered, len(values)))
    levels = levels_of(column.values)
    rows = len(data.labels)
    if column.type != "number":
        return ColumnCuts(column, levels, cut_bits(data.offered, rows), levels)
    return ColumnCuts(column, just_above(levels), cut_bits(data.offered, 2 * rows), levels)


def _vote_thresholds(
    options: FitOptions, useful: Callable[[int], int], rows: int, classes: int
) -> int:
    """A sum cannot prune, so it affords fewer thresholds than a search."""

    def cost(most: int) -> tuple[float, float]:
        return sum_cost(useful(most), rows, classes, options.depth)

    quick = (most for most, _ in _LADDER if cost(most)[0] <= _VOTE_NANOSECONDS)
    most = int(options.thresholds or next(quick, 3))
    time, entries = cost(most)
    if time > _LONGEST_NANOSECONDS or entries > _MOST_TABLE_ENTRIES:
        raise OccamError(
            f"A vote of depth {options.depth} over about {useful(most):,} splits and {rows:,} rows "
            "is too large. Lower the depth or the thresholds, use fewer rows, or fit one tree."
        )
    return most


def _check_size(splits: int, rows: int, classes: int, options: FitOptions, patient: bool) -> None:
    depth = options.depth
    planes = 1 if classes == 2 and not options.leaf_noise else classes
    slow = nanoseconds(splits, rows, classes, depth) > _LONGEST_NANOSECONDS and not patient
    too_wide = splits**2 * planes > _MOST_TABLE_ENTRIES
    limit = " to 1" if too_wide else f", or give a {option('time_limit')}"
    if slow or too_wide:
        raise OccamError(
            f"An exact search of depth {depth} over about {splits:,} splits is too large. Pass "
            f"{option('look_ahead', True)} for a good tree that is not proved the best; its "
            f"certificate holds all the same. Or lower the depth{limit}."
        )
