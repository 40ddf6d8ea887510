"""Tasks or other slices of a table, each of which counts equally however many rows it has."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from occamkit.certify.sample import InMemory, Sample
from occamkit.errors import TableError, quoted
from occamkit.notes import Note
from occamkit.numerics.arrays import Ints, floats
from occamkit.spelling import option
from occamkit.tables.grid import distinct
from occamkit.tables.logs.tasks import lacks_slices
from occamkit.tables.losses.outcomes import TableInfo


@dataclass(frozen=True)
class Slices:
    """A sample's units by slice. ``place`` is each unit's slice, and ``rows`` each slice's rows."""

    names: Sequence[str]
    place: Ints
    rows: Ints
    sample: InMemory

    @classmethod
    def of(cls, table: TableInfo, sample: Sample) -> "Slices | None":
        if table.slices is None:
            return None
        names = table.slices.unique().sort()
        place = table.slices.cast(pl.Enum(names)).to_physical().to_numpy().astype(np.intp)
        rows = np.bincount(place)
        if table.groups is not None:
            group, _ = distinct(table.groups)
            of_group = place[np.unique(group, return_index=True)[1]]
            if (crossing := of_group[group] != place).any():
                raise TableError(
                    f"{table.source}: the group {quoted(table.groups[int(crossing.argmax())])} is "
                    "in several slices, which are then not independent. Leave out "
                    f"{option('by')}, or rename the groups if each slice numbers its own."
                )
            place = of_group
        return cls(names.to_list(), place, rows, sample.whole())

    @cached_property
    def sizes(self) -> Ints:
        """The units in each slice."""
        return np.bincount(self.place)

    @cached_property
    def balanced(self) -> InMemory:
        """The sample, weighted so that its mean is the mean over the slices."""
        losses, unknown = self.sample.losses, self.sample.unknown
        weights = floats(self.sizes.min() / self.sizes[self.place])
        return InMemory(
            floats(losses), None if unknown is None else floats(unknown), None, weights=weights
        )

    def each(self, columns: Ints) -> Iterator[InMemory]:
        """Each slice's own sample of some candidates."""
        some = next(self.sample.blocks(columns))
        for units in np.split(np.argsort(self.place, kind="stable"), self.sizes.cumsum()[:-1]):
            yield InMemory(
                some.losses[units], None if some.unknown is None else some.unknown[units], None
            )

    def lacking(self, table: TableInfo) -> Iterator[Note]:
        """A warning if a candidate has no result in some slice."""
        if self.sample.unknown is None or not table.has_gaps:
            return
        gone = np.array(
            [
                np.equal(np.asarray(part.unknown), 1).all(axis=0)
                for part in self.each(np.arange(len(table.names)))
            ]
        )
        for j in np.flatnonzero(gone.any(axis=0))[:1].tolist():
            yield lacks_slices(
                table.names[j], [self.names[t] for t in np.flatnonzero(gone[:, j]).tolist()]
            )
