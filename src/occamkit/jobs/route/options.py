"""The options of ``route``, apart from how its table is read."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Annotated

from occamkit.errors import OccamError, counted, quoted
from occamkit.evidence.measures import AGREEMENT
from occamkit.evidence.requirements import Requirement
from occamkit.jobs.common.row_measures import check_by_row
from occamkit.keywords import Accept, Delta, Flag, one_or_more, settle
from occamkit.scale import Scale
from occamkit.spelling import option
from occamkit.theory.certificates import check_delta

_CHEAP = "The model that answers where it is sure. Repeat it to try several."
_CONFIDENCE = "The column of its confidence; one for each cheap model."
_DEAR = "The model for the other rows. Without one, they get no answer."
_MARGIN = "How much may be lost against the dear model.  [default: 0.01]"
_REQUIRE = 'In place of a margin: "accuracy>=0.95", or without labels "agreement>=0.95".'
_AGREEMENT = re.compile(r"(?i)^\s*agreement\b")
_USUAL_MARGIN = 0.01


@dataclass(frozen=True, kw_only=True)
class RouteOptions:
    """Which models a route joins, and what it must be certified to do."""

    cheap: Annotated[Sequence[str], Flag(_CHEAP, "NAME", list[str])] = ()
    confidence: Annotated[Sequence[str], Flag(_CONFIDENCE, "COL", list[str])] = ()
    dear: Annotated[str | None, Flag(_DEAR, "NAME")] = None
    margin: Annotated[float | None, Flag(_MARGIN, "AMOUNT")] = None
    require: Annotated[Sequence[str], Flag(_REQUIRE, "TEST", list[str])] = ()
    delta: Delta = 0.05
    accept: Accept = ()

    def __post_init__(self) -> None:
        check_delta(self.delta)
        lists = ("cheap", "confidence", "require", "accept")
        settle(self, **{name: one_or_more(getattr(self, name)) for name in lists})
        settle(self, dear=None if self.dear is None else str(self.dear))
        self._check_models()
        self._check_goal()

    @property
    def by_agreement(self) -> bool:
        return any(_AGREEMENT.match(text) for text in self.require)

    def requirements(self, scale: Scale | None) -> list[Requirement]:
        if not self.by_agreement:
            return [check_by_row("route", Requirement.parse(text, scale)) for text in self.require]
        return [Requirement.parse(text, None, only=AGREEMENT) for text in self.require]

    def margin_on(self, scale: Scale) -> float | None:
        """In the scale's units, or None if there are requirements instead."""
        if self.require:
            return None
        if self.margin is None:
            return _USUAL_MARGIN * scale.span
        if not (isinstance(self.margin, Real) and 0 < self.margin < scale.span):
            raise OccamError(
                f"{option('margin')} is how much the route may lose. It must be above 0 and below "
                f"{scale.span:.10g}, but is {self.margin!r}. For 2 points in 100, write "
                f"{scale.span / 50:.10g}."
            )
        return float(self.margin)

    def _check_models(self) -> None:
        if not self.cheap or not self.confidence:
            raise OccamError(
                f"Name the cheap model with {option('cheap')}, and the column of its confidence "
                f"with {option('confidence')}."
            )
        if len(self.confidence) == 1:
            settle(self, confidence=tuple(self.confidence) * len(self.cheap))
        if len(self.confidence) != len(self.cheap):
            raise OccamError(
                f"There are {counted(len(self.confidence), 'confidence')} for "
                f"{counted(len(self.cheap), 'cheap model')}. Give one for each, in their order."
            )
        if self.dear in self.cheap:
            raise OccamError(f"{quoted(self.dear)} cannot be both the cheap and the dear model.")
        if both := {*self.confidence} & {*self.cheap, self.dear}:
            raise OccamError(f"{quoted(min(both))} cannot be both a model and a confidence.")

    def _check_goal(self) -> None:
        if self.require and self.margin is not None:
            raise OccamError(f"Give {option('margin')} or {option('require')}, but not both.")
        if self.dear is None and (self.by_agreement or not self.require):
            raise OccamError(
                f"Name the dear model with {option('dear')}. Or, to leave the other rows without "
                f"an answer, say what the answers must meet: {option('require', 'accuracy>=0.95')}."
            )
        if self.by_agreement and not all(map(_AGREEMENT.match, self.require)):
            raise OccamError("Agreement is for a table without labels, so require it on its own.")
