"""The rows that a tree learns from."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from occamkit.errors import OccamError, listed, quoted
from occamkit.notes import Note
from occamkit.numerics.arrays import Ints
from occamkit.tables.features.column import Column, Label
from occamkit.tables.losses.cells import class_numbers
from occamkit.tables.options import ReadOptions
from occamkit.tables.unlabelled import Skipped


@dataclass(frozen=True)
class Data:
    """The columns and labels that a tree learns from, and how they were read.

    ``offered`` counts the columns before any was left out, since the code must pay for all.
    ``left_out`` holds a digest of each that was. ``inputs`` are all that an estimator was given.
    ``groups`` numbers each row's group. ``legacy`` data is treated as it was for format 1.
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
    legacy: bool = False

    def digest(self) -> str:
        header = [[c.name, c.type, list(c.levels)] for c in self.columns], list(self.classes)
        return self._hashed(json.dumps(header).encode()).hex()

    def salt(self) -> list[int]:
        """Numbers that differ for each sample, whatever its columns are called."""
        return list(self._hashed(b"")[:16])

    def _hashed(self, header: bytes) -> bytes:
        digest = hashlib.sha256(header)
        groups = () if self.groups is None else (self.groups,)
        for values in (self.labels, *(column.values for column in self.columns), *groups):
            digest.update(np.where(np.isnan(values), np.nan, values + 0.0).astype("<f8").data)
        return digest.digest()

    def class_named(self, name: str, what: str) -> int:
        spelled = [str(each) for each in self.classes]
        if name in spelled:
            return spelled.index(name)
        reading = ReadOptions(exact_labels=self.exact_labels)
        if (
            not 0
            <= (at := int(class_numbers(pl.Series([name]), spelled, reading)[0]))
            < len(spelled)
        ):
            raise OccamError(
                f"{what} names {quoted(name)}, but the classes are {listed(spelled, 10)}."
            )
        return at
