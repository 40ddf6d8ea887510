"""The options of ``compare``, apart from how its table is read."""

from dataclasses import dataclass
from numbers import Real
from typing import Annotated

from occamkit.errors import OccamError, check_count, quoted
from occamkit.evidence.measures import MEASURE_NAMES, Measure, measure_named
from occamkit.evidence.prevalence import check_prevalence
from occamkit.jobs.common.options import check_few_labels
from occamkit.keywords import (
    Accept,
    Delta,
    Flag,
    Heading,
    PlannedRows,
    Prevalence,
    one_or_more,
    settle,
)
from occamkit.scale import Scale
from occamkit.spelling import option
from occamkit.theory.certificates import check_delta

_MARGIN = "How much worse still passes.  [default: 0.01, or more on few rows]"
_MEASURE = f"What to compare: {MEASURE_NAMES}."
_MOST_BROKEN = "Also fail if more rows than this got worse."
_FAIL_ON = "unproved, or worse to pass whatever is not shown to be worse."


@dataclass(frozen=True, kw_only=True)
class CompareOptions:
    """Which two candidates are compared, and what the new one must show to pass."""

    old: Annotated[str | None, Flag("The candidate that you have.", "NAME")] = None
    new: Annotated[str | None, Flag("The one that would replace it.", "NAME")] = None
    measure: Annotated[str, Flag(_MEASURE, "NAME")] = "accuracy"
    margin: Annotated[float | None, Flag(_MARGIN, "AMOUNT")] = None
    most_broken: Annotated[int | None, Flag(_MOST_BROKEN, "N")] = None
    each: Annotated[bool, Flag("Every slice must pass.", under=Heading.GOAL)] = False
    fail_on: Annotated[str, Flag(_FAIL_ON, "WHEN", under=Heading.GOAL)] = "unproved"
    planned_rows: PlannedRows = None
    prevalence: Prevalence = None
    delta: Delta = 0.05
    accept: Accept = ()

    def __post_init__(self) -> None:
        check_delta(self.delta)
        if self.most_broken is not None:
            check_count(self.most_broken, option("most_broken"), least=0)
        check_prevalence(self.prevalence, [self.goal])
        settle(self, accept=one_or_more(self.accept))
        if (self.old is None) != (self.new is None):
            raise OccamError(f"Name both {option('old')} and {option('new')}, or neither.")
        if self.old is not None:
            settle(self, old=str(self.old), new=str(self.new))
        if self.fail_on not in ("unproved", "worse"):
            raise OccamError(
                f"{option('fail_on')} is unproved or worse, but is {quoted(self.fail_on)}."
            )

    @property
    def goal(self) -> Measure:
        return measure_named(self.measure)

    def check_for_few_labels(self, kind: str) -> None:
        check_few_labels(
            kind, [self.goal], planned_rows=self.planned_rows, prevalence=self.prevalence
        )

    def check_for_a_sample(self) -> None:
        """Where only a random few of the rows that may be broken have a label."""
        if self.most_broken is not None:
            raise OccamError(
                f"{option('most_broken')} counts broken rows, but only a random few have been "
                f"labelled. Gate on {option('margin')}, or label all the rows that differ."
            )

    def margin_on(self, scale: Scale) -> float | None:
        """The margin that the user gave, in the scale's units."""
        if self.margin is None:
            return None
        if not (isinstance(self.margin, Real) and 0 <= self.margin < scale.span):
            raise OccamError(
                f"{option('margin')} is how much worse the new candidate may be. It must be at "
                f"least 0 and below {scale.span:.10g}, but is {self.margin!r}. For 2 points in "
                f"100, write {scale.span / 50:.10g}."
            )
        return float(self.margin)
