"""The job itself: a prior from the reserved rows, then a method that fits and certifies."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from numbers import Real

from occamkit.errors import OccamError, check_jobs
from occamkit.notes import cleared
from occamkit.trees.data import Data
from occamkit.trees.methods import method_of
from occamkit.trees.model import Model
from occamkit.trees.options import TreeOptions
from occamkit.trees.prior import make_prior
from occamkit.trees.search.parallel import Stop, effort
from occamkit.workers import Cluster, Jobs


@dataclass(frozen=True)
class Limits:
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


def fit(data: Data, options: TreeOptions, limits: Limits, accept: Collection[str] = ()) -> Model:
    """Learn a model from the rows, and certify it."""
    method, timed = method_of(options), limits.seconds is not None
    if timed and not method.can_stop:
        raise OccamError("A vote cannot stop early, so it takes no time limit.")
    cleared(data.notes, accept)  # A refusal need not wait for the search.
    with effort(limits.jobs, limits.seconds, limits.stop) as work:
        model = method.fit(make_prior(data, options, patient=timed), work)
    warnings, accepted = cleared(model.warnings, accept)
    return replace(model, warnings=warnings, certificate=model.certificate.assuming(accepted))
