"""How an option is declared: once, as a field of a record, which also says how its flag looks."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, fields
from enum import StrEnum
from typing import Annotated, Any, TypeVar

_Record = TypeVar("_Record")

ALL_REQUIRED = "all"  # For require_each: those that require has.


class Heading(StrEnum):
    """The groups of flags in ``--help``, in the order in which they are shown.

    The short help always shows the common ones.
    """

    COMMON = "Common options"
    TABLE = "What the table holds"
    GOAL = "What to measure and require"
    MODEL = "The kind of model"
    PROBLEM = "The simulated problem"
    OUTPUT = "Output"
    CERTIFICATE = "The certificate"
    FILES = "How files are read"
    THEORY = "Rules and priors"
    RUNNING = "How it runs"


@dataclass(frozen=True)
class Flag:
    """Marks a keyword as a flag too. ``typed`` is its type there, if that is not the keyword's.

    ``spelled`` is its name there, if that is not the keyword's with hyphens.
    """

    help: str
    metavar: str | None = None
    typed: Any = None
    _: KW_ONLY
    under: Heading = Heading.COMMON
    spelled: str | None = None


Delta = Annotated[
    float, Flag("The chance of failure; 0.05 is 95% confidence.", "P", under=Heading.CERTIFICATE)
]
Seed = Annotated[int, Flag("The same seed gives the same result.", "N", under=Heading.RUNNING)]
Cores = Annotated[int, Flag("Cores to use; -1 is all.", "N", under=Heading.RUNNING)]
_ACCEPT = "A fault, refused or mended, that does not apply to your data."
Accept = Annotated[Sequence[str], Flag(_ACCEPT, "CODE", list[str], under=Heading.CERTIFICATE)]
_PLANNED = "You will look again as rows are added, up to about this many rows or groups."
PlannedRows = Annotated[int | None, Flag(_PLANNED, "M", under=Heading.CERTIFICATE)]
_PREVALENCE = "The positive class's true share, if these rows have another."
Prevalence = Annotated[float | None, Flag(_PREVALENCE, "P", under=Heading.GOAL)]
Scheduler = Annotated[
    str | None, Flag("Send the work to this Dask cluster.", "ADDRESS", under=Heading.RUNNING)
]


def from_keywords(record: type[_Record], given: Mapping[str, Any]) -> _Record:
    """A record from those of the keywords that are its fields."""
    names = {each.name for each in fields(record)}  # type: ignore[arg-type]
    return record(**{name: value for name, value in given.items() if name in names})


def settle(record: object, **parsed: Any) -> None:
    """Replace fields of a frozen record by their parsed forms, while it is being made."""
    for name, value in parsed.items():
        object.__setattr__(record, name, value)


def one_or_more(given: str | Sequence[str] | None) -> tuple[str, ...]:
    """The value of an option that takes one name or several."""
    if given is None:
        return ()
    return tuple(map(str, [given] if isinstance(given, str | int | float) else given))
