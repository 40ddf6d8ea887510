"""The options of ``select``, apart from how its table is read."""

from dataclasses import dataclass
from typing import Annotated

from occamkit.certify.options import CertifyOptions
from occamkit.errors import OccamError
from occamkit.keywords import Flag
from occamkit.spelling import option
from occamkit.theory.rules import RULES, check_rule


@dataclass(frozen=True, kw_only=True)
class SelectOptions(CertifyOptions):
    """How the user wants a winner picked and certified."""

    rule: Annotated[str, Flag(f"How to pick: {', '.join(RULES)}.", "NAME")] = "bound"
    baseline: Annotated[str | None, Flag("A candidate that the winner should beat.", "NAME")] = None
    estimate: bool = True

    def __post_init__(self) -> None:
        check_rule(self.rule)
        super().__post_init__()
        if self.certify_on is not None and self.prior == "learned":
            raise OccamError(
                f"Fresh rows need no prior: leave out {option('prior', 'learned')}, or "
                f"{option('certify_on')}."
            )
