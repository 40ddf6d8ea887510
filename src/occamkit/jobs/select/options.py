"""The options of ``select``, apart from how its table is read."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any

from occamkit.errors import OccamError, quoted
from occamkit.evidence.measures import MEASURE_NAMES, Measure, measure_named
from occamkit.evidence.prevalence import check_prevalence
from occamkit.evidence.requirements import Requirement
from occamkit.jobs.common.options import CertifyOptions, check_few_labels, check_planned
from occamkit.keywords import (
    ALL_REQUIRED,
    Flag,
    Heading,
    PlannedRows,
    Prevalence,
    one_or_more,
    settle,
)
from occamkit.reading.options import ReadOptions
from occamkit.scale import Scale
from occamkit.spelling import option
from occamkit.theory.rules import RULES, check_rule

_MEASURE = f"What to pick by: {MEASURE_NAMES}."
_REQUIRE = "Such as 'recall>=0.9'. Exit with status 1 unless one is certified to meet all."
_EACH = "A requirement for every slice. Alone, it means all your requirements."


@dataclass(frozen=True, kw_only=True)
class SelectOptions(CertifyOptions):
    """How the user wants a winner picked and certified."""

    measure: Annotated[str, Flag(_MEASURE, "NAME")] = "accuracy"
    require: Annotated[Sequence[str], Flag(_REQUIRE, "REQUIREMENT", list[str])] = ()
    require_each: Annotated[Any, Flag(_EACH, "[REQUIREMENT]", list[str], under=Heading.GOAL)] = ()
    tune_threshold: Annotated[bool, Flag("Choose each model's threshold.", under=Heading.GOAL)] = (
        False
    )
    all: Annotated[bool, Flag("List every candidate, with its range of ranks.")] = False
    baseline: Annotated[str | None, Flag("A candidate that the winner should beat.", "NAME")] = None
    planned_rows: PlannedRows = None
    prevalence: Prevalence = None
    rule: Annotated[
        str, Flag(f"How to pick: {', '.join(RULES)}.", "NAME", under=Heading.THEORY)
    ] = "bound"
    estimate: bool = True

    def __post_init__(self) -> None:
        check_rule(self.rule)
        super().__post_init__()
        each = ALL_REQUIRED if self.require_each is True else self.require_each or None
        settle(self, require=one_or_more(self.require), require_each=one_or_more(each))
        if self.certify_on is not None and self.prior == "learned":
            raise OccamError(
                f"Fresh rows need no prior: leave out {option('prior', 'learned')}, or "
                f"{option('certify_on')}."
            )
        if not self.by_mistakes and self.rule not in ("bound", "erm"):
            raise OccamError(
                f"The rule {self.rule} weighs a plain count of mistakes. With a measure, a "
                f"requirement, a threshold or a prevalence, use {option('rule', 'bound')} or erm."
            )

    @cached_property
    def goal(self) -> Measure:
        return measure_named(self.measure)

    @property
    def by_mistakes(self) -> bool:
        """Whether the winner is picked on its mistakes and bits alone."""
        asked = self.require or self.require_each or self.tune_threshold or self.prevalence
        return not (self.goal.by_class or asked)

    def requirements(self, scale: Scale | None) -> list[Requirement]:
        everywhere = ALL_REQUIRED in self.require_each
        if everywhere and not self.require:
            raise OccamError(f"{option('require_each')} needs a requirement, such as recall>=0.9.")
        given = [(text, everywhere) for text in self.require]
        given += ((text, True) for text in self.require_each if text != ALL_REQUIRED)
        return list(dict.fromkeys(Requirement.parse(text, scale, each) for text, each in given))

    def by_class(self, scale: Scale | None) -> list[Measure]:
        """The measures that need to know what each candidate answered."""
        measures = [self.goal, *(each.measure for each in self.requirements(scale))]
        return [each for each in measures if each.by_class]

    def check_for_few_labels(self, kind: str, scale: Scale | None) -> None:
        check_few_labels(
            kind,
            [self.goal, *(each.measure for each in self.requirements(scale))],
            certify_on=self.certify_on is not None,
            planned_rows=self.planned_rows,
            prevalence=self.prevalence,
            tune_threshold=self.tune_threshold,
            rule=self.rule not in ("bound", "erm"),
            prior=self.prior == "learned" or (kind == "pick" and self.prior != "uniform"),
            bits=kind == "pick" and self.bits is not None,
            tried=kind == "pick" and self.tried is not None,
        )

    def _check_passing(self, reading: ReadOptions) -> None:
        """A row's loss is worked out from its attempts in one way, for all that is asked of it."""
        if reading.passing != self.goal.passing:
            raise OccamError(
                f"{self.goal.name} needs a table with several attempts at each example."
            )
        for each in self.requirements(reading.units):
            if each.measure.passing != self.goal.passing:
                raise OccamError(
                    f"The requirement {quoted(each.text)} does not go with the measure "
                    f"{self.goal.name}. With {each.measure.passing or self.goal.passing}, name the "
                    f"same in {option('measure')} and in every requirement."
                )

    def check_with(self, reading: ReadOptions) -> None:
        """Refuse what can be refused before any reading."""
        by_class = self.by_class(reading.units)
        self._check_passing(reading)
        check_prevalence(self.prevalence, by_class)
        reading.check_positive(bool(self.prevalence) or any(each.of_one_class for each in by_class))
        check_planned(self.planned_rows, reading, by_class)
        if self.planned_rows and self.prior == "learned":
            raise OccamError(
                f"The learned prior splits the rows anew at every look, so it does not go with "
                f"{option('planned_rows')}."
            )
        if self.require_each and reading.by is None:
            raise OccamError(
                f"{option('require_each')} is about slices, so it needs {option('by')}."
            )
        if self.tune_threshold and not reading.scores:
            raise OccamError(
                f"{option('tune_threshold')} chooses a cut on probabilities, margins or logits. If "
                f"the cells are such scores, pass {option('scores', True)}."
            )
        if self.prior == "learned" and (by_class or self.tune_threshold or self.prevalence):
            raise OccamError(
                "The learned prior learns from mistakes, so it does not go with a measure about "
                f"classes, or with a threshold. Leave out {option('prior', 'learned')}."
            )
