"""Tasks or other slices of a table, each of which counts equally however many rows it has."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from occamkit.errors import OccamError, Refusal, quoted
from occamkit.evidence.sample import InMemory, Sample
from occamkit.notes import Note
from occamkit.numerics.arrays import Floats, Ints, floats
from occamkit.reading.dependence import cannot_combine
from occamkit.reading.grid import distinct
from occamkit.reading.logs.tasks import lacks_slices
from occamkit.reading.losses.outcomes import TableInfo
from occamkit.reading.signs.splits import FOLDS
from occamkit.spelling import option


def evening(sizes: Ints) -> Floats:
    """The weight of a unit in each stratum, at most 1, that makes the strata count equally."""
    return floats(sizes[sizes > 0].min() / np.maximum(sizes, 1))


@dataclass(frozen=True)
class Slices:
    """A sample's units by slice. ``place`` is each unit's slice, and ``rows`` each slice's rows.

    With each unit's class in ``classes``, those count equally too, within each slice.
    """

    names: Sequence[str]
    place: Ints
    rows: Ints
    sample: InMemory
    classes: Ints | None = None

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
                raise _crossing(table, table.groups[int(crossing.argmax())])
            place = of_group
        return cls(names.to_list(), place, rows, sample.whole())

    @cached_property
    def sizes(self) -> Ints:
        """The units in each slice."""
        return np.bincount(self.place)

    @cached_property
    def balanced(self) -> InMemory:
        """The sample, weighted so that its mean is the mean over the slices."""
        strata = self.place
        if self.classes is not None:
            strata = strata * (int(self.classes.max()) + 1) + self.classes
        return self.sample.weighted(evening(np.bincount(strata))[strata])

    def each(self, columns: Ints) -> Iterator[InMemory]:
        """Each slice's own sample of some candidates."""
        some = next(self.sample.blocks(columns))
        for units in np.split(np.argsort(self.place, kind="stable"), self.sizes.cumsum()[:-1]):
            part = InMemory(
                some.losses[units], None if some.unknown is None else some.unknown[units], None
            )
            if self.classes is not None:
                part = part.weighted(evening(np.bincount(self.classes[units]))[self.classes[units]])
            yield part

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


def _crossing(table: TableInfo, group: str) -> OccamError:
    where = f"{table.source}: the group {quoted(group)} is in several"
    if table.folds is not None:
        return Refusal(
            FOLDS,
            f"{where} folds, so each fold's model learned from the groups that would certify it. "
            "Make the folds of whole groups, as scikit-learn's GroupKFold does.",
        )
    return cannot_combine(
        table.dependence,
        f"{where} slices, which are then not independent. Leave out {option('by')}, or rename the "
        "groups if each slice numbers its own.",
    )
