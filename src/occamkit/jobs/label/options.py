"""The options of ``label`` that make its plan."""

from dataclasses import dataclass
from typing import Annotated

from occamkit.errors import OccamError, check_count, check_seed
from occamkit.keywords import Flag
from occamkit.spelling import option


@dataclass(frozen=True, kw_only=True)
class PlanOptions:
    """What the user says of the plan. A sheet that has been begun needs none of it again."""

    old: Annotated[str | None, Flag("For a gate: the candidate that you have.", "NAME")] = None
    new: Annotated[str | None, Flag("The one that would replace it.", "NAME")] = None
    budget: Annotated[int | None, Flag("The most rows that you will label.", "N")] = None
    seed: Annotated[int | None, Flag("Seeds the draw of the rows.  [default: 0]", "N")] = None

    def __post_init__(self) -> None:
        if (self.old is None) != (self.new is None):
            raise OccamError(f"Name both {option('old')} and {option('new')}, or neither.")
        if self.budget is not None:
            check_count(self.budget, option("budget"))
        if self.seed is not None:
            check_seed(self.seed)
