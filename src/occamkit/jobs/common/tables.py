"""From a table as it was read to one that can certify: its design, its scope and its basis."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from occamkit.errors import OccamError, Refusal, TableError, quoted
from occamkit.evidence.basis import Basis, Compared, Subject
from occamkit.evidence.claims import Scope
from occamkit.evidence.design import Design, Partition
from occamkit.evidence.few_labels import Judged
from occamkit.evidence.measures import MEASURES, Measure
from occamkit.evidence.prevalence import check_two_classes
from occamkit.evidence.sample import Sample
from occamkit.evidence.table import Table
from occamkit.jobs.common.classes import class_named, classes_in, positive_class
from occamkit.reading.dependence import cannot_combine
from occamkit.reading.grid import distinct
from occamkit.reading.losses.outcomes import TableInfo
from occamkit.reading.signs.splits import FOLDS
from occamkit.spelling import option

MOST_COUNTS = 10**7  # Of slices, times classes, times candidates.


@dataclass(frozen=True)
class JobTable:
    """The ``info`` that reading gave, beside the ``table`` that limits are worked out from.

    ``measures`` are those about classes that the job will ask for, and ``positive`` is the class
    that they may be about.
    """

    info: TableInfo
    table: Table
    measures: Sequence[Measure] = ()
    positive: str | None = None

    @classmethod
    def of(
        cls,
        info: TableInfo,
        rows: Sample,
        measures: Sequence[Measure] = (),
        *,
        positive: str | None = None,
        prevalence: float | None = None,
        planned: int | None = None,
    ) -> "JobTable":
        """The positive class is found here, unless an earlier table has settled it."""
        measures = [each for each in measures if each.by_class]
        positive = positive or _positive(info, measures, prevalence)
        for measure in measures:
            classes_in(info, measure)
        design = _design(info, prevalence, planned)
        if any(each.each_class for each in measures):
            check_size(info, design, info.classes * len(info.names), "candidates")
        table = Table(
            rows,
            design,
            info.answer_source,
            _number(positive, info),
            info.right_or_wrong,
        )
        return cls(info, table, measures, positive)

    def with_rows(self, rows: Sample) -> "JobTable":
        """With only some of its units, each of which is now a row."""
        design = replace(self.table.design, rows=len(rows), groups=None)
        return replace(self, table=replace(self.table, rows=rows, design=design))

    @cached_property
    def slice_names(self) -> list[str]:
        slices = self.table.design.slices
        return [] if slices is None or slices.names is None else slices.names.to_list()

    def scope(self, measure: Measure) -> Scope:
        info, design = self.info, self.table.design
        return Scope(
            measure,
            self.positive,
            info.options.units,
            info.unit,
            len(self.slice_names),
            design.folds,
            info.runs,
            design.prevalence,
            by_people=isinstance(design.labels, Judged),
        )

    def basis(self, subject: Subject, fresh: bool = False) -> Basis:
        info, design = self.info, self.table.design
        classes = None
        if info.answer_source and any(each.needs_all_classes for each in self.measures):
            classes = len(info.answer_source.classes)
        return Basis(
            subject,
            info.unit,
            fresh,
            skipped=bool(info.skipped.rows),
            skipped_labels=tuple(info.skipped.words),
            planned=design.planned,
            sliced=design.slices is not None and not design.folds,
            whole_marks=_rests_on_whole_marks(self.table) and not isinstance(subject, Compared),
            classes=classes,
            reading=info.assumes,
        )


def _rests_on_whole_marks(table: Table) -> bool:
    """A mean over slices has a bound of its own for marks of 0 or 1, which the sample chooses."""
    is_sliced = table.design.slices is not None and len(table.design.slices) > 1
    return is_sliced and not table.design.folds and table.units.binary and not table.right_or_wrong


def check_size(info: TableInfo, design: Design, counts_in_slice: int, choices: str) -> None:
    if counts_in_slice * (1 if design.slices is None else len(design.slices)) > MOST_COUNTS:
        raise TableError(
            f"{info.source}: its slices, times its classes, times its {choices}, are more than "
            f"{MOST_COUNTS:,}. Measure fewer at a time."
        )


def _positive(info: TableInfo, measures: Sequence[Measure], prevalence: float | None) -> str | None:
    if of_one := [each for each in measures if each.of_one_class]:
        return positive_class(info, of_one[0])
    if prevalence is not None:
        return positive_class(info, MEASURES["recall"])
    return info.answers.classes[1] if info.answers and info.cells == "scores" else None


def _number(positive: str | None, info: TableInfo) -> int:
    if positive is None or info.answer_source is None:
        return 0
    if positive in info.answer_source.classes:
        return info.answer_source.classes.index(positive)
    return class_named(positive, info, info.answer_source)


def _design(info: TableInfo, prevalence: float | None, planned: int | None) -> Design:
    if prevalence is not None:
        check_two_classes(len(classes_in(info, MEASURES["recall"]).classes))
        if info.groups is not None or info.options.by not in (None, info.folds):
            raise cannot_combine(
                info.dependence,
                f"{option('prevalence')} is a share of independent rows, so it does not go with "
                "groups or slices.",
            )
    groups = slices = None
    if info.groups is not None:
        place, names = distinct(info.groups)
        groups = Partition(place.astype(np.intp), names)
    if info.slices is not None:
        names = info.slices.unique().sort()
        place = info.slices.cast(pl.Enum(names)).to_physical().to_numpy()
        slices = Partition(place.astype(np.intp), names)
    design = Design(
        info.rows, groups, slices, info.folds is not None, prevalence, planned, info.few_labels
    )
    if info.groups is not None and groups and slices and design.units_by_slice:
        crossing = design.units_by_slice.place[groups.place] != slices.place
        if crossing.any():
            raise _crossing(info, info.groups[int(crossing.argmax())])
    return design


def _crossing(info: TableInfo, group: str) -> OccamError:
    where = f"{info.source}: the group {quoted(group)} is in several"
    if info.folds is not None:
        return Refusal(
            FOLDS,
            f"{where} folds, so each fold's model learned from the groups that would certify it. "
            "Make the folds of whole groups, as scikit-learn's GroupKFold does.",
        )
    return cannot_combine(
        info.dependence,
        f"{where} slices, which are then not independent. Leave out {option('by')}, or rename the "
        "groups if each slice numbers its own.",
    )
