"""The job itself: check the rows, fit and certify a model, and check its results."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field, replace
from numbers import Real

import numpy as np
import polars as pl

from occamkit.errors import OccamError, check_jobs
from occamkit.evidence.prevalence import check_two_classes, equal_classes
from occamkit.models.data import Data
from occamkit.models.kinds import kind_of
from occamkit.models.model import Model
from occamkit.models.options import FitOptions
from occamkit.models.ordering import in_one_order
from occamkit.models.parting import parted
from occamkit.models.signs import in_mistakes
from occamkit.models.trees.search.parallel import Stop, effort
from occamkit.notes import Note, cleared
from occamkit.reading.dependence import cannot_combine
from occamkit.reading.signs.inputs import known_in_advance, row_numbers
from occamkit.spelling import either, option
from occamkit.workers import Cluster, Jobs

MOST_ROWS = 2**25
_TELLING_ROWS = 30
_NEARLY_NONE = 0.05


@dataclass(frozen=True)
class SearchLimits:
    """What bounds the search without changing a finished one's result."""

    jobs: Jobs = -1
    seconds: float | None = None
    stop: Stop = field(default_factory=Stop)

    def __post_init__(self) -> None:
        if not isinstance(self.jobs, Cluster):
            check_jobs(self.jobs)
        if self.seconds is not None and not (isinstance(self.seconds, Real) and self.seconds >= 0):
            raise OccamError(f"The time limit must be at least 0 seconds, but is {self.seconds!r}.")


def usable(scheduler: str | None, options: FitOptions, tell: Callable[[str], None]) -> str | None:
    """The scheduler, unless this kind of fit cannot use it. Then ``tell`` is given the reason."""
    alone = options.vote or options.every_threshold or options.is_scorecard
    if scheduler is None or (options.exact and options.depth > 2 and not alone):
        return scheduler
    kind = f"A search of depth {options.depth}" if options.exact else "A search that looks ahead"
    kind = "A search of every threshold" if options.every_threshold else kind
    kind = "A scorecard" if options.is_scorecard else kind
    tell(
        f"{'A vote' if options.vote else kind} cannot use the cluster, so it runs on this machine. "
        "Only exact searches of depth 3 and 4, on listed thresholds, can."
    )
    return None


def fit(
    data: Data, options: FitOptions, limits: SearchLimits, accept: Collection[str] = ()
) -> Model:
    """Learn a model from the rows, and certify it."""
    kind = kind_of(options)
    timed = limits.seconds is not None
    if timed and not kind.can_stop:
        what = "vote" if options.vote else options.model
        raise OccamError(f"A {what} cannot stop early, so it takes no time limit.")
    notes = check_rows(data, options, accept)  # No need to wait for the search.
    in_order, order = in_one_order(data)
    with effort(limits.jobs, limits.seconds, limits.stop) as work:
        model = kind.fit(in_order, work, patient=timed)
    notes, assumes = [*model.warnings, *notes], [*data.assumes]
    if data.context or data.times is not None:
        wrong = model.classify(data.by_name, len(data.labels)) != data.labels
        notes += in_mistakes(data, wrong, np.sort(order[parted(in_order, options)[1]]))
    if (name := _deciding_column(model, data)) is not None:
        how = either("", f", with {option('ignore', name)}")
        question, clause = known_in_advance(name, how, accept)
        notes.append(question)
        assumes.append(clause)
    warnings, accepted = cleared(notes, accept)
    certificate = model.certificate.assuming([*assumes, *accepted])
    return replace(model, warnings=warnings, certificate=certificate)


def check_rows(data: Data, options: FitOptions, accept: Collection[str]) -> list[Note]:
    """Refuse rows that cannot be certified under these options. The notes are about the classes."""
    notes = [*_about_classes(data, options)]
    cleared([*data.notes, *notes], accept)
    if (rows := len(data.labels)) > MOST_ROWS:
        raise OccamError(f"A model takes at most {MOST_ROWS:,} rows, but there are {rows:,}.")
    if options.prevalence is not None:
        check_two_classes(len(data.classes))
    for name, given in ("prevalence", options.prevalence), ("time", data.times):
        if given is not None and data.groups is not None:
            raise cannot_combine(data.dependence, f"{option(name)} does not go with groups.")
    return notes


def _about_classes(data: Data, options: FitOptions) -> Iterator[Note]:
    if options.prevalence is None:
        yield from filter(None, [data.without_prevalence])
        measures = [each.measure for each in options.requirements]
        yield from equal_classes(np.bincount(data.labels), measures, options.positive is not None)


def _deciding_column(model: Model, data: Data) -> str | None:
    """The one column, among several, off whose questions nearly every label can be read."""
    allowed = _NEARLY_NONE * (model.rows - np.bincount(data.labels).max())
    if len(model.columns) < 2 or model.rows < _TELLING_ROWS or model.mistakes > allowed:
        return None
    importances = model.importances()
    if not importances:
        return None
    column = data.by_name[max(importances, key=importances.__getitem__)]
    asked = {each for each in model.questions() if each.column == column.name}
    alike = row_numbers([pl.Series(each.passes(column, slice(None))) for each in asked])
    counts = np.zeros((int(alike.max()) + 1, len(data.classes)), np.intp)
    np.add.at(counts, (alike, data.labels), 1)
    return column.name if model.rows - counts.max(axis=1).sum() <= allowed else None
