"""The options that ``select``, ``vote`` and the lab's own families share."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from occamkit.errors import OccamError, check_count, check_jobs, check_seed
from occamkit.evidence.measures import ACCURACY, Measure
from occamkit.keywords import (
    Accept,
    Cores,
    Delta,
    Flag,
    Heading,
    Scheduler,
    Seed,
    one_or_more,
    settle,
)
from occamkit.reading.dependence import cannot_combine
from occamkit.reading.options import ReadOptions
from occamkit.spelling import option
from occamkit.theory.noise import parse_noise
from occamkit.theory.rules import Settings

if TYPE_CHECKING:
    from occamkit.reading.losses.outcomes import TableInfo

_PRIORS = "Which candidates to favour: uniform, learned, rissanen, dyadic or power:D."
_NOISES = "The noise that Bayes and MDL expect: half, uniform, beta:A,B, fixed:THETA or rational."
_TRIED = "How many candidates you tried, if more than the table holds."
_WHY_ONLY_ACCURACY = {
    "gate": "Where the two agree, the label is not known, and neither is the row's class.",
    "pick": "Its rows were chosen to find the most accurate candidate.",
    "judge": "A mark does not say which class a row has.",
}


@dataclass(frozen=True, kw_only=True)
class CertifyOptions:
    """How the user wants the candidates of a table weighed and certified."""

    penalty: Annotated[
        float, Flag("Multiplies the bits in Bayes and MDL.", "LAMBDA", under=Heading.THEORY)
    ] = 1.0
    prior: Annotated[str, Flag(_PRIORS, "NAME", under=Heading.THEORY)] = "uniform"
    bits: Annotated[
        Any, Flag("Your own prior: the columns name and bits.", "FILE", Path, under=Heading.THEORY)
    ] = None
    tried: Annotated[float | str | None, Flag(_TRIED, "N", str)] = None
    noise: Annotated[str, Flag(_NOISES, "NAME", under=Heading.THEORY)] = "half"
    delta: Delta = 0.05
    certify_on: Annotated[
        Any, Flag("Certify on these fresh rows.", "TABLE", list[Path], under=Heading.CERTIFICATE)
    ] = None
    certify_labels: Any = None
    ids_restart: Annotated[
        bool, Flag("The fresh rows are new, although they reuse ids.", under=Heading.CERTIFICATE)
    ] = False
    seed: Seed = 0
    accept: Accept = ()

    def __post_init__(self) -> None:
        settle(self, prior=str(self.prior).strip().lower(), accept=one_or_more(self.accept))
        check_seed(self.seed)
        self.settings(2)
        if self.certify_on is None and (self.ids_restart or self.certify_labels is not None):
            given = option("ids_restart" if self.ids_restart else "certify_labels")
            raise OccamError(f"{given} describes fresh rows, so it needs {option('certify_on')}.")

    def settings(self, classes: int) -> Settings:
        """What the rules take. The noise prior's ceiling depends on the number of classes."""
        return Settings(parse_noise(self.noise, classes), self.penalty, self.delta)


@dataclass(frozen=True, kw_only=True)
class StreamOptions:
    """Whether a table is read in pieces, and where those are scored."""

    stream: Annotated[
        bool | None, Flag("Read it in pieces.  [default: if very large]", under=Heading.RUNNING)
    ] = None
    jobs: Cores = -1
    scheduler: Scheduler = None

    def __post_init__(self) -> None:
        check_jobs(self.jobs)
        if self.scheduler is not None and self.stream is False:
            raise OccamError(
                f"{option('scheduler')} works on the pieces of a stream, so leave out "
                f"{option('stream', False)}."
            )


def check_without_folds(table: "TableInfo", **options: object) -> None:
    """Refuse these options, if they are given for a table that was found to have folds."""
    for name, given in options.items():
        if given and table.folds is not None:
            raise cannot_combine(table.dependence, f"That does not go with {option(name)}.")


def check_planned(planned: object, reading: ReadOptions, measures: Iterable[Measure]) -> None:
    """Looking again is covered only where a further row leaves the earlier ones as they count."""
    if planned is None:
        return
    check_count(planned, option("planned_rows"))
    if reading.by is not None:
        raise OccamError(
            f"{option('planned_rows')} does not go with {option('by')}, under which a further row "
            f"changes how the earlier ones count. Divide {option('delta')} by the number of your "
            "looks instead."
        )
    if any(each.each_class for each in measures):
        raise OccamError(
            f"{option('planned_rows')} does not go with a mean over classes, since further rows "
            f"may bring more classes. Divide {option('delta')} by the number of your looks instead."
        )


def check_few_labels(kind: str, measures: Iterable[Measure], **others: object) -> None:
    """``others`` are the options, by name, that were given but need every row's label."""
    for measure in measures:
        if measure != ACCURACY:
            why = _WHY_ONLY_ACCURACY[kind] if measure.by_class else "It needs each attempt marked."
            raise OccamError(
                f"There is no certificate for {measure.name} from these few labels. {why}"
            )
    for name, given in others.items():
        if given:
            raise OccamError(
                f"{option(name)} does not go with a few labels that a plan chose, since the plan "
                "alone must choose the bound."
            )
