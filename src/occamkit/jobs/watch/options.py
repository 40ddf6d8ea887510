"""The options of ``watch``, apart from how its log is read."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

from occamkit.errors import OccamError
from occamkit.evidence.requirements import Requirement
from occamkit.jobs.common.row_measures import check_by_row
from occamkit.keywords import Accept, Delta, Flag, one_or_more, settle
from occamkit.scale import Scale
from occamkit.spelling import option
from occamkit.theory.certificates import check_delta

_REQUIRE = 'What must go on holding, such as "accuracy>=0.88".'
_TIME = "When each row was logged. It checks their order, and dates the alarm."


@dataclass(frozen=True, kw_only=True)
class WatchOptions:
    """What is watched, and the chance that it may ever ring falsely."""

    require: Annotated[Sequence[str], Flag(_REQUIRE, "TEST", list[str])] = ()
    time: Annotated[str | None, Flag(_TIME, "COL")] = None
    delta: Delta = 0.05
    accept: Accept = ()

    def __post_init__(self) -> None:
        check_delta(self.delta)
        settle(self, require=one_or_more(self.require), accept=one_or_more(self.accept))

    def requirements(self, scale: Scale | None) -> list[Requirement]:
        if not self.require:
            raise OccamError(
                f"Say what to watch, as in {option('require', 'accuracy>=0.88')}, or give a saved "
                f"model with {option('model')}."
            )
        return [check_by_row("watch", Requirement.parse(text, scale)) for text in self.require]
