"""The options of ``vote``, apart from how its table is read."""

from dataclasses import dataclass
from typing import Annotated

from occamkit.errors import OccamError, quoted
from occamkit.jobs.common.options import CertifyOptions
from occamkit.keywords import Flag

_RULES = ("safe", "bayes", "gibbs")


@dataclass(frozen=True, kw_only=True)
class VoteOptions(CertifyOptions):
    """How the user wants the voters weighed, and their vote certified."""

    rule: Annotated[str, Flag("safe, bayes or gibbs.", "NAME")] = "safe"

    def __post_init__(self) -> None:
        if self.rule not in _RULES:
            raise OccamError(f"Unknown rule {quoted(self.rule)}. Choose from {', '.join(_RULES)}.")
        super().__post_init__()
