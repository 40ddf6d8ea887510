"""The questions that a scorecard may ask, which are those that a tree may, and their answers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import sparse

from occamkit.models.splits import Split
from occamkit.numerics.arrays import Bools, Floats, Ints, floats
from occamkit.reading.features.column import Column


@dataclass(frozen=True)
class Answered:
    """Some questions' answers on some rows.

    The rows that answer all of one column's questions alike form a *bin*. A sum over the rows that
    say yes goes by way of the bins, so its cost does not grow with the questions of a column.
    """

    bins: sparse.csr_array  # A line for each bin, with its rows.
    yes: sparse.csr_array  # A line for each question, with the bins that say yes.

    @classmethod
    def of(cls, asked: Sequence[tuple[Column, Sequence[Split]]], rows: Ints) -> Self:
        bin_of = np.empty((len(asked), len(rows)), np.int32)
        questions, bins = [], []
        shape = np.zeros(2, np.intp)  # The questions and the bins so far.
        for place, (column, splits) in enumerate(asked):
            own_bin, passes = _binned(column, splits, rows)
            bin_of[place] = own_bin + shape[1]
            question, saying_yes = passes.nonzero()
            questions.append(question + shape[0])
            bins.append(saying_yes + shape[1])
            shape += passes.shape
        members = bin_of.ravel(), np.tile(np.arange(len(rows), dtype=np.int32), len(asked))
        yes = np.concatenate(questions), np.concatenate(bins)
        return cls(
            sparse.csr_array((np.ones(bin_of.size), members)),
            sparse.csr_array((np.ones(len(yes[0])), yes), shape=(int(shape[0]), int(shape[1]))),
        )

    def sums(self, values: Floats) -> Floats:
        """For each question, the sum of the ``values`` of the rows that say yes."""
        return floats(self.yes @ (self.bins @ values))

    def answers(self, question: int) -> Bools:
        passes = np.zeros(self.bins.shape[1], bool)
        for place in _line(self.yes, question).tolist():
            passes[_line(self.bins, place)] = True
        return passes


def _line(matrix: sparse.csr_array, place: int) -> Ints:
    return np.asarray(matrix.indices[matrix.indptr[place] : matrix.indptr[place + 1]])


def _binned(column: Column, splits: Sequence[Split], rows: Ints) -> tuple[Ints, Bools]:
    """Each row's bin, and each split's answer in each bin."""
    distinct, value_of = np.unique(column.values[rows], return_inverse=True)
    each_once = replace(column, values=distinct)
    passes = np.array([split.passes(each_once, slice(None)) for split in splits])
    starts_a_bin = np.append(True, (passes[:, 1:] != passes[:, :-1]).any(axis=0))
    return (starts_a_bin.cumsum() - 1)[value_of], passes[:, starts_a_bin]
