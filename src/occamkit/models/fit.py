"""The job itself: a prior from the reserved rows, then a method that fits and certifies."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field, replace
from numbers import Real

import numpy as np

from occamkit.errors import OccamError, check_jobs
from occamkit.evidence.prevalence import check_two_classes, equal_classes
from occamkit.models.applying import importances
from occamkit.models.data import Data
from occamkit.models.model import Model
from occamkit.models.options import TreeOptions
from occamkit.models.signs import in_mistakes
from occamkit.models.trees.methods import method_of
from occamkit.models.trees.prior import make_prior
from occamkit.models.trees.search.parallel import Stop, effort
from occamkit.notes import Note, cleared
from occamkit.reading.dependence import cannot_combine
from occamkit.reading.signs.inputs import known_in_advance
from occamkit.spelling import either, option
from occamkit.workers import Cluster, Jobs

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


def usable(scheduler: str | None, options: TreeOptions, tell: Callable[[str], None]) -> str | None:
    """The scheduler, unless this kind of fit cannot use it. Then ``tell`` is given the reason."""
    alone = options.vote or options.every_threshold
    if scheduler is None or (options.exact and options.depth > 2 and not alone):
        return scheduler
    kind = f"A search of depth {options.depth}" if options.exact else "A search that looks ahead"
    kind = "A search of every threshold" if options.every_threshold else kind
    tell(
        f"{'A vote' if options.vote else kind} cannot use the cluster, so it runs on this machine. "
        "Only exact searches of depth 3 and 4, on listed thresholds, can."
    )
    return None


def fit(
    data: Data, options: TreeOptions, limits: SearchLimits, accept: Collection[str] = ()
) -> Model:
    """Learn a model from the rows, and certify it."""
    method = method_of(options)
    timed = limits.seconds is not None
    if timed and not method.can_stop:
        raise OccamError("A vote cannot stop early, so it takes no time limit.")
    about_classes = [*_about_classes(data, options)]
    cleared([*data.notes, *about_classes], accept)  # No need to wait for the search.
    _check_rows(data, options)
    with effort(limits.jobs, limits.seconds, limits.stop) as work:
        model = method.fit(prior := make_prior(data, options, patient=timed), work)
    notes, assumes = [*model.warnings, *about_classes], []
    if data.context or data.times is not None:
        said = model.classify({column.name: column for column in data.columns}, len(data.labels))
        notes += in_mistakes(data, said != data.labels, prior.certifying)
    if (name := _deciding_column(model)) is not None:
        how = either("", f", with {option('ignore', name)}")
        question, clause = known_in_advance(name, how, accept)
        notes.append(question)
        assumes.append(clause)
    warnings, accepted = cleared(notes, accept)
    certificate = model.certificate.assuming([*assumes, *accepted])
    return replace(model, warnings=warnings, certificate=certificate)


def _check_rows(data: Data, options: TreeOptions) -> None:
    if options.prevalence is not None:
        check_two_classes(len(data.classes))
    for name, given in ("prevalence", options.prevalence), ("time", data.times):
        if given is not None and data.groups is not None:
            raise cannot_combine(data.dependence, f"{option(name)} does not go with groups.")


def _about_classes(data: Data, options: TreeOptions) -> Iterator[Note]:
    if options.prevalence is None:
        measures = [each.measure for each in options.requirements]
        yield from equal_classes(np.bincount(data.labels), measures, options.positive is not None)


def _deciding_column(model: Model) -> str | None:
    """The one column, among several, from which the model reads off nearly every label."""
    if len(model.columns) < 2 or model.rows < _TELLING_ROWS or model.confusion is None:
        return None
    guessing = model.rows - max(map(sum, model.confusion))
    shares = importances(model, list(model.columns))
    decides = model.mistakes <= _NEARLY_NONE * guessing and shares.max() >= 1 - _NEARLY_NONE
    return list(model.columns)[int(shares.argmax())] if decides else None
