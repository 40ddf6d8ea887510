"""The options of ``race``."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from inspect import iscoroutinefunction
from numbers import Real
from pathlib import Path
from typing import Annotated, Any

from occamkit.errors import OccamError, check_count, check_seed
from occamkit.keywords import Accept, Delta, Flag, Heading, Seed, one_or_more, settle
from occamkit.spelling import option
from occamkit.theory.certificates import check_delta

_PLANNED = "The rows to run, where the bound is tightest. Some may come later.  [default: all]"
_BUDGET = "The most calls to make, those in the journal included. Failed ones do not count."
_PARK = (
    "Run only the leaders, for at most about a fifth of a full table's calls. The others are "
    "parked, but not ruled out."
)
_BASELINE = "A candidate that the winner should beat. It runs on every row."
_JOURNAL = "Keep every result here, and resume from it.  [default: a new file]"
_RATE = "The most calls to start in a minute, failed ones included."
_RETRIES = "How often to repeat a call that fails. Each also allows two minutes for a busy service."
_MOST_AT_ONCE = 1000


@dataclass(frozen=True, kw_only=True)
class RaceOptions:
    """What the user wants of a race, and how its calls are to be made."""

    journal: Annotated[Any, Flag(_JOURNAL, "FILE", Path)] = None
    budget: Annotated[int | None, Flag(_BUDGET, "CALLS")] = None
    concurrency: Annotated[int, Flag("How many calls run at once.", "N")] = 1
    baseline: Annotated[str | None, Flag(_BASELINE, "NAME", under=Heading.GOAL)] = None
    graded: Annotated[bool, Flag("A mark may lie between 0 and 1.", under=Heading.GOAL)] = False
    park: Annotated[bool, Flag(_PARK, under=Heading.RUNNING)] = False
    planned: Annotated[int | None, Flag(_PLANNED, "ROWS", under=Heading.CERTIFICATE)] = None
    timeout: Annotated[
        float | None, Flag("A call that takes longer fails.", "SECONDS", under=Heading.RUNNING)
    ] = None
    retries: Annotated[int, Flag(_RETRIES, "N", under=Heading.RUNNING)] = 3
    rate: Annotated[float | None, Flag(_RATE, "CALLS", under=Heading.RUNNING)] = None
    delta: Delta = 0.05
    seed: Seed = 0
    accept: Accept = ()
    until: Callable[[Any], object] | None = None

    def __post_init__(self) -> None:
        check_delta(self.delta)
        check_seed(self.seed)
        check_count(self.retries, option("retries"), least=0)
        check_count(self.concurrency, option("concurrency"))
        for name in "budget", "planned":
            if getattr(self, name) is not None:
                check_count(getattr(self, name), option(name))
        if self.concurrency > _MOST_AT_ONCE:
            raise OccamError(f"{option('concurrency')} may be at most {_MOST_AT_ONCE:,}.")
        _check_amount("timeout", self.timeout, "seconds")
        _check_amount("rate", self.rate, "calls a minute")
        if not isinstance(self.journal, str | os.PathLike | None):
            raise OccamError(f"{option('journal')} is a path, but is {self.journal!r}.")
        if self.until is not None and (not callable(self.until) or iscoroutinefunction(self.until)):
            raise OccamError(f"{option('until')} must be a plain function of the result so far.")
        settle(self, accept=one_or_more(self.accept))


def _check_amount(name: str, amount: object, unit: str) -> None:
    if amount is not None and not (isinstance(amount, Real) and 0 < float(amount) <= 1e6):
        raise OccamError(
            f"{option(name)} is a number of {unit}, above 0 and up to a million, but is {amount!r}."
        )
