"""A table under any measure: what each candidate scores, and on which rows."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from occamkit.errors import listed
from occamkit.evidence.class_rows import ClassRows
from occamkit.evidence.confusion import Confusion, class_named, classes_in
from occamkit.evidence.means import spreads
from occamkit.evidence.measures import MEASURES, Measure
from occamkit.evidence.prevalence import check_two_classes, moves_with_prevalence
from occamkit.evidence.sample import Sample
from occamkit.evidence.shares import Shares
from occamkit.evidence.slices import Slices
from occamkit.notes import Note
from occamkit.numerics.arrays import Bools, Ints, column_totals, floats
from occamkit.reading.dependence import cannot_combine
from occamkit.reading.losses.outcomes import TableInfo
from occamkit.spelling import option
from occamkit.theory.betting import Spread


class Counted(NamedTuple):
    """The units that count for a measure, if they are the same for every candidate.

    ``kept`` flags their rows in a table in memory, unless all count.
    """

    sample: Sample
    slices: Slices | None
    kept: Bools | None = None

    @property
    def weighed(self) -> Sample:
        """The sample whose mean loss is the measure's."""
        return self.slices.balanced if self.slices else self.sample


@dataclass(frozen=True)
class Gauge:
    """``positive`` is the class that the measures about one class are about.

    ``prevalence`` is its true share, if the user gave that.
    """

    table: TableInfo
    sample: Sample
    slices: Slices | None
    positive: str | None
    prevalence: float | None = None
    _counted: dict[Measure, Counted | None] = field(default_factory=dict)

    @classmethod
    def of(
        cls, table: TableInfo, sample: Sample, positive: str | None, prevalence: float | None = None
    ) -> "Gauge":
        if prevalence is not None:
            check_two_classes(len(classes_in(table, MEASURES["recall"]).classes))
            if table.groups is not None or table.options.by not in (None, table.folds):
                raise cannot_combine(
                    table.dependence,
                    f"{option('prevalence')} is a share of independent rows, so it does not go "
                    "with groups or slices.",
                )
        return cls(table, sample, Slices.of(table, sample), positive, prevalence)

    def shares(self, measure: Measure, at_best: bool = False) -> Shares:
        """``at_best`` takes every missing answer for a right one."""
        if not self.table.has_gaps:
            return self._shares(measure, False)
        best = self._shares(measure, True)
        return best if at_best else replace(self._shares(measure, False), at_best=best)

    def _shares(self, measure: Measure, at_best: bool) -> Shares:
        counted = None
        if not measure.by_class or self.table.groups is not None:
            counted = self.counted(measure)
        found = (
            self._of_classes(measure, at_best) if counted is None else _of_units(counted, at_best)
        )
        return replace(found, folds=self.table.folds is not None)

    def is_pooled(self, measure: Measure) -> bool:
        """Whether all the rows are bounded together, and not fold by fold or class by class."""
        moved = self.prevalence is not None and moves_with_prevalence(measure)
        return self.table.folds is None and not moved

    def counted(self, measure: Measure) -> Counted | None:
        """None if the measure is no mean over rows, or if a class has no rows in some slice."""
        if self.prevalence is not None and moves_with_prevalence(measure):
            return None
        if not measure.by_class:
            return Counted(self.sample, self.slices)
        if measure not in self._counted:
            self._counted[measure] = self._class_rows(measure)
        return self._counted[measure]

    def uncounted(self, measure: Measure, column: int) -> Iterator[Note]:
        """A warning if some slice has no row that counts for a candidate's measure."""
        empty = ~self.shares(measure).sizes[..., column].all(axis=1)
        if self.slices is not None and empty.any():
            what = measure.noun + " of some class" * measure.each_class
            names = listed([self.slices.names[t] for t in np.flatnonzero(empty).tolist()])
            yield Note(
                "empty-slices",
                f"In {names}, no row counts for {what}. That is taken as the worst result there. "
                "Add rows, or merge the slices.",
            )

    def place_of_positive(self, measure: Measure) -> int:
        said = classes_in(self.table, measure)
        if self.positive in said.classes:
            return said.classes.index(self.positive)
        return 0 if self.positive is None else class_named(self.positive, self.table, said)

    def _of_classes(self, measure: Measure, at_best: bool = False) -> Shares:
        positive = self.place_of_positive(measure)
        return Shares.of_classes(self._confusion, measure, positive, at_best, self.prevalence)

    @cached_property
    def _confusion(self) -> Confusion:
        assert not isinstance(self.table.said, str)
        place = None if self.slices is None else self.slices.place
        return Confusion.of(self.table, self.table.said, place)

    def _class_rows(self, measure: Measure) -> Counted | None:
        table, said = self.table, classes_in(self.table, measure)
        if table.groups is not None and (self.slices or not measure.is_monotone):
            raise cannot_combine(
                table.dependence,
                f"There is no certificate for {measure.name}{' by slice' * measure.is_monotone} "
                "on groups: its proof needs the classes, or the answers, to divide the independent "
                f"units, and a group may span several. With groups, and without "
                f"{option('by')}, use accuracy, recall or specificity.",
            )
        if not (measure.is_mean and self._of_classes(measure).counts.all()):
            return None
        sizes, positive = self._confusion.rows.sum(axis=(0, 2)), self.place_of_positive(measure)
        rows = ClassRows(said, measure, positive, sizes, len(table.names), table.has_gaps)
        if table.streamed:
            return Counted(rows, None)
        (answers,) = said.blocks(np.arange(len(table.names)))
        kept, sample = rows.counted[answers.labels], rows.unweighted(answers)
        if table.groups is not None:
            return Counted(sample.grouped(table.groups.filter(kept)), None, kept)
        if self.slices is None:
            return Counted(sample if rows.binary else rows.whole(), None, kept)
        place, classes = self.slices.place[kept], answers.labels if measure.each_class else None
        slices = Slices(self.slices.names, place, np.bincount(place), sample, classes)
        return Counted(sample, slices, kept)


def _of_units(counted: Counted, at_best: bool) -> Shares:
    sample, slices, _ = counted
    graded = None if sample.binary else partial(_spreads, counted)
    if slices is None:
        lost = sample.totals
        if at_best:
            lost = np.sum([column_totals(b.at_best(slice(None))) for b in sample.blocks()], axis=0)
        return Shares(floats(lost)[None, None], np.full((1, 1, 1), len(sample)), False, graded)
    losses = slices.sample.at_best(slice(None)) if at_best else slices.sample.losses
    order, starts = np.argsort(slices.place, kind="stable"), slices.sizes.cumsum() - slices.sizes
    lost = np.add.reduceat(losses[order], starts, dtype=np.float64)
    return Shares(lost[:, None], slices.sizes[:, None, None], False, graded)


def _spreads(counted: Counted, columns: Ints, within: Ints | None) -> list[Spread]:
    if within is None or counted.slices is None:
        return spreads(counted.weighed, columns)
    losses, place = counted.slices.sample.losses, counted.slices.place
    return [Spread.of(floats(losses[place == t, j])) for j, t in zip(columns, within, strict=True)]
