"""How an option is declared: once, as a field of a record, which also says how its flag looks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Annotated, Any, TypeVar

_Record = TypeVar("_Record")


@dataclass(frozen=True)
class Flag:
    """Marks a keyword as a flag too. ``typed`` is its type there, if that is not the keyword's."""

    help: str
    metavar: str | None = None
    typed: Any = None


Delta = Annotated[float, Flag("The chance of failure; 0.05 is 95% confidence.", "P")]
Seed = Annotated[int, Flag("The same seed gives the same result.", "N")]
Cores = Annotated[int, Flag("Cores to use; -1 is all.", "N")]
_ACCEPT = "A serious warning that does not apply."
Accept = Annotated[Sequence[str], Flag(_ACCEPT, "CODE", list[str])]
_PLANNED = "You will look again as rows are added, up to about this many."
PlannedRows = Annotated[int | None, Flag(_PLANNED, "M")]
Scheduler = Annotated[str | None, Flag("Send the work to this Dask cluster.", "ADDRESS")]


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
