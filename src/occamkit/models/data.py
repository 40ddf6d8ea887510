"""The rows that a model learns from."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from hashlib import sha256

import numpy as np
from numpy.typing import ArrayLike

from occamkit.notes import Note
from occamkit.numerics.arrays import Floats, Ints, floats
from occamkit.reading.classes import class_named
from occamkit.reading.dependence import Dependence
from occamkit.reading.features.column import Column, Label, level_key
from occamkit.reading.options import ReadOptions
from occamkit.reading.signs.values import Values
from occamkit.reading.unlabelled import Skipped

READER = 4
COPIES = "(copies)"  # Stands for the column of groups, where equal rows are one group.


@dataclass(frozen=True)
class Data:
    """The columns and labels that a model learns from, and how they were read.

    ``offered`` counts the columns before any was left out, since the code must pay for all.
    ``left_out`` has each that was, with a digest of any ids. ``inputs`` are all that an estimator
    was given. ``groups`` numbers each row's group. ``times`` are the rows' own, if the latest are
    to certify. ``context`` holds the times that were left out, by which the results may drift.
    ``set_aside`` says why each column that is no feature is none. The measures are also given
    ``by`` the values of one column. ``assumes`` are clauses that follow from the reading. If the
    table shows that its classes' sizes were chosen, ``without_prevalence`` is the fault. ``reader``
    is the model format whose way of grouping, drawing and splitting applies.
    """

    columns: Sequence[Column]
    labels: Ints
    classes: Sequence[Label]
    label: str
    offered: int
    reading: str = ""
    notes: tuple[Note, ...] = ()
    inputs: tuple[str, ...] = ()
    left_out: Mapping[str, str] = field(default_factory=dict)
    left_out_as_ids: tuple[Note, ...] = ()
    exact_labels: bool = False
    skipped: Skipped = field(default_factory=Skipped)
    in_pipeline: bool = False
    groups: Ints | None = None
    group: str | None = None
    dependence: Dependence | None = None
    missing: tuple[str, ...] = ()
    times: Values | None = None
    context: Sequence[Values] = ()
    reader: int = READER
    encoding: str | None = None
    set_aside: Mapping[str, str] = field(default_factory=dict)
    by: Values | None = None
    assumes: tuple[str, ...] = ()
    without_prevalence: Note | None = None

    @property
    def by_name(self) -> dict[str, Column]:
        return {column.name: column for column in self.columns}

    def at(self, rows: Ints) -> "Data":
        """These rows, in this order. The groups keep their order, and are numbered again."""
        groups = None
        if self.groups is not None:
            groups = np.unique(self.groups[rows], return_inverse=True)[1]
        return replace(
            self,
            columns=[replace(each, values=each.values[rows]) for each in self.columns],
            labels=self.labels[rows],
            groups=groups,
            times=None if self.times is None else self.times.at(rows),
            context=[each.at(rows) for each in self.context],
            by=None if self.by is None else self.by.at(rows),
        )

    def header(self) -> bytes:
        columns = [[each.name, each.type, self._levels(each)] for each in self.columns]
        return json.dumps([columns, list(self.classes)]).encode()

    def _levels(self, column: Column) -> list[str]:
        if self.reader < 4:
            return list(column.levels)
        return [level_key(level, column.exact) for level in column.levels]

    def digest(self) -> str:
        return sha256(self.header() + self._cells).hexdigest()

    def salt(self) -> list[int]:
        """Numbers that differ for each sample, whatever its columns are called."""
        return list(self._cells[:16])

    @cached_property
    def _cells(self) -> bytes:
        return self.hashed(b"")

    def hashed(self, header: bytes) -> bytes:
        digest = sha256(header)
        groups = () if self.groups is None else (self.groups,)
        times = () if self.times is None else (self.times.moments,)
        for values in (self.labels, *(column.values for column in self.columns), *groups, *times):
            digest.update(same_bits(values).data)
        return digest.digest()

    def class_named(self, name: str, what: str) -> int:
        """The place of the class that the option ``what`` names. Only text has a spelling."""
        is_text = isinstance(self.classes[0], str)
        options = ReadOptions(exact_labels=self.exact_labels and is_text)
        return class_named(name, [str(each) for each in self.classes], options, f"{what} names")


def same_bits(values: ArrayLike) -> Floats:
    """Doubles whose bits are equal where the values are. There are two zeros, and many NaNs."""
    same = (floats(values) + 0.0).astype("<f8", copy=False)
    same[np.isnan(same)] = np.nan
    return same
