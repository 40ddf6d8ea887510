"""How a table's rows came to be there. With the terms, that is all that chooses a theorem."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from occamkit.evidence.few_labels import Differing, Judged
from occamkit.numerics.arrays import Floats, Ints


@dataclass(frozen=True)
class Partition:
    """The rows in parts, such as groups or slices. ``place`` is each row's part, counted from 0."""

    place: Ints
    names: pl.Series | None = None

    def __len__(self) -> int:
        return len(self.sizes)

    @cached_property
    def sizes(self) -> Ints:
        return np.bincount(self.place)

    @cached_property
    def order(self) -> Ints:
        """The rows, part by part."""
        return np.argsort(self.place, kind="stable")

    @cached_property
    def starts(self) -> Ints:
        """Where each part begins in that order."""
        return np.asarray(self.sizes.cumsum() - self.sizes)


@dataclass(frozen=True)
class Design:
    """Independent *units* were drawn: the rows, or else their ``groups``.

    Each of the ``slices`` counts equally, and holds whole groups. Slices that are ``folds`` depend
    on each other. With a ``prevalence``, the classes' sizes were chosen, and that is the positive
    one's true share. With ``planned``, the table is looked at again and again as units are added,
    and is expected to reach that many. With few ``labels``, the units are the rows that have one.
    """

    rows: int
    groups: Partition | None = None
    slices: Partition | None = None
    folds: bool = False
    prevalence: float | None = None
    planned: int | None = None
    labels: Differing | Judged | None = None

    @property
    def unit(self) -> str:
        return "row" if self.groups is None else "group"

    @property
    def units(self) -> int:
        match self.labels:
            case Differing():
                return len(self.labels.labelled)
            case Judged():
                return len(self.labels.marked)
        return self.rows if self.groups is None else len(self.groups)

    def as_loss(self, mean: Floats) -> Floats:
        """From the mean of the units' values. A judge's blocks were squeezed to lie from 0 to 1."""
        if isinstance(self.labels, Judged):
            return np.clip(mean * (1 + 2 * self.labels.reach) - self.labels.reach, 0, 1)
        if isinstance(self.labels, Differing):  # The rows that tie count as no loss for either.
            return mean * (self.labels.count / self.rows)
        return mean

    def as_excess(self, mean: Floats) -> Floats:
        """By how much one's loss exceeds the other's, from the mean of a pair's terms."""
        width = 1 + 2 * self.labels.reach if isinstance(self.labels, Judged) else 1
        return np.clip((2 * mean - 1) * width, -1, 1)

    @cached_property
    def units_by_slice(self) -> Partition | None:
        if self.slices is None or self.groups is None:
            return self.slices
        first_rows = self.groups.order[self.groups.starts]
        return Partition(self.slices.place[first_rows], self.slices.names)

    @property
    def is_off_plan(self) -> bool:
        """Whether this is one of repeated looks, at any other size than the planned one."""
        return self.planned is not None and self.planned != self.units
